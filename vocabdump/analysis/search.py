"""`search`: which tokens contain this?"""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from operator import itemgetter
from typing import Any, Literal, NamedTuple, SupportsIndex

from vocabdump.analysis.select import Filters, filter_by_script, filtered
from vocabdump.arguments import check_choice, check_flags, check_type, option
from vocabdump.errors import NoEncoderError, VocabdumpError
from vocabdump.limits import REGEX_SECONDS, REGEX_TOKENS_PER_SECOND
from vocabdump.notes import warning
from vocabdump.reporter import batches
from vocabdump.text.display import quote, quote_bytes, unescape
from vocabdump.text.spelling import Spelling
from vocabdump.text.utf8 import loose_bytes, loose_text, loose_texts, text_or_none
from vocabdump.vocab import Records, Table, Token, Vocab, tokens_of

_EXCLUSIVE = (
    ("exact", "prefix", "suffix"),
    ("regex", "hex", "escapes"),
    ("hex", "key"),
    ("hex", "ignore_case"),
)
Sort = Literal["match", "length", "id"]
Rank = tuple[int, ...]  # sorts the matches, also those of several vocabularies

_SHOWN = 40
_SHORT = 16  # characters


class Query(NamedTuple):
    text: str | bytes | None = None
    exact: bool = False
    prefix: bool = False
    suffix: bool = False
    ignore_case: bool = False
    regex: bool = False
    hex: bool = False
    key: bool = False
    escapes: bool = False
    filters: Filters = Filters()
    normalized: str | None = None  # the text as the vocabulary stores it, which matches too

    @property
    def flags(self) -> dict[str, Any]:
        others = ("text", "filters", "normalized")
        return {name: value for name, value in self._asdict().items() if name not in others}

    @property
    def pattern(self) -> str:
        """The query as the source of a regex."""
        return loose_text(self.text) if isinstance(self.text, bytes) else self.text or ""

    def check(self) -> None:
        """Refuse flags that exclude each other."""
        check_type("query", self.text, str | bytes | None, "a string or bytes")
        check_flags(**self.flags)
        for group in _EXCLUSIVE:
            chosen = [option(name) for name in group if self.flags[name]]
            if len(chosen) > 1:
                raise VocabdumpError(f"{' and '.join(chosen)} cannot be combined", "choose one")

    def warnings(self) -> list[str]:
        """Name the flags that have no effect."""
        if self.text is not None:
            return []
        given = [name for name, value in self.flags.items() if value is True]
        return [warning(f"{option(name)} is ignored, because there is no query") for name in given]

    def data(self) -> bytes:
        """Return the bytes that a query other than a regex asks for."""
        if isinstance(self.text, bytes):
            return self.text
        if self.hex:
            from vocabdump.paste.items import as_bytes

            return as_bytes(self.text or "")
        return unescape(self.text or "") if self.escapes else loose_bytes(self.text or "")

    def span(self, text: str) -> tuple[int, int] | None:
        """Find the query in a token's `loose_text`, so that a table can mark it."""
        if not self.text or self.key:
            return None
        if self.regex:
            found = _compiled(self.pattern, self.ignore_case, self.suffix).search(text)
            return found.span() if found else None
        needle = loose_text(self.data())
        if self.ignore_case and len(text.lower()) == len(text):
            needle = needle.lower()
            text = text.lower()
        start = text.rfind(needle) if self.suffix else text.find(needle)
        return (start, start + len(needle)) if start >= 0 else None


class Search(NamedTuple):
    """What was searched for, and all that was found."""

    vocab: Vocab
    query: Query
    found: Table
    ranks: list[Rank]  # of each match, rising

    def notes(self, given: int) -> Iterator[str]:
        """Comment on a result that has the first `given` matches."""
        yield from self.query.warnings()
        if not self.found.size:
            yield "no token matches"
        elif given < self.found.size:
            yield f"these are the first {given:,} of {self.found.size:,} matches"
        yield from _search_hints(self.vocab, self.query, self.found)


class Matches(Records[Token]):
    """The tokens that `search` found. `total` counts them without the limit.

    >>> found = vocabdump.search(vocab, "好", limit=1)
    >>> len(found), found.total, found.notes
    (1, 2, ('these are the first 1 of 2 matches',))
    """

    def __init__(self, search: Search, limit: int | None) -> None:
        super().__init__(tokens_of(search.found.take(slice(limit))), search.vocab.name)
        self.total = search.found.size
        self._search: Search | None = search  # None in a copy, which has the notes already

    @property
    def notes(self) -> tuple[str, ...]:
        """What the command says about the result. Asking for them may run the tokenizer."""
        if self._search is None:
            return self._notes
        return tuple(self._search.notes(len(self)))

    def __getstate__(self) -> dict[str, Any]:
        """Store the notes in place of the whole vocabulary."""
        return vars(self) | {"_notes": self.notes, "_search": None}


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

    Without a query, it lists the tokens that pass the filters, in the order of `sort`.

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
    asked.check()
    asks_for_a_list = query is None and (filters.are_given or sort != "match" or limit is not None)
    if not query and not asks_for_a_list:
        raise VocabdumpError(
            "there is nothing to search for",
            f"give a query, a filter such as {option('script')}, or {option('sort', 'length')}",
        )
    found = _find(vocab, table, asked, sort)
    if normalized := _normalized(vocab, asked):
        more = _find(vocab, table, asked._replace(normalized=normalized), sort)
        if more.found.size > found.found.size:
            found = more
    return Matches(found, limit)


