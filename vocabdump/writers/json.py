"""JSON and JSON Lines: one record to a line, not ASCII-escaped."""

from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from vocabdump.rows import Rows
from vocabdump.writers.output import Sink

_SLOT = b"\0"  # never in JSON
_LINE_BREAKS = "\x85\u2028\u2029"


def _whole_lines(encoded: bytes) -> bytes:
    """Escape the three characters at which `str.splitlines` cuts, and which JSON leaves as they are."""
    for character in _LINE_BREAKS:
        encoded = encoded.replace(character.encode(), b"\\u%04x" % ord(character))
    return encoded


def _cells(column: Sequence[Any], type: str) -> list[bytes]:
    """Each value as JSON. Indented, orjson puts each on a line of its own, so that one call does them all."""
    if type in ("ints", "texts"):
        return list(map(orjson.dumps, column))
    return orjson.dumps(column, option=orjson.OPT_INDENT_2)[4:-2].split(b",\n  ")


def _records(rows: Rows, end: bytes) -> Iterator[bytes]:
    """Batches of records. Weaving the encoded columns into a template is twice as fast as a dict for each."""
    for columns in rows.batches(rows.names):
        size = len(columns[0])
        fields, varying = [], []
        breaks_lines = bool(rows.extra)
        for name, column in zip(rows.names, columns, strict=True):
            constant = column[0] is column[-1] and column.count(column[0]) == size
            fields.append(b'"%s":%s' % (name.encode(), orjson.dumps(column[0]) if constant else _SLOT))
            if not constant:
                varying.append(_cells(column, rows.types[name]))
            if name in ("token", "text"):
                joined = "".join(filter(None, column))
                breaks_lines = breaks_lines or any(character in joined for character in _LINE_BREAKS)
        width = 2 * len(varying) + 1
        template = [b""] * width
        template[::2] = (b"{" + b",".join(fields) + b"}" + end).split(_SLOT)
        parts = template * size
        for place, cells in enumerate(varying):
            parts[2 * place + 1 :: width] = cells
        yield _whole_lines(b"".join(parts)) if breaks_lines else b"".join(parts)


def write_jsonl(rows: Rows, out: Sink) -> None:
    for batch in _records(rows, b"\n"):
        out.write(batch)


def write_json(rows: Rows, out: Sink) -> None:
    out.write(b"[\n")
    previous = b""
    for batch in _records(rows, b",\n"):
        out.write(previous)
        previous = batch
    out.write(previous.removesuffix(b",\n") + (b"\n]\n" if previous else b"]\n"))


def write_document(document: object, out: Sink) -> None:
    """A report."""
    out.write(_whole_lines(orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)))
