"""The columns of a record. Each is declared once, and every format draws on that."""

from collections.abc import Callable, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from vocabdump.text.display import Readings, read_all
from vocabdump.vocab.table import Table

FORMAT_VERSION = "1"  # of dumps

# A `name` is a word that we wrote, and `hex` is hex digits. A `text` may contain anything, so the
# writers escape it.
ColumnType = Literal["int", "float", "bool", "name", "hex", "text", "bytes", "ints", "texts"]


class Column(NamedTuple):
    name: str
    type: ColumnType
    # Computes the values from a Batch of tokens or, for an extra column, from a list of results.
    values: Callable[[Any], Sequence[Any]]
    default: bool = True  # if not, it is given only when asked for


def extra(name: str, type: ColumnType, value: Callable[[Any], object] | None = None) -> Column:
    """Declare a column that a result adds. By default, it is the attribute of the same name."""
    value_of = value or attrgetter(name)
    return Column(name, type, lambda results: list(map(value_of, results)))


class Batch:
    """Some tokens, with their bytes read as text at most once."""

    def __init__(self, table: Table) -> None:
        self.table = table

    @cached_property
    def readings(self) -> Readings:
        return read_all(self.table.data)


def scripts_of(data: Sequence[bytes]) -> list[str | None]:
    from vocabdump.text.scripts import script_field  # it imports `regex`

    return script_field(data)


TOKEN_COLUMNS: tuple[Column, ...] = (
    Column("id", "int", lambda batch: batch.table.ids),
    Column("token", "text", lambda batch: batch.table.keys),
    Column("text", "text", lambda batch: batch.readings.text),
    Column("display", "text", lambda batch: batch.readings.display),
    Column("hex", "hex", lambda batch: list(map(bytes.hex, batch.table.data))),
    Column("utf8", "name", lambda batch: batch.readings.utf8),
    Column("added", "bool", lambda batch: batch.table.added),
    Column("special", "bool", lambda batch: batch.table.special),
    Column("kind", "name", lambda batch: batch.table.kinds),
    Column("length", "int", lambda batch: list(map(len, batch.table.data)), default=False),
    Column("score", "float", lambda batch: batch.table.scores, default=False),
    Column("script", "name", lambda batch: scripts_of(batch.table.data), default=False),
    Column("bytes", "bytes", lambda batch: batch.table.data, default=False),
)
