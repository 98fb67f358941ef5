"""What does `ä½łå¥½` say? Reads stored keys without a vocabulary, and leaves real text alone."""

import re
from dataclasses import dataclass
from typing import Literal

from vocabdump.arguments import check_choice, check_flags, option, strings
from vocabdump.errors import VocabdumpError
from vocabdump.paste import forms as paste
from vocabdump.paste.forms import Key
from vocabdump.text.display import quote
from vocabdump.text.readable import Readable
from vocabdump.text.spelling import ALPHABET_CLASS, BYTE_PIECE, Spelling, bytes_to_key, key_to_bytes
from vocabdump.text.utf8 import classify, loose_bytes, loose_text, text_or_none

ReadAs = Literal["keys", "bytes"]
_KEYS = "byte-level keys"
_RUN = re.compile(f"[{ALPHABET_CLASS}]+")
_MARKS = re.compile("[ĠĊĉ]")
# The stand-ins for control bytes, less Ċ and ĉ. Most are letters of Czech, Polish or Latvian.
_RISKY = "[Ā-Ĉċ-ğġ]"
_RISKY_IN_A_WORD = re.compile(f"[A-Za-z](?!čĊ){_RISKY}|{_RISKY}[A-Za-z]")
_SPACE_OR_CONTROL = re.compile(r"[\s\x00-\x1f\x7f-\x9f]")
_LEAD_AND_CONTINUATION = re.compile("[Â-ô][¡-¬®-¿Ģ-Ń]")
_LOST = "the input holds U+FFFD, and the bytes that it replaced are gone; get the token ids and decode those"


@dataclass(frozen=True)
class Ungarbled(Readable):
    """The bytes that the input stands for. `reading` says what the input was taken to be.

    >>> vocabdump.ungarble("Ġthe").reading
    'byte-level keys'
    """

    bytes: bytes
    notes: tuple[str, ...]
    reading: str


def ungarble(text: str | list[str], *, reverse: bool = False, read_as: ReadAs | None = None) -> Ungarbled:
    """Read pasted keys, bytes or running text with stray keys. `reverse` spells text as a byte-level key.

    >>> ungarble("ä½łæĺ¯").text, ungarble("['Ġè', '¥¿', 'çĵľ']").text, ungarble("für").text
    ('你是', ' 西瓜', 'für')
    """
    if not isinstance(text, str):
        text = strings("text", text, "a string, or a list of keys")
    check_flags(reverse=reverse)
    if read_as is not None:
        check_choice("read_as", read_as, ReadAs)
    whole = text if isinstance(text, str) else "".join(text)
    if reverse:
        ignored = f"warning: {option('read_as')} is ignored, because {option('reverse')} takes plain text"
        return Ungarbled(
            bytes_to_key(loose_bytes(whole)).encode(),
            (ignored,) if read_as else (),
            "text, to be spelled as a byte-level key",
        )
    pasted = paste.parse(text) if isinstance(text, str) else paste.Pasted(list(map(Key, text)), "a list")
    if pasted and (read_as is None or pasted.form != "ids"):
        data, reading = _read_items(pasted, read_as)
    elif read_as == "keys":
        data, reading = key_to_bytes("".join(paste.expand_unicode(whole).split())), _KEYS
    elif read_as == "bytes":
        data, reading = paste.as_bytes(whole), "bytes"
    elif not whole or re.match(r"""\s*\[\s*b?["']""", whole):
        raise paste.unknown_form(whole, "is a list that is not well formed" if whole else "is empty")
    else:
        data, reading = _read_text(paste.expand_unicode(whole))

    notes = []
    if "\ufffd" in loose_text(data):
        notes.append(_LOST)
    if text_or_none(data) is None:
        notes.append("some bytes are not part of a whole character; add the tokens before and after")
    elif not pasted and not data.isascii() and _RUN.fullmatch(whole) and data != key_to_bytes(whole):
        as_key = quote(loose_text(key_to_bytes(whole)))
        notes.append(f"as a key, it would be {as_key}; {option('read_as', 'keys')} reads it that way")
    return Ungarbled(data, tuple(notes), reading)


