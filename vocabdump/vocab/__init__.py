"""A vocabulary: a table from id to bytes."""

import builtins
import operator
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from vocabdump.errors import UnknownIdError
from vocabdump.text.readable import Readable
from vocabdump.text.spelling import Spelling
from vocabdump.text.utf8 import Utf8Class, classify
from vocabdump.vocab.metadata import Metadata

# `padding` and `label` occur only in the result of `decode`, for ids that are not tokens.
Kind = Literal["normal", "byte", "unused", "padding", "label"]
RECORD = ("id", "token", "text", "display", "hex", "utf8", "added", "special", "kind")


@dataclass(frozen=True, slots=True)
class Token(Readable):
    """One id of a vocabulary. Every field of the record is an attribute."""

    id: int
    token: str
    bytes: builtins.bytes
    added: bool = False
    special: bool | None = False
    kind: Kind = "normal"
    score: float | None = None

    @property
    def utf8(self) -> Utf8Class:
        return classify(self.bytes)

    @property
    def length(self) -> int:
        return len(self.bytes)

    @property
    def script(self) -> str | None:
        from vocabdump.text.scripts import script_field

        return script_field([self.bytes])[0]

    def to_dict(self) -> dict[str, Any]:
        """The record, as `-f json` gives it."""
        return {name: getattr(self, name) for name in RECORD}


class Table(NamedTuple):
    """Tokens as columns, in the order of Token's fields. An object per token would double a dump's time."""

    ids: list[int]
    keys: list[str]
    data: list[bytes]
    added: list[bool]
    special: list[bool | None]
    kinds: list[Kind]
    scores: list[float | None]

    @staticmethod
    def ordinary(ids: list[int], keys: list[str], data: list[bytes]) -> "Table":
        size = len(ids)
        return Table(ids, keys, data, [False] * size, [False] * size, ["normal"] * size, [None] * size)

    @staticmethod
    def of(tokens: Iterable[Token]) -> "Table":
        table = Table.ordinary([], [], [])
        for token in tokens:
            table.append(token)
        return table

    @property
    def size(self) -> int:
        return len(self.ids)

    def append(self, token: Token) -> None:
        values = (token.id, token.token, token.bytes, token.added, token.special, token.kind, token.score)
        column: Any
        for column, value in zip(self, values, strict=True):
            column.append(value)

    def token(self, row: int) -> Token:
        values: list[Any] = [column[row] for column in self]
        return Token(*values)

    def tokens(self) -> Iterator[Token]:
        return map(Token, *self)

    def take(self, rows: Sequence[int] | slice) -> "Table":
        if isinstance(rows, slice):
            return Table._make(column[rows] for column in self)
        return Table._make([column[row] for row in rows] for column in self)

    def row_of(self, id: int) -> int | None:
        """Where an id is, in a table that is in id order."""
        row = bisect_left(self.ids, id)
        return row if row < len(self.ids) and self.ids[row] == id else None

    def gaps(self) -> list[tuple[int, int]]:
        """The first and last id of each run that has no tokens, in a table that is in id order."""
        if self.ids[-1] == self.size - 1:
            return []
        return [(before + 1, after - 1) for before, after in pairwise([-1, *self.ids]) if after > before + 1]

    def by_id(self) -> "Table":
        return self.take(sorted(range(self.size), key=self.ids.__getitem__))

    def without(self, rows: Iterable[int]) -> "Table":
        """The table less a few rows."""
        kept = Table.ordinary([], [], [])
        start = 0
        for stop in [*sorted(rows), self.size]:
            if start < stop:
                target: Any
                column: Any
                for target, column in zip(kept, self, strict=True):
                    target += column[start:stop]
            start = stop + 1
        return kept

    def rows_of_kind(self, kind: Kind) -> list[int]:
        return [row for row, value in enumerate(self.kinds) if value == kind] if kind in self.kinds else []

    def preference(self, row: int) -> tuple[bool, int, int]:
        """Of tokens with the same bytes, the one with the least key is the one a tokenizer emits."""
        return not self.added[row], {"normal": 0, "byte": 1}.get(self.kinds[row], 2), self.ids[row]


class Vocab:
    """The tokens of one model, in id order. Get one from `vocabdump.load`."""

    def __init__(self, name: str, format: str, spelling: Spelling, table: Table, meta: Metadata) -> None:
        self.name = name
        self.format = format
        self.spelling = spelling.name
        self.files = tuple(meta.files)
        self.warnings = tuple(meta.warnings)
        self.spelling_rules = spelling
        self.table = table
        self.meta = meta

    def __repr__(self) -> str:
        return f"<Vocab {self.name!r}: {len(self):,} tokens, {self.spelling_rules}>"

    def __len__(self) -> int:
        return self.table.size

    def __iter__(self) -> Iterator[Token]:
        return self.table.tokens()

    def __contains__(self, id: object) -> bool:
        return self._row(id) is not None

    def __getitem__(self, id: int) -> Token:
        row = self._row(id)
        if row is None:
            first, last = self.table.ids[0], self.table.ids[-1]
            gaps = "" if last - first + 1 == len(self) else ", with gaps"
            raise UnknownIdError(
                f"{self.name} has no id {id!r} (its ids run from {first} to {last}{gaps}); "
                "check that the id comes from this model"
            )
        return self.table.token(row)

    def _row(self, id: Any) -> int | None:
        try:
            return self.table.row_of(operator.index(id))
        except TypeError:
            return None

    @cached_property
    def ordinary(self) -> Table:
        """The tokens that are neither added nor filler."""
        added = [bisect_left(self.table.ids, id) for id in self.meta.added]
        return self.table.without({*added, *self.table.rows_of_kind("unused")})

    @cached_property
    def row_by_key(self) -> dict[str, int]:
        return dict(zip(self.table.keys, range(len(self)), strict=True))

    @cached_property
    def row_by_bytes(self) -> dict[bytes, int]:
        """For each byte string, the token that a tokenizer would emit."""
        table = self.table
        best: dict[bytes, int] = {}
        for row, data in enumerate(table.data):
            rival = best.setdefault(data, row)
            if rival != row and table.preference(row) < table.preference(rival):
                best[data] = row
        return best
