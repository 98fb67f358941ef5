"""Bytes as text: which tokens are whole UTF-8, how the others are cut, and a safe way to show them all."""

import builtins
import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple

from vocabdump.errors import VocabdumpError
from vocabdump.text.bulk import SEPARATOR, rows_in

Utf8Class = Literal["valid", "cut_start", "cut_end", "cut_both", "invalid"]
UTF8_CLASSES: tuple[Utf8Class, ...] = ("valid", "cut_start", "cut_end", "cut_both", "invalid")

CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
NEVER_IN_TEXT = bytes([0xC0, 0xC1, *range(0xF5, 0x100)])

# Every proper prefix of a well-formed sequence (The Unicode Standard, table 3-7).
_UNFINISHED = re.compile(
    rb"""(?: [\xc2-\xf4]
           | \xe0[\xa0-\xbf] | [\xe1-\xec\xee\xef][\x80-\xbf] | \xed[\x80-\x9f]
           | (?: \xf0[\x90-\xbf] | [\xf1-\xf3][\x80-\xbf] | \xf4[\x80-\x8f] ) [\x80-\xbf]?
         )\Z""",
    re.VERBOSE,
)

# Unicode's Cc, Cf, Co, Z (but the space) and Default_Ignorable_Code_Point. A table, so that `display` is
# the same with every Python and every `regex`, and a dump imports neither; a test holds it to `regex`.
# DC80-DCFF are the stray bytes of `loose_text`.
_HIDDEN = """
    0 1-1F 7F-A0 AD 34F 600-605 61C 6DD 70F 890-891 8E2 115F-1160 1680 17B4-17B5 180B-180F 2000-200F
    2028-202F 205F-206F 3000 3164 DC80-DCFF E000-F8FF FE00-FE0F FEFF FFA0 FFF0-FFFB 110BD 110CD
    13430-1343F 1BCA0-1BCA3 1D173-1D17A E0000-E0FFF F0000-FFFFD 100000-10FFFD
"""
STRAY_BYTE = re.compile("[\udc80-\udcff]")
_SHORT_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|([\\nrt])|)")


@cache
def _hidden(also: str = "", but_nul: bool = False) -> re.Pattern[str]:
    """Matches a hidden character, or one of `also`.

    `re` tries each range above U+FFFF in turn, so those are one range here, and a lookbehind narrows it.
    """
    spans = [[int(end, 16) for end in span.split("-")] for span in _HIDDEN.split()[but_nul:]]
    low = "".join(f"{re.escape(chr(span[0]))}-{re.escape(chr(span[-1]))}" for span in spans if span[0] <= 0xFFFF)
    high = [[0xFFFF], *(span for span in spans if span[0] > 0xFFFF), [0x110000]]
    plain = "".join(f"{chr(before[-1] + 1)}-{chr(after[0] - 1)}" for before, after in pairwise(high))
    return re.compile(f"[{re.escape(also)}{low}\U00010000-\U0010ffff](?<![{plain}])")


def escape_match(match: re.Match[str]) -> str:
    """The escape that `display` has for one matched character."""
    return _escape_character(match[0])


@cache
def _escape_character(character: str) -> str:
    point = ord(character)
    if 0xDC80 <= point <= 0xDCFF:
        return f"\\x{point - 0xDC00:02x}"
    return _SHORT_ESCAPES.get(character) or (f"\\u{point:04x}" if point <= 0xFFFF else f"\\U{point:08x}")


def escape(text: str) -> str:
    """Text, or the result of `loose_text`, as one printable and reversible line."""
    for character, short in _SHORT_ESCAPES.items():
        text = text.replace(character, short)
    return _hidden().sub(escape_match, text)


def escape_all(texts: Sequence[str]) -> list[str]:
    escaped = escape(SEPARATOR.join(texts)).split(SEPARATOR)
    return escaped if len(escaped) == len(texts) else list(map(escape, texts))


def printable(message: str) -> str:
    """Like `escape`, but backslashes stay single: for messages, which hold Windows paths."""
    return "\\".join(map(escape, message.split("\\")))


def quote(text: str, limit: int = 60) -> str:
    """A token or a piece of input, as a message shows it."""
    return f'"{escape(text[:limit])}{"..." if len(text) > limit else ""}"'


def display(data: bytes) -> str:
    r"""Bytes as one printable and reversible line.

    >>> print(display(b" \xe4\xbd\xa0\n\xe5"))
     你\n\xe5
    """
    return escape(loose_text(data))


