"""Read what llama.cpp prints: the lines of llama-tokenize, and its markers for unknown bytes."""

import re

from vocabdump.bytelevel import is_byte_level
from vocabdump.paste.items import Form, ItemRow, Pasted, Piece, skipped_note, unreadable
from vocabdump.text.utf8 import UNDECODABLE_BYTE, loose_bytes, text_or_none

ARROW = re.compile(r"^[ \t]*+([0-9]{1,19}) -> '", re.MULTILINE)
UNKNOWN_BYTE = "[UNK_BYTE_0x"
UNKNOWN_BYTE_NOTE = (
    "llama.cpp writes [UNK_BYTE_0x…] when a GGUF says that it is byte-level (tokenizer.ggml.model "
    "is gpt2) and its keys are not; convert the model again, or use a newer llama.cpp"
)
_MARKER = re.compile(r"\[UNK_BYTE_0x([0-7][0-9a-f]|[cd][0-9a-f]{3}|e[0-9a-f]{5}|f[0-9a-f]{7})")
_LONGEST_KEY = 64


def arrow_lines(text: str) -> Pasted | None:
    """Read the output of llama-tokenize, or return None for any other text.

    Its pieces are not escaped, so they may contain quotes, newlines and undecodable bytes.
    """
    before, *parts = ARROW.split(text)
    if not parts:
        return None
    row: ItemRow = []
    others = before.splitlines()
    for id, rest in zip(parts[::2], parts[1::2], strict=True):
        end = re.search(r"'(?: \(utf-8 decode failure\))?[ \t\r]*+(?:\n(?!\s*+')|\Z)", rest)
        if end is None:
            raise unreadable(f"{id} -> '{rest}", "has a quote that is not closed")
        piece = rest[: end.start()]
        data = loose_bytes(piece) if UNDECODABLE_BYTE.search(piece) else None
        row.append(Piece(None if data else piece, data, int(id), may_be_text=True))
        others += rest[end.end() :].splitlines()
    for line in others:
        if re.match(r"\s*+[0-9]++\s*+(?:->|$)", line):
            raise unreadable(line, "might be a token, but is incomplete")
    return Pasted([row], Form.ARROWS, skipped_note(filter(None, map(str.strip, others))))


def without_markers(text: str, around: str = "") -> str:
    """Put back the keys that markers stand for, each with `around` on both sides.

    llama.cpp replaces each character outside the byte-level alphabet with a marker. The marker has
    that character's bytes in hex, and then the whole key.
    """
    parts = []
    done = 0
    while marker := _MARKER.search(text, done):
        parts.append(text[done : marker.start()])
        restored, done = _restore(text, marker, around)
        parts.append(restored)
    return "".join(parts) + text[done:]


def _restore(text: str, marker: re.Match[str], around: str) -> tuple[str, int]:
    """Return what a marker and the rest of its token stand for, and where the token ends."""
    character = text_or_none(bytes.fromhex(marker[1])) or "\ufffd"
    reach = text[marker.end() : marker.end() + _LONGEST_KEY].partition(UNKNOWN_BYTE)[0]
    # The key may contain a `]`, so what follows has to confirm where it ends.
    keys = [
        reach[:end] for end, each in enumerate(reach) if each == "]" and character in reach[:end]
    ]
    for key in reversed(keys):
        rest = key[key.index(character) :]
        if end := _end_of_token(text, marker.start(), rest, key):
            return around + rest + around, end
    if keys:  # the paste ends inside the token
        return character, marker.end() + len(keys[0]) + 1
    return marker[0], marker.end()  # the marker is damaged


def _end_of_token(text: str, place: int, characters: str, key: str) -> int | None:
    """Follow these characters of a key through the text. Return their end, if they all match."""
    for character in characters:
        if not is_byte_level(character):
            expected = f"{UNKNOWN_BYTE}{character.encode(errors='replace').hex()}{key}]"
        elif character.isascii():
            expected = character
        else:  # it was taken for a byte, which is shown as any one character, or not at all
            if not text[place : place + 1].isascii():
                place += 1
            continue
        if not text.startswith(expected, place):
            return None
        place += len(expected)
    return place
