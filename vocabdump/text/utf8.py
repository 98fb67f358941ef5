"""Bytes as text: which tokens are whole UTF-8, and how the others are cut."""

import re
from collections.abc import Callable, Sequence
from typing import Literal, TypeVar, get_args

from vocabdump.errors import VocabdumpError

Utf8Class = Literal["valid", "cut_start", "cut_end", "cut_both", "invalid"]
UTF8_CLASSES: tuple[Utf8Class, ...] = get_args(Utf8Class)
CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
NEVER_IN_TEXT = bytes([0xC0, 0xC1, *range(0xF5, 0x100)])
_BATCH = 2048  # a batch that contains the token for the byte 00 is decoded one by one
UNDECODABLE_BYTE = re.compile("[\udc80-\udcff]")  # an undecodable byte, in a `loose_text`
# The first two bytes of a character of three and of four (The Unicode Standard, table 3-7).
_OF_THREE = rb"(?:\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]|\xed[\x80-\x9f])"
_OF_FOUR = rb"(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])"
_UNFINISHED = re.compile(rb"(?:[\xc2-\xf4]|%s|%s[\x80-\xbf]?)\Z" % (_OF_THREE, _OF_FOUR))
# What `errors="replace"` makes one character of: a whole one, the start of one, or another byte.
CHARACTER = re.compile(
    rb"(?s)[\xc2-\xdf][\x80-\xbf]|%s[\x80-\xbf]?|%s[\x80-\xbf]{0,2}|." % (_OF_THREE, _OF_FOUR)
)

From = TypeVar("From", str, bytes)
To = TypeVar("To", str, bytes)


def loose_text(data: bytes) -> str:
    """Decode without loss. An undecodable byte becomes a surrogate, U+DC80 to U+DCFF."""
    return data.decode("utf-8", "surrogateescape")


def loose_texts(data: Sequence[bytes]) -> list[str]:
    """Apply `loose_text` to many tokens."""
    texts: list[str] = []
    for start in range(0, len(data), _BATCH):
        batch = data[start : start + _BATCH]
        texts += convert_joined(loose_text, batch, b"\0", "\0") or map(loose_text, batch)
    return texts


def loose_bytes(text: str) -> bytes:
    """Turn a result of `loose_text` back into bytes."""
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError as error:
        raise VocabdumpError(
            f"the input contains U+{ord(text[error.start]):04X}, half of a surrogate pair",
            "give whole characters",
        ) from None


def text_or_none(data: bytes) -> str | None:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


def leading_continuation(data: bytes) -> bytes:
    """Return the continuation bytes at the start of `data`."""
    return data[: len(data) - len(data.lstrip(CONTINUATION_BYTES))]


def unfinished_tail(data: bytes) -> bytes:
    """Return the bytes at the end of `data` that begin a character and do not finish it."""
    match = _UNFINISHED.search(data[-3:])
    return match[0] if match else b""


def classify(data: bytes) -> Utf8Class:
    r"""Say whether `data` is valid UTF-8, and if not, at which ends it is cut.

    >>> classify("你".encode()), classify(b"\xe6\x9d"), classify(b"\xb7\xb8"), classify(b"\xc0")
    ('valid', 'cut_end', 'cut_start', 'invalid')
    """
    head = len(leading_continuation(data))
    tail = len(unfinished_tail(data))
    middle = data[head : len(data) - tail]
    if head > 3 or text_or_none(middle) is None:
        return "invalid"
    if head:
        return "cut_both" if tail else "cut_start"
    return "cut_end" if tail else "valid"


def sequence_length(lead: int) -> int:
    """Return the number of bytes in a character that starts with this byte."""
    if lead < 0xE0:
        return 2
    return 3 if lead < 0xF0 else 4


def padded_code_point(tail: bytes) -> int:
    """Return the code point of an unfinished character, with all its missing bits as 0."""
    length = sequence_length(tail[0])
    point = tail[0] & (0x7F >> length)
    for byte in tail[1:].ljust(length - 1, b"\x80"):
        point = point << 6 | byte & 0x3F
    return point


def points_starting_with(tail: bytes) -> range:
    r"""Return the code points whose UTF-8 starts with an `unfinished_tail`.

    >>> [f"{point:X}" for point in points_starting_with(b"\xe6\x9d")[::63]]
    ['6740', '677F']
    """
    length = sequence_length(tail[0])
    first = padded_code_point(tail)
    stop = first + 64 ** (length - len(tail))
    if tail == b"\xed":
        stop = 0xD800  # the surrogates, which follow, have no UTF-8
    lowest_of_that_length = {2: 0x80, 3: 0x800, 4: 0x10000}[length]
    return range(max(first, lowest_of_that_length), min(stop, 0x110000))


def undecodable_rows(data: Sequence[bytes]) -> list[int]:
    """Find the tokens that are not valid UTF-8."""
    return [
        row for row, each in enumerate(data) if not each.isascii() and text_or_none(each) is None
    ]


def convert_joined(
    convert: Callable[[From], To], items: Sequence[From], joint: From, cut: To
) -> list[To] | None:
    """Join the items, convert them together, and split the result again.

    `cut` is what `joint` is converted to. None means that the items must be converted one by one,
    because one of them contains the joint or cannot be converted.

    >>> convert_joined(str.encode, ["a", "b"], ",", b",")
    [b'a', b'b']
    >>> convert_joined(str.encode, ["a", ","], ",", b",") is None
    True
    """
    try:
        converted = convert(joint.join(items)).split(cut)
    except UnicodeError:
        return None
    return converted if len(converted) == len(items) else None
