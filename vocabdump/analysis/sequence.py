"""Sequences of tokens: the result of `decode` and `encode`, and tokens that spell given bytes."""

import builtins
import io
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import accumulate, islice, pairwise
from typing import Any, NamedTuple

from vocabdump.arguments import check_type
from vocabdump.errors import VocabdumpError
from vocabdump.text.display import Readable, display, escape, quote, quote_bytes
from vocabdump.text.utf8 import CHARACTER, CONTINUATION_BYTES, loose_bytes, loose_text, text_or_none
from vocabdump.vocab import Brief, Column, Records, Token, Vocab
from vocabdump.vocab.token import token_at

_BATCH = 4096  # ids


def shared_characters(tokens: Sequence[Token]) -> list[str]:
    """Return, for each token, the characters that it shares with its neighbours."""
    data = _joined(tokens)
    shared = [""] * len(tokens)
    end = 0
    at_start = None
    for place, token in enumerate(tokens):
        if not token.bytes:
            continue
        end += len(token.bytes)
        at_end = _character_across(data, end)
        if at_start:
            shared[place] += at_start.character
        if at_end and at_end != at_start:
            shared[place] += at_end.character
        at_start = at_end
    return shared


def _joined(tokens: Iterable[Token]) -> bytes:
    joined = io.BytesIO()
    joined.writelines(token.bytes for token in tokens)
    return joined.getvalue()


class _Shared(NamedTuple):
    """A character whose bytes lie in several tokens."""

    character: str
    start: int
    stop: int


def _character_across(data: bytes, boundary: int) -> _Shared | None:
    """Find the character that a boundary between two tokens cuts, if it cuts one."""
    if boundary < len(data) and data[boundary] in CONTINUATION_BYTES:
        for start in reversed(range(max(boundary - 3, 0), boundary)):
            character = loose_text(data[start : start + 4])[0]
            stop = start + len(loose_bytes(character))
            if stop > boundary:
                return _Shared(character, start, stop)
    return None


def _labels_in_context(tokens: Sequence[Token]) -> list[str]:
    """Return a readable label for each token. A part of a character is written as `你 1/2`."""
    data = _joined(tokens)
    bounds = list(accumulate((len(token.bytes) for token in tokens), initial=0))
    cuts = {bound: _character_across(data, bound) for bound in bounds}
    times_cut = Counter(cuts.values())
    seen: Counter[_Shared] = Counter()

    def share(shared: _Shared) -> str:
        seen[shared] += 1
        return f"{escape(shared.character)} {seen[shared]}/{times_cut[shared] + 1}"

    found = []
    for token, (start, end) in zip(tokens, pairwise(bounds), strict=True):
        if start == end:
            found.append("" if token.kind == "normal" else f"({token.kind} {token.id})")
            continue
        first = cuts[start]
        last = cuts[end]
        head = share(first) if first else ""
        whole = data[first.stop if first else start : last.start if last else end]
        rest = display(whole)
        if last and last != first:
            rest += share(last)
        found.append(" ".join(filter(None, [head, rest])))
    return found


class TokenSequence(Records[Token]):
    """Tokens in the order of a text. They have the extra column `shares`."""

    # For a slice: its tokens, and what each of them shares in the whole sequence.
    _in_context: tuple[list[Token], list[str]] | None = None

    def _extra_columns(self) -> Sequence[Column]:
        return [Column("shares", "text", lambda _: self._shares(), default=False)]

    def _shares(self) -> list[str]:
        if self._in_context:
            tokens, shares = self._in_context
            if tokens == self:  # the list has not been changed since
                return shares
        return shared_characters(self)

    def _part(self, index: slice) -> "TokenSequence":
        tokens = list.__getitem__(self, index)
        part = TokenSequence(tokens, self._source)
        if self._in_context:
            part._in_context = tokens, self._shares()[index]
        elif places := range(len(self))[index]:
            # A character reaches only three bytes further, so the rest need not be looked at.
            first, last = sorted([places[0], places[-1]])
            start = self._three_bytes_on(range(first - 1, -1, -1), 0)
            stop = self._three_bytes_on(range(last + 1, len(self)), len(self)) + 1
            shares = shared_characters(list.__getitem__(self, slice(start, stop)))
            part._in_context = tokens, [shares[place - start] for place in places]
        return part

    def _three_bytes_on(self, places: range, end: int) -> int:
        """Return the third of these places whose token has bytes, or else `end`."""
        return next(islice((place for place in places if self[place].bytes), 2, None), end)


