"""JSON and JSON Lines: one record to a line, not ASCII-escaped."""

from binascii import hexlify
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

import orjson

from vocabdump.progress import batches
from vocabdump.rows import Rows
from vocabdump.utf8 import rows_not_plain
from vocabdump.vocab import Table
from vocabdump.writers.output import Sink

# Most tokens are plain: ordinary, and with a text that needs no escape, so that their bytes can be written as
# they are. For each field, what a plain token has there, and what fills its slot.
_PLAIN: dict[str, tuple[bytes, Callable[[Table], Iterable[object]] | None]] = {
    "id": (b"%d", lambda table: table.ids),
    # Indented, orjson puts each key on a line of its own, so that one call encodes them all.
    "token": (b"%s", lambda table: orjson.dumps(table.keys, option=orjson.OPT_INDENT_2)[4:-2].split(b",\n  ")),
    "text": (b'"%s"', lambda table: table.data),
    "display": (b'"%s"', lambda table: table.data),
    "hex": (b'"%s"', lambda table: map(hexlify, table.data)),
    "utf8": (b'"valid"', None),
    "added": (b"false", None),
    "special": (b"false", None),
    "kind": (b'"normal"', None),
}


def _whole_lines(encoded: bytes) -> bytes:
    """Escape the three characters at which `str.splitlines` cuts, and which JSON leaves as they are."""
    for character in "\x85\u2028\u2029":
        encoded = encoded.replace(character.encode(), b"\\u%04x" % ord(character))
    return encoded


def _any_records(rows: Rows, which: Sequence[int] | slice, end: bytes) -> list[bytes]:
    records = map(dict, map(zip, repeat(rows.names), zip(*rows.columns(rows.names, which), strict=True)))
    return _whole_lines(b"\0".join([orjson.dumps(record) + end for record in records])).split(b"\0")


def _mostly_plain_records(rows: Rows, part: slice, end: bytes) -> Iterator[bytes]:
    """Each run of plain tokens is one use of a template, which is three times as fast as a dict for each."""
    table = rows.table.take(part)
    template = b"{%s}%s" % (b",".join(b'"%s":%s' % (name.encode(), _PLAIN[name][0]) for name in rows.names), end)
    slots = [fill for name in rows.names if (fill := _PLAIN[name][1])]
    width = len(slots)
    woven: list[Any] = [None] * (width * table.size)
    for place, fill in enumerate(slots):
        woven[place::width] = fill(table)
    values = tuple(woven)

    odd = sorted({*rows_not_plain(table.data), *table.rows_with_flags()})
    start = 0
    for row, record in zip(odd, _any_records(rows, [part.start + row for row in odd], end), strict=False):
        yield template * (row - start) % values[start * width : row * width]
        yield record
        start = row + 1
    yield template * (table.size - start) % values[start * width :]


def _batches(rows: Rows, end: bytes) -> Iterator[bytes]:
    records = _mostly_plain_records if _PLAIN.keys() >= set(rows.names) else _any_records
    return (b"".join(records(rows, part, end)) for part in batches(rows.table.size, "writing", size=1024))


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
