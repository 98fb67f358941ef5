"""A hook through which long loops report progress. The library itself shows nothing."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar

BATCH = 512

Watcher = Callable[[Iterator[slice], int, str], Iterator[slice]]
watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def batches(total: int, label: str, size: int = BATCH) -> Iterator[slice]:
    """Slices that cover `total` tokens, small enough for the work on one to stay in the CPU's cache."""
    parts = (slice(start, min(start + size, total)) for start in range(0, total, size))
    watch = watcher.get()
    return watch(parts, total, label) if watch else parts


Advance = Callable[[int], object]
meter: ContextVar[Callable[[int | None, str], AbstractContextManager[Advance]] | None] = ContextVar(
    "meter", default=None
)


def reading(total: int | None, label: str) -> AbstractContextManager[Advance]:
    """Gives a function to call with each number of bytes that were read. `total` is None for a stream."""
    show = meter.get()
    return show(total, label) if show else nullcontext(lambda _: None)


announcer: ContextVar[Callable[[str], None] | None] = ContextVar("announcer", default=None)


def announce(message: str) -> None:
    """Say what is about to take long. Other notes wait for the end."""
    if say := announcer.get():
        say(message)
