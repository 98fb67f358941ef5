"""Find the garbled parts of a text, and repair them."""

import re
from enum import Enum
from typing import NamedTuple

from vocabdump.bytelevel import key_to_bytes
from vocabdump.paste.items import expand_bytes
from vocabdump.text.garbled import is_garbled
from vocabdump.text.spelling import ALPHABET_CLASS, Spelling
from vocabdump.text.utf8 import classify, loose_bytes, text_or_none

WORD_END = "</w>"
_WORDS = re.compile(r"[^ \t\r\n]+")
_BETWEEN_BYTE_KEYS = re.compile(r"(?<=<0x[0-9A-Fa-f]{2}>)[ \t\r\n]+(?=<0x[0-9A-Fa-f]{2}>)")
_SPACE_OR_CONTROL = re.compile(r"[\s\x00-\x1f\x7f-\x9f]")

RUN = re.compile(f"[{ALPHABET_CLASS}]+")
MARKS = re.compile("[ĠĊĉ]")
# The stand-ins for control bytes, except Ċ and ĉ. Most are letters of Czech, Polish or Latvian.
_RISKY = "[Ā-Ĉċ-ğġ]"
_RISKY_IN_A_WORD = re.compile(f"[A-Za-z](?!čĊ){_RISKY}|{_RISKY}[A-Za-z]")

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


class Reading(Enum):
    """What a text without brackets was taken to be. The value is how a note describes it."""

    KEYS = "byte-level keys"
    SPACED_KEYS = "byte-level keys, with white space between them"
    WORD_ENDS = "keys that end words with </w>"
    BYTES = "bytes"
    REPAIRED = "running text, in which garbled keys were repaired"
    MARKERS = "running text, in which llama.cpp's markers were repaired"
    PLAIN = "plain text, and left as it is"


def read_text(text: str) -> tuple[bytes, Reading]:
    """Return the bytes that a text stands for, and what it was taken to be."""
    words = _WORDS.findall(text)
    joined = "".join(words)
    is_xml = re.search(r"<w[\s>]", text)
    if _end_words(words) and not is_xml:
        return _keys_with_word_ends(joined), Reading.WORD_ENDS
    if expand_bytes(text) != text:
        if all(re.match(r"bytes:|\\++x|<0x|▁", word) for word in words):
            expanded = "".join(map(expand_bytes, words))
            return loose_bytes(expanded.replace("▁", " ")), Reading.BYTES
    elif is_plainly_keys(joined):
        if words == [text]:
            return key_to_bytes(text), Reading.KEYS
        if _spaces_only_separate(words):
            return _keys_in_lines(text), Reading.SPACED_KEYS
    repaired = _running_text(text, words)
    return loose_bytes(repaired), Reading.PLAIN if repaired == text else Reading.REPAIRED


def _keys_with_word_ends(joined: str) -> bytes:
    spelling = Spelling("byte-level" if is_plainly_keys(joined) else "literal", suffix=WORD_END)
    keys = re.split(f"(?<={WORD_END})", joined)
    return b"".join(spell(spelling, key) for key in keys)


def _running_text(text: str, words: list[str]) -> str:
    repaired = expand_bytes(_BETWEEN_BYTE_KEYS.sub("", _repair(text)))
    marked = sum(word.startswith("▁") for word in words)
    if len(words) > 1 and marked * 2 >= len(words):  # the white space only separates keys
        repaired = re.sub(r"[ \t\r\n]+", "", repaired)
    return with_spaces(repaired)


def with_spaces(text: str) -> str:
    """Turn each `▁` into a space, except in a marker such as <｜end▁of▁sentence｜>."""
    return re.sub(r"(<[|｜][^<>\s]*+>)|▁", lambda match: match[1] or " ", text)


def spell(spelling: Spelling, key: str) -> bytes:
    """Return the bytes of a key, which may contain undecodable bytes."""
    if byte := spelling.byte_piece(key):
        return byte
    is_text = loose_bytes(key).decode(errors="replace") == key
    return spelling.to_bytes(key) if is_text else loose_bytes(key)


def _end_words(words: list[str]) -> bool:
    ending = sum(word.endswith(WORD_END) and word != WORD_END for word in words)
    return ending > 0 and (words[-1].endswith(WORD_END) or ending * 3 >= len(words))


def _spaces_only_separate(words: list[str]) -> bool:
    """Tell `I Ġthink Ġso`, which is keys, from `see ä½łå¥½ above`, whose spaces are text."""
    accented = [word for word in words if not word.isascii()]
    if any(
        _as_key(word) and re.search("[A-Za-z]", word) and not is_plainly_keys(word)
        for word in accented
    ):
        return False  # such as SPÓŁKA
    if len(accented) == len(words) or any(_as_key(word) is None for word in accented):
        return True
    return sum(word.startswith("Ġ") for word in words[1:]) * 3 >= len(words)


def _keys_in_lines(text: str) -> bytes:
    """Read lines of keys.

    Lines of one key each are one sequence, and so are lines that cut a character. Other lines
    stay separate.
    """
    lines = [_WORDS.findall(line) for line in text.strip().splitlines()]
    keys = ["".join(words) for words in lines]
    are_whole = all(_as_key(key) is not None for key in keys)
    joint = b"\n" if are_whole and any(map(_has_several_keys, lines)) else b""
    return joint.join(map(key_to_bytes, keys))


def _has_several_keys(words: list[str]) -> bool:
    middle = "".join(words).lstrip("ĠĊĉ").rstrip("Ċ")
    return len(words) > 1 or bool(MARKS.search(middle))


def _repair(text: str) -> str:
    """Replace the garbled keys in running text. Each part between marks is judged on its own."""
    # Without any other mark, `ĉ` is the letter of Esperanto.
    marks = re.compile("(čĊ|[ĠĊĉ])" if re.search("[ĠĊ]", text) else "(Ġ)")
    in_real_text = any(_as_key(run) is None for run in RUN.findall(text))

    def repair_part(part: str) -> str:
        read = _as_key(part)
        if read and is_garbled(part, in_real_text) and not _SPACE_OR_CONTROL.search(read):
            return read
        return part

    def repair_run(run: re.Match[str]) -> str:
        if run[0].isascii():
            return run[0]
        parts = marks.split(run[0])
        parts[::2] = map(repair_part, parts[::2])
        parts[1::2] = [key_to_bytes(mark).decode() for mark in parts[1::2]]
        return "".join(parts)

    return RUN.sub(repair_run, text)


def _as_key(run: str) -> str | None:
    """Read a run as a key, and return its text if that is valid UTF-8."""
    return text_or_none(key_to_bytes(run))


def is_plainly_keys(run: str) -> bool:
    """Tell whether a run is a valid key with a sign of it: a garbled character, or `Ġ`."""
    if not RUN.fullmatch(run) or _as_key(run) is None:
        return False
    return is_garbled(run) or bool(MARKS.search(run) and not _RISKY_IN_A_WORD.search(run))


def look_byte_level(texts: list[str]) -> bool:
    """Tell whether the items of a list are keys. It may start or end inside a character."""
    fitting = "".join(text for text in texts if RUN.fullmatch(text))
    if MARKS.search(fitting):
        return True
    return is_garbled(fitting) and classify(key_to_bytes(fitting)) != "invalid"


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
