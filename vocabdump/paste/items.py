"""Pasted output, read as rows of tokens. Each is known by its id, its bytes or its spelling."""

import re
from collections.abc import Iterable, Sequence
from enum import Enum
from itertools import chain
from typing import NamedTuple, Self

from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError
from vocabdump.text.display import quote
from vocabdump.text.spelling import BYTE_PIECE
from vocabdump.text.utf8 import loose_bytes, loose_text, text_or_none

FORMS = (
    "accepted: ids (1 2 3 | [1, 2] | tensor([[1, 2]]) | {'input_ids': [1, 2]} | token_id:1), "
    "keys (Ġthe | ['Ġa', 'b'] | \\u0120a | \"Ġa\": 257), "
    "bytes (b'\\xe6\\xa0' | bytes:\\xe6\\xa0 | <0xE6>), or a reply with logprobs"
)
_MOST_NAMED = 24

ID = re.compile(r"(?:token_id:)?(-?[0-9]{1,19})")
_BYTE_PIECES = re.compile(f"(?:{BYTE_PIECE.pattern})+")
_HEX_ESCAPE = re.compile(r"\\{1,2}x([0-9a-fA-F]{2})")
_UNICODE_ESCAPES = re.compile(r"(?:\\{1,2}u[0-9a-fA-F]{4})+")
_STRING_ESCAPE = re.compile(
    r"(?:\\u[0-9a-fA-F]{4})+|\\(?:x[0-9a-fA-F]{2}|U000[0-9a-fA-F]{5}|U0010[0-9a-fA-F]{4}|.)"
)
_LETTER_ESCAPES = {
    "n": "\n",
    "r": "\r",
    "t": "\t",
    "b": "\b",
    "f": "\f",
    "a": "\a",
    "v": "\v",
    "0": "\0",
    "\\": "\\",
    "'": "'",
    '"': '"',
    "/": "/",
}


class Form(Enum):
    """What a paste turned out to be. The value is how a note describes it."""

    IDS = "ids"
    KEYS = "keys"
    BYTES = "bytes"
    WORDS = "words"
    LIST = "a list"
    PAIRS = "pairs of an id and a token"
    LOGPROBS = "the sampled tokens of logprobs"
    ENTRIES = "lines of vocab.json"
    MERGES = "lines of merges.txt"
    ARROWS = "the lines of llama-tokenize"


class Piece(NamedTuple):
    """What a paste says of one token. The id counts before the bytes, and those before the text."""

    text: str | None = None
    data: bytes | None = None
    id: int | None = None
    may_be_text: bool = False  # else `text` is a stored key; an API may show either


Item = int | Piece
ItemRow = list[Item]


class Pasted(NamedTuple):
    rows: list[ItemRow]
    form: Form
    notes: tuple[str, ...] = ()
    bare: bool = False  # there are no brackets around the tokens
    labelled: bool = False  # there is other text around them

    @property
    def items(self) -> list[Item]:
        return list(chain.from_iterable(self.rows))


class Arguments(str):
    """A paste that a shell has cut into arguments. One of them may be a key with a space."""

    parts: Sequence[str]

    def __new__(cls, parts: Sequence[str]) -> Self:
        joined = super().__new__(cls, " ".join(parts))
        joined.parts = parts
        return joined


class Unreadable(VocabdumpError):
    """A part of a paste that might be tokens cannot be read."""


def unreadable(part: str, problem: str = "is not in a known format") -> Unreadable:
    return Unreadable(f"the input {quote(part, 40)} {problem}", FORMS)


def check_not_mixed(rows: list[ItemRow]) -> None:
    """Refuse numbers beside pieces that have no id. They may be the same tokens twice."""
    items = list(chain.from_iterable(rows))
    piece = next((item for item in items if isinstance(item, Piece) and item.id is None), None)
    number = next((item for item in items if isinstance(item, int)), None)
    if piece and number is not None:
        raise Unreadable(
            f"the input mixes numbers, such as {number}, with pieces, such as "
            f"{quote(piece.text or loose_text(piece.data or b''))}",
            f"give only the ids, or only the pieces (if a number is a key, with "
            f"{option('read_as', 'keys')}), or one id with its piece on each line",
        )


