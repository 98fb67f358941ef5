"""UTF-8 that a program has read as Latin-1 or Windows-1252."""

import re
from typing import NamedTuple

from vocabdump.text.utf8 import text_or_none

# What Windows-1252 has in place of Latin-1's control characters.
_WINDOWS = {
    character: byte
    for byte in range(0x80, 0xA0)
    if (character := bytes([byte]).decode("cp1252", "ignore"))
}
_AS_LATIN_1 = str.maketrans(_WINDOWS | {" ": 0xA0})  # copying turns a no-break space into a space
_NEXT = f"[ \x80-\xbf{''.join(_WINDOWS)}]"
_CHARACTER = re.compile(f"[Â-ß]{_NEXT}|[à-ï]{_NEXT}{{2}}|[ð-ô]{_NEXT}{{3}}")
_ANY_PART = re.compile(f"[\x80-\xff{''.join(_WINDOWS)}]")
_NEVER_IN_A_KEY = re.compile(f"[\x80-\xa0\xad{''.join(_WINDOWS)}]")
# In real text these follow an accented letter, as in `weiß“`, `café…”` and `blížší`.
_USUAL = set(" \xa0\xad«»‹›‘’“”…–—™®©°²³¹·ŠšŽžŒœŸ")


class Repaired(NamedTuple):
    text: str
    encoding: str  # the one that it was read in


def repair_misread(text: str) -> Repaired | None:
    """Repair misread UTF-8. Return None for real text, and for what could be byte-level keys."""
    if re.search("[Ā-Ń]", text):  # only keys have these
        return None
    found = [match for match in _CHARACTER.finditer(text) if _repaired(match[0])]
    sure = [match for match in found if _is_unusual(match[0])]
    if _ANY_PART.search(_with_repairs(text, found, blank=True)):  # some of it is real text
        edges = {place for match in sure for place in match.span()}
        found = [match for match in found if edges.intersection(match.span())]
    garbled = "".join(match[0] for match in found)
    if not sure or not _NEVER_IN_A_KEY.search(garbled):
        return None
    if not _WINDOWS.keys().isdisjoint(garbled):
        encoding = "Windows-1252"
    elif re.search("[\x80-\x9f]", garbled):
        encoding = "Latin-1"
    else:
        encoding = "Latin-1 or Windows-1252"
    return Repaired(_with_repairs(text, found), encoding)


def _is_unusual(garbled: str) -> bool:
    """Tell whether people would not write these characters in a row."""
    if garbled[0] in "ÂÃÄÅ" and garbled[1] in "™©®°²³¹·ŠšŽžŒœŸ":
        return True
    return not _USUAL.issuperset(garbled[1:])


def _repaired(garbled: str) -> str | None:
    if garbled.count(" ") > 1:
        return None
    return text_or_none(garbled.translate(_AS_LATIN_1).encode("latin-1"))


def _with_repairs(text: str, matches: list[re.Match[str]], blank: bool = False) -> str:
    """Replace each match by its character, or with `blank` by nothing."""
    parts = []
    done = 0
    for match in matches:
        parts.append(text[done : match.start()])
        if not blank:
            parts.append(_repaired(match[0]) or "")
        done = match.end()
    return "".join(parts) + text[done:]