@dataclass(frozen=True, repr=False)
class Decoded(Brief, Readable):
    """A sequence of tokens, and their bytes joined.

    >>> result = vocabdump.decode(vocab, [97, 280, 160])
    >>> result.text, result.hex, result.shared
    ('a你', '61e4bda0', ['', '你', '你'])
    >>> result.labels, result.offsets
    (['a', '你 1/2', '你 2/2'], [(0, 1), (1, 2), (1, 2)])
    """

    bytes: bytes
    notes: tuple[str, ...]
    ids: list[int]
    _vocab: Vocab = field(compare=False)
    # The bytes of each row, if the input was a paste of several.
    row_bytes: Sequence[builtins.bytes] = field(default=(), compare=False, repr=False)
    _is_the_input: bool = field(default=True, compare=False)  # for `encode`: the bytes spell it

    _brief = "display ids notes"
    _more = "tokens"

    @cached_property
    def tokens(self) -> Records[Token]:
        """The tokens. They are built when first read, which takes longer than the decoding."""
        return TokenSequence(map(cache(self._vocab.token_or_stand_in), self.ids), self._vocab.name)

    @property
    def shared(self) -> list[str]:
        """For each token, the characters that it shares with its neighbours."""
        return shared_characters(self.tokens)

    @property
    def labels(self) -> list[str]:
        """One readable label for each token of this text, as for a plot."""
        return _labels_in_context(self.tokens)

    @property
    def offsets(self) -> list[tuple[int, int]]:
        """Each token's start and stop in the characters of `bytes.decode(errors="replace")`."""
        if not self._is_the_input:
            raise VocabdumpError(
                f"the tokens spell {quote_bytes(self.bytes[:400])}, and not exactly the input, "
                "because the tokenizer added, changed or dropped something",
                "for offsets in the text that they spell, use `decode(vocab, result.ids).offsets`",
            )
        ends = list(accumulate(map(len, CHARACTER.findall(self.bytes))))
        bounds = accumulate((len(token.bytes) for token in self.tokens), initial=0)
        offsets = []
        for first, last in pairwise(bounds):
            start = bisect_right(ends, first)
            offsets.append((start, bisect_left(ends, last) + 1 if last > first else start))
        return offsets

    def to_dict(self) -> dict[str, Any]:
        """Return what `-f json` gives."""
        return super().to_dict() | {"tokens": [token.to_dict() for token in self.tokens]}

    def __getstate__(self) -> dict[str, Any]:
        """Store the tokens in place of the whole vocabulary."""
        return vars(self) | {"tokens": self.tokens, "_vocab": None}


def joined_bytes(vocab: Vocab, ids: list[int]) -> bytes:
    """Join the bytes of some ids. Raise LookupError if one has no token."""
    if len(ids) <= _BATCH:  # `bytes.join` takes 80 bytes for each item
        return b"".join(vocab.bytes_of(ids))
    starts = range(0, len(ids), _BATCH)
    return b"".join([joined_bytes(vocab, ids[start : start + _BATCH]) for start in starts])


def check_text(text: str) -> None:
    """Refuse a text that a tokenizer cannot take."""
    check_type("text", text, str, "one string")
    if text_or_none(loose_bytes(text)) != text:
        raise VocabdumpError(
            f"{quote(text)} is not valid Unicode", "a tokenizer takes whole characters only"
        )


def shortest_split(vocab: Vocab, data: bytes) -> list[Token] | None:
    """Find the fewest tokens that spell `data`, or None. This is not the tokenizer's split."""
    rows = vocab.row_by_bytes
    if data in rows:
        return [token_at(vocab.table, rows[data])]
    longest_first = [length for length in reversed(vocab.token_lengths) if 0 < length <= len(data)]
    needed = {len(data): 0}  # by position: the fewest tokens from there to the end
    next_position = {}
    for start in reversed(range(len(data))):
        stops = [
            start + length
            for length in longest_first
            if start + length in needed and data[start : start + length] in rows
        ]
        if stops:
            next_position[start] = min(stops, key=needed.__getitem__)
            needed[start] = needed[next_position[start]] + 1
    if 0 not in needed:
        return None
    tokens = []
    start = 0
    while start < len(data):
        stop = next_position[start]
        tokens.append(token_at(vocab.table, rows[data[start:stop]]))
        start = stop
    return tokens
