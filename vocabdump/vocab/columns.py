"""The columns of a record, each declared once, and the frame in which writers get them."""

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from vocabdump.arguments import listed
from vocabdump.errors import VocabdumpError
from vocabdump.reporter import BATCH, batches
from vocabdump.text.display import Readings, read_all
from vocabdump.vocab.table import Table

FORMAT_VERSION = "1"  # of dumps
# A `name` is a word that we wrote, and `hex` is hex digits. A `text` may contain anything, so the
# writers escape it.
ColumnType = Literal["int", "float", "bool", "name", "hex", "text", "bytes", "ints", "texts"]
# How a table writes a cell. A `key` is in quotes only if it needs them, and `escaped` text is
# already written as a `display` is.
Look = Literal["plain", "quoted", "key", "escaped", "scripts"]
# When a table shows a column that the user did not name. A terminal shows those `if room` first,
# and then each `detail`. A file or a pipe gets no details.
Shown = Literal["always", "if room", "detail", "never"]

ColumnNames = str | Sequence[str] | None


class Column(NamedTuple):
    name: str
    type: ColumnType
    # Computes the values from a Table, from its Readings, or for an extra column from the results.
    values: Callable[[Any], Sequence[Any]]
    default: bool = True  # if not, it is given only when asked for
    look: Look = "plain"
    shown: Shown = "always"
    heading: str | None = None  # in a table, if that is not the name


def extra(
    name: str,
    type: ColumnType,
    value: Callable[[Any], object] | None = None,
    *,
    look: Look = "plain",
    shown: Shown = "always",
    heading: str | None = None,
) -> Column:
    """Declare a column that a result adds. By default, it is the attribute of the same name."""
    value_of = value or attrgetter(name)
    return Column(name, type, lambda rows: list(map(value_of, rows)), True, look, shown, heading)


def scripts_of(data: Sequence[bytes]) -> list[str | None]:
    from vocabdump.text.scripts import script_field  # it imports `regex`

    return script_field(data)


DISPLAY = Column("display", "text", attrgetter("display"), look="escaped", heading="text")
TOKEN_COLUMNS: tuple[Column, ...] = (
    Column("id", "int", attrgetter("ids")),
    Column("token", "text", attrgetter("keys"), look="key", shown="if room"),
    Column("text", "text", attrgetter("text"), look="quoted", shown="never"),
    DISPLAY,
    Column("hex", "hex", lambda table: list(map(bytes.hex, table.data)), shown="if room"),
    Column("utf8", "name", attrgetter("utf8")),
    Column("added", "bool", attrgetter("added")),
    Column("special", "bool", attrgetter("special")),
    Column("kind", "name", attrgetter("kinds")),
    Column("length", "int", lambda table: list(map(len, table.data)), default=False),
    Column("score", "float", attrgetter("scores"), default=False),
    Column("script", "name", lambda table: scripts_of(table.data), default=False),
    Column("bytes", "bytes", attrgetter("data"), default=False),
)


class Frame:
    """Rows and columns to write.

    `table` gives the tokens of some rows. The `extra` columns are computed from `results`, which
    has one item for each row.
    """

    def __init__(
        self,
        source: str,
        size: int,
        table: Callable[[slice], Table],
        columns: ColumnNames,
        extra: Sequence[Column] = (),
        results: Sequence[Any] = (),
        has_tokens: bool = True,
        has_pairs: bool = False,  # each row is about two tokens, and has columns for the second
    ) -> None:
        self.source = source
        self.size = size
        self.table = table
        self.has_tokens = has_tokens
        self.has_pairs = has_pairs
        self._results = results
        self._extra: dict[str, Sequence[Any]] = {}  # the extra columns that were computed so far
        known = [*TOKEN_COLUMNS, *extra] if has_tokens else extra
        self.known = {column.name: column for column in known}
        self.picked = columns is not None  # the user named the columns
        if columns is None:
            self.columns = [column for column in known if column.default]
        else:
            self.columns = pick(self.known, columns)

    @property
    def typed_columns(self) -> list[Column]:
        """The columns for a format that can store bytes."""
        if self.picked or not self.has_tokens:
            return self.columns
        return [*self.columns, self.known["bytes"]]

    def values(self, columns: Sequence[Column], rows: slice) -> list[Sequence[Any]]:
        """Compute some rows, as one list for each column."""
        table = self.table(rows)
        readings = None  # the bytes are read as text at most once
        values = []
        for column in columns:
            if column not in TOKEN_COLUMNS:
                if column.name not in self._extra:
                    self._extra[column.name] = column.values(self._results)
                values.append(self._extra[column.name][rows])
            elif column.name in Readings._fields:
                readings = readings or read_all(table.data)
                values.append(column.values(readings))
            else:
                values.append(column.values(table))
        return values

    def batches(
        self, columns: Sequence[Column], size: int = BATCH
    ) -> Iterator[list[Sequence[Any]]]:
        """Compute all rows, a batch at a time."""
        for rows in batches(self.size, "writing", size, is_output=True):
            yield self.values(columns, rows)


def pick(known: dict[str, Column], columns: str | Sequence[str]) -> list[Column]:
    """Look up the columns that the user named."""
    names = listed("columns", columns) or [""]
    for name in names:
        if name not in known:
            raise VocabdumpError(f"unknown column {name!r}", f"choose from {', '.join(known)}")
        if names.count(name) > 1:
            raise VocabdumpError(f"column {name!r} is given twice", "name each column once")
    return [known[name] for name in names]