def skipped_note(names: Iterable[str]) -> tuple[str, ...]:
    """Return a note that lists the parts of a paste that were skipped, if there are any."""
    distinct = list(dict.fromkeys(names))
    if not distinct:
        return ()
    note = f"not read as tokens: {', '.join(map(quote, distinct[:_MOST_NAMED]))}"
    if len(distinct) > _MOST_NAMED:
        note += f", and {len(distinct) - _MOST_NAMED:,} more"
    return (note,)


def separate_rows(rows: list[bytes]) -> list[bytes]:
    """Return the rows as they are, or joined if that makes their cut characters whole."""
    has_cut_characters = len(rows) > 1 and any(text_or_none(row) is None for row in rows)
    if has_cut_characters and text_or_none(b"".join(rows)) is not None:
        return [b"".join(rows)]
    return rows


def unquote(literal: str) -> str | bytes:
    r"""Return the value of a quoted string or bytes literal.

    In a string, `\xe4` may mean a byte or a character. It is kept as an undecodable byte for now.
    """
    body = literal.removeprefix("b")[1:-1]
    if not literal.startswith("b"):
        return _unescape(body)
    was_quoted_twice = not re.search(r"(?<!\\)\\x", body)
    if was_quoted_twice:
        body = re.sub(r"\\\\(?=x[0-9a-fA-F]{2})", r"\\", body)
    return loose_bytes(_unescape(body))


def _unescape(body: str) -> str:
    def replace(match: re.Match[str]) -> str:
        escape = match[0]
        if len(escape) == 2:
            return _LETTER_ESCAPES.get(escape[1], escape)
        if escape[1] == "x":
            return loose_text(bytes.fromhex(escape[2:]))
        return _utf16(match) if escape[1] == "u" else chr(int(escape[2:], 16))

    return _STRING_ESCAPE.sub(replace, body)


def _utf16(match: re.Match[str]) -> str:
    try:
        return bytes.fromhex(re.sub(r"\\+u", "", match[0])).decode("utf-16-be")
    except UnicodeDecodeError:
        raise unreadable(match[0], "is half of a surrogate pair") from None


def expand_unicode(text: str) -> str:
    r"""Turn each `\u0120` into its character."""
    return _UNICODE_ESCAPES.sub(_utf16, text)


def expand_bytes(text: str) -> str:
    r"""Turn each `\xe4`, `bytes:\xe4` and `<0xE4>` into that byte, as in a `loose_text`."""
    text = re.sub(r"bytes:(?= ?\\{1,2}x[0-9a-fA-F]{2})", "", text)
    for pattern in (_HEX_ESCAPE, BYTE_PIECE):
        text = pattern.sub(lambda match: loose_text(bytes.fromhex(match[1])), text)
    return text


def spelled_bytes(text: str) -> bytes | None:
    r"""Return the bytes of a token that is written as `bytes:\xe4` or `\xe4`, or else None."""
    if not text.startswith("bytes:") and not _HEX_ESCAPE.search(text):
        return None
    return loose_bytes(_unescape(_HEX_ESCAPE.sub(r"\\x\1", text.removeprefix("bytes:"))))


def word(text: str) -> list[Item]:
    """Read the items in one bare word."""
    if match := ID.fullmatch(text):
        return [int(match[1])]
    if _BYTE_PIECES.fullmatch(text):
        return [Piece(match[0]) for match in BYTE_PIECE.finditer(text)]
    data = spelled_bytes(text)
    return [Piece(expand_unicode(text)) if data is None else Piece(data=data)]


def as_bytes(text: str) -> bytes:
    """Read a word that is known to be bytes: hex, or any of the escaped forms."""
    digits = re.sub(r"(?i)0x|[\s,]", "", text)
    if re.fullmatch(r"(?:[0-9a-fA-F]{2})+", digits):
        return bytes.fromhex(digits)
    expanded = expand_bytes(text)
    if expanded == text:
        raise VocabdumpError(
            f"{quote(text)} is not bytes",
            r"write pairs of hex digits (e4bd), a list ([228, 189]), \xe4\xbd or <0xE4>",
        )
    return loose_bytes(expanded)