def union(results: Iterable[Matches]) -> list[bytes]:
    """List the bytes of all matches in several vocabularies, each once and the best first."""
    ranked: list[tuple[Rank, bytes]] = []
    for matches in results:
        search = matches._search  # noqa: SLF001
        assert search
        ranked += zip(search.ranks, search.found.data, strict=True)
    ranked.sort(key=itemgetter(0))
    return list(dict.fromkeys(data for _, data in ranked))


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
    from vocabdump.tokenizer.run import normalized_word

    normalized = normalized_word(vocab, text)
    return None if normalized == text else normalized


def _find(vocab: Vocab, table: Table, query: Query, sort: Sort) -> Search:
    """Find the tokens of a table that match, in the order that `sort` asks for."""
    spelling = vocab.key_spelling
    whole_ids: set[int] = set()
    if query.text:
        if query.regex:
            rows, whole_rows = _by_regex(table, query)
        else:
            rows, whole_rows = _by_bytes(table, query, spelling)
        if query.normalized:
            stored = query._replace(text=query.normalized, escapes=False)
            more_rows, more_whole = _by_bytes(table, stored, spelling)
            rows = sorted({*rows, *more_rows})
            whole_rows |= more_whole
        whole_ids = {table.ids[row] for row in whole_rows}
        table = table.take(rows)
    table = filter_by_script(table, query.filters)
    word = _as_word(query, spelling) if query.text and not query.regex else None
    ranks = _ranks(table, sort, whole_ids, word)
    order = sorted(range(table.size), key=ranks.__getitem__)
    return Search(vocab, query, table.take(order), [ranks[row] for row in order])


def _ranks(table: Table, sort: Sort, whole_ids: set[int], word: bytes | None) -> list[Rank]:
    """Rank each match. Of tokens with the same bytes, the one that is produced comes first."""
    if sort == "id":
        return [(id,) for id in table.ids]
    produced = table.preferred(table.data, table.ids)
    tokens = zip(table.ids, table.data, strict=True)
    if sort == "length":
        return [(-len(data), id != produced[data]) for id, data in tokens]
    return [
        (id not in whole_ids, data != word, len(data), id != produced[data]) for id, data in tokens
    ]


def _as_word(query: Query, spelling: Spelling) -> bytes:
    """Return the bytes of the whole word, if the query is text and the vocabulary marks words."""
    is_text = isinstance(query.text, str) and not (query.key or query.hex)
    return spelling.word_form(query.data()) if is_text else query.data()


def _fold(data: bytes) -> bytes:
    return data.lower() if data.isascii() else loose_bytes(loose_text(data).casefold())


def _by_bytes(table: Table, query: Query, spelling: Spelling) -> tuple[list[int], set[int]]:
    """Return the rows that match, and those of them that match as a whole."""
    needle = query.data()
    word = _as_word(query, spelling)
    stacks = list(map(str.encode, table.keys)) if query.key else table.data
    if query.ignore_case:
        needle = _fold(needle)
        word = _fold(word)
        stacks = list(map(_fold, stacks))
    rows = _containing(needle, stacks)
    if query.exact:
        rows = [row for row in rows if stacks[row] in (needle, word)]
        return rows, set(rows)
    if query.prefix:
        rows = [row for row in rows if stacks[row].startswith(needle)]
    elif query.suffix:
        rows = [row for row in rows if stacks[row].endswith(needle)]
    return rows, {row for row in rows if stacks[row] in (needle, word)}


def _containing(needle: bytes, stacks: list[bytes]) -> list[int]:
    rows = []
    for part in batches(len(stacks), "searching"):
        if needle in b"".join(stacks[part]):  # this rules out most batches at once
            rows += [row for row in range(part.start, part.stop) if needle in stacks[row]]
    return rows


def _by_regex(table: Table, query: Query) -> tuple[list[int], set[int]]:
    """Return the rows that match, and those of them that match as a whole."""
    pattern = _compiled(query.pattern, query.ignore_case, query.suffix)
    if query.exact:
        test = pattern.fullmatch
    elif query.prefix:
        test = pattern.match
    else:
        test = pattern.search
    fills = pattern.fullmatch
    deadline = time.monotonic() + REGEX_SECONDS + table.size / REGEX_TOKENS_PER_SECOND

    def timed(method: Any, text: str) -> Any:
        with suppress(TimeoutError):
            if (left := deadline - time.monotonic()) > 0:
                return method(text, timeout=left)
        raise VocabdumpError(
            f"the regex takes far too long, and was stopped at the token {quote(text)}",
            r"do not repeat parts that match the same text: write [\s\S]* for (.|\s)*",
        )

    rows = []
    whole = set()
    for part in batches(table.size, "searching"):
        texts = table.keys[part] if query.key else loose_texts(table.data[part])
        timed(test, texts[0])  # a timer for each would double the search; short texts end soon
        for row, text in enumerate(texts, part.start):
            if test(text) if len(text) <= _SHORT else timed(test, text):
                rows.append(row)
                if fills(text) if len(text) <= _SHORT else timed(fills, text):
                    whole.add(row)
    return rows, whole


