"""Match a query against a table of tokens."""

from typing import Literal, NamedTuple

from vocabdump.analysis.select import Filters, by_script
from vocabdump.arguments import check_flags, check_type, option
from vocabdump.errors import VocabdumpError
from vocabdump.progress import batches
from vocabdump.text.display import quote, unescape
from vocabdump.text.spelling import Spelling
from vocabdump.text.utf8 import loose_bytes, loose_text, loose_texts
from vocabdump.vocab.table import Table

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

    def check(self) -> None:
        check_type("query", self.text, str | bytes | None, "a string or bytes")
        check_flags(
            **{
                name: value
                for name, value in self._asdict().items()
                if name not in ("text", "filters")
            }
        )
        for group in ("exact prefix suffix", "regex hex escapes", "hex key", "hex ignore_case"):
            chosen = [option(name) for name in group.split() if getattr(self, name)]
            if len(chosen) > 1:
                raise VocabdumpError(f"{' and '.join(chosen)} do not go together", "choose one")
        if not self.text and (
            self.text is not None or not (self.filters.script or self.filters.only_script)
        ):
            raise VocabdumpError(
                "there is nothing to search for", f"give a query or {option('script')}"
            )

    def data(self) -> bytes:
        """The bytes that a query other than a regex asks for."""
        if isinstance(self.text, bytes):
            return self.text
        if self.hex:
            from vocabdump.paste.escapes import as_bytes

            return as_bytes(self.text or "")
        return unescape(self.text or "") if self.escapes else loose_bytes(self.text or "")

    def span(self, text: str) -> tuple[int, int] | None:
        """Where the query lies in a token's `loose_text`, to mark it."""
        if not self.text or self.key:
            return None
        if self.regex:
            import regex

            source = loose_text(self.text) if isinstance(self.text, bytes) else self.text
            found = regex.search(
                source, text, regex.IGNORECASE * self.ignore_case | regex.REVERSE * self.suffix
            )
            return found.span() if found else None
        needle = loose_text(self.data())
        if self.ignore_case and len(text.lower()) == len(text):
            needle, text = needle.lower(), text.lower()
        start = text.rfind(needle) if self.suffix else text.find(needle)
        return (start, start + len(needle)) if start >= 0 else None


def find(table: Table, query: Query, sort: Sort, spelling: Spelling) -> Table:
    query.check()
    whole: set[int] = set()
    if query.text:
        rows, whole = _by_regex(table, query) if query.regex else _by_bytes(table, query, spelling)
        whole = {table.ids[row] for row in whole}
        table = table.take(rows)
    table = by_script(table, query.filters)

    rows = list(range(table.size))
    lengths = list(map(len, table.data))
    if sort != "id":
        rows.sort(key=lengths.__getitem__, reverse=sort == "length")
    if sort == "match" and whole:
        literal = None if query.regex else _as_word(query, spelling)
        rows.sort(key=lambda row: (table.ids[row] not in whole, table.data[row] != literal))
    return table.take(rows)


def _as_word(query: Query, spelling: Spelling) -> bytes:
    """Where the spelling marks words, an exact query for text also means the token that is this whole word."""
    is_text = query.exact and isinstance(query.text, str) and not (query.key or query.hex)
    return spelling.word_form(query.data()) if is_text else query.data()


def _fold(data: bytes) -> bytes:
    return data.lower() if data.isascii() else loose_bytes(loose_text(data).casefold())


def _by_bytes(table: Table, query: Query, spelling: Spelling) -> tuple[list[int], set[int]]:
    """The rows that match, and those of them that match as a whole."""
    needle = query.data()
    stacks = list(map(str.encode, table.keys)) if query.key else table.data
    if query.ignore_case:
        needle, stacks = _fold(needle), list(map(_fold, stacks))
    parts = batches(len(stacks), "searching")
    parts = (part for part in parts if needle in b"".join(stacks[part]))  # rules out most at once
    rows = [row for part in parts for row in range(part.start, part.stop) if needle in stacks[row]]
    if query.exact:
        word = _as_word(query, spelling)
        forms = (needle, _fold(word) if query.ignore_case else word)
        rows = [row for row in rows if stacks[row] in forms]
        return rows, set(rows)
    if query.prefix:
        rows = [row for row in rows if stacks[row].startswith(needle)]
    elif query.suffix:
        rows = [row for row in rows if stacks[row].endswith(needle)]
    return rows, {row for row in rows if len(stacks[row]) == len(needle)}


def _by_regex(table: Table, query: Query) -> tuple[list[int], set[int]]:
    import regex

    source = loose_text(query.text) if isinstance(query.text, bytes) else query.text or ""
    flags = regex.IGNORECASE | regex.FULLCASE if query.ignore_case else 0
    try:
        pattern = regex.compile(source, flags)
        at_end = regex.compile(source, flags | regex.REVERSE)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        advice = f"correct it, or drop {option('regex')}"
        raise VocabdumpError(f"{quote(source)} is not a valid regex ({error})", advice) from None
    tests = {"exact": pattern.fullmatch, "prefix": pattern.match, "suffix": at_end.match}
    test = next((test for name, test in tests.items() if getattr(query, name)), pattern.search)
    rows, whole = [], set()
    for part in batches(table.size, "searching"):
        for row, text in enumerate(
            table.keys[part] if query.key else loose_texts(table.data[part]), part.start
        ):
            if test(text):
                rows.append(row)
                if pattern.fullmatch(text):
                    whole.add(row)
    return rows, whole
