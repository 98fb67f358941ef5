"""What the keys show about their spelling, where a file states none or a wrong one."""

import re
from collections.abc import Sequence

from vocabdump.arguments import option
from vocabdump.sources.file import File
from vocabdump.text.spelling import ALPHABET_CLASS, BYTE_PIECE, SPELLINGS, Spelling, key_to_bytes
from vocabdump.text.utf8 import text_or_none

_OUTSIDE = re.compile(f"[^{ALPHABET_CLASS}]")
_STAND_IN = re.compile("[Ā-Ń]")
_MARKED_WORD = re.compile(r"▁[^\W_]|[^\W_]+▁$")
_OUTSIDE_ICEFALL = re.compile("[^ -~Ā-Ʀ▁⁇]")
_BEYOND_BYTE_LEVEL = re.compile("[ń-Ʀ]")
_HAN_IN_ICEFALL = re.compile("[Ƌ-Ɛ][ġ-Ť]{2}")
_SAMPLE = 4000  # keys, by which a stated spelling is checked
_MARKER = re.compile(r"<.+>|\[.+\]")


def _is_many(count: int, keys: Sequence[str]) -> bool:
    return count > 0 and count * 50 >= len(keys)


def _spells_bytes(key: str) -> bool:
    """Tell whether a key is surely byte-level. `č` or `ł` alone may be a letter."""
    if _OUTSIDE.search(key):
        return False
    text = text_or_none(key_to_bytes(key))
    return "Ġ" in key or "Ċ" in key or not (text is None or text.isascii())


def has_every_byte(keys: Sequence[str]) -> bool:
    """Tell whether there is a `<0xNN>` key for each byte."""
    if "<0x80>" not in keys:
        return False
    return sum(1 for key in keys if len(key) == 6 and BYTE_PIECE.fullmatch(key)) >= 256


def _count_foreign(keys: Sequence[str]) -> int:
    """Count the keys, other than markers, with a character outside the byte-level alphabet."""
    return sum(not _MARKER.fullmatch(key) for key in filter(_OUTSIDE.search, keys))


def _by_marks(keys: Sequence[str]) -> list[str]:
    """List the spellings whose marks many keys have."""
    found = []
    if _is_many(sum("▁" in (key[:1], key[-1:]) for key in keys), keys):
        found.append("metaspace")
    if _is_many(sum(1 for key in keys if key[:2] == "##" and key.strip("#")), keys):
        found.append("wordpiece")
    return found


def evidence(keys: Sequence[str]) -> list[str]:
    """List the spellings that the keys point to. More than one is a conflict."""
    marked = _by_marks(keys)
    if not _STAND_IN.search("".join(keys)):
        return marked or ["literal"]
    few = min(max(3, len(keys) // 100), len(keys) // 4)
    if _count_foreign(keys) <= few:
        if any(_STAND_IN.search(key) and _spells_bytes(key) for key in keys):
            return ["byte-level", *marked]
        return marked or ["byte-level", "literal"]
    others = marked or ["literal"]
    starting_with_space = sum(key.startswith("Ġ") and key != "Ġ" for key in keys)
    return ["byte-level", *others] if _is_many(starting_with_space, keys) else others


def _with_few_marks(keys: Sequence[str]) -> str:
    """Choose between metaspace and literal for a vocabulary of mostly single characters.

    It is metaspace if it has `▁` in any word at all, or beside byte pieces.
    """
    marked = [key for key in keys if "▁" in key]
    if any(map(_MARKED_WORD.match, marked)) or (marked and has_every_byte(keys)):
        return "metaspace"
    return "literal"


def detect_spelling(file: File, keys: Sequence[str], spelling_override: str | None) -> Spelling:
    """Work out the spelling of a file that states none."""
    if spelling_override == "literal":
        return Spelling("literal")
    name = spelling_override or _detect_name(file, keys)
    has_suffix = _is_many(sum(key[-4:] == "</w>" for key in keys), keys)
    has_joiner = (
        name == "literal" and not has_suffix and _is_many(sum(map(_ends_in_joiner, keys)), keys)
    )
    if name == "metaspace":
        byte_fallback = any(map(BYTE_PIECE.fullmatch, keys))
    else:
        byte_fallback = name != "byte-level" and has_every_byte(keys)
    return Spelling(
        name,
        prefix="##" if name == "wordpiece" else "",
        suffix="</w>" if has_suffix else "",
        byte_fallback=byte_fallback,
        joiner="@@" if has_joiner else "",
    )


def _detect_name(file: File, keys: Sequence[str]) -> str:
    _refuse_icefall(file, keys)
    names = evidence(keys)
    if len(names) > 1:
        raise file.error(
            f"its keys could be {' or '.join(names)}, and the file does not say",
            f"choose with {option('spelling')}: {', '.join(SPELLINGS)}",
        )
    return _with_few_marks(keys) if names == ["literal"] else names[0]


def _refuse_icefall(file: File, keys: Sequence[str]) -> None:
    """Refuse keys in icefall's byte alphabet, which is ASCII and letters from U+0100 to U+01A6."""
    text = "".join(keys)
    if _OUTSIDE_ICEFALL.search(text):
        return
    has_the_alphabet = len(set(_BEYOND_BYTE_LEVEL.findall(text))) > 50
    if has_the_alphabet or _is_many(len(_HAN_IN_ICEFALL.findall(text)), keys):
        raise file.error(
            "its keys spell bytes in icefall's byte alphabet, as in the byte-level BPE models of "
            "sherpa-onnx, and that alphabet is not read",
            f"decode with sherpa-onnx, or see the keys with {option('spelling', 'literal')}",
        )


def _ends_in_joiner(key: str) -> bool:
    return len(key) > 2 and key.endswith("@@") and not key.endswith("@@@")


def check_keys(file: File, keys: Sequence[str], spelling: Spelling, stated_by: str) -> None:
    """Refuse keys that contradict the spelling which the file states."""
    _refuse_icefall(file, keys[:_SAMPLE])
    sample = keys[:: len(keys) // _SAMPLE + 1]
    looks = evidence(sample)
    if looks == ["literal"]:
        # Keys without marks fit any spelling whose alphabet has their characters.
        do_not_fit = spelling.name == "byte-level" and _count_foreign(sample) * 4 > len(sample)
        looks = [_with_few_marks(keys)] if do_not_fit else []
    if len(looks) == 1 and looks != [spelling.name]:
        raise file.error(
            f"{stated_by} makes it {spelling.name}, but its keys look {looks[0]}",
            f"choose with {option('spelling', looks[0])} or {option('spelling', spelling.name)}",
        )
    if not spelling.byte_fallback and has_every_byte(keys):
        file.warnings.append(
            f"{file.name} has the 256 keys <0x00> to <0xFF>, but byte fallback is off, so each is "
            "read as six characters; if they are meant as bytes, add "
            f"{option('spelling', 'metaspace')}"
        )
