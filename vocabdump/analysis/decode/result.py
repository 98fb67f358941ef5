"""The result of `decode` and `encode`."""

import builtins
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain
from typing import Any

from vocabdump.paste.items import separate_rows
from vocabdump.text.display import display, escape
from vocabdump.text.readable import Readable
from vocabdump.text.utf8 import CONTINUATION_BYTES, loose_bytes, loose_text
from vocabdump.vocab import Token, Vocab
from vocabdump.vocab.brief import Brief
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


def labels(tokens: Sequence[Token]) -> list[str]:
    data = _joined(tokens)
    ends = list(accumulate(len(token.bytes) for token in tokens))
    found, seen = [], Counter[tuple[int, str]]()
    spans = [(end - len(token.bytes), end) for token, end in zip(tokens, ends, strict=True)]
    cuts = {end: cut for end in ends if (cut := _character_across(data, end))}
    totals = Counter(cuts.values())

    def share(cut: tuple[int, str]) -> str:
        seen[cut] += 1
        return f"{escape(cut[1])} {seen[cut]}/{totals[cut] + 1}"

    for token, (start, end) in zip(tokens, spans, strict=True):
        first, last = cuts.get(start), cuts.get(end)
        if start == end:
            found.append(f"({token.kind} {token.id})" if token.kind != "normal" else "")
            continue
        whole = data[
            first[0] + len(loose_bytes(first[1])) if first else start : last[0] if last else end
        ]
        parts = [
            share(first) if first else "",
            display(whole),
            share(last) if last and last != first else "",
        ]
        found.append(parts[0] + " " * bool(first and (whole or parts[2])) + parts[1] + parts[2])
    return found


class TokenSequence(Records[Token]):
    def _extra_columns(self) -> Sequence[Column]:
        return [Column("shares", "text", shared_characters, default=False)]


@dataclass(frozen=True, repr=False)
class Decoded(Brief, Readable):
    """A sequence of tokens, and their bytes joined.

    >>> result = vocabdump.decode(vocab, [97, 280, 160])
    >>> result.text, result.hex, result.shared
    ('a你', '61e4bda0', ['', '你', '你'])
    >>> result.labels
    ['a', '你 1/2', '你 2/2']
    """

    bytes: bytes
    notes: tuple[str, ...]
    tokens: Records[Token]
    _rows: Sequence[builtins.bytes] = field(
        default=(), compare=False
    )  # of a paste that has several

    _brief = "display ids notes"

    @property
    def ids(self) -> list[int]:
        return [token.id for token in self.tokens]

    @property
    def shared(self) -> list[str]:
        """For each token, the characters that it shares with its neighbours."""
        return shared_characters(self.tokens)

    @property
    def labels(self) -> list[str]:
        """One readable label for each token, as for a plot. A part of a character is that character, with its share."""
        return labels(self.tokens)

    def to_dict(self) -> dict[str, Any]:
        """What `-f json` gives."""
        return super().to_dict() | {"tokens": [token.to_dict() for token in self.tokens]}


def decoded(vocab: Vocab, rows: list[list[Token]], notes: Iterable[str]) -> Decoded:
    data = list(map(_joined, rows))
    tokens = TokenSequence(chain.from_iterable(rows), vocab.name)
    return Decoded(b"".join(data), tuple(dict.fromkeys(notes)), tokens, separate_rows(data))
