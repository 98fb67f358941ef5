"""Encode a stream of texts, in bounded memory and on all cores."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import chain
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
# A library spreads each batch over the cores. With two batches at once, they also work while Python does.
_AT_ONCE = 2
_QUICK = 0.05  # seconds; an encoder that is ready by then was loaded before, or is small


class Encoded(NamedTuple):
    """Some texts, or parts of texts, one after another."""

    ids: NDArray[numpy.int64]
    starts: NDArray[numpy.int64]  # the places in `ids` where each begins


def encode_stream(
    vocab: Vocab, texts: Iterable[str | Iterator[str]], size: int = CHUNK
) -> Iterator[Encoded]:
    """Exactly the ids of encoding each text whole, in order. A long text may come in blocks."""
    cutter = Cutter(vocab, size)
    waiting: deque[Future[Encoded]] = deque()
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        with (
            current_reporter().hide_library_output()
        ):  # loading runs outside Python, so there is time for the cutter's tables
            loading = pool.submit(encoder_for, vocab)
            if not wait([loading], _QUICK).done:
                cutter.prepare()
            encoder = loading.result()
        for number, batch in enumerate(_batches(cutter, texts, size)):
            if (
                number == 0
            ):  # in this thread, where the command keeps a library's panic off the screen
                yield _encode(encoder, batch)
                continue
            waiting.append(pool.submit(_encode, encoder, batch))
            if len(waiting) > _AT_ONCE:
                yield waiting.popleft().result()
        for rest in waiting:
            yield rest.result()


def _batches(
    cutter: Cutter, texts: Iterable[str | Iterator[str]], size: int
) -> Iterator[list[Chunk]]:
    batch, filled = [], 0
    for text in texts:
        is_short = isinstance(text, str) and len(text) <= size
        for chunk in (
            [Chunk(str(text), 0)]
            if is_short
            else cutter.chunks([text] if isinstance(text, str) else text)
        ):
            batch.append(chunk)
            filled += len(chunk.text) + _COST_OF_A_TEXT
            if filled >= _BATCH:
                yield batch
                batch, filled = [], 0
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
