"""The result of `decode` and `encode`."""

import builtins
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from vocabdump.paste.items import separate_rows
from vocabdump.text.readable import Readable
from vocabdump.text.utf8 import CONTINUATION_BYTES, loose_bytes, loose_text
from vocabdump.vocab import Token, Vocab
from vocabdump.vocab.columns import Column
from vocabdump.vocab.records import Records


def shared_characters(tokens: Sequence[Token]) -> list[str]:
    """For each token, the characters that it shares with its neighbours."""
    data, shared, end = _joined(tokens), [""] * len(tokens), 0
    at_start = None
    for place, token in enumerate(tokens):
        if token.bytes:
            end += len(token.bytes)
            at_end = _character_across(data, end)
            if at_start or at_end:
                shared[place] = "".join(dict(filter(None, [at_start, at_end])).values())
            at_start = at_end
    return shared


def _joined(tokens: Iterable[Token]) -> bytes:
    joined = io.BytesIO()  # `bytes.join` takes 80 bytes for each item
    joined.writelines(token.bytes for token in tokens)
    return joined.getvalue()


def _character_across(data: bytes, boundary: int) -> tuple[int, str] | None:
    """The whole character that a boundary cuts, with its offset."""
    if boundary < len(data) and data[boundary] in CONTINUATION_BYTES:
        for start in range(boundary - 1, max(boundary - 4, -1), -1):
            character = loose_text(data[start : start + 4])[0]
            if start + len(loose_bytes(character)) > boundary:
                return start, character
    return None


class TokenSequence(Records[Token]):
    def _extra_columns(self) -> Sequence[Column]:
        return [Column("shares", "text", shared_characters, default=False)]


@dataclass(frozen=True)
class Decoded(Readable):
    """A sequence of tokens, and their bytes joined.

    >>> result = vocabdump.decode(vocab, [97, 280, 160])
    >>> result.text, result.hex, result.shared
    ('a你', '61e4bda0', ['', '你', '你'])
    """

    bytes: bytes
    notes: tuple[str, ...]
    tokens: Records[Token]
    _rows: Sequence[builtins.bytes] = field(default=(), repr=False, compare=False)  # of a paste that has several

    @property
    def ids(self) -> list[int]:
        return [token.id for token in self.tokens]

    @property
    def shared(self) -> list[str]:
        """For each token, the characters that it shares with its neighbours."""
        return shared_characters(self.tokens)

    def to_dict(self) -> dict[str, Any]:
        """What `-f json` gives."""
        return super().to_dict() | {"tokens": [token.to_dict() for token in self.tokens]}


def decoded(vocab: Vocab, rows: list[list[Token]], notes: Iterable[str]) -> Decoded:
    data = list(map(_joined, rows))
    tokens = TokenSequence(chain.from_iterable(rows), vocab.name)
    return Decoded(b"".join(data), tuple(dict.fromkeys(notes)), tokens, separate_rows(data))
