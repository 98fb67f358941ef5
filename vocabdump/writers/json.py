"""JSON and JSON Lines: one record to a line, not ASCII-escaped."""

from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from vocabdump.vocab.columns import Rows
from vocabdump.writers.lines import lines
from vocabdump.writers.output import Sink


def _whole_lines(encoded: bytes) -> bytes:
    """Escape the three characters at which `str.splitlines` cuts, and which JSON leaves as they are."""
    for character in "\x85\u2028\u2029":
        if character.encode()[-1] in encoded:  # a search for one byte is many times as fast
            encoded = encoded.replace(character.encode(), b"\\u%04x" % ord(character))
    return encoded


def _cells(name: str, column: Sequence[Any]) -> list[bytes]:
    """Each value as JSON. Indented, orjson puts each on a line of its own, so that one call does them all."""
    if isinstance(column[0], list):
        return [_whole_lines(orjson.dumps(value)) for value in column]
    return _whole_lines(orjson.dumps(column, option=orjson.OPT_INDENT_2)[4:-2]).split(b",\n  ")


def _batches(rows: Rows, end: bytes) -> Iterator[bytes]:
    def line(cells: list[bytes]) -> bytes:
        fields = (b'"%s":%s' % (name.encode(), cell) for name, cell in zip(rows.names, cells, strict=True))
        return b"{%s}%s" % (b",".join(fields), end)

    return lines(rows, line, _cells)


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
