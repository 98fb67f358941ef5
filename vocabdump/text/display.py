"""Bytes and text as one printable, reversible line, and escaped text as bytes."""

import builtins
import re
import warnings
from collections.abc import Sequence
from functools import cache
from itertools import filterfalse, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from vocabdump.errors import VocabdumpError
from vocabdump.text.utf8 import (
    UNDECODABLE_BYTE,
    Utf8Class,
    classify,
    loose_bytes,
    loose_text,
    loose_texts,
    text_or_none,
)

# What `display` escapes: Unicode's Cc, Cf, Co, Z (except the space), Default_Ignorable_Code_Point,
# and the undecodable bytes of `loose_text`. They are listed here so that the result is the same
# with every Python, and so that a dump need not import `regex`. A test compares the two.
_INVISIBLE = (
    r"\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\ufe00-\ufe0f\uffa0\U000e0000-\U000e0fff"
)
_UNPRINTABLE = (
    r"\0-\x1f\x7f-\xa0\xad\u0600-\u0605\u061c\u06dd\u070f\u0890\u0891\u08e2\u1680\u2000-\u200f"
    r"\u2028-\u202f\u205f-\u206f\u3000\udc80-\udcff\ue000-\uf8ff\ufeff\ufff0-\ufffb\U000110bd"
    r"\U000110cd\U00013430-\U0001343f\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    r"\U000f0000-\U000ffffd\U00100000-\U0010fffd"
)
_PASSES_AS_PRINTABLE = re.compile(f"[{_INVISIBLE}]")
_ESCAPED = re.compile(rf"[\\{_INVISIBLE}{_UNPRINTABLE}]")
_SHORT_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|([\\nrt])|)")
LITERAL = r"""b?(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""  # a string or bytes, in Python
_ESCAPED_ASCII = re.compile(r"""(?:[ -\[\]-~]|\\[\\'"nrt]|\\x[0-9a-fA-F]{2})*+""")
_ITEMS = 6
_CHARACTERS = 80
_COMBINING = re.compile("[\u0300-\u036f\u3099\u309a\u1100-\u11ff]")


def escape_match(match: re.Match[str]) -> str:
    """Return the escape that `display` writes for one matched character."""
    return _escape_character(match[0])


@cache
def _escape_character(character: str) -> str:
    point = ord(character)
    if character in _SHORT_ESCAPES:
        return _SHORT_ESCAPES[character]
    if 0xDC80 <= point <= 0xDCFF:
        return f"\\x{point - 0xDC00:02x}"
    if point <= 0xFFFF:
        return f"\\u{point:04x}"
    return f"\\U{point:08x}"


def escape(text: str) -> str:
    """Write a text, or a result of `loose_text`, as one printable and reversible line."""
    return _ESCAPED.sub(escape_match, text)


def printable(message: str) -> str:
    """Escape a message. Backslashes stay single, because messages contain Windows paths."""
    return "\\".join(map(escape, message.split("\\")))


def quote(text: str, limit: int = 60) -> str:
    """Escape, shorten and quote a token or a piece of input for a message."""
    ellipsis = "..." if len(text) > limit else ""
    return f'"{escape(text[:limit])}{ellipsis}"'


def spelled_out(text: str) -> str:
    """Quote a text with its combining marks escaped, or two forms of a letter would look alike."""
    return _COMBINING.sub(lambda mark: f"\\u{ord(mark[0]):04x}", quote(text))


def quote_bytes(data: bytes, limit: int = 60) -> str:
    """Like `quote`, for bytes."""
    return quote(loose_text(data), limit)


def display(data: bytes) -> str:
    r"""Write bytes as one printable and reversible line.

    >>> print(display(b" \xe4\xbd\xa0\n\xe5"))
     你\n\xe5
    """
    return escape(loose_text(data))


def unescape(line: str) -> bytes:
    """Turn a result of `display` back into bytes."""

    def replace(match: re.Match[str]) -> str:
        byte, short, long, letter = match.groups()
        if byte:
            return loose_text(bytes.fromhex(byte))
        if letter:
            return {"n": "\n", "r": "\r", "t": "\t"}.get(letter, letter)
        point = int(short or long or "D800", 16)
        if point > 0x10FFFF or 0xD800 <= point <= 0xDFFF:
            raise VocabdumpError(
                f"bad escape at '{line[match.start() :][:10]}'",
                r"the escapes are \\, \n, \r, \t, \xNN, \uNNNN and \UNNNNNNNN",
            )
        return chr(point)

    return loose_bytes(_ESCAPE.sub(replace, line))


class Readings(NamedTuple):
    """The record's fields that come from reading bytes as UTF-8, for a batch of tokens."""

    text: list[str | None]
    display: list[str]
    utf8: list[Utf8Class]


def read_all(data: Sequence[bytes]) -> Readings:
    """Read a batch of tokens as UTF-8.

    Most tokens are their own `text` and `display`, so only the others are looked at one by one.
    """
    texts = loose_texts(data)
    readings = Readings(text=list(texts), display=texts, utf8=["valid"] * len(data))
    for row in rows_to_escape(texts):
        if UNDECODABLE_BYTE.search(texts[row]):
            readings.text[row] = None
            readings.utf8[row] = classify(data[row])
        readings.display[row] = escape(texts[row])
    return readings


def rows_to_escape(texts: Sequence[str]) -> list[int]:
    """Find the texts that may need an escape. `isprintable` is fast, but misses a few of them."""
    non_ascii = "".join(filterfalse(str.isascii, texts))
    if _PASSES_AS_PRINTABLE.search(non_ascii):
        return [row for row, text in enumerate(texts) if _ESCAPED.search(text)]
    return [row for row, text in enumerate(texts) if not text.isprintable() or "\\" in text]


class Readable:
    """Bytes, with the three ways in which the record spells them."""

    __slots__ = ()
    if TYPE_CHECKING:  # at run time, polars would take it for a subclass's first field
        bytes: builtins.bytes

    @property
    def text(self) -> str | None:
        return text_or_none(self.bytes)

    @property
    def display(self) -> str:
        return display(self.bytes)

    @property
    def hex(self) -> str:
        return self.bytes.hex()

    def to_dict(self) -> dict[str, Any]:
        """Return what `-f json` gives."""
        return {"text": self.text, "display": self.display, "hex": self.hex}


def literal_bytes(source: str) -> bytes | None:
    """Return the bytes, or the UTF-8, of a match of LITERAL. None: an escape in it is wrong."""
    if "\\" not in source and not source.startswith("b"):
        return source[1:-1].encode()
    if source.startswith("b") and (data := bytes_of_escapes(source[2:-1])) is not None:
        return data
    import ast

    try:
        with warnings.catch_warnings(action="ignore"):  # Python warns of unknown escapes
            value = ast.literal_eval(source)
        return value if isinstance(value, bytes) else str(value).encode()
    except (ValueError, SyntaxError):
        return None


def bytes_of_escapes(text: str) -> bytes | None:
    """Read what `repr` writes between the quotes of bytes. Return None for any other text."""
    if not _ESCAPED_ASCII.fullmatch(text):
        return None
    return text.encode().decode("unicode_escape").encode("latin-1")


def bytes_of_repr(text: str) -> bytes | None:
    r"""Return the bytes that have this repr, or None if it is not a repr of bytes.

    >>> bytes_of_repr("b'\\xe4a'"), bytes_of_repr("b'a' * 9")
    (b'\xe4a', None)
    """
    return literal_bytes(text) if text[:1] == "b" and re.fullmatch(LITERAL, text) else None


def short(value: Any, items: int = _ITEMS, characters: int = _CHARACTERS) -> str:
    """Return a shortened repr, which says how much it leaves out."""
    if isinstance(value, str | bytes):
        ellipsis = "…" if len(value) > characters else ""
        return repr(value[:characters]) + ellipsis
    if isinstance(value, dict):
        opener, closer = "{}"
        parts = [_short_entry(*entry, characters) for entry in islice(value.items(), items)]
    elif isinstance(value, list | tuple):
        opener, closer = "()" if isinstance(value, tuple) else "[]"
        parts = [short(each, 3, characters) for each in islice(value, items)]
    else:
        return repr(value)
    if len(value) > items:
        parts.append(f"… {len(value) - items:,} more")
    return opener + ", ".join(parts) + closer


def _short_entry(key: object, value: object, characters: int) -> str:
    is_wide_text = isinstance(value, str) and not value.isascii()
    return f"{key!r}: {short(value, 3, 12 if is_wide_text else characters)}"
