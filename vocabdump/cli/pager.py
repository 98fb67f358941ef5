"""Show long output in a pager."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from vocabdump.writers.output import Sink

if TYPE_CHECKING:
    from subprocess import Popen


@contextmanager
def paged(direct: Sink) -> Iterator[Sink]:
    """Give a sink that writes to the pager, or to `direct` if the output fits the screen."""
    command = _pager()
    if command is None:
        yield direct
        return
    paging = _Paging(direct, command)
    try:
        yield paging
    finally:
        paging.close()


def _pager() -> str | None:
    """Return the pager's command. It needs the keyboard, so piped input rules it out."""
    if os.environ.get("TERM") == "dumb" or sys.stdin is None or not sys.stdin.isatty():
        return None
    command = os.environ.get("PAGER", "less").strip()
    if not command:
        return None
    is_quoted_path = command.startswith('"')
    return command if is_quoted_path or shutil.which(command.split()[0]) else None


class _Paging:
    """Keeps output back until it is taller than the screen, and then starts the pager."""

    def __init__(self, direct: Sink, command: str) -> None:
        self._direct = direct
        self._command = command
        self._held = b""
        self._process: Popen[bytes] | None = None

    def write(self, data: bytes, /) -> None:
        if self._process is None:
            self._held += data
            if self._held.count(b"\n") < shutil.get_terminal_size().lines:
                return
            data = self._held
            self._process = _start(self._command)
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


def _start(command: str) -> "Popen[bytes]":
    from subprocess import PIPE, Popen

    # less should show colour, leave the text on the screen, and read UTF-8 in any locale.
    settings = {"LESS": "FRX", "LESSCHARSET": "utf-8"} | dict(os.environ)
    settings["LESS"] += " -R"
    return Popen(command, shell=True, stdin=PIPE, env=settings)
