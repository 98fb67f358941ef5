"""One tensor in a file, read a few rows at a time."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from vocabdump.reporter import current_reporter, reading
from vocabdump.sources.file import File

Floats = NDArray[numpy.float32]
_CHUNK = 2**20  # values
_REQUEST = 2**24  # bytes


class Encoding(NamedTuple):
    """How numbers are stored: in blocks of `values` values and `size` bytes."""

    values: int
    size: int
    decode: Callable[[bytes], Floats]


def _from_bfloat16(data: bytes) -> Floats:
    """Widen bfloat16, which is the upper half of a float32."""
    widened: NDArray[numpy.uint32] = numpy.left_shift(
        numpy.frombuffer(data, "<u2"), 16, dtype=numpy.uint32
    )
    return widened.view(numpy.float32)


FLOATS = {
    "F32": Encoding(1, 4, lambda data: numpy.frombuffer(data, "<f4")),
    "F16": Encoding(1, 2, lambda data: numpy.frombuffer(data, "<f2").astype(numpy.float32)),
    "BF16": Encoding(1, 2, _from_bfloat16),
}


class Tensor(NamedTuple):
    file: File
    name: str
    shape: Sequence[int]
    start: int
    encoding: Callable[[], Encoding]  # it raises for a type that cannot be read


class Matrix:
    """A tensor with a row for each id. One on the Hub is fetched once, into a temporary file."""

    def __init__(self, tensor: Tensor, stack: ExitStack) -> None:
        self.name = tensor.name
        self.file = tensor.file
        self.rows, self.width = tensor.shape
        self._stack = stack
        self._encoding = tensor.encoding()
        blocks, rest = divmod(self.width, self._encoding.values)
        self._row_size = blocks * self._encoding.size
        # After `fetch`, these two point into the local copy.
        self._stream = stack.enter_context(self.file.open())
        self._start = tensor.start
        self._is_local = not self.file.is_remote
        size = self._stream.seek(0, os.SEEK_END)
        end = self._start + self.rows * self._row_size
        if rest or not blocks or end > size:
            raise self.file.damaged(
                f"{self.name} would end at byte {end:,}, but the file has {size:,}"
            )

    def _decoded(self, data: bytes) -> Floats:
        return self._encoding.decode(data).reshape(-1, self.width)

    def having_rows(self, ids: Iterable[int]) -> list[int]:
        """Keep the ids that have a row. Tokens that were added later may have none."""
        return [id for id in ids if id < self.rows]

    def fetch(self) -> None:
        """Copy a tensor on the Hub into a temporary file, before many rows are read."""
        if self._is_local:
            return
        size = self.rows * self._row_size
        current_reporter().announce(
            f"fetching {self.name} ({size / 1e6:,.1f} MB) from {self.file.path}"
        )
        try:
            copy = self._stack.enter_context(TemporaryFile(prefix="vocabdump-"))  # noqa: SIM115
            self._stream.seek(self._start)
            with reading(size, "fetching") as advance:
                for done in range(0, size, _REQUEST):
                    advance(copy.write(self._stream.read(min(_REQUEST, size - done))))
            copy.flush()
        except OSError as error:
            raise self.file.error(
                f"cannot keep {self.name} in a temporary file ({error.strerror})",
                "free some space, or set TMPDIR to another disk",
            ) from None
        self._stream = copy
        self._start = 0
        self._is_local = True

    def take(self, rows: Sequence[int]) -> Floats:
        """Read a few rows."""
        if not rows:  # the gguf package cannot decode nothing
            return numpy.zeros((0, self.width), numpy.float32)
        parts = []
        for row in rows:
            self._stream.seek(self._start + row * self._row_size)
            parts.append(self._stream.read(self._row_size))
        return self._decoded(b"".join(parts))

    def chunks(self) -> Iterator[Floats]:
        """Read all rows, about a million values at a time."""
        self.fetch()
        step = max(_CHUNK // self.width, 1)
        with reading(self.rows * self._row_size, self.name) as advance:
            for first in range(0, self.rows, step):
                self._stream.seek(self._start + first * self._row_size)
                data = self._stream.read(min(step, self.rows - first) * self._row_size)
                yield self._decoded(data)
                advance(len(data))
