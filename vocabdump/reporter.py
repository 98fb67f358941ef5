"""The one way by which the library reaches the program that runs it.

The library prints nothing, so the default reporter is silent. The command line installs its own
for as long as a command runs. It is one for the whole process, so that worker threads see it too.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import NamedTuple

Advance = Callable[[int], object]  # takes the number of bytes that were just read

BATCH = 512


class Screen(NamedTuple):
    """The terminal that tables and reports are laid out for."""

    width: int | None = None  # None: a file or a pipe, for which nothing is cut
    colour: bool = False


class Reporter:
    """Names options, shows progress and knows the screen."""

    screen = Screen()

    def option(self, name: str, value: object) -> str:
        """Write an argument in the way that the caller would type it."""
        return f"`{name}`" if value is None else f"{name}={value!r}"

    def watch_batches(
        self, parts: Iterator[slice], total: int, label: str, is_output: bool
    ) -> Iterator[slice]:
        """Pass on the batches of a long loop over `total` tokens."""
        return parts

    def watch_bytes(self, total: int | None, label: str) -> AbstractContextManager[Advance]:
        """Follow the reading of `total` bytes."""
        return nullcontext(lambda size: None)

    def announce(self, message: str) -> None:
        """Say at once what is about to take long."""

    def hide_library_output(self) -> AbstractContextManager[None]:
        """Hide what a compiled library prints itself. Rust prints a panic before Python sees it."""
        return nullcontext()


_current = Reporter()


def current_reporter() -> Reporter:
    return _current


@contextmanager
def reporting_to(reporter: Reporter) -> Iterator[None]:
    """Use this reporter inside a `with` block."""
    global _current
    previous = _current
    _current = reporter
    try:
        yield
    finally:
        _current = previous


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
