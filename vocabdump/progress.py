"""Long loops, with their progress passed on to the reporter."""

from collections.abc import Iterator
from contextlib import AbstractContextManager

from vocabdump.reporter import Advance, current_reporter

BATCH = 512


def batches(
    total: int, label: str, size: int = BATCH, *, is_output: bool = False
) -> Iterator[slice]:
    """Cut `total` tokens into slices, small enough for the work on one to stay in the CPU's cache.

    `is_output` says that the loop writes the result while it runs.
    """
    parts = (slice(start, min(start + size, total)) for start in range(0, total, size))
    return current_reporter().watch_batches(parts, total, label, is_output)


def reading(total: int | None, label: str) -> AbstractContextManager[Advance]:
    """Give a function to call with each number of bytes read. `total` is None for a stream."""
    return current_reporter().watch_bytes(total, label)
