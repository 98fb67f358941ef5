"""`search`: which tokens contain this?"""

from collections.abc import Iterable, Sequence
from typing import SupportsIndex

from vocabdump.analysis.search.matches import Query, Sort, find
from vocabdump.analysis.search.result import Matches, Search
from vocabdump.analysis.select import Filters, filtered
from vocabdump.arguments import check_choice, check_type
from vocabdump.errors import VocabdumpError
from vocabdump.text.utf8 import text_or_none
from vocabdump.vocab import Vocab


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
    found = find(table, asked, sort, vocab.key_spelling)
    if normalized := _normalized(vocab, asked):
        with_normalized = asked._replace(normalized=normalized)
        more = find(table, with_normalized, sort, vocab.key_spelling)
        if more.size > found.size:
            return Matches(Search(vocab, with_normalized, more), limit)
    return Matches(Search(vocab, asked, found), limit)


def _normalized(vocab: Vocab, query: Query) -> str | None:
    """Return what the normalizer makes of a text that is no token, if that is another text."""
    if not isinstance(query.text, str) or query.regex or query.hex or query.key:
        return None
    data = query.data()
    text = text_or_none(data)
    if text is None or data in vocab.table.data:
        return None
    if vocab.key_spelling.word_form(data) in vocab.table.data:
        return None
    from vocabdump.encoders.choose import normalized_word

    normalized = normalized_word(vocab, text)
    return None if normalized == text else normalized
