"""JSON and JSON Lines: one record to a line, not ASCII-escaped."""

from binascii import hexlify
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import orjson

from vocabdump.progress import batches
from vocabdump.rows import Rows
from vocabdump.utf8 import read_all, rows_not_plain
from vocabdump.writers.output import Sink

_FLAGS = ("utf8", "added", "special", "kind")  # they take few values, so there is a template for each set
_SLOTS = {"id": b"%d", "text": b'"%s"', "display": b'"%s"', "hex": b'"%s"'}


def _whole_lines(encoded: bytes) -> bytes:
    """Escape the three characters at which `str.splitlines` cuts, and which JSON leaves as they are."""
    for character in "\x85\u2028\u2029":
        if character.encode()[-1] in encoded:  # a search for one byte is many times as fast
            encoded = encoded.replace(character.encode(), b"\\u%04x" % ord(character))
    return encoded


def _cells(column: Sequence[Any]) -> list[bytes]:
    """Each value as JSON. Indented, orjson puts each on a line of its own, so that one call does them all."""
    if column and isinstance(column[0], list):
        return [_whole_lines(orjson.dumps(value)) for value in column]
    encoded = orjson.dumps(column, option=orjson.OPT_INDENT_2)[4:-2]
    return _whole_lines(encoded).split(b",\n  ") if column else []


def _batches(rows: Rows, end: bytes) -> Iterator[bytes]:
    """The records, from one format string for each batch. A dict for each token would take twice as long.

    Most tokens are plain: ordinary, and with bytes that need no escape and so are their own `text` and `display`.
    """

    @cache
    def template(*flags: object) -> bytes:
        slots = _SLOTS | dict(zip(_FLAGS, map(orjson.dumps, flags), strict=True))
        if flags[0] != "valid":
            slots["text"] = b"null%.0s"
        return b"{%s}%s" % (b",".join(b'"%s":%s' % (name.encode(), slots.get(name, b"%s")) for name in rows.names), end)

    varying = [name for name in rows.names if name not in _FLAGS]
    for part in batches(rows.table.size, "writing", size=1024):
        table = rows.table.take(part)
        templates = [template("valid", False, False, "normal")] * table.size
        texts, displays = list(table.data), list(table.data)
        odd = [*rows_not_plain(table.data), *table.rows_with_flags()]
        read = read_all([table.data[row] for row in odd])
        for row, text, display, utf8 in zip(odd, _cells(read.text), _cells(read.display), read.utf8, strict=True):
            templates[row] = template(utf8, table.added[row], table.special[row], table.kinds[row])
            texts[row], displays[row] = text[1:-1], display[1:-1]

        ready: dict[str, Any] = {"id": table.ids, "text": texts, "display": displays, "hex": map(hexlify, table.data)}
        ready["token"] = _cells(table.keys)
        values: list[Any] = [None] * (len(varying) * table.size)
        for place, name in enumerate(varying):
            values[place :: len(varying)] = ready.get(name) or _cells(rows.columns([name], part)[0])
        yield b"".join(templates) % tuple(values)


def write_jsonl(rows: Rows, out: Sink) -> None:
    for batch in _batches(rows, b"\n"):
        out.write(batch)


def write_json(rows: Rows, out: Sink) -> None:
    out.write(b"[\n")
    previous = b""
    for batch in _batches(rows, b",\n"):
        out.write(previous)
        previous = batch
    out.write(previous.removesuffix(b",\n") + (b"\n]\n" if previous else b"]\n"))


def write_document(document: object, out: Sink) -> None:
    """A report."""
    out.write(_whole_lines(orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)))
