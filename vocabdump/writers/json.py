"""JSON and JSON Lines, an array of ids, and the flat `{text: id}` map. None is ASCII-escaped."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import msgspec

from vocabdump.arguments import option
from vocabdump.reporter import batches
from vocabdump.text.display import escape_match
from vocabdump.text.utf8 import UNDECODABLE_BYTE, text_or_none
from vocabdump.vocab import Column, Frame
from vocabdump.writers.output import Sink

_LINE_ENDS = "\x85\u2028\u2029"  # `str.splitlines` cuts at these, and JSON leaves them as they are


def _escaped(encoded: bytes, characters: Iterable[str]) -> bytes:
    for character in characters:
        encoded = encoded.replace(character.encode(), b"\\u%04x" % ord(character))
    return encoded


def _batches(frame: Frame) -> Iterator[bytes]:
    """Encode the records as JSON Lines, a batch at a time."""
    record = msgspec.defstruct("Record", [column.name for column in frame.columns], gc=False)
    encoder = msgspec.json.Encoder()
    for batch in frame.batches(frame.columns):
        lines = encoder.encode_lines(map(record, *batch))
        text = "".join(map(_text_in, frame.columns, batch))  # far less to search than the lines
        yield _escaped(lines, [character for character in _LINE_ENDS if character in text])


def _text_in(column: Column, values: Sequence[Any]) -> str:
    """Join the text of a column that could contain one of _LINE_ENDS."""
    if column.type == "texts":
        return "".join(chain.from_iterable(values))
    if column.type == "text" and column.look != "escaped":
        return "".join(filter(None, values))
    return ""


def write_jsonl(frame: Frame, out: Sink) -> None:
    for lines in _batches(frame):
        out.write(lines)


def write_json(frame: Frame, out: Sink) -> None:
    held = b"[\n"  # a batch is held back, since the last record has no comma
    for lines in _batches(frame):
        out.write(held)
        held = lines.replace(b"\n", b",\n")
    out.write(held.rstrip(b",\n") + b"\n]\n")


def write_ids(frame: Frame, out: Sink) -> None:
    out.write(msgspec.json.encode(frame.table(slice(frame.size)).ids) + b"\n")


def write_document(document: object, out: Sink) -> None:
    """Write a report as one indented JSON document."""
    import orjson

    try:
        encoded = orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    except orjson.JSONEncodeError:  # it names a file whose name is not UTF-8
        import json

        text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
        encoded = UNDECODABLE_BYTE.sub(lambda byte: "\\" + escape_match(byte), text).encode()
    out.write(_escaped(encoded, _LINE_ENDS))


def write_document_with_tokens(fields: dict[str, str | None], frame: Frame, out: Sink) -> None:
    """Write these fields and then `tokens`, in the layout of `write_document`.

    There may be millions of tokens, so they are written a batch at a time.
    """
    out.write(b"{\n")
    for name, value in fields.items():
        encoded = _escaped(msgspec.json.encode(value), _LINE_ENDS)
        out.write(b'  "%s": %s,\n' % (name.encode(), encoded))
    out.write(b'  "tokens": [')
    separator = b""
    for lines in _batches(frame):
        array = b"[%s]" % lines.rstrip(b"\n").replace(b"\n", b",")
        records = msgspec.json.format(array, indent=2).removeprefix(b"[").removesuffix(b"\n]")
        out.write(separator + records.replace(b"\n", b"\n  "))
        separator = b","
    out.write(b"\n  ]\n}\n" if frame.size else b"]\n}\n")


def write_map(frame: Frame, out: Sink) -> str | None:
    """Write a map, and return a note if it lacks some ids."""
    table = frame.table(slice(frame.size))
    texts = _texts(table.data)
    ids = table.preferred(texts, table.ids)
    lost = table.size - len(ids)
    write_document(ids, out)
    if not lost:
        return None
    return (
        f"left out {lost:,} of the ids, because another id has the same text; "
        f"{option('format', 'json')} keeps them all"
    )


def _texts(data: list[bytes]) -> list[str]:
    """Decode each token. One that is not valid UTF-8 is written as a Python bytes literal."""
    texts: list[str] = []
    for part in batches(len(data), "writing"):
        batch = data[part]
        try:
            texts += list(map(bytes.decode, batch))
        except UnicodeDecodeError:
            texts += [
                repr(each) if (text := text_or_none(each)) is None else text for each in batch
            ]
    return texts