@lru_cache(maxsize=1)
def _compiled(source: str, ignore_case: bool, at_end: bool) -> Any:
    """Compile a query's regex. With `at_end`, a match must end where the text ends."""
    import regex

    flags = regex.IGNORECASE | regex.FULLCASE if ignore_case else 0
    try:
        pattern = regex.compile(source, flags)
        if not at_end:
            return pattern
        end_of_comment = "\n" if pattern.flags & regex.VERBOSE else ""
        return regex.compile(rf"(?:{source}{end_of_comment})\Z", flags)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise VocabdumpError(
            f"{quote(source)} is not a valid regex ({error})",
            f"correct it, or drop {option('regex')}",
        ) from None


def _search_hints(vocab: Vocab, query: Query, found: Table) -> list[str]:
    """Say how the query is split if it is not one token, or if its token is never emitted."""
    if not query.text or query.regex or query.key:
        return []
    if query.normalized:
        stored = (
            f"the normalizer rewrites this text, so its form {quote(query.normalized)} matches too"
        )
        as_stored = query._replace(text=query.normalized, escapes=False, normalized=None)
        return [stored, *_search_hints(vocab, as_stored, found)]
    data = query.data()
    if query.exact and found.size:
        return _if_not_emitted(vocab, data, found)
    whole = query._replace(exact=True, prefix=False, suffix=False, filters=Filters())
    if data in found.data or _find(vocab, vocab.table, whole, "id").found.size:
        return []
    hints = [f"no single token is {quote_bytes(data)}; {_split(vocab, data)}"]
    text = text_or_none(data)
    if text is not None:
        hints += _assumptions(vocab)
        if not found.size and not query.hex:
            hints += _other_readings(vocab, text, query.escapes)
    return hints


def _other_readings(vocab: Vocab, text: str, escapes: bool) -> Iterator[str]:
    """Suggest what a query that found nothing may have meant."""
    if not escapes and re.search(r"\\[nrtxuU]", text):
        yield (
            f"the backslash was taken literally; {option('escapes', True)} reads \\n as a newline"
        )
    spelled = vocab.key_spelling.byte_piece(text) or vocab.key_spelling.to_bytes(text)
    is_different = spelled not in (text.encode(), b" " + text.encode())
    if is_different and (text in vocab.row_by_key or text_or_none(spelled) is not None):
        yield (
            f"{quote(text)} looks like a stored key, which spells {quote_bytes(spelled)}; search "
            f"for that, or add {option('key', True)}"
        )


def _if_not_emitted(vocab: Vocab, data: bytes, found: Table) -> list[str]:
    """Say so if a token is in the vocabulary, but does not come from its own text."""
    from vocabdump.analysis.encode import encode
    from vocabdump.tokenizer.reachability import STAGES, unreachable_among

    text = text_or_none(data)
    if text is None:
        return []
    try:
        emitted = encode(vocab, text).tokens
        if len(emitted) == 1 and emitted[0].id in found.ids:
            return _assumptions(vocab)
    except NoEncoderError as error:
        return [f"whether the tokenizer emits it was not checked: {error}"]
    hints = [f"on its own, {quote(text)} is encoded as {_listed(emitted)}"]
    with suppress(NoEncoderError):
        for lost in unreachable_among(vocab, found):
            hints.append(
                f"the tokenizer never emits {lost.token.id} for this text (unreachable: "
                f"{STAGES[lost.cause]})"
            )
    return hints + _assumptions(vocab)


def _assumptions(vocab: Vocab) -> list[str]:
    from vocabdump.tokenizer.rules.build import rules_of

    rules = rules_of(vocab)
    return [] if rules.refusal else rules.notes


def _split(vocab: Vocab, data: bytes) -> str:
    """Describe how some bytes are split into tokens."""
    from vocabdump.analysis.encode import encode
    from vocabdump.analysis.sequence import shortest_split

    text = text_or_none(data)
    reason = "it is not valid UTF-8"
    if text is not None:
        try:
            encoded = encode(vocab, text).tokens
            verb = "encodes" if len(encoded) == 1 else "splits"
            return f"the tokenizer {verb} it as {_listed(encoded)}"
        except NoEncoderError:
            reason = "no tokenizer can be run"
    tokens = shortest_split(vocab, data)
    if tokens is None:
        return "no sequence of tokens spells it either"
    return (
        f"the fewest tokens that spell it ({reason}, so this is not the model's split) are "
        f"{_listed(tokens)}"
    )


def _listed(tokens: list[Token]) -> str:
    shown = [f'{token.id} "{token.display}"' for token in tokens[:_SHOWN]]
    if len(tokens) > _SHOWN:
        shown.append("...")
    return ", ".join(shown) or "nothing: it drops these characters"
