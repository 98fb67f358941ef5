"""Match a query against a table of tokens."""

from typing import Any, Literal, NamedTuple

from vocabdump.analysis.select import Filters, filter_by_script
from vocabdump.arguments import check_flags, check_type, option
from vocabdump.errors import VocabdumpError
from vocabdump.notes import warning
from vocabdump.reporter import batches
from vocabdump.text.display import quote, unescape
from vocabdump.text.spelling import Spelling
from vocabdump.text.utf8 import loose_bytes, loose_text, loose_texts
from vocabdump.vocab.table import Table

_EXCLUSIVE = (
    ("exact", "prefix", "suffix"),
    ("regex", "hex", "escapes"),
    ("hex", "key"),
    ("hex", "ignore_case"),
)
Sort = Literal["match", "length", "id"]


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
        """Refuse flags that exclude each other, and a search for nothing."""
        check_type("query", self.text, str | bytes | None, "a string or bytes")
        check_flags(**self.flags)
        for group in _EXCLUSIVE:
            chosen = [option(name) for name in group if self.flags[name]]
            if len(chosen) > 1:
                raise VocabdumpError(f"{' and '.join(chosen)} cannot be combined", "choose one")
        is_by_script_alone = self.text is None and (self.filters.script or self.filters.only_script)
        if not self.text and not is_by_script_alone:
            raise VocabdumpError(
                "there is nothing to search for", f"give a query or {option('script')}"
            )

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
            from vocabdump.paste import as_bytes

            return as_bytes(self.text or "")
        return unescape(self.text or "") if self.escapes else loose_bytes(self.text or "")

    def span(self, text: str) -> tuple[int, int] | None:
        """Find the query in a token's `loose_text`, so that a table can mark it."""
        if not self.text or self.key:
            return None
        if self.regex:
            return self._regex_span(text)
        needle = loose_text(self.data())
        if self.ignore_case and len(text.lower()) == len(text):
            needle = needle.lower()
            text = text.lower()
        start = text.rfind(needle) if self.suffix else text.find(needle)
        return (start, start + len(needle)) if start >= 0 else None

    def _regex_span(self, text: str) -> tuple[int, int] | None:
        import regex

        flags = regex.IGNORECASE if self.ignore_case else 0
        if self.suffix:
            flags |= regex.REVERSE
        found = regex.search(self.pattern, text, flags)
        return found.span() if found else None


def find(table: Table, query: Query, sort: Sort, spelling: Spelling) -> Table:
    """Return the tokens that match, in the order that `sort` asks for."""
    query.check()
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

    rows = list(range(table.size))
    lengths = list(map(len, table.data))
    if sort != "id":
        rows.sort(key=lengths.__getitem__, reverse=sort == "length")
    if sort == "match" and whole_ids:
        literal = None if query.regex else _as_word(query, spelling)
        rows.sort(key=lambda row: (table.ids[row] not in whole_ids, table.data[row] != literal))
    return table.take(rows)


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
    import regex

    flags = regex.IGNORECASE | regex.FULLCASE if query.ignore_case else 0
    try:
        pattern = regex.compile(query.pattern, flags)
        at_end = regex.compile(query.pattern, flags | regex.REVERSE)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise VocabdumpError(
            f"{quote(query.pattern)} is not a valid regex ({error})",
            f"correct it, or drop {option('regex')}",
        ) from None
    if query.exact:
        test = pattern.fullmatch
    elif query.prefix:
        test = pattern.match
    elif query.suffix:
        test = at_end.match
    else:
        test = pattern.search
    rows = []
    whole = set()
    for part in batches(table.size, "searching"):
        texts = table.keys[part] if query.key else loose_texts(table.data[part])
        for row, text in enumerate(texts, part.start):
            if test(text):
                rows.append(row)
                if pattern.fullmatch(text):
                    whole.add(row)
    return rows, whole
