"""Encode a long text in chunks, with exactly the ids of encoding it whole.

A chunk starts with the end of the one before it, whose tokens are then skipped. So a tokenizer that treats the start
of a text specially, as by putting a space there, does that only to tokens which are not kept. A place is cut only if
the tokens before it do not change with what follows, and no token of the vocabulary could lie across it.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from vocabdump.encoders.choose import encoder_for
from vocabdump.text.utf8 import loose_bytes, loose_text, undecodable_rows
from vocabdump.vocab import Vocab

CHUNK = 16_384  # characters
_BATCH = 32
_TRIES = 20
_WORD_END = re.compile(r"(?<=[^\W_])[ \n!-&(-/:-@\[-^{-~、。，！？]")
_INSIDE_A_WORD = re.compile(r"(?<=[^\W\d_])[^\W\d_]")


class Chunk(NamedTuple):
    text: str
    skip: int  # so many of its first tokens belong to the chunk before


class Cutter:
    def __init__(self, vocab: Vocab, size: int = CHUNK) -> None:
        self._vocab, self._size = vocab, size
        self._window = 64 + max(
            (len(token.content) for token in vocab.facts.added.values()), default=0
        )
        self._places = (
            [_WORD_END] if vocab.rules.algorithm == "words" else [_WORD_END, _INSIDE_A_WORD]
        )
        self._spanned: dict[tuple[bytes, bytes], bool] = {}

    def prepare(self) -> object:
        """Build now what the first cut would."""
        return self._neighbours, self._fragments

    def chunks(self, blocks: Iterable[str]) -> Iterator[Chunk]:
        """Of one text, which comes in blocks."""
        text, skip, target = "", 0, self._size
        for block in blocks:
            text += block
            start = 0
            while target + self._size + self._window < len(text):
                if cut := self._cut(text, start, target):
                    place, overlap_start, overlap_tokens = cut
                    yield Chunk(text[start:place], skip)
                    start, skip, target = overlap_start, overlap_tokens, place
                target += self._size
            text, target = text[start:], target - start
        yield Chunk(text, skip)

    def _cut(self, text: str, start: int, target: int) -> tuple[int, int, int] | None:
        """A safe place soon after `target`, where the overlap before it starts, and how many tokens that has."""
        for pattern in self._places:
            for match in islice(pattern.finditer(text, target, target + self._size), _TRIES):
                place = match.start()
                first = max(start, place - self._window)
                before, both = encoder_for(self._vocab).encode_all(
                    [text[first:place], text[first : place + self._window]]
                )
                size = len(before)
                if (
                    0 < size < len(both)
                    and both[:size] == before
                    and not self._could_span(*both[size - 1 : size + 1])
                ):
                    return place, first, size
        return None

    def _could_span(self, left: int, right: int) -> bool:
        """Whether some token holds the characters on both sides of the cut between two tokens, or parts of them."""
        last, first = (
            loose_text(self._vocab[left].bytes)[-1:],
            loose_text(self._vocab[right].bytes)[:1],
        )
        pair = loose_bytes(last), loose_bytes(first)
        if self._vocab.rules.algorithm == "wordpiece":  # a word is known or unknown as a whole
            return first != " "
        if (*pair[0][-1:], *pair[1][:1]) not in self._neighbours and all(pair):
            return False
        if pair not in self._spanned:
            self._spanned[pair] = (
                b"".join(pair) in self._tokens or pair[0][-1:] + pair[1][:1] in self._fragments
            )
        return self._spanned[pair]

    @cached_property
    def _tokens(self) -> bytes:
        return b"\xff".join(self._vocab.ordinary.data)

    @cached_property
    def _neighbours(self) -> set[tuple[int, ...]]:
        """The pairs of bytes that lie side by side in some token. They settle most places without a search."""
        return set(pairwise(self._tokens))

    @cached_property
    def _fragments(self) -> bytes:
        data = self._vocab.ordinary.data
        return b"\xff".join(data[row] for row in undecodable_rows(data))


def encode_long(vocab: Vocab, text: str) -> list[int]:
    ids: list[int] = []
    chunks = Cutter(vocab).chunks([text])
    while batch := list(islice(chunks, _BATCH)):
        for chunk, encoded in zip(
            batch, encoder_for(vocab).encode_all([each.text for each in batch]), strict=True
        ):
            ids += encoded[chunk.skip :]
    return ids
