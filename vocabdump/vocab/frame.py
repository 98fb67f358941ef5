"""Records as the writers take them: the chosen columns, computed a batch at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from vocabdump.arguments import listed
from vocabdump.errors import VocabdumpError
from vocabdump.progress import BATCH, batches
from vocabdump.vocab.columns import TOKEN_COLUMNS, Batch, Column
from vocabdump.vocab.table import Table

ColumnNames = str | Sequence[str] | None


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
    ) -> None:
        self.source = source
        self.size = size
        self.table = table
        self.has_tokens = has_tokens
        self._results = results
        self._extra: dict[str, Sequence[Any]] = {}  # the extra columns that were computed so far
        known = [*TOKEN_COLUMNS, *extra] if has_tokens else extra
        self.known = {column.name: column for column in known}
        self.picked = columns is not None  # the user named the columns
        if columns is None:
            self.columns = [column for column in known if column.default]
        else:
            self.columns = pick(self.known, columns)
        self.has_pairs = False  # each row is about two tokens, and has columns for the second
        # Finds a search's query in a token's text, so that a table can mark it.
        self.match: Callable[[str], tuple[int, int] | None] | None = None

    @property
    def typed_columns(self) -> list[Column]:
        """The columns for a format that can store bytes."""
        if self.picked or not self.has_tokens:
            return self.columns
        return [*self.columns, self.known["bytes"]]

    def values(self, columns: Sequence[Column], rows: slice) -> list[Sequence[Any]]:
        """Compute some rows, as one list for each column."""
        batch = Batch(self.table(rows))
        values = []
        for column in columns:
            if column in TOKEN_COLUMNS:
                values.append(column.values(batch))
            else:
                values.append(self._extra_values(column)[rows])
        return values

    def batches(
        self, columns: Sequence[Column], size: int = BATCH
    ) -> Iterator[list[Sequence[Any]]]:
        """Compute all rows, a batch at a time."""
        for rows in batches(self.size, "writing", size, is_output=True):
            yield self.values(columns, rows)

    def _extra_values(self, column: Column) -> Sequence[Any]:
        if column.name not in self._extra:
            self._extra[column.name] = column.values(self._results)
        return self._extra[column.name]


def pick(known: dict[str, Column], columns: str | Sequence[str]) -> list[Column]:
    """Look up the columns that the user named."""
    names = listed("columns", columns) or [""]
    for name in names:
        if name not in known:
            raise VocabdumpError(f"unknown column {name!r}", f"choose from {', '.join(known)}")
        if names.count(name) > 1:
            raise VocabdumpError(f"column {name!r} is given twice", "name each column once")
    return [known[name] for name in names]
