"""Which tokens hold this?"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vocabdump.analysis.select import Filters
from vocabdump.errors import VocabdumpError, check_choice
from vocabdump.progress import batches
from vocabdump.text.display import quote, unescape
from vocabdump.text.utf8 import loose_bytes, loose_text, loose_texts
from vocabdump.vocab import Table, Token, Vocab

SORTS = ("match", "length", "id")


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
    scripts: Sequence[str] = ()

    def check(self) -> None:
        groups = (
            ("exact", "prefix", "suffix"),
            ("regex", "hex", "escapes"),
            ("hex", "key"),
            ("hex", "ignore_case"),
        )
        for group in groups:
            chosen = [f"--{name.replace('_', '-')}" for name in group if getattr(self, name)]
            if len(chosen) > 1:
                raise VocabdumpError(f"{' and '.join(chosen)} do not go together; choose one")
        if not self.text and (self.text is not None or not self.scripts):
            raise VocabdumpError("there is nothing to search for; give a query or --script")

    def data(self) -> bytes:
        """The bytes that a query other than a regex asks for."""
        if isinstance(self.text, bytes):
            return self.text
        if self.hex:
            from vocabdump.paste.forms import as_bytes

            return as_bytes(self.text or "")
        return unescape(self.text or "") if self.escapes else loose_bytes(self.text or "")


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
    sort: str = "match",
    limit: int | None = None,
    added: bool = False,
    special: bool = False,
    undecodable: bool = False,
    ids: str | Iterable[int] | None = None,
) -> list[Token]:
    """The tokens whose bytes hold the query: exact matches first, then shorter before longer.

    The arguments are the flags of `vocabdump search`. With Qwen2.5, the first hit for `你好` is 108386.
    """
    check_choice("sort", sort, SORTS)
    if limit is not None and limit < 0:
        raise VocabdumpError(f"the limit is {limit}; give 0 or more")
    scripts = [script] if isinstance(script, str) else script
    asked = Query(query, exact, prefix, suffix, ignore_case, regex, hex, key, escapes, scripts)
    found = find(Filters(added, special, undecodable, ids).apply(vocab.table), asked, sort)
    return list(found.take(slice(limit)).tokens())


def find(table: Table, query: Query, sort: str) -> Table:
    query.check()
    whole: set[int] = set()
    if query.text:
        rows, whole = _by_regex(table, query) if query.regex else _by_bytes(table, query)
        whole = {table.ids[row] for row in whole}
        table = table.take(rows)
    if query.scripts:
        table = _by_script(table, query.scripts)

    rows = list(range(table.size))
    lengths = list(map(len, table.data))
    if sort != "id":
        rows.sort(key=lengths.__getitem__, reverse=sort == "length")
    if sort == "match" and whole:
        literal = None if query.regex else query.data()
        rows.sort(key=lambda row: (table.ids[row] not in whole, table.data[row] != literal))
    return table.take(rows)


def _fold(data: bytes) -> bytes:
    return data.lower() if data.isascii() else loose_bytes(loose_text(data).casefold())


def _by_bytes(table: Table, query: Query) -> tuple[list[int], set[int]]:
    """The rows that match, and those of them that match as a whole."""
    needle = query.data()
    stacks = list(map(str.encode, table.keys)) if query.key else table.data
    if query.ignore_case:
        needle, stacks = _fold(needle), list(map(_fold, stacks))
    rows = [
        row
        for part in batches(len(stacks), "searching", size=256)
        if needle in b"".join(stacks[part])  # rules out most batches at once
        for row in range(part.start, part.stop)
        if needle in stacks[row]
    ]
    if query.exact or query.prefix:
        rows = [row for row in rows if stacks[row].startswith(needle)]
    elif query.suffix:
        rows = [row for row in rows if stacks[row].endswith(needle)]
    whole = [row for row in rows if len(stacks[row]) == len(needle)]
    return whole if query.exact else rows, set(whole)


def _by_regex(table: Table, query: Query) -> tuple[list[int], set[int]]:
    import regex

    source = loose_text(query.text) if isinstance(query.text, bytes) else query.text or ""
    flags = regex.IGNORECASE | regex.FULLCASE if query.ignore_case else 0
    try:
        pattern = regex.compile(source, flags)
        at_end = regex.compile(source, flags | regex.REVERSE)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise VocabdumpError(f"{quote(source)} is not a valid regex ({error}); correct it, or drop --regex") from None
    test = (
        pattern.fullmatch
        if query.exact
        else pattern.match
        if query.prefix
        else at_end.match
        if query.suffix
        else pattern.search
    )
    rows, whole = [], set()
    for part in batches(table.size, "searching"):
        for row, text in enumerate(table.keys[part] if query.key else loose_texts(table.data[part]), part.start):
            if test(text):
                rows.append(row)
                if pattern.fullmatch(text):
                    whole.add(row)
    return rows, whole


def _by_script(table: Table, scripts: Sequence[str]) -> Table:
    from vocabdump.text.scripts import character_class, rows_holding, script_class

    return table.take(rows_holding(character_class(script_class(scripts)), table.data))
