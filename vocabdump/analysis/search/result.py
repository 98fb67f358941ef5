"""The result of `search`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from vocabdump.analysis.search.matches import Query
from vocabdump.analysis.select import Filters
from vocabdump.vocab import Token, Vocab
from vocabdump.vocab.columns import ColumnNames, Frame
from vocabdump.vocab.records import Records
from vocabdump.vocab.table import Table
from vocabdump.vocab.token import tokens_of


class Search(NamedTuple):
    """What was searched for, and all that was found."""

    vocab: Vocab
    query: Query
    found: Table

    def notes(self, given: int) -> Iterator[str]:
        """Comment on a result that has the first `given` matches."""
        from vocabdump.analysis.search.hints import search_hints

        yield from self.query.warnings()
        if not self.found.size:
            yield "no token matches"
        elif given < self.found.size:
            yield f"these are the first {given:,} of {self.found.size:,} matches"
        yield from search_hints(self.vocab, self.query, self.found)


class Matches(Records[Token]):
    """The tokens that `search` found. `total` counts them without the limit.

    >>> found = vocabdump.search(vocab, "好", limit=1)
    >>> len(found), found.total, found.notes
    (1, 2, ('these are the first 1 of 2 matches',))
    """

    def __init__(self, search: Search, limit: int | None) -> None:
        super().__init__(tokens_of(search.found.take(slice(limit))), search.vocab.name)
        self.total = search.found.size
        self._query = search.query
        self._search: Search | None = search  # None in a copy, which has the notes already

    @property
    def notes(self) -> tuple[str, ...]:
        """What the command says about the result. Asking for them may run the tokenizer."""
        if self._search is None:
            return self._notes
        return tuple(self._search.notes(len(self)))

    @property
    def warnings(self) -> list[str]:
        """The notes that a quiet command shows. They need no tokenizer."""
        return self._query.warnings()

    def as_frame(self, columns: ColumnNames = None) -> Frame:
        frame = super().as_frame(columns)
        frame.match = self._query.span
        return frame

    def __getstate__(self) -> dict[str, Any]:
        """Store the notes in place of the whole vocabulary. A filter may be a spent iterator."""
        query = self._query._replace(filters=Filters())
        return vars(self) | {"_notes": self.notes, "_query": query, "_search": None}
