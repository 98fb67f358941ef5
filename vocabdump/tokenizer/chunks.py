"""Encode a long text in chunks, with the same ids as if it were encoded whole.

A chunk starts with the end of the one before it, and the tokens of that overlap are skipped. Some
tokenizers treat the start of a text specially, for example by putting a space there. That then
affects only tokens which are not kept.

A place is cut only if the tokens before it do not depend on what follows, and no token of the
vocabulary could lie across it.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from vocabdump.text.utf8 import loose_bytes, loose_text, undecodable_rows
from vocabdump.tokenizer.engines.added_tokens import Encoder
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.run import encode_once, encoder_for
from vocabdump.vocab import Vocab

CHUNK = 16_384  # characters
_BATCH = 32
_TRIES = 20
_WORD_END = re.compile(r"(?<=[^\W_])[ \n!-&(-/:-@\[-^{-~、。，！？]")
_INSIDE_A_WORD = re.compile(r"(?<=[^\W\d_])[^\W\d_]")


class Chunk(NamedTuple):
    text: str
    skip: int  # this many of its first tokens belong to the chunk before


class _Cut(NamedTuple):
    place: int
    overlap_start: int
    overlap_tokens: int


class Cutter:
    def __init__(
        self, vocab: Vocab, size: int = CHUNK, load: Callable[[Vocab], Encoder] = encoder_for
    ) -> None:
        self._load = load
        self._vocab = vocab
        self._size = size
        longest_added = max((len(token.content) for token in vocab.facts.added.values()), default=0)
        self._window = 64 + longest_added
        self._places = [_WORD_END]
        if rules_of(vocab).algorithm != "words":
            self._places.append(_INSIDE_A_WORD)
        self._spanned: dict[tuple[bytes, bytes], bool] = {}

    def chunks(self, blocks: Iterable[str]) -> Iterator[Chunk]:
        """Cut one text, which comes in blocks."""
        text = ""
        skip = 0
        target = self._size
        for block in blocks:
            text += block
            start = 0
            while target + self._size + self._window < len(text):
                if cut := self._cut(text, start, target):
                    yield Chunk(text[start : cut.place], skip)
                    start = cut.overlap_start
                    skip = cut.overlap_tokens
                    target = cut.place
                target += self._size
            text = text[start:]
            target -= start
        yield Chunk(text, skip)

    def _cut(self, text: str, start: int, target: int) -> _Cut | None:
        """Find a safe place to cut soon after `target`."""
        encoder = self._load(self._vocab)
        for pattern in self._places:
            for match in islice(pattern.finditer(text, target, target + self._size), _TRIES):
                place = match.start()
                first = max(start, place - self._window)
                before, both = encoder.encode_all(
                    [text[first:place], text[first : place + self._window]]
                )
                size = len(before)
                is_boundary = 0 < size < len(both) and both[:size] == before
                if is_boundary and not self._could_span(both[size - 1], both[size]):
                    return _Cut(place, first, size)
        return None

    def _could_span(self, left: int, right: int) -> bool:
        """Tell whether any token has the characters on both sides of a cut, or parts of them."""
        last = loose_bytes(loose_text(self._vocab[left].bytes)[-1:])
        first = loose_bytes(loose_text(self._vocab[right].bytes)[:1])
        if rules_of(self._vocab).algorithm == "wordpiece":  # a word is known or unknown as a whole
            return first != b" "
        if last and first and (last[-1], first[0]) not in self._vocab.byte_pairs:
            return False
        if (last, first) not in self._spanned:
            in_a_token = last + first in self._tokens
            self._spanned[last, first] = in_a_token or last[-1:] + first[:1] in self._fragments
        return self._spanned[last, first]

    @cached_property
    def _tokens(self) -> bytes:
        return b"\xff".join(self._vocab.ordinary.data)

    @cached_property
    def _fragments(self) -> bytes:
        data = self._vocab.ordinary.data
        return b"\xff".join(data[row] for row in undecodable_rows(data))


def encode_long(vocab: Vocab, text: str) -> list[int]:
    """Encode a text of any length in bounded memory."""
    if len(text) <= 2 * CHUNK:
        return encode_once(vocab, [text])[0]
    ids: list[int] = []
    chunks = Cutter(vocab).chunks([text])
    while batch := list(islice(chunks, _BATCH)):
        results = encode_once(vocab, [chunk.text for chunk in batch])
        for chunk, encoded in zip(batch, results, strict=True):
            ids += encoded[chunk.skip :]
    return ids


def encode_texts(vocab: Vocab, texts: Sequence[str]) -> list[list[int]]:
    """Encode several texts, each of any length."""
    if max(map(len, texts), default=0) > CHUNK:
        return [encode_long(vocab, text) for text in texts]
    return encoder_for(vocab).encode_all(texts)
