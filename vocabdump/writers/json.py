"""JSON and JSON Lines: one record to a line, not ASCII-escaped."""

from collections.abc import Iterator

import msgspec

from vocabdump.vocab.columns import Rows
from vocabdump.writers.output import Sink


def _whole_lines(encoded: bytes) -> bytes:
    """Escape the three characters at which `str.splitlines` cuts, and which JSON leaves as they are."""
    for character in "\x85\u2028\u2029":
        if character.encode()[-1] in encoded:  # a search for one byte is many times as fast
            encoded = encoded.replace(character.encode(), b"\\u%04x" % ord(character))
    return encoded


def _batches(rows: Rows) -> Iterator[bytes]:
    record, encoder = msgspec.defstruct("Record", rows.names, gc=False), msgspec.json.Encoder()
    for columns in rows.batches(rows.names):
        yield _whole_lines(encoder.encode_lines(map(record, *columns)))


def write_jsonl(rows: Rows, out: Sink) -> None:
    for lines in _batches(rows):
        out.write(lines)


def write_json(rows: Rows, out: Sink) -> None:
    out.write(b"[")
    for number, lines in enumerate(_batches(rows)):
        out.write(b",\n" if number else b"\n")
        out.write(lines[:-1].replace(b"\n", b",\n"))
    out.write(b"\n]\n")


def write_document(document: object, out: Sink) -> None:
    """A report."""
    import orjson

    out.write(_whole_lines(orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)))
