"""What a terminal can do: its width, colour, and a pager for long output."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TextIO

from vocabdump.terminal.screen import Screen, coloured
from vocabdump.writers.output import Sink

if TYPE_CHECKING:
    from subprocess import Popen


def shows_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not stream.isatty():
        return False
    if sys.platform == "win32":  # a console reads escape sequences only once it is asked to
        import ctypes
        import msvcrt

        handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno())), ctypes.c_ulong()
        console = ctypes.windll.kernel32
        return bool(
            console.GetConsoleMode(handle, ctypes.byref(mode))
            and console.SetConsoleMode(handle, mode.value | 4)
        )
    return True


def standard_screen() -> Screen:
    """A Windows console wraps a line that reaches its last column."""
    return Screen(shutil.get_terminal_size().columns - (os.name == "nt"), shows_colour(sys.stdout))


def for_a_terminal(note: str, stream: TextIO) -> str:
    """A note or an error, broken at spaces and with its level in colour."""
    from vocabdump.terminal.columns import wrapped

    with suppress(OSError):  # a device such as NUL, which passes for a terminal
        note = "\n".join(
            wrapped(note, (os.get_terminal_size(stream.fileno()).columns or 80) - 1, "", 2)
        )
    for level in ("error", "warning"):
        if note.startswith(f"vocabdump: {level}:") and shows_colour(stream):
            return note.replace(level, coloured(level, level), 1)
    return note


def _pager() -> str | None:
    """It needs the keyboard, so there is none while input comes from a pipe."""
    if os.environ.get("TERM") == "dumb" or sys.stdin is None or not sys.stdin.isatty():
        return None
    command = os.environ.get("PAGER", "less").strip()
    return (
        command
        if command and (shutil.which(command.split()[0]) or command.startswith('"'))
        else None
    )


class _Paging:
    """Holds output back until it is taller than the screen, and then starts the pager."""

    def __init__(self, direct: Sink, command: str) -> None:
        self._direct, self._command = direct, command
        self._held = b""
        self._process: Popen[bytes] | None = None

    def write(self, data: bytes, /) -> None:
        if self._process is None:
            self._held = data = self._held + data
            if data.count(b"\n") < shutil.get_terminal_size().lines:
                return
            from subprocess import PIPE, Popen

            # less is to show colour, to leave the text on the screen, and to read UTF-8 whatever the locale.
            settings = {"LESS": "FRX", "LESSCHARSET": "utf-8"} | dict(os.environ)
            settings["LESS"] += " -R"
            self._process = Popen(self._command, shell=True, stdin=PIPE, env=settings)
        assert self._process.stdin
        self._process.stdin.write(data)
        self._process.stdin.flush()

    def close(self) -> None:
        if self._process is None:
            self._direct.write(self._held)
            return
        with suppress(OSError):
            assert self._process.stdin
            self._process.stdin.close()
        while self._process.returncode is None:
            with suppress(KeyboardInterrupt):  # Ctrl-C is the pager's, which still has the screen
                self._process.wait()


@contextmanager
def paged(direct: Sink) -> Iterator[Sink]:
    command = _pager()
    if command is None:
        yield direct
        return
    paging = _Paging(direct, command)
    try:
        yield paging
    finally:
        paging.close()
