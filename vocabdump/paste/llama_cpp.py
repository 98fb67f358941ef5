"""Two things that only llama.cpp prints: `160 -> 'a'` lines, and `[UNK_BYTE_0x…]` markers."""

import re

from vocabdump.paste.items import Pasted, Piece, Row, skipped_note, unreadable
from vocabdump.text.spelling import is_byte_level
from vocabdump.text.utf8 import STRAY_BYTE, loose_bytes, text_or_none

ARROW = re.compile(r"^[ \t]*+([0-9]{1,19}) -> '", re.MULTILINE)
UNKNOWN_BYTE = "[UNK_BYTE_0x"
UNKNOWN_BYTE_NOTE = (
    "llama.cpp writes [UNK_BYTE_0x…] when a GGUF says that it is byte-level (tokenizer.ggml.model "
    "is gpt2) and its keys are not; convert the model again, or use a newer llama.cpp"
)
_MARKER = re.compile(r"\[UNK_BYTE_0x([0-7][0-9a-f]|[cd][0-9a-f]{3}|e[0-9a-f]{5}|f[0-9a-f]{7})")
_LONGEST_KEY = 64


def arrow_lines(text: str) -> Pasted | None:
    """The output of llama-tokenize. A piece is not escaped: it may hold quotes, newlines and stray bytes."""
    before, *parts = ARROW.split(text)
    if not parts:
        return None
    row: Row = []
    others = before.splitlines()
    for id, rest in zip(parts[::2], parts[1::2], strict=True):
        end = re.search(r"'(?: \(utf-8 decode failure\))?[ \t\r]*+(?:\n(?!\s*+')|\Z)", rest)
        if end is None:
            raise unreadable(f"{id} -> '{rest}", "has a quote that is not closed")
        piece = rest[: end.start()]
        data = loose_bytes(piece) if STRAY_BYTE.search(piece) else None
        row.append(Piece(None if data else piece, data, int(id), may_be_text=True))
        others += rest[end.end() :].splitlines()
    for line in others:
        if re.match(r"\s*+[0-9]++\s*+(?:->|$)", line):
            raise unreadable(line, "might be a token, but is not whole")
    return Pasted(
        [row], "the lines of llama-tokenize", skipped_note(filter(None, map(str.strip, others)))
    )


def without_markers(text: str, around: str = "") -> str:
    """Put back the keys for which markers stand.

    llama.cpp replaces each character outside the byte-level alphabet with a marker, which holds that character's
    bytes in hex and then the whole key. The key may hold a `]`, so what follows has to confirm where it ends.
    """
    parts, done = [], 0
    while marker := _MARKER.search(text, done):
        parts.append(text[done : marker.start()])
        character = text_or_none(bytes.fromhex(marker[1])) or "\ufffd"
        reach = text[marker.end() : marker.end() + _LONGEST_KEY].partition(UNKNOWN_BYTE)[0]
        keys = [
            reach[:end]
            for end, each in enumerate(reach)
            if each == "]" and character in reach[:end]
        ]
        for key in reversed(keys):
            rest = key[key.index(character) :]
            if end := _end_of_token(text, marker.start(), rest, key):
                parts.append(around + rest + around)
                done = end
                break
        else:  # the paste ends inside the token, or the marker is damaged
            parts.append(character if keys else marker[0])
            done = marker.end() + (len(keys[0]) + 1 if keys else 0)
    return "".join(parts) + text[done:]


def _end_of_token(text: str, place: int, characters: str, key: str) -> int | None:
    for character in characters:
        if not is_byte_level(character):
            character = f"{UNKNOWN_BYTE}{character.encode(errors='replace').hex()}{key}]"
        elif (
            not character.isascii()
        ):  # it was taken for a byte, which is shown in one way or another, or not at all
            place += not text[place : place + 1].isascii()
            continue
        if not text.startswith(character, place):
            return None
        place += len(character)
    return place
