"""The result of reading a paste: rows of tokens, each known by its id, bytes or spelling."""

from collections.abc import Iterable, Sequence
from enum import Enum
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
_MOST_NAMED = 24


class Form(Enum):
    """What a paste turned out to be. The value is how a note describes it."""

    IDS = "ids"
    KEYS = "keys"
    BYTES = "bytes"
    WORDS = "words"
    LIST = "a list"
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
    whole = b"".join(rows)
    has_cut_characters = any(text_or_none(row) is None for row in rows)
    if has_cut_characters and text_or_none(whole) is not None:
        return [whole]
    return rows
