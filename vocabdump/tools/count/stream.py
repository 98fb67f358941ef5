"""Encode a stream of texts, in bounded memory and on all cores."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from vocabdump.tokenizer.chunks import Cutter
from vocabdump.tokenizer.engines.added_tokens import Encoder
from vocabdump.tokenizer.engines.short_texts import LONGEST_SHORT_TEXT
from vocabdump.tokenizer.engines.tokenizers import TokenizersEncoder
from vocabdump.tokenizer.run import encode_once, encoder_for
from vocabdump.tools.trials import chat_encoder
from vocabdump.vocab import Vocab

_CHUNK = 2**16  # characters; each cut takes two calls of the encoder
_BATCH = 2**19
_COST_OF_A_TEXT = 32  # as characters, so that a batch of empty texts ends too
# A library spreads each batch over the cores. With two batches at once, the cores also work while
# Python does.
_AT_ONCE = 2


class Encoded(NamedTuple):
    """Some texts, or parts of texts, one after another."""

    ids: NDArray[numpy.int64]
    starts: NDArray[numpy.int64]  # the places in `ids` where each begins
    record_ends: NDArray[numpy.int64]  # the places where a record ends


class _Batch(NamedTuple):
    texts: list[str]
    ends: list[bool]  # whether each is the last of its record
    skips: dict[int, int]  # by the place of a chunk, its first tokens that belong to the one before


# Whole texts, with whether each ends a record; or one text, in blocks.
Input = tuple[list[str], list[bool]] | Iterator[str]


def encode_stream(
    vocab: Vocab, sources: Iterable[Input], size: int = _CHUNK, is_chat: bool = False
) -> Iterator[Encoded]:
    """Encode texts in order, with the same ids as each has whole."""
    load = chat_encoder if is_chat else encoder_for
    batches = _batches(_pieces(Cutter(vocab, size, load), sources, size))
    first = next(batches, _Batch([], [], {}))
    if _weight(first.texts) <= LONGEST_SHORT_TEXT and not is_chat:
        # The batch is not full, so that is all of the input, and a part of the model may do.
        yield _joined(first, encode_once(vocab, first.texts))
        return
    encoder = load(vocab)
    yield _encode(encoder, first)  # in this thread, where the command can hide a library's panic
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        waiting: deque[Future[Encoded]] = deque()
        for batch in batches:
            waiting.append(pool.submit(_encode, encoder, batch))
            if len(waiting) > _AT_ONCE:
                yield waiting.popleft().result()
        for rest in waiting:
            yield rest.result()


def _pieces(cutter: Cutter, sources: Iterable[Input], size: int) -> Iterator[_Batch]:
    """Pass short texts on as they come, and cut long ones into chunks."""
    for source in sources:
        if not isinstance(source, tuple):
            yield from _chunks(cutter, source, is_end=True)
        elif max(map(len, source[0]), default=0) <= size:
            yield _Batch(*source, {})
        else:
            for text, is_end in zip(*source, strict=True):
                yield from _chunks(cutter, [text], is_end)


def _chunks(cutter: Cutter, blocks: Iterable[str], is_end: bool) -> Iterator[_Batch]:
    for chunk, following in pairwise(chain(cutter.chunks(blocks), [None])):
        assert chunk
        yield _Batch([chunk.text], [is_end and following is None], {0: chunk.skip})


def _weight(texts: list[str]) -> int:
    return sum(map(len, texts)) + _COST_OF_A_TEXT * len(texts)


def _batches(pieces: Iterable[_Batch]) -> Iterator[_Batch]:
    """Join pieces until a batch is full."""
    batch = _Batch([], [], {})
    filled = 0
    for texts, ends, skips in pieces:
        batch.skips.update({len(batch.texts) + place: skip for place, skip in skips.items()})
        batch.texts.extend(texts)
        batch.ends.extend(ends)
        filled += _weight(texts)
        if filled >= _BATCH:
            yield batch
            batch = _Batch([], [], {})
            filled = 0
    if batch.texts:
        yield batch


def _encode(encoder: Encoder, batch: _Batch) -> Encoded:
    encode = encoder.encode_arrays if isinstance(encoder, TokenizersEncoder) else encoder.encode_all
    return _joined(batch, encode(batch.texts))


def _joined(batch: _Batch, encoded: Sequence[Any]) -> Encoded:
    parts = list(encoded)
    for place, skip in batch.skips.items():
        parts[place] = parts[place][skip:]
    edges = numpy.cumsum([0, *map(len, parts)])
    if not parts or isinstance(parts[0], list):
        ids = numpy.fromiter(chain.from_iterable(parts), numpy.int64, edges[-1])
    else:
        ids = numpy.concatenate(parts, dtype=numpy.int64)
    return Encoded(ids, edges[:-1], edges[1:][numpy.array(batch.ends, bool)])
