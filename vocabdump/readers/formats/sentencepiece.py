"""SentencePiece models: a protobuf message, of which we need the pieces and a few settings."""

import struct
from collections.abc import Iterator
from functools import partial
from typing import Any

from vocabdump.limits import MAX_SENTENCEPIECE_BYTES
from vocabdump.readers.draft import Draft
from vocabdump.readers.formats.pieces import BYTE, CONTROL, NORMAL, UNKNOWN, piece_keys, typed_table
from vocabdump.readers.rules.from_pipeline import PieceSettings, sentencepiece_rules
from vocabdump.readers.spelling.from_keys import check_keys
from vocabdump.sources.file import File
from vocabdump.text.spelling import Spelling
from vocabdump.vocab.facts import Role

# A protobuf tag is (field number << 3) | wire type.
_VARINT, _FIXED64, _BYTES, _FIXED32 = 0, 1, 2, 5
_PIECE = _TEXT = 1 << 3 | _BYTES
_TRAINER_SPEC, _NORMALIZER_SPEC = 2 << 3 | _BYTES, 3 << 3 | _BYTES
_SCORE, _TYPE = 2 << 3 | _FIXED32, 3 << 3 | _VARINT
_MODEL_TYPE = 3 << 3 | _VARINT
_CHARSMAP, _DUMMY_PREFIX, _EXTRA_SPACES = 2 << 3 | _BYTES, 3 << 3 | _VARINT, 4 << 3 | _VARINT
# The field that names each role's piece, and its default. sentencepiece goes by these, and not by the trainer's ids.
_ROLE_FIELDS = {
    "unk": (45, b"<unk>"),
    "bos": (46, b"<s>"),
    "eos": (47, b"</s>"),
    "pad": (48, b"<pad>"),
}


def matches(file: File) -> bool:
    """There is no magic number, so see whether the file opens with one well-formed piece."""
    try:
        tag, _, piece = next(_fields(file.head))
        tags = [tag for tag, _, _ in _fields(piece)]
    except (ValueError, StopIteration):
        return False
    return tag == _PIECE and tags in (
        [_TEXT],
        [_TEXT, _SCORE],
        [_TEXT, _TYPE],
        [_TEXT, _SCORE, _TYPE],
    )


def _varint(data: bytes, position: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(data[position : position + 10]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, position + count + 1
    raise ValueError("a number is cut off")


def _fields(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The fields of one message: the tag, the value of a varint, and the bytes of any other type."""
    position = 0
    while position < len(data):
        tag, position = (
            (data[position], position + 1) if data[position] < 0x80 else _varint(data, position)
        )
        wire = tag & 7
        if tag < 8 or wire not in (_VARINT, _FIXED64, _BYTES, _FIXED32):
            raise ValueError("a field has an impossible tag")
        if wire in (_VARINT, _BYTES):
            number, position = _varint(data, position)
        else:
            number = 4 if wire == _FIXED32 else 8
        if wire == _VARINT:
            yield tag, number, b""
        elif position + number > len(data):
            raise ValueError("a field is longer than what holds it")
        else:
            yield tag, 0, data[position : position + number]
            position += number


def _piece(message: bytes) -> tuple[bytes, float, int]:
    text, score, piece_type = b"", 0.0, NORMAL
    for tag, number, payload in _fields(message):
        if tag == _TEXT:
            text = payload
        elif tag == _SCORE:
            (score,) = struct.unpack("<f", payload)
        elif tag == _TYPE:
            piece_type = number
    if not text:
        raise ValueError("a piece has no text")
    return text, score, piece_type


def read(file: File, spelling_override: str | None) -> Draft:
    if len(file.content) > MAX_SENTENCEPIECE_BYTES:
        raise file.over_limit(f"it is over {MAX_SENTENCEPIECE_BYTES >> 20} MiB")
    pieces = []
    specs: dict[int, dict[int, Any]] = {}
    try:
        for tag, _, payload in _fields(file.content):
            if tag == _PIECE:
                pieces.append(_piece(payload))
            elif tag in (_TRAINER_SPEC, _NORMALIZER_SPEC):
                specs[tag] = {
                    tag: value if tag & 7 == _BYTES else number
                    for tag, number, value in _fields(payload)
                }
        if (
            not specs
        ):  # they follow the pieces, so this is the only sign of a cut between two pieces
            raise ValueError("the settings that end the file are missing")
    except ValueError as error:
        raise file.damaged(
            f"in this SentencePiece model, after {len(pieces):,} pieces, {error}"
        ) from None

    texts, scores, types = zip(*pieces, strict=True)
    name = spelling_override or "metaspace"
    spelling = Spelling(
        name, prefix="##" if name == "wordpiece" else "", byte_fallback=BYTE in types
    )
    table, meta = typed_table(file, piece_keys(file, texts), types, spelling)
    table.scores[:] = scores
    if not spelling_override:
        check_keys(file, table.keys, spelling, "the format")
    trainer, normalizer = specs.get(_TRAINER_SPEC, {}), specs.get(_NORMALIZER_SPEC, {})
    prefix_space, collapse_spaces = (
        bool(normalizer.get(tag, True)) for tag in (_DUMMY_PREFIX, _EXTRA_SPACES)
    )
    model_type, charsmap = trainer.get(_MODEL_TYPE, 1), normalizer.get(_CHARSMAP, b"")
    settings = PieceSettings(file.content, model_type, charsmap, prefix_space, collapse_spaces)
    meta.read_rules = partial(sentencepiece_rules, settings)
    for role, (field, default) in _ROLE_FIELDS.items():
        piece = trainer.get(field << 3 | _BYTES) or default
        if piece in texts and types[id := texts.index(piece)] == (
            UNKNOWN if role == "unk" else CONTROL
        ):
            meta.roles.append(Role(role, table.keys[id], file.name, id))
    return Draft("sentencepiece", spelling, table, meta)
