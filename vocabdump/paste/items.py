"""What a paste comes down to: rows of tokens, each known by its id, its bytes or its spelling."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple, Self

from vocabdump.errors import VocabdumpError
from vocabdump.text.display import quote
from vocabdump.text.utf8 import text_or_none

FORMS = (
    "accepted: ids (1 2 3 | [1, 2] | tensor([[1, 2]]) | {'input_ids': [1, 2]} | token_id:1), "
    "keys (Ġthe | ['Ġa', 'b'] | \\u0120a | \"Ġa\": 257), "
    "bytes (b'\\xe6\\xa0' | bytes:\\xe6\\xa0 | <0xE6>), or a reply with logprobs"
)
ENTRIES = "lines of vocab.json"
MERGES = "lines of merges.txt"
_MOST_NAMED = 24


class Piece(NamedTuple):
    """All that a paste says of one token. The id beats the bytes, and the bytes beat the text."""

    text: str | None = None
    data: bytes | None = None
    id: int | None = None
    may_be_text: bool = False  # else `text` is a stored key; an API may show either


Item = int | Piece
Row = list[Item]


class Pasted(NamedTuple):
    rows: list[Row]
    form: str
    notes: tuple[str, ...] = ()
    bare: bool = False  # there are no brackets round the tokens
    labelled: bool = False  # there is other text round them

    @property
    def items(self) -> list[Item]:
        return list(chain.from_iterable(self.rows))


class Arguments(str):
    """A paste that a shell has cut into arguments. One of them may be a key that holds a space."""

    parts: Sequence[str]

    def __new__(cls, parts: Sequence[str]) -> Self:
        joined = super().__new__(cls, " ".join(parts))
        joined.parts = parts
        return joined


class Unreadable(VocabdumpError):
    """A part of a paste that might be tokens cannot be read."""


def unreadable(part: str, problem: str = "fits no known form") -> Unreadable:
    return Unreadable(f"the input {quote(part, 40)} {problem}", FORMS)


def skipped_note(names: Iterable[str]) -> tuple[str, ...]:
    distinct = list(dict.fromkeys(names))
    more = f", and {len(distinct) - _MOST_NAMED:,} more" * (len(distinct) > _MOST_NAMED)
    return (
        (f"not read as tokens: {', '.join(map(quote, distinct[:_MOST_NAMED]))}{more}",)
        if distinct
        else ()
    )


def separate_rows(rows: list[bytes]) -> list[bytes]:
    """The rows as they are; or as one, if they cut characters that are then all whole."""
    whole = b"".join(rows)
    return [whole] if None in map(text_or_none, rows) and text_or_none(whole) is not None else rows
