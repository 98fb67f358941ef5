"""What the keys say about their spelling: for a file that states none, and against one that does."""

import re
from collections.abc import Sequence

from vocabdump.arguments import option
from vocabdump.sources.file import File
from vocabdump.text.spelling import ALPHABET_CLASS, BYTE_PIECE, SPELLINGS, Spelling, key_to_bytes
from vocabdump.text.utf8 import text_or_none

_OUTSIDE = re.compile(f"[^{ALPHABET_CLASS}]")
_STAND_IN = re.compile("[Ā-Ń]")
_MARKED_WORD = re.compile(r"▁[^\W_]|[^\W_]+▁$")
_SAMPLE = 4000  # keys, by which a stated spelling is checked
_MARKER = re.compile(r"<.+>|\[.+\]")


def _is_many(count: int, keys: Sequence[str]) -> bool:
    return count > 0 and count * 50 >= len(keys)


def _spells_bytes(key: str) -> bool:
    """Whether a key with a stand-in is beyond doubt: `č` or `ł` alone may be a letter."""
    if _OUTSIDE.search(key):
        return False
    text = text_or_none(key_to_bytes(key))
    return "Ġ" in key or "Ċ" in key or not (text is None or text.isascii())


def has_every_byte(keys: Sequence[str]) -> bool:
    """Whether there is a `<0xNN>` key for each byte."""
    return (
        "<0x80>" in keys
        and sum(len(key) == 6 and bool(BYTE_PIECE.fullmatch(key)) for key in keys) >= 256
    )


def evidence(keys: Sequence[str]) -> list[str]:
    """The spellings that the keys point to. More than one is a conflict."""
    marked = {
        "metaspace": sum("▁" in (key[:1], key[-1:]) for key in keys),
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


def _with_few_marks(keys: Sequence[str]) -> str:
    """A vocabulary of mostly single characters is metaspace if it has `▁` at all in a word, or beside byte pieces."""
    marked = [key for key in keys if "▁" in key]
    return (
        "metaspace"
        if any(map(_MARKED_WORD.match, marked)) or (marked and has_every_byte(keys))
        else "literal"
    )


def detect_spelling(file: File, keys: Sequence[str], spelling_override: str | None) -> Spelling:
    names = [spelling_override] if spelling_override else evidence(keys)
    if len(names) > 1:
        raise file.error(
            f"its keys could be {' or '.join(names)}, and the file does not say; "
            f"choose with {option('spelling')}: {', '.join(SPELLINGS)}"
        )
    name = names[0]
    if spelling_override == "literal":
        return Spelling(name)
    if name == "literal":
        name = _with_few_marks(keys)
    suffix = "</w>" if _is_many(sum(key[-4:] == "</w>" for key in keys), keys) else ""
    has_joiner = name == "literal" and _is_many(
        sum(key[-2:] == "@@" and key[-3:-2] not in "@" for key in keys), keys
    )
    some_bytes = name == "metaspace" and any(map(BYTE_PIECE.fullmatch, keys))
    return Spelling(
        name,
        prefix="##" if name == "wordpiece" else "",
        suffix=suffix,
        byte_fallback=some_bytes or (name != "byte-level" and has_every_byte(keys)),
        joiner="@@" if has_joiner and not suffix else "",
    )


def check_keys(file: File, keys: Sequence[str], spelling: Spelling, stated_by: str) -> None:
    """Warn if the keys contradict the spelling that the file states."""
    sample = keys[:: len(keys) // _SAMPLE + 1]
    looks = evidence(sample)
    if looks == [
        "literal"
    ]:  # keys with no mark fit any spelling, if its alphabet has their characters
        foreign = sum(not _MARKER.fullmatch(key) for key in filter(_OUTSIDE.search, sample))
        looks = (
            [_with_few_marks(keys)]
            if spelling.name == "byte-level" and foreign * 4 > len(sample)
            else []
        )
    if len(looks) == 1 and looks != [spelling.name]:
        file.warnings.append(
            f"{stated_by} in {file.name} makes it {spelling.name}, but its keys look {looks[0]}; "
            f"if the text is wrong, add {option('spelling', looks[0])}"
        )
    elif not spelling.byte_fallback and has_every_byte(keys):
        file.warnings.append(
            f"{file.name} has the 256 keys <0x00> to <0xFF>, but byte fallback is off, so each is read as six "
            f"characters; if they are meant as bytes, add {option('spelling', 'metaspace')}"
        )