def unescape(line: str) -> bytes:
    """The inverse of `display`."""

    def replace(match: re.Match[str]) -> str:
        byte, short, long, letter = match.groups()
        if byte:
            return loose_text(bytes.fromhex(byte))
        if letter:
            return {"n": "\n", "r": "\r", "t": "\t"}.get(letter, letter)
        point = int(short or long or "D800", 16)
        if point > 0x10FFFF or 0xD800 <= point <= 0xDFFF:
            raise VocabdumpError(
                f"bad escape at '{line[match.start() :][:10]}'; "
                r"the escapes are \\, \n, \r, \t, \xNN, \uNNNN and \UNNNNNNNN"
            )
        return chr(point)

    return loose_bytes(_ESCAPE.sub(replace, line))


def loose_text(data: bytes) -> str:
    """Decode without loss: a byte outside a whole character becomes a surrogate, U+DC80 to U+DCFF."""
    return data.decode("utf-8", "surrogateescape")


def loose_texts(data: Sequence[bytes]) -> list[str]:
    texts = loose_text(b"\0".join(data)).split("\0")
    return texts if len(texts) == len(data) else list(map(loose_text, data))


def loose_bytes(text: str) -> bytes:
    """The inverse of `loose_text`."""
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError as error:
        raise VocabdumpError(
            f"the input holds U+{ord(text[error.start]):04X}, half of a surrogate pair; give whole characters"
        ) from None


def text_or_none(data: bytes) -> str | None:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


def stray_head(data: bytes) -> bytes:
    """The continuation bytes at the start of `data`."""
    return data[: len(data) - len(data.lstrip(CONTINUATION_BYTES))]


def unfinished_tail(data: bytes) -> bytes:
    """The bytes at the end of `data` that begin a character and do not finish it."""
    match = _UNFINISHED.search(data[-3:])
    return match[0] if match else b""


def classify(data: bytes) -> Utf8Class:
    r"""How `data` stands to UTF-8.

    >>> classify("你".encode()), classify(b"\xe6\x9d"), classify(b"\xb7\xb8"), classify(b"\xc0")
    ('valid', 'cut_end', 'cut_start', 'invalid')
    """
    head, tail = len(stray_head(data)), len(unfinished_tail(data))
    if head > 3 or text_or_none(data[head : len(data) - tail]) is None:
        return "invalid"
    if head:
        return "cut_both" if tail else "cut_start"
    return "cut_end" if tail else "valid"


def sequence_length(lead: int) -> int:
    """How many bytes a character has that starts with this lead byte."""
    return 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4


def padded_code_point(tail: bytes) -> int:
    """The value of an unfinished character if all its missing bits were 0."""
    length = sequence_length(tail[0])
    point = tail[0] & (0x7F >> length)
    for byte in tail[1:].ljust(length - 1, b"\x80"):
        point = point << 6 | byte & 0x3F
    return point


def opens(tail: bytes) -> range:
    r"""The code points whose UTF-8 starts with an `unfinished_tail`.

    >>> [f"{point:X}" for point in opens(b"\xe6\x9d")[::63]]
    ['6740', '677F']
    """
    length = sequence_length(tail[0])
    first = padded_code_point(tail)
    stop = 0xD800 if tail == b"\xed" else first + 64 ** (length - len(tail))
    return range(max(first, {2: 0x80, 3: 0x800, 4: 0x10000}[length]), min(stop, 0x110000))


class Readable:
    """Bytes, with the three ways in which the record spells them."""

    __slots__ = ()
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


class Readings(NamedTuple):
    """The record's fields that come from reading bytes as UTF-8, for a batch of tokens."""

    text: list[str | None]
    display: list[str]
    utf8: list[Utf8Class]


def read_all(data: Sequence[bytes]) -> Readings:
    loose = loose_texts(data)
    readings = Readings(list(loose), escape_all(loose), ["valid"] * len(data))
    for row in undecodable_rows(data):
        readings.text[row] = None
        readings.utf8[row] = classify(data[row])
    return readings


def _rows_matching(pattern: re.Pattern[str], data: Sequence[bytes]) -> list[int]:
    """The tokens in whose `loose_text` a pattern matches. A NUL of their own is shown to it as U+0001."""
    joined = b"\0".join(data)
    if joined.count(0) >= len(data):
        joined = b"\0".join([each.replace(b"\0", b"\1") for each in data])
    return rows_in(loose_text(joined), pattern, "\0")


def undecodable_rows(data: Sequence[bytes]) -> list[int]:
    """The tokens that are not valid UTF-8."""
    return _rows_matching(STRAY_BYTE, data)


def rows_not_plain(data: Sequence[bytes]) -> list[int]:
    """The tokens whose `display` is not just their bytes, or holds a double quote."""
    return _rows_matching(_hidden('"\\', but_nul=True), data)
