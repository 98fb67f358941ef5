"""Records for the writers: a table of tokens and the fields to give, computed a batch at a time."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from vocabdump.errors import VocabdumpError
from vocabdump.progress import batches
from vocabdump.text.display import Readings, read_all
from vocabdump.vocab import RECORD, Table

FIELD_TYPES = {
    "id": "int",
    "token": "text",
    "text": "text",
    "display": "text",
    "hex": "text",
    "utf8": "text",
    "added": "bool",
    "special": "bool",
    "kind": "text",
    "length": "int",
    "score": "float",
    "script": "text",
    "bytes": "bytes",
}


class Extra(NamedTuple):
    """A column that a command adds to the record. `type` is as in FIELD_TYPES, or `ints` or `texts`."""

    type: str
    values: Sequence[Any]


class Fields:
    """The fields of a batch of tokens, each a list."""

    def __init__(self, table: Table) -> None:
        self._table = table

    @cached_property
    def _readings(self) -> Readings:
        return read_all(self._table.data)

    def __getitem__(self, name: str) -> Sequence[Any]:
        table = self._table
        match name:
            case "text" | "display" | "utf8":
                return getattr(self._readings, name)  # type: ignore[no-any-return]
            case "hex":
                return list(map(bytes.hex, table.data))
            case "length":
                return list(map(len, table.data))
            case "script":
                from vocabdump.text.scripts import script_field

                return script_field(table.data)
        stored = ("id", "token", "bytes", "added", "special", "kind", "score")
        return table[stored.index(name)]


def parse_columns(columns: str | Sequence[str]) -> list[str]:
    names = columns.replace("，", ",").split(",") if isinstance(columns, str) else columns
    return [name.strip() for name in names]


class Rows:
    def __init__(
        self,
        table: Table,
        source: str,
        columns: str | Sequence[str] | None = None,
        extra: dict[str, Extra] | None = None,
    ) -> None:
        self.table = table
        self.source = source
        self.extra = extra or {}
        self.types = FIELD_TYPES | {name: column.type for name, column in self.extra.items()}
        self.picked = columns is not None
        self.names = [*RECORD, *self.extra] if columns is None else parse_columns(columns)
        for name in self.names or [""]:
            if name not in self.types:
                raise VocabdumpError(f"unknown column {name!r}; choose from {', '.join(self.types)}")
            if self.names.count(name) > 1:
                raise VocabdumpError(f"column {name!r} is given twice; name each column once")

    def refuse_bytes(self) -> None:
        if "bytes" in self.names:
            raise VocabdumpError("only Parquet can hold the column 'bytes'; use 'hex'")

    def columns(self, names: Sequence[str], rows: Sequence[int] | slice) -> list[Sequence[Any]]:
        fields = Fields(self.table.take(rows))
        return [_take(self.extra[name].values, rows) if name in self.extra else fields[name] for name in names]

    def batches(self, names: Sequence[str]) -> Iterator[list[Sequence[Any]]]:
        for part in batches(self.table.size, "writing"):
            yield self.columns(names, part)


def _take(values: Sequence[Any], rows: Sequence[int] | slice) -> Sequence[Any]:
    return values[rows] if isinstance(rows, slice) else [values[row] for row in rows]
