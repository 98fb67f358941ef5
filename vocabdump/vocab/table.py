"""Tokens as columns. An object for each token would double a dump's time."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import compress, pairwise
from operator import ne
from typing import Any, Literal, NamedTuple, TypeVar

Label = TypeVar("Label")
# `padding` and `label` occur only in the result of `decode`, for ids that are not tokens.
Kind = Literal["normal", "byte", "unused", "padding", "label"]


class Table(NamedTuple):
    """One list for each field of Token. A row is a place in these lists, and need not be the id."""

    ids: list[int]
    keys: list[str]
    data: list[bytes]
    added: list[bool]
    special: list[bool | None]
    kinds: list[Kind]
    scores: list[float | None]

    @staticmethod
    def ordinary(ids: list[int], keys: list[str], data: list[bytes]) -> "Table":
        """Make a table of tokens that have no flags and no scores."""
        size = len(ids)
        return Table(
            ids,
            keys,
            data,
            added=[False] * size,
            special=[False] * size,
            kinds=["normal"] * size,
            scores=[None] * size,
        )

    @property
    def size(self) -> int:
        return len(self.ids)

    def take(self, rows: Sequence[int] | slice) -> "Table":
        if isinstance(rows, slice):
            return Table._make(column[rows] for column in self)
        return Table._make([column[row] for row in rows] for column in self)

    def row_of(self, id: int) -> int | None:
        """Find the row of an id. The ids must be in order."""
        row = bisect_left(self.ids, id)
        return row if row < len(self.ids) and self.ids[row] == id else None

    def gaps(self) -> list[tuple[int, int]]:
        """Return the first and last id of each run without tokens. The ids must be in order."""
        if self.ids[-1] == self.size - 1:
            return []
        neighbours = pairwise([-1, *self.ids])
        return [(before + 1, after - 1) for before, after in neighbours if after > before + 1]

    def by_id(self) -> "Table":
        return self.take(sorted(range(self.size), key=self.ids.__getitem__))

    def extend(self, other: "Table") -> None:
        column: Any
        for column, more in zip(self, other, strict=True):
            column += more

    def without(self, rows: Iterable[int]) -> "Table":
        """Return a copy without a few rows."""
        kept = Table.ordinary([], [], [])
        for before, after in pairwise([-1, *sorted(rows), self.size]):
            if before + 1 < after:
                kept.extend(self.take(slice(before + 1, after)))
        return kept

    def rows_of_kind(self, kind: Kind) -> list[int]:
        if kind not in self.kinds:
            return []
        return [row for row, value in enumerate(self.kinds) if value == kind]

    def preferred(self, labels: Sequence[Label], values: Sequence[int]) -> dict[Label, int]:
        """Map each label to a value. Of rows with the same label, the one that is emitted counts.

        Both lists have one item for each row, such as its bytes and its id.
        """
        chosen = dict(zip(labels, values, strict=True))
        if len(chosen) < len(labels):
            repeated = set(compress(labels, map(ne, map(chosen.get, labels), values)))
            rows = compress(range(self.size), map(repeated.__contains__, labels))
            for row in sorted(rows, key=self.preference, reverse=True):
                chosen[labels[row]] = values[row]
        return chosen

    def preference(self, row: int) -> tuple[bool, int, bool, int]:
        """Rank a row: added tokens first, then normal ones before bytes, then the lower id.

        A key that is plain text loses to one that spells the same bytes as the model does.
        """
        by_kind = {"normal": 0, "byte": 1}.get(self.kinds[row], 2)
        is_plain_text = not self.added[row] and self.keys[row].encode() == self.data[row]
        return not self.added[row], by_kind, is_plain_text, self.ids[row]
