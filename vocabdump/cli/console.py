"""Standard output and standard error, each in the right encoding."""

import codecs
import errno
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import TextIO

from vocabdump.cli.pager import paged
from vocabdump.errors import VocabdumpError
from vocabdump.notes import Note
from vocabdump.reporter import Screen
from vocabdump.text.display import printable
from vocabdump.text.utf8 import loose_text
from vocabdump.writers.output import Sink, cannot_write


class _Stream:
    """Takes UTF-8. Files and pipes get exactly that, and a terminal gets its own encoding."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._encoding = codecs.lookup(stream.encoding).name if stream.isatty() else "utf-8"

    def write(self, data: bytes, /) -> None:
        if self._encoding != "utf-8":
            data = data.decode().encode(self._encoding, "backslashreplace")
        rest = memoryview(data)
        while rest:  # with PYTHONUNBUFFERED, one call may write only a part
            written = self._stream.buffer.write(rest)
            rest = rest[written:]


@contextmanager
def standard_output(page: bool = False) -> Iterator[Sink]:
    """Open standard output, through a pager if `page` is set. A closed pipe is not an error."""
    if sys.stdout is None:
        raise VocabdumpError("standard output is closed", "write to a file with -o")
    stream = _Stream(sys.stdout)
    try:
        with paged(stream) if page else nullcontext(stream) as out:
            yield out
        sys.stdout.buffer.flush()
    except OSError as error:
        failure = give_up_standard_output(error)
        is_closed_on_windows = os.name == "nt" and error.errno == errno.EINVAL
        if error.errno != errno.EPIPE and not is_closed_on_windows:
            raise failure from None


def give_up_standard_output(error: OSError) -> VocabdumpError:
    """Discard what is still to be written, and return the error to report."""
    _discard(sys.stdout)
    return cannot_write("standard output", error)


def say(note: str) -> None:
    """Write one line to standard error. A terminal gets it wrapped, with its level in colour."""
    if sys.stderr is None:
        return
    try:
        text = _for_a_terminal(note) if sys.stderr.isatty() else f"vocabdump: {printable(note)}"
        _Stream(sys.stderr).write(f"{text}\n".encode(errors="backslashreplace"))
        sys.stderr.buffer.flush()
    except OSError:
        _discard(sys.stderr)


def _for_a_terminal(note: str) -> str:
    from vocabdump.terminal import coloured, wrapped

    text = f"vocabdump: {printable(note)}"
    with suppress(OSError):  # a device such as NUL passes for a terminal, but has no size
        columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
        text = "\n".join(wrapped(text, columns - 1, "", 2))
    if isinstance(note, Note) and shows_colour(sys.stderr):
        text = text.replace(note.level, coloured(note.level, note.level), 1)
    return text


def _discard(stream: TextIO) -> None:
    """Point a stream at the null device, or Python would fail on it again as it exits."""
    with open(os.devnull, "wb") as null:
        os.dup2(null.fileno(), stream.fileno())


def argument_text(argument: str) -> str:
    """Read text from the command line as UTF-8, if the locale's encoding could not read it."""
    try:
        argument.encode()
    except UnicodeEncodeError:
        with suppress(UnicodeError):
            return loose_text(os.fsencode(argument))
    return argument


@contextmanager
def hidden_standard_error() -> Iterator[None]:
    """Hide what compiled libraries write to standard error inside the `with` block."""
    if sys.__stderr__ is None:
        yield
        return
    saved = os.dup(2)
    try:
        _discard(sys.__stderr__)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def standard_screen() -> Screen:
    """Measure the terminal that standard output goes to."""
    width = shutil.get_terminal_size().columns
    if os.name == "nt":  # a Windows console wraps a line that reaches its last column
        width -= 1
    return Screen(width, shows_colour(sys.stdout))


def shows_colour(stream: TextIO) -> bool:
    """Tell whether a stream shows colour. On Windows, turn colour on."""
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not stream.isatty():
        return False
    if sys.platform == "win32":  # a console reads escape sequences only after it is asked to
        import ctypes
        import msvcrt

        handle = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
        mode = ctypes.c_ulong()
        console = ctypes.windll.kernel32
        if not console.GetConsoleMode(handle, ctypes.byref(mode)):
            return False
        virtual_terminal_processing = 4
        return bool(console.SetConsoleMode(handle, mode.value | virtual_terminal_processing))
    return True
