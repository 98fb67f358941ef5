"""The reporter of the command line: flags in messages, progress bars, and a clean stderr."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from vocabdump.cli.console import hidden_standard_error, say
from vocabdump.reporter import Advance, Reporter
from vocabdump.text.display import printable

_BAR_DELAY = 1.0  # seconds; tqdm is not even imported for a loop that ends sooner
# The keywords of the library whose flag has another name.
_FLAGS = {
    "format": "-f",
    "ranges": "--range",
    "read_as": "--as",
    "sidecars": "--no-sidecars",
    "texts": "--text",
    "weights": "--weights-from",
}


class CommandReporter(Reporter):
    def __init__(self, quiet: bool) -> None:
        self.data_on_terminal = False
        self._quiet = quiet
        self._shows_bars = not quiet and sys.stderr is not None and sys.stderr.isatty()
        self._start = time.monotonic()

    def option(self, name: str, value: object) -> str:
        flag = _FLAGS.get(name, "--" + name.replace("_", "-"))
        if isinstance(value, list):  # double quotes work in every shell
            return " ".join(f'{flag} "{each}"' for each in value)
        return flag if isinstance(value, bool | None) else f"{flag} {value}"

    def watch_batches(
        self, parts: Iterator[slice], total: int, label: str, is_output: bool
    ) -> Iterator[slice]:
        would_garble_rows = is_output and self.data_on_terminal
        if not self._shows_bars or would_garble_rows:
            return parts
        return self._with_bar_once_slow(parts, total, label)

    def _with_bar_once_slow(
        self, parts: Iterator[slice], total: int, label: str
    ) -> Iterator[slice]:
        for part in parts:
            yield part
            if time.monotonic() - self._start > _BAR_DELAY and part.stop < total:
                yield from _with_bar(parts, part.stop, total, label)

    def watch_bytes(self, total: int | None, label: str) -> AbstractContextManager[Advance]:
        if self._shows_bars:
            return _byte_bar(total, label)
        return super().watch_bytes(total, label)

    def announce(self, message: str) -> None:
        if not self._quiet:
            say(message)

    def hide_library_output(self) -> AbstractContextManager[None]:
        # All threads share stderr, so a worker that hid it would hide the progress bar too.
        if threading.current_thread() is not threading.main_thread():
            return nullcontext()
        return hidden_standard_error()


def _with_bar(parts: Iterator[slice], done: int, total: int, label: str) -> Iterator[slice]:
    from tqdm import tqdm

    with tqdm(
        total=total, initial=done, desc=label, unit=" tokens", unit_scale=True, leave=False
    ) as bar:
        for part in parts:
            yield part
            bar.update(part.stop - part.start)


@contextmanager
def _byte_bar(total: int | None, label: str) -> Iterator[Advance]:
    from tqdm import tqdm

    label = printable(label)
    with tqdm(
        total=total, desc=label, unit="B", unit_scale=True, leave=False, delay=_BAR_DELAY
    ) as bar:
        yield bar.update
