"""Encode a stream of texts, in bounded memory and on all cores."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import chain, islice
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from vocabdump.encoders.choose import encoder_for
from vocabdump.encoders.chunks import CHUNK, Chunk, Cutter
from vocabdump.encoders.protocol import Encoder
from vocabdump.encoders.tokenizers import TokenizersEncoder
from vocabdump.reporter import current_reporter
from vocabdump.vocab import Vocab

_BATCH = 2**18  # characters
_COST_OF_A_TEXT = 32  # as characters, so that a batch of empty texts ends too
# A library spreads each batch over the cores. With two batches at once, the cores also work while
# Python does.
_AT_ONCE = 2
_QUICK = 0.05  # seconds; an encoder that is ready by then was loaded before, or is small


class Encoded(NamedTuple):
    """Some texts, or parts of texts, one after another."""

    ids: NDArray[numpy.int64]
    starts: NDArray[numpy.int64]  # the places in `ids` where each begins


def encode_stream(
    vocab: Vocab, texts: Iterable[str | Iterator[str]], size: int = CHUNK
) -> Iterator[Encoded]:
    """Encode texts in order, with the same ids as each has whole. A text may come in blocks."""
    cutter = Cutter(vocab, size)
    waiting: deque[Future[Encoded]] = deque()
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        encoder = _load(vocab, cutter, pool)
        batches = _batches(_chunks(cutter, texts, size))
        # The first batch runs in this thread, where the command can hide a library's panic.
        for batch in islice(batches, 1):
            yield _encode(encoder, batch)
        for batch in batches:
            waiting.append(pool.submit(_encode, encoder, batch))
            if len(waiting) > _AT_ONCE:
                yield waiting.popleft().result()
        for rest in waiting:
            yield rest.result()


def _load(vocab: Vocab, cutter: Cutter, pool: ThreadPoolExecutor) -> Encoder:
    """Load the encoder. That runs outside Python, so the cutter builds its tables meanwhile."""
    with current_reporter().hide_library_output():
        loading = pool.submit(encoder_for, vocab)
        if not wait([loading], _QUICK).done:
            cutter.prepare()
        return loading.result()


def _chunks(cutter: Cutter, texts: Iterable[str | Iterator[str]], size: int) -> Iterator[Chunk]:
    for text in texts:
        if not isinstance(text, str):
            yield from cutter.chunks(text)
        elif len(text) > size:
            yield from cutter.chunks([text])
        else:
            yield Chunk(text, 0)


def _batches(chunks: Iterable[Chunk]) -> Iterator[list[Chunk]]:
    batch = []
    filled = 0
    for chunk in chunks:
        batch.append(chunk)
        filled += len(chunk.text) + _COST_OF_A_TEXT
        if filled >= _BATCH:
            yield batch
            batch = []
            filled = 0
    if batch:
        yield batch


def _encode(encoder: Encoder, batch: list[Chunk]) -> Encoded:
    encode = encoder.encode_arrays if isinstance(encoder, TokenizersEncoder) else encoder.encode_all
    encoded = encode([chunk.text for chunk in batch])
    parts = [
        ids[chunk.skip :] if chunk.skip else ids for chunk, ids in zip(batch, encoded, strict=True)
    ]
    ends = numpy.cumsum(list(map(len, parts)))
    if isinstance(parts[0], list):
        ids = numpy.fromiter(chain.from_iterable(parts), numpy.int64, ends[-1])
    else:
        ids = numpy.concatenate(parts, dtype=numpy.int64)
    return Encoded(ids, numpy.concatenate([[0], ends[:-1]]))
