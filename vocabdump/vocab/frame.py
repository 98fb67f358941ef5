"""Records as the writers take them: the chosen columns, computed a batch at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from vocabdump.arguments import listed
from vocabdump.errors import VocabdumpError
from vocabdump.progress import batches
from vocabdump.vocab.columns import TOKEN_COLUMNS, Batch, Column
from vocabdump.vocab.table import Table

ColumnNames = str | Sequence[str] | None


class Frame:
    """`table` gives the tokens of some rows, and `results` has what the `extra` columns are computed from."""

    def __init__(
        self,
        source: str,
        size: int,
        table: Callable[[slice], Table],
        columns: ColumnNames,
        extra: Sequence[Column] = (),
        results: Sequence[Any] = (),
        has_tokens: bool = True,
    ) -> None:
        self.source, self.size, self.table, self.has_tokens = source, size, table, has_tokens
        self._results = results
        self._extra: dict[str, Sequence[Any]] = {}  # those computed so far
        known = (*TOKEN_COLUMNS * has_tokens, *extra)
        self.known = {column.name: column for column in known}
        self.picked = columns is not None
        self.columns = (
            [each for each in known if each.default]
            if columns is None
            else pick(self.known, columns)
        )
        self.match: Callable[[str], tuple[int, int] | None] | None = (
            None  # where a search found its query in a text
        )

    @property
    def typed_columns(self) -> list[Column]:
        """For the formats that can hold bytes."""
        return (
            self.columns
            if self.picked or not self.has_tokens
            else [*self.columns, self.known["bytes"]]
        )

    def values(self, columns: Sequence[Column], rows: slice) -> list[Sequence[Any]]:
        batch = Batch(self.table(rows))
        return [
            each.values(batch) if each in TOKEN_COLUMNS else self._extra_values(each)[rows]
            for each in columns
        ]

    def batches(self, columns: Sequence[Column]) -> Iterator[list[Sequence[Any]]]:
        return (
            self.values(columns, rows) for rows in batches(self.size, "writing", is_output=True)
        )

    def _extra_values(self, column: Column) -> Sequence[Any]:
        if column.name not in self._extra:
            self._extra[column.name] = column.values(self._results)
        return self._extra[column.name]


def pick(known: dict[str, Column], columns: str | Sequence[str]) -> list[Column]:
    names = listed("columns", columns)
    for name in names or [""]:
        if name not in known:
            raise VocabdumpError(f"unknown column {name!r}; choose from {', '.join(known)}")
        if names.count(name) > 1:
            raise VocabdumpError(f"column {name!r} is given twice; name each column once")
    return [known[name] for name in names]
