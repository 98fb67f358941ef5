"""Judge the spelling of a file that does not state it, by its keys."""

import re
from collections.abc import Sequence

from vocabdump.sources.file import File
from vocabdump.text.bulk import SEPARATOR, rows_matching
from vocabdump.text.spelling import ALPHABET_CLASS, BYTE_PIECE, SPELLINGS, Spelling, key_to_bytes
from vocabdump.text.utf8 import text_or_none

_OUTSIDE = re.compile(f"[^{ALPHABET_CLASS}{SEPARATOR}]")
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
    joined = SEPARATOR + SEPARATOR.join(keys)
    marked = {
        "metaspace": joined.count(SEPARATOR + "▁"),
        "wordpiece": joined.count(SEPARATOR + "##") - len(re.findall(f"{SEPARATOR}##+(?![^{SEPARATOR}])", joined)),
    }
    found = [name for name, count in marked.items() if _is_many(count, keys)]
    if not _STAND_IN.search(joined):
        return found or ["literal"]
    outside = sum(not _MARKER.fullmatch(keys[row]) for row in rows_matching(_OUTSIDE, keys))
    if outside <= min(max(3, len(keys) // 100), len(keys) // 4):
        if any(_STAND_IN.search(key) and _spells_bytes(key) for key in keys):
            return ["byte-level", *found]
        return found or ["byte-level", "literal"]
    spaced = joined.count(SEPARATOR + "Ġ") - joined.count(f"{SEPARATOR}Ġ{SEPARATOR}")
    if _is_many(spaced, keys):
        return ["byte-level", *(found or ["literal"])]
    return found or ["literal"]


def judge(file: File, keys: Sequence[str], forced: str | None) -> Spelling:
    names = [forced] if forced else evidence(keys)
    if len(names) > 1:
        raise file.error(
            f"its keys could be {' or '.join(names)}, and the file does not say; "
            f"choose with --spelling {'|'.join(SPELLINGS)}"
        )
    name = names[0]
    joined = SEPARATOR.join(keys) + SEPARATOR
    return Spelling(
        name,
        prefix="##" if name == "wordpiece" else "",
        suffix="</w>" if forced != "literal" and _is_many(joined.count("</w>" + SEPARATOR), keys) else "",
        byte_fallback=name == "metaspace" and any(map(BYTE_PIECE.fullmatch, keys)),
    )