def _read_items(pasted: paste.Pasted, read_as: ReadAs | None) -> tuple[bytes, str]:
    items = [item for item in pasted.items if not isinstance(item, int)]
    if len(items) < len(pasted.items):
        raise VocabdumpError("the input holds ids, which mean nothing without a vocabulary; use `decode SOURCE`")
    keys = [item.text for item in items if isinstance(item, Key) and not BYTE_PIECE.fullmatch(item.text)]
    if read_as == "bytes":
        return b"".join(item if isinstance(item, bytes) else paste.as_bytes(item.text) for item in items), "bytes"

    def join(spelling: Spelling) -> bytes:
        return b"".join(
            item if isinstance(item, bytes) else spelling.byte_piece(item.text) or _spell(spelling, item.text)
            for item in items
        )

    byte_level = Spelling("byte-level", byte_fallback=True)
    if not keys:
        return join(byte_level), "bytes"
    if any("▁" in key and not key.startswith("<") for key in keys):
        return join(Spelling("metaspace", byte_fallback=True)), f"metaspace keys, in {pasted.form}"
    stated = read_as == "keys" or pasted.form == "lines of vocab.json"
    if stated or _look_byte_level(keys, join(byte_level)):
        return join(byte_level), f"{_KEYS}, in {pasted.form}"
    if any(re.match(r"##\w", key) for key in keys):
        return join(Spelling("wordpiece", prefix="##")), f"wordpiece keys, in {pasted.form}"
    return join(Spelling("literal", byte_fallback=True)), f"plain text, in {pasted.form}"


def _spell(spelling: Spelling, key: str) -> bytes:
    is_text = text_or_none(loose_bytes(key)) == key
    return spelling.to_bytes(key) if is_text else loose_bytes(key)


def _look_byte_level(keys: list[str], data: bytes) -> bool:
    """Whether the items of a list are keys. A list may start or end inside a character."""
    fitting = "".join(key for key in keys if _RUN.fullmatch(key))
    if _MARKS.search(fitting):
        return True
    return bool(_LEAD_AND_CONTINUATION.search(fitting)) and classify(data) != "invalid"


def _as_key(run: str) -> str | None:
    return text_or_none(key_to_bytes(run))


def _plainly_keys(run: str) -> bool:
    """Valid as a key, and with a sign of being one: a character of several bytes, or a mark such as `Ġ`."""
    text = _as_key(run) if _RUN.fullmatch(run) else None
    if text is None:
        return False
    return not text.isascii() or bool(_MARKS.search(run) and not _RISKY_IN_A_WORD.search(run))


def _spaces_only_separate(words: list[str]) -> bool:
    """In `I Ġthink Ġso` the spaces stand between keys; in `see ä½łå¥½ above` they belong to the text."""
    garbled = [word for word in words if not word.isascii()]
    if len(garbled) == len(words) or any(_as_key(word) is None for word in garbled):
        return True
    return sum(word.startswith("Ġ") for word in words[1:]) * 3 >= len(words)


def _read_text(text: str) -> tuple[bytes, str]:
    words = re.findall(r"[^ \t\r\n]+", text)
    has_bytes = paste.expand_bytes(text) != text
    if not has_bytes and _plainly_keys("".join(words)):
        if words == [text]:
            return key_to_bytes(text), _KEYS
        if _spaces_only_separate(words):
            return key_to_bytes("".join(words)), f"{_KEYS}, with white space between them"
    if has_bytes and all(re.match(r"bytes:|\\+x|<0x|▁", word) for word in words):
        joined = "".join(map(paste.expand_bytes, words)).replace("▁", " ")
        return loose_bytes(joined), "bytes"

    mended = paste.expand_bytes(_RUN.sub(lambda run: _mend(run[0]), text))
    if len(words) > 1 and sum(word.startswith("▁") for word in words) * 2 >= len(words):
        mended = re.sub(r"[ \t\r\n]+", "", mended)
    # In a marker such as <｜end▁of▁sentence｜>, ▁ is itself.
    mended = re.sub(r"(<[|｜][^<>\s]*>)|▁", lambda match: match[1] or " ", mended)
    reading = "plain text, and left as it is" if mended == text else "running text, in which stray keys were mended"
    return loose_bytes(mended), reading


def _mend(run: str) -> str:
    """One run of alphabet characters in running text. Each part between marks stands or falls alone."""
    parts = []
    for place, part in enumerate(re.split("(čĊ|[ĠĊĉ])", run)):
        text = _as_key(part)
        is_mark = place % 2 == 1
        parts.append(text if text and (is_mark or not _SPACE_OR_CONTROL.search(text)) else part)
    return "".join(parts)
