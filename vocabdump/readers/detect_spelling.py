"""Detect the spelling of a file that does not state it, by its keys."""

import re
from collections.abc import Sequence

from vocabdump.arguments import option
from vocabdump.sources.file import File
from vocabdump.text.spelling import ALPHABET_CLASS, BYTE_PIECE, SPELLINGS, Spelling, key_to_bytes
from vocabdump.text.utf8 import text_or_none

_OUTSIDE = re.compile(f"[^{ALPHABET_CLASS}]")
_STAND_IN = re.compile("[Ā-Ń]")
_MARKER = re.compile(r"<.+>|\[.+\]")


def _is_many(count: int, keys: Sequence[str]) -> bool:
    return count > 0 and count * 50 >= len(keys)


def _spells_bytes(key: str) -> bool:
    """Whether a key with a stand-in is beyond doubt: `č` or `ł` alone may be a letter."""
    if _OUTSIDE.search(key):
        return False
    text = text_or_none(key_to_bytes(key))
    return "Ġ" in key or "Ċ" in key or not (text is None or text.isascii())


def evidence(keys: Sequence[str]) -> list[str]:
    """The spellings that the keys point to. More than one is a conflict."""
    marked = {
        "metaspace": sum(key[:1] == "▁" for key in keys),
        "wordpiece": sum(bool(key.strip("#")) for key in keys if key[:2] == "##"),
    }
    found = [name for name, count in marked.items() if _is_many(count, keys)]
    if not _STAND_IN.search("".join(keys)):
        return found or ["literal"]
    outside = sum(not _MARKER.fullmatch(key) for key in filter(_OUTSIDE.search, keys))
    if outside <= min(max(3, len(keys) // 100), len(keys) // 4):
        if any(_STAND_IN.search(key) and _spells_bytes(key) for key in keys):
            return ["byte-level", *found]
        return found or ["byte-level", "literal"]
    spaced = sum(key[:1] == "Ġ" != key for key in keys)
    if _is_many(spaced, keys):
        return ["byte-level", *(found or ["literal"])]
    return found or ["literal"]


def detect_spelling(file: File, keys: Sequence[str], spelling_override: str | None) -> Spelling:
    names = [spelling_override] if spelling_override else evidence(keys)
    if len(names) > 1:
        raise file.error(
            f"its keys could be {' or '.join(names)}, and the file does not say; "
            f"choose with {option('spelling')}: {', '.join(SPELLINGS)}"
        )
    name = names[0]
    marks_ends = spelling_override != "literal" and _is_many(sum(key[-4:] == "</w>" for key in keys), keys)
    return Spelling(
        name,
        prefix="##" if name == "wordpiece" else "",
        suffix="</w>" if marks_ends else "",
        byte_fallback=name == "metaspace" and any(map(BYTE_PIECE.fullmatch, keys)),
    )
