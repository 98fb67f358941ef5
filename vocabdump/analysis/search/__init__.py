"""`search`: which tokens contain this?"""

from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex

from vocabdump.analysis.search.matches import Query, Sort, find
from vocabdump.analysis.select import Filters, filtered
from vocabdump.arguments import check_choice, check_type, option
from vocabdump.errors import VocabdumpError
from vocabdump.notes import warning
from vocabdump.vocab import Token, Vocab
from vocabdump.vocab.frame import ColumnNames, Frame
from vocabdump.vocab.records import Records
from vocabdump.vocab.table import Table
from vocabdump.vocab.token import tokens_of


class Matches(Records[Token]):
    """The tokens that `search` found. `total` counts them without the limit.

    >>> found = vocabdump.search(vocab, "好", limit=1)
    >>> len(found), found.total, found.notes
    (1, 2, ('these are the first 1 of 2 matches',))
    """

    def __init__(self, vocab: Vocab, query: Query, found: Table, limit: int | None) -> None:
        super().__init__(tokens_of(found.take(slice(limit))), vocab.name)
        self.total = found.size
        self._vocab, self._query, self._found = vocab, query, found

    @property
    def notes(self) -> tuple[str, ...]:
        """What the command says about the result. Asking may run the tokenizer, to show how it splits the query."""
        from vocabdump.analysis.search.hints import search_hints

        query = self._query
        idle = [
            name for name, value in query._asdict().items() if value is True and query.text is None
        ]
        notes = [
            str(warning(f"{option(name)} is ignored, because there is no query")) for name in idle
        ]
        if not self.total:
            notes.append("no token matches")
        elif len(self) < self.total:
            notes.append(f"these are the first {len(self):,} of {self.total:,} matches")
        return (*notes, *search_hints(self._vocab, query, self._found))

    def as_frame(self, columns: ColumnNames = None) -> Frame:
        frame = super().as_frame(columns)
        frame.match = self._query.span
        return frame

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the tokens, and not the whole vocabulary."""
        return Records, (list(self), self._source)


def search(
    vocab: Vocab,
    query: str | bytes | None = None,
    *,
    exact: bool = False,
    prefix: bool = False,
    suffix: bool = False,
    ignore_case: bool = False,
    regex: bool = False,
    hex: bool = False,
    key: bool = False,
    escapes: bool = False,
    script: str | Sequence[str] = (),
    sort: Sort = "match",
    limit: int | None = None,
    added: bool = False,
    special: bool = False,
    undecodable: bool = False,
    ids: str | Iterable[int] | None = None,
    ordinary: bool = False,
    only_script: str | Sequence[str] = (),
) -> Matches:
    """Find the tokens whose bytes contain the query: exact matches first, then shorter ones.

    >>> [token.text for token in vocabdump.search(vocab, "好")]
    ['好', '你好']
    """
    check_choice("sort", sort, Sort)
    check_type("limit", limit, SupportsIndex | None, "a whole number")
    if limit is not None and limit < 0:
        raise VocabdumpError(f"the limit is {limit}", "give 0 or more")
    filters = Filters(added, special, undecodable, ids, ordinary, script, only_script)
    asked = Query(query, exact, prefix, suffix, ignore_case, regex, hex, key, escapes, filters)
    table = filtered(vocab, filters)
    return Matches(vocab, asked, find(table, asked, sort, vocab.key_spelling), limit)
