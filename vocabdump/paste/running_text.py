"""Bare keys and bytes, and running text with garbled keys in it."""

import re
from enum import Enum

from vocabdump.paste.escapes import expand_bytes
from vocabdump.paste.evidence import MARKS, RUN, as_key, is_garbled, is_plainly_keys
from vocabdump.text.spelling import Spelling, key_to_bytes
from vocabdump.text.utf8 import loose_bytes

WORD_END = "</w>"
_WORDS = re.compile(r"[^ \t\r\n]+")
_BETWEEN_BYTE_KEYS = re.compile(r"(?<=<0x[0-9A-Fa-f]{2}>)[ \t\r\n]+(?=<0x[0-9A-Fa-f]{2}>)")
_SPACE_OR_CONTROL = re.compile(r"[\s\x00-\x1f\x7f-\x9f]")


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
        as_key(word) and re.search("[A-Za-z]", word) and not is_plainly_keys(word)
        for word in accented
    ):
        return False  # such as SPÓŁKA
    if len(accented) == len(words) or any(as_key(word) is None for word in accented):
        return True
    return sum(word.startswith("Ġ") for word in words[1:]) * 3 >= len(words)


def _keys_in_lines(text: str) -> bytes:
    """Read lines of keys.

    Lines of one key each are one sequence, and so are lines that cut a character. Other lines
    stay separate.
    """
    lines = [_WORDS.findall(line) for line in text.strip().splitlines()]
    keys = ["".join(words) for words in lines]
    are_whole = all(as_key(key) is not None for key in keys)
    joint = b"\n" if are_whole and any(map(_has_several_keys, lines)) else b""
    return joint.join(map(key_to_bytes, keys))


def _has_several_keys(words: list[str]) -> bool:
    middle = "".join(words).lstrip("ĠĊĉ").rstrip("Ċ")
    return len(words) > 1 or bool(MARKS.search(middle))


def _repair(text: str) -> str:
    """Replace the garbled keys in running text. Each part between marks is judged on its own."""
    # Without any other mark, `ĉ` is the letter of Esperanto.
    marks = re.compile("(čĊ|[ĠĊĉ])" if re.search("[ĠĊ]", text) else "(Ġ)")
    in_real_text = any(as_key(run) is None for run in RUN.findall(text))

    def repair_part(part: str) -> str:
        read = as_key(part)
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
