"""Any open file as a buffered stream of bytes, whose start can be looked at."""

import io
from typing import Any, BinaryIO, NamedTuple

from vocabdump.corpus.texts import BLOCK


class StandardInput(NamedTuple):
    """Standard input, or a copy of it. Its encoding and final newline have their own rule."""

    stream: BinaryIO


class _Bytes(io.RawIOBase):
    """Reads another object's `read`. Closing this leaves that object open."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self._is_text = isinstance(file.read(0), str)
        self._has_ended = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._has_ended:
            return 0
        size = len(buffer) // 4 if self._is_text else len(buffer)  # a character has up to 4 bytes
        block = self._file.read(size)
        # A short block is the last. If we read on, a terminal would wait for a second end of input.
        self._has_ended = isinstance(self._file, io.BufferedReader) and len(block) < size
        data = block.encode() if self._is_text else block
        buffer[: len(data)] = data
        return len(data)


def buffered(file: Any) -> io.BufferedReader:
    """Wrap an open file. One that gives strings is read as UTF-8."""
    return io.BufferedReader(_Bytes(file), BLOCK)


def is_open_file(value: object) -> bool:
    return callable(getattr(value, "read", None))


def name_of(file: object) -> str:
    name = getattr(file, "name", None)
    return name if isinstance(name, str) and name else "<stream>"
