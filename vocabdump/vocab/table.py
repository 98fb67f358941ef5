"""Tokens as columns. An object for each token would double a dump's time."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, Literal, NamedTuple, TypeVar

Label = TypeVar("Label")
# `padding` and `label` occur only in the result of `decode`, for ids that are not tokens.
Kind = Literal["normal", "byte", "unused", "padding", "label"]


class Table(NamedTuple):
    """The columns are in the order of Token's fields. A row is a place in them, and need not be the id."""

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
        return Table(
            ids, keys, data, [False] * size, [False] * size, ["normal"] * size, [None] * size
        )

    @property
    def size(self) -> int:
        return len(self.ids)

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
        return [
            (before + 1, after - 1)
            for before, after in pairwise([-1, *self.ids])
            if after > before + 1
        ]

    def by_id(self) -> "Table":
        return self.take(sorted(range(self.size), key=self.ids.__getitem__))

    def extend(self, other: "Table") -> None:
        column: Any
        for column, more in zip(self, other, strict=True):
            column += more

    def without(self, rows: Iterable[int]) -> "Table":
        """The table less a few rows."""
        kept = Table.ordinary([], [], [])
        for before, after in pairwise([-1, *sorted(rows), self.size]):
            if before + 1 < after:
                kept.extend(self.take(slice(before + 1, after)))
        return kept

    def rows_of_kind(self, kind: Kind) -> list[int]:
        return (
            [row for row, value in enumerate(self.kinds) if value == kind]
            if kind in self.kinds
            else []
        )

    def preferred_rows(self, labels: Iterable[Label]) -> dict[Label, int]:
        """Given a label for each row, such as its bytes: of the rows with one label, the one a tokenizer emits."""
        best: dict[Label, int] = {}
        for row, label in enumerate(labels):
            rival = best.setdefault(label, row)
            if rival != row and self._preference(row) < self._preference(rival):
                best[label] = row
        return best

    def _preference(self, row: int) -> tuple[bool, int, int]:
        return not self.added[row], {"normal": 0, "byte": 1}.get(self.kinds[row], 2), self.ids[row]
