"""JSON and JSON Lines: one record to a line, not ASCII-escaped."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import msgspec

from vocabdump.text.display import escape_match
from vocabdump.text.utf8 import STRAY_BYTE
from vocabdump.vocab.columns import Column
from vocabdump.vocab.frame import Frame
from vocabdump.writers.output import Sink

_LINE_ENDS = "\x85\u2028\u2029"  # `str.splitlines` cuts at these, and JSON leaves them as they are


def _escaped(encoded: bytes, characters: Iterable[str]) -> bytes:
    for character in characters:
        encoded = encoded.replace(character.encode(), b"\\u%04x" % ord(character))
    return encoded


def _batches(frame: Frame) -> Iterator[bytes]:
    record = msgspec.defstruct("Record", [column.name for column in frame.columns], gc=False)
    encoder = msgspec.json.Encoder()
    for batch in frame.batches(frame.columns):
        text = "".join(map(_text_in, frame.columns, batch))  # far less to search than the lines
        yield _escaped(
            encoder.encode_lines(map(record, *batch)), filter(text.__contains__, _LINE_ENDS)
        )


def _text_in(column: Column, values: Sequence[Any]) -> str:
    if column.type == "texts":
        return "".join(chain.from_iterable(values))
    return (
        "".join(filter(None, values)) if column.type == "text" and column.name != "display" else ""
    )


def write_jsonl(frame: Frame, out: Sink) -> None:
    for lines in _batches(frame):
        out.write(lines)


def write_json(frame: Frame, out: Sink) -> None:
    held = b"[\n"  # a batch is held back, since the last record has no comma
    for lines in _batches(frame):
        out.write(held)
        held = lines.replace(b"\n", b",\n")
    out.write(held.rstrip(b",\n") + b"\n]\n")


def write_document(document: object, out: Sink) -> None:
    """A report."""
    import orjson

    try:
        encoded = orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    except orjson.JSONEncodeError:  # it names a file whose name is not UTF-8
        import json

        text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
        encoded = STRAY_BYTE.sub(lambda stray: "\\" + escape_match(stray), text).encode()
    out.write(_escaped(encoded, _LINE_ENDS))


def write_document_with_tokens(fields: dict[str, str | None], frame: Frame, out: Sink) -> None:
    """As `write_document` writes these fields and then `tokens`, but a batch at a time: there may be millions."""
    out.write(b"{\n")
    for name, value in fields.items():
        out.write(
            b'  "%s": %s,\n' % (name.encode(), _escaped(msgspec.json.encode(value), _LINE_ENDS))
        )
    out.write(b'  "tokens": [')
    for number, lines in enumerate(_batches(frame)):
        records = msgspec.json.format(b"[%s]" % lines[:-1].replace(b"\n", b","), indent=2)[1:-2]
        out.write((b"," * bool(number)) + records.replace(b"\n", b"\n  "))
    out.write(b"\n  ]\n}\n" if frame.size else b"]\n}\n")
