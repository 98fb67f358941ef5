"""Bare keys and bytes, and running text with stray keys in it."""

import re

from vocabdump.paste.escapes import expand_bytes
from vocabdump.paste.evidence import MARKS, RUN, as_key, is_garbled, is_plainly_keys
from vocabdump.text.spelling import Spelling, key_to_bytes
from vocabdump.text.utf8 import loose_bytes

KEYS = "byte-level keys"
PLAIN = "plain text, and left as it is"
WORD_END = "</w>"
_WORDS = re.compile(r"[^ \t\r\n]+")
_SPACE_OR_CONTROL = re.compile(r"[\s\x00-\x1f\x7f-\x9f]")


def read_text(text: str) -> tuple[bytes, str]:
    """The bytes that a text stands for, and what it was taken to be."""
    words = _WORDS.findall(text)
    has_bytes = expand_bytes(text) != text
    if _end_words(words) and not re.search(r"<w[\s>]", text):  # which would be XML
        name = "byte-level" if is_plainly_keys("".join(words)) else "literal"
        keys = re.split(f"(?<={WORD_END})", "".join(words))
        return b"".join(
            spell(Spelling(name, suffix=WORD_END), key) for key in keys
        ), f"keys that end words with {WORD_END}"
    if not has_bytes and is_plainly_keys("".join(words)):
        if words == [text]:
            return key_to_bytes(text), KEYS
        if _spaces_only_separate(words):
            return _keys_in_lines(text), f"{KEYS}, with white space between them"
    if has_bytes and all(re.match(r"bytes:|\\++x|<0x|▁", word) for word in words):
        return loose_bytes("".join(map(expand_bytes, words)).replace("▁", " ")), "bytes"

    mended = expand_bytes(_mend(text))
    if len(words) > 1 and sum(word.startswith("▁") for word in words) * 2 >= len(words):
        mended = re.sub(r"[ \t\r\n]+", "", mended)
    mended = with_spaces(mended)
    return loose_bytes(
        mended
    ), PLAIN if mended == text else "running text, in which stray keys were mended"


def with_spaces(text: str) -> str:
    """Each `▁` as a space, but not in a marker such as <｜end▁of▁sentence｜>."""
    return re.sub(r"(<[|｜][^<>\s]*+>)|▁", lambda match: match[1] or " ", text)


def spell(spelling: Spelling, key: str) -> bytes:
    """The bytes of a key, which may hold stray bytes."""
    is_text = loose_bytes(key).decode(errors="replace") == key
    return spelling.byte_piece(key) or (spelling.to_bytes(key) if is_text else loose_bytes(key))


def _end_words(words: list[str]) -> bool:
    ending = sum(word.endswith(WORD_END) and word != WORD_END for word in words)
    return ending > 0 and (words[-1].endswith(WORD_END) or ending * 3 >= len(words))


def _spaces_only_separate(words: list[str]) -> bool:
    """In `I Ġthink Ġso` the spaces stand between keys; in `see ä½łå¥½ above` they belong to the text."""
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
    """One key to a line is one sequence, and so are lines that cut a character. Other lines stay lines."""
    lines = [_WORDS.findall(line) for line in text.strip().splitlines()]
    keys = ["".join(words) for words in lines]
    are_texts = any(
        len(words) > 1 or MARKS.search("".join(words).lstrip("ĠĊĉ").rstrip("Ċ")) for words in lines
    )
    return (b"\n" if are_texts and None not in map(as_key, keys) else b"").join(
        map(key_to_bytes, keys)
    )


def _mend(text: str) -> str:
    """Each part between marks stands or falls alone. Without another mark, `ĉ` is the letter of Esperanto."""
    marks = re.compile("(čĊ|[ĠĊĉ])" if re.search("[ĠĊ]", text) else "(Ġ)")
    in_real_text = any(as_key(run) is None for run in RUN.findall(text))

    def mend(run: re.Match[str]) -> str:
        parts = marks.split(run[0])
        for place, part in enumerate(parts):
            read = as_key(part)
            if read and (
                place % 2 or (is_garbled(part, in_real_text) and not _SPACE_OR_CONTROL.search(read))
            ):
                parts[place] = read
        return "".join(parts)

    return RUN.sub(lambda run: run[0] if run[0].isascii() else mend(run), text)
