"""SentencePiece models: a protobuf message, of which we need the pieces and a few settings.

The protobuf module of sentencepiece is faster only for large models. It takes 1 GB for a damaged
file of 32 MiB, and reads a piece of an unknown type as a normal one, so it is not used.
"""

import re
import struct
from collections.abc import Iterator, Sequence
from typing import Any

from vocabdump.limits import MAX_SENTENCEPIECE_BYTES
from vocabdump.readers.file_vocab import (
    BYTE,
    CONTROL,
    NORMAL,
    UNKNOWN,
    USER_DEFINED,
    FileVocab,
    piece_keys,
    typed_table,
)
from vocabdump.readers.spelling import check_keys
from vocabdump.sources.file import File
from vocabdump.text.spelling import Spelling
from vocabdump.text.utf8 import loose_text
from vocabdump.vocab.facts import FileFacts, Role
from vocabdump.vocab.file_rules import Pieces

# Protobuf's wire types. A field's tag is (field number << 3) | wire type.
_VARINT = 0
_FIXED64 = 1
_BYTES = 2
_FIXED32 = 5
# The fields of the model,
_PIECE = 1 << 3 | _BYTES
_TRAINER_SPEC = 2 << 3 | _BYTES
_NORMALIZER_SPEC = 3 << 3 | _BYTES
# of a piece,
_TEXT = 1 << 3 | _BYTES
_SCORE = 2 << 3 | _FIXED32
_TYPE = 3 << 3 | _VARINT
# of the trainer's settings,
_MODEL_TYPE = 3 << 3 | _VARINT
# and of the normalizer's.
_CHARSMAP = 2 << 3 | _BYTES
_DUMMY_PREFIX = 3 << 3 | _VARINT
_EXTRA_SPACES = 4 << 3 | _VARINT
# The trainer's field that names each role's piece, and its default. sentencepiece goes by these,
# and not by the trainer's ids.
_ROLE_FIELDS = {"unk": (45, "<unk>"), "bos": (46, "<s>"), "eos": (47, "</s>"), "pad": (48, "<pad>")}


def matches(file: File) -> bool:
    """Tell whether the file starts with one well-formed piece. The format has no magic number."""
    try:
        tag, piece = next(_fields(file.head))
        tags = [inner for inner, _ in _fields(piece)] if tag == _PIECE else []
    except (ValueError, StopIteration):
        return False
    return tags in (
        [_TEXT],
        [_TEXT, _SCORE],
        [_TEXT, _TYPE],
        [_TEXT, _SCORE, _TYPE],
    )


def _varint(data: bytes, position: int) -> tuple[int, int]:
    """Read a number of variable length, and return it with the position after it."""
    value = 0
    for count, byte in enumerate(data[position : position + 10]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, position + count + 1
    raise ValueError("a number is cut off")


def _fields(data: bytes) -> Iterator[tuple[int, Any]]:
    """List the fields of one message: each tag, with a number for a varint and else the bytes."""
    position = 0
    while position < len(data):
        if data[position] < 0x80:  # nearly every tag is one byte
            tag = data[position]
            position += 1
        else:
            tag, position = _varint(data, position)
        wire = tag & 7
        if tag < 8 or wire not in (_VARINT, _FIXED64, _BYTES, _FIXED32):
            raise ValueError("a field has an impossible tag")
        if wire == _VARINT:
            number, position = _varint(data, position)
            yield tag, number
            continue
        if wire == _BYTES:
            length, position = _varint(data, position)
        else:
            length = 4 if wire == _FIXED32 else 8
        if position + length > len(data):
            raise ValueError("a field is longer than the message that contains it")
        yield tag, data[position : position + length]
        position += length


def _piece(message: bytes) -> tuple[bytes, float, int]:
    """Return a piece's text, score and type."""
    fields = dict(_fields(message))
    if not fields.get(_TEXT):
        raise ValueError("a piece has no text")
    (score,) = struct.unpack("<f", fields.get(_SCORE, bytes(4)))
    return fields[_TEXT], score, fields.get(_TYPE, NORMAL)


def _parse(file: File) -> tuple[list[tuple[bytes, float, int]], dict[int, dict[int, Any]]]:
    """Return the pieces, and the fields of the trainer's and the normalizer's settings by tag."""
    if len(file.content) > MAX_SENTENCEPIECE_BYTES:
        raise file.over_limit(f"it is over {MAX_SENTENCEPIECE_BYTES >> 20} MiB")
    pieces = []
    specs = {}
    try:
        for tag, message in _fields(file.content):
            if tag == _PIECE:
                pieces.append(_piece(message))
            elif tag in (_TRAINER_SPEC, _NORMALIZER_SPEC):
                specs[tag] = dict(_fields(message))
        if not specs:  # they follow the pieces, so this is the only sign of a cut between two
            raise ValueError("the settings that end the file are missing")
    except ValueError as error:
        raise file.damaged(
            f"in this SentencePiece model, after {len(pieces):,} pieces, {error}"
        ) from None
    return pieces, specs


def read(file: File, spelling_override: str | None) -> FileVocab:
    pieces, specs = _parse(file)
    texts, scores, types = zip(*pieces, strict=True)
    name = spelling_override or "metaspace"
    spelling = Spelling(
        name, prefix="##" if name == "wordpiece" else "", byte_fallback=BYTE in types
    )
    table, listings = typed_table(file, piece_keys(file, texts), types, spelling)
    table.scores[:] = scores
    if not spelling_override:
        check_keys(file, table.keys, spelling, "the format")

    trainer = specs.get(_TRAINER_SPEC, {})
    normalizer = specs.get(_NORMALIZER_SPEC, {})
    file_rules = Pieces(
        content=file.content,
        model_type=trainer.get(_MODEL_TYPE, 1),
        charsmap=normalizer.get(_CHARSMAP, b""),
        prefix_space=bool(normalizer.get(_DUMMY_PREFIX, True)),
        collapse_spaces=bool(normalizer.get(_EXTRA_SPACES, True)),
    )
    roles = list(_roles(file, trainer, table.keys, types))
    facts = FileFacts(path=file.path, listings=listings, roles=roles)
    return FileVocab("sentencepiece", spelling, table, facts, file_rules, typed_pieces=True)


def never_matched(content: bytes, keys: Sequence[str]) -> bytes:
    """Turn some user-defined pieces of a model into control pieces, which no text produces."""
    for key in map(str.encode, keys):
        piece = re.escape(bytes([_TEXT, len(key) % 256]) + key) + b"(?:%c....)?%c" % (_SCORE, _TYPE)
        pattern = re.compile(b"(%s)%c" % (piece, USER_DEFINED), re.DOTALL)
        content = pattern.sub(b"\\g<1>%c" % CONTROL, content)
    return content


def _roles(
    file: File, trainer: dict[int, Any], keys: list[str], types: Sequence[int]
) -> Iterator[Role]:
    for role, (field, default) in _ROLE_FIELDS.items():
        key = loose_text(trainer.get(field << 3 | _BYTES, b"")) or default
        right_type = UNKNOWN if role == "unk" else CONTROL
        if key in keys and types[keys.index(key)] == right_type:
            yield Role(role, key, file.name, keys.index(key))
