"""Read and measure the tensors of safetensors and GGUF files, a few rows at a time."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from vocabdump.readers.formats.gguf import TensorInfo, read_tensor_infos
from vocabdump.reporter import current_reporter, reading
from vocabdump.sources.file import File
from vocabdump.text.display import quote
from vocabdump.weights.headers import Entry, safetensors_header

Floats = NDArray[numpy.float32]
_CHUNK = 2**20  # values
_REQUEST = 2**24  # bytes

_FLOAT_TYPES = {0: "F32", 1: "F16", 30: "BF16"}

_SAMPLE = 256  # rows, from which the mean row is estimated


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


_FLOATS = {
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


def safetensors_tensors(file: File) -> list[Tensor]:
    entries, start = safetensors_header(file)
    with file.open() as stream:
        size = stream.seek(0, 2)
    end = start + max((entry.data_offsets[1] for entry in entries.values()), default=0)
    if end > size:
        raise file.damaged(f"its tensors end at byte {end:,}, but the file has {size:,}")
    return [
        Tensor(
            file,
            name,
            entry.shape,
            start + entry.data_offsets[0],
            partial(_safetensors_encoding, file, name, entry),
        )
        for name, entry in entries.items()
    ]


def _safetensors_encoding(file: File, name: str, entry: Entry) -> Encoding:
    if entry.dtype not in _FLOATS:
        kind = (
            "packed integers"
            if entry.dtype[:1] in ("I", "U")
            else "numbers of a type that is not read"
        )
        raise file.error(
            f"{name} contains {kind} ({quote(entry.dtype, 12)})",
            "give weights in F32, F16 or BF16, or as GGUF",
        )
    first, stop = entry.data_offsets
    if stop - first != math.prod(entry.shape) * _FLOATS[entry.dtype].size:
        raise file.damaged(f"the size of {name} does not match its shape")
    return _FLOATS[entry.dtype]


def gguf_tensors(file: File) -> list[Tensor]:
    """List the tensors of a GGUF file. The gguf package undoes their quantization."""
    infos = read_tensor_infos(file)
    with file.open() as stream:
        size = stream.seek(0, 2)
    if (last := max((info.start for info in infos), default=0)) >= size:
        raise file.damaged(f"a tensor starts at byte {last:,}, but the file has {size:,}")
    return [
        Tensor(file, info.name, info.shape, info.start, partial(_gguf_encoding, file, info))
        for info in infos
    ]


def _gguf_encoding(file: File, info: TensorInfo) -> Encoding:
    if info.type in _FLOAT_TYPES:
        return _FLOATS[_FLOAT_TYPES[info.type]]
    try:
        import gguf
    except ImportError:
        raise file.error(
            f"{info.name} is quantized, and reading that needs the gguf package",
            "install the extra, vocabdump[gguf], or run `pip install gguf`",
        ) from None

    def decode(data: bytes) -> Floats:
        return gguf.dequantize(numpy.frombuffer(data, numpy.uint8).reshape(-1, size), kind)

    try:
        kind = gguf.GGMLQuantizationType(info.type)
        values, size = gguf.GGML_QUANT_SIZES[kind]
        decode(bytes(size))
    except (ValueError, KeyError, NotImplementedError):
        raise file.error(
            f"the gguf package cannot read the type of {info.name} ({info.type})",
            "upgrade it, or give another file",
        ) from None
    return Encoding(values, size, decode)


class Measures:
    """The measures of one matrix. `ids` are the ordinary tokens, whose median is the unit.

    Each measure reads the matrix once, a few rows at a time.
    """

    def __init__(self, matrix: Matrix, ids: Sequence[int]) -> None:
        self.matrix = matrix
        self._ids = numpy.array(matrix.having_rows(ids), int)
        self._norms: Floats | None = None
        matrix.fetch()

    @property
    def norms(self) -> Floats:
        if self._norms is None:
            self._norms = self._checked([_norms_of(chunk) for chunk in self.matrix.chunks()])
        return self._norms

    def cosine_distances(self, centres: Floats) -> Floats:
        """Return each row's cosine distance to each centre, as one column for each."""
        norms = []
        products = []
        for chunk in self.matrix.chunks():
            norms.append(_norms_of(chunk))
            products.append(chunk @ centres.T)
        self._norms = self._checked(norms)
        column = self._norms[:, None]
        distances = 1 - numpy.concatenate(products) / column / numpy.linalg.norm(centres, axis=1)
        # A row of zeros has no direction, and was surely not trained.
        return numpy.where(column == 0, 0, numpy.nan_to_num(distances, nan=1).clip(0, 2))

    def mean_of(self, rows: Sequence[int]) -> Floats:
        mean: Floats = self.matrix.take(rows).mean(0)
        return mean

    @cached_property
    def sample(self) -> Floats:
        """Some rows of ordinary tokens, spread evenly over the ids."""
        return self.matrix.take(self._ids[:: len(self._ids) // _SAMPLE + 1].tolist())

    def distances_to_mean(self, rows: Sequence[int]) -> Floats:
        """Return the squared distance of some rows to the mean row, relative to the typical one."""
        mean = self.sample.mean(0)
        typical = numpy.median(_norms_of(self.sample - mean))
        distances = [
            _norms_of(self.matrix.take(rows[start : start + _SAMPLE]) - mean)
            for start in range(0, len(rows), _SAMPLE)
        ]
        relative: Floats = (numpy.concatenate([numpy.zeros(0), *distances]) / typical) ** 2
        return relative

    def relative(self, values: Floats) -> Floats:
        """Divide one value for each row by the median of the ordinary tokens."""
        median = numpy.median(values[self._ids]) if len(self._ids) else 0
        if not median > 1e-12:
            raise self.matrix.file.error(
                f"most rows of {self.matrix.name} are equal or zero",
                "give the weights of a trained model",
            )
        return values / numpy.float32(median)

    def _checked(self, parts: list[Floats]) -> Floats:
        norms = numpy.concatenate(parts)
        broken = numpy.flatnonzero(~numpy.isfinite(norms))
        if len(broken):
            raise self.matrix.file.error(
                f"{self.matrix.name} has NaN or infinity in {len(broken):,} of its rows, first in "
                f"row {broken[0]}",
                "take a checkpoint from before that happened",
            )
        return norms


def _norms_of(rows: Floats) -> Floats:
    norms: Floats = numpy.sqrt(numpy.einsum("ij,ij->i", rows, rows))
    return norms
