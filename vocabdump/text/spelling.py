"""The ways in which vocabularies spell bytes as keys, applied to one key or to all."""

import codecs
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from vocabdump.bytelevel import ALPHABET, bytes_to_key, is_byte_level, key_to_bytes
from vocabdump.reporter import batches
from vocabdump.text.display import quote
from vocabdump.text.utf8 import convert_joined

SpellingName = Literal["byte-level", "metaspace", "wordpiece", "literal"]
SPELLINGS: tuple[SpellingName, ...] = get_args(SpellingName)
BYTE_PIECE = re.compile(r"<0x([0-9A-Fa-f]{2})>")

MARKER = re.compile(r"<.+>|\[.+\]")  # the shape of a special token
ALPHABET_CLASS = "!-~¡-¬®-Ń"  # the byte-level alphabet, for use inside [...] in a regex
# `codecs` builds its fast table only if NUL stands for byte 0. So NUL separates the keys that are
# mapped together, and the few keys that contain byte 0 are mapped one by one.
_FAST_TABLE = codecs.charmap_build("\0" + ALPHABET[1:])


def all_to_keys(data: Sequence[bytes]) -> list[str]:
    """Apply `bytes_to_key` to a whole vocabulary."""
    keys: list[str] = []
    for part in batches(len(data), "reading"):
        together = convert_joined(bytes_to_key, data[part], b"\0", ALPHABET[0])
        keys += together or map(bytes_to_key, data[part])
    return keys


class Spelling(NamedTuple):
    """How a vocabulary writes bytes as keys."""

    name: str
    space: str = "▁"  # metaspace: the mark for a space
    prefix: str = ""  # the mark of a piece that continues a word
    suffix: str = ""  # the mark of a piece that ends a word
    byte_fallback: bool = False
    # The mark at the end of a piece whose word goes on. Any other piece then ends a word.
    joiner: str = ""
    whole_words: bool = False  # each key is a word, and the spaces between words are not stored
    replaces: tuple[tuple[str, str], ...] = ()  # what a decoder replaces in a key, and with what

    def __str__(self) -> str:
        extras = []
        if self.byte_fallback:
            extras.append("byte fallback")
        if self.suffix:
            extras.append(f"word end {self.suffix}")
        if self.joiner:
            extras.append(f"joiner {self.joiner}")
        if self.whole_words:
            extras.append("a space before each word")
        for old, new in self.replaces:
            extras.append(f"{quote(old)} for {quote(new)}")
        return f"{self.name} with {' and '.join(extras)}" if extras else self.name

    @property
    def ends_words(self) -> bool:
        return bool(self.suffix or self.joiner)

    @property
    def starts_words(self) -> bool:
        return (self.name == "wordpiece" or self.whole_words) and not self.ends_words

    @property
    def marks_words(self) -> bool:
        """Whether a token's space only says that a word starts or ends there."""
        return self.starts_words or self.ends_words

    def word_form(self, data: bytes) -> bytes:
        """Return the bytes of the token that is this whole word."""
        if self.ends_words:
            return data + b" "
        if self.starts_words:
            return b" " + data
        return data

    def byte_piece(self, key: str) -> bytes | None:
        """Return the byte that a `<0xNN>` fallback piece stands for, or None for another key."""
        match = BYTE_PIECE.fullmatch(key) if self.byte_fallback else None
        return bytes.fromhex(match[1]) if match else None

    def to_bytes(self, key: str) -> bytes:
        """Return what a key stands for in the middle of a text. It must not be a byte piece."""
        key, after = self._without_end_mark(key)
        key, before = self._without_start_mark(key)
        for old, new in self.replaces:
            key = key.replace(old, new)
        if self.name == "metaspace":
            key = key.replace(self.space, " ")
        elif self.name == "byte-level" and is_byte_level(key):  # any other key is literal text
            return key_to_bytes(key) + after
        return before + key.encode() + after

    def _without_end_mark(self, key: str) -> tuple[str, bytes]:
        """Remove the mark from the end of a key, and return the space that follows the token."""
        if self.suffix and key.endswith(self.suffix):
            return key.removesuffix(self.suffix), b" "
        if not self.joiner:
            return key, b""
        if key.endswith(self.joiner) and key != self.joiner:
            return key.removesuffix(self.joiner), b""
        return key, b" "

    def _without_start_mark(self, key: str) -> tuple[str, bytes]:
        """Remove the mark from the start of a key, and return the space before the token."""
        if self.prefix and key.startswith(self.prefix):
            return key.removeprefix(self.prefix), b""
        return key, b" " if self.starts_words else b""

    def all_to_bytes(self, keys: Sequence[str]) -> list[bytes]:
        """Apply `to_bytes` to a whole vocabulary."""
        if self.prefix or self.marks_words or self.replaces:
            return list(map(self.to_bytes, keys))
        convert = _joined_keys_to_bytes if self.name == "byte-level" else self.to_bytes
        data: list[bytes] = []
        for part in batches(len(keys), "reading"):
            together = convert_joined(convert, keys[part], "\0", b"\0")
            data += together or map(self.to_bytes, keys[part])
        return data


def _joined_keys_to_bytes(keys: str) -> bytes:
    return codecs.charmap_encode(keys, "strict", _FAST_TABLE)[0]
