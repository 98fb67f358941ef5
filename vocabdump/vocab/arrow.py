"""A frame as an Arrow table.

The arrays are built from their buffers. `pyarrow.array` would import pandas wherever that is
installed, which takes as long as a whole dump.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy
import pyarrow

from vocabdump.vocab.columns import Column, Frame

_BATCH = 4096  # rows
_NUMBERS = {"int": pyarrow.int64(), "float": pyarrow.float64(), "bool": pyarrow.bool_()}


def _array(values: Sequence[Any], type: str) -> Any:
    """Build the Arrow array of one column. The types `ints` and `texts` are lists."""
    if type in ("ints", "texts"):
        items = _array(list(chain.from_iterable(values)), type.removesuffix("s"))
        return _from_buffers(pyarrow.list_(items.type), values, [None, _offsets(values)], [items])
    if type == "bytes":
        return _from_buffers(pyarrow.binary(), values, [None, _offsets(values), b"".join(values)])
    is_valid = None
    if type not in _NUMBERS:
        try:
            text = "".join(values)
        except TypeError:
            is_valid, values = _without_nulls(values, "")
            text = "".join(values)
        return _from_buffers(pyarrow.string(), values, [is_valid, *_utf8(text, _offsets(values))])
    if None in values:
        is_valid, values = _without_nulls(values, 0)
    numbers = _bits(values) if type == "bool" else numpy.array(values, f"{type}64")
    return _from_buffers(_NUMBERS[type], values, [is_valid, numbers])


def _from_buffers(
    type: Any, values: Sequence[Any], buffers: list[Any], children: Any = None
) -> Any:
    wrapped = [None if each is None else pyarrow.py_buffer(each) for each in buffers]
    return pyarrow.Array.from_buffers(type, len(values), wrapped, children=children)


def _without_nulls(values: Sequence[Any], filler: object) -> tuple[Any, list[Any]]:
    """Return a bit for each value that is not None, and the values with a filler for the others."""
    is_valid = _bits([value is not None for value in values])
    return is_valid, [filler if value is None else value for value in values]


def _utf8(text: str, offsets: Any) -> tuple[Any, bytes]:
    """Encode a text, and turn its offsets in characters into offsets in bytes."""
    data = text.encode()
    if len(data) > len(text):
        starts = numpy.flatnonzero(numpy.frombuffer(data + b" ", numpy.uint8) & 0xC0 != 0x80)
        offsets = starts[offsets].astype(numpy.int32)
    return offsets, data


def _bits(flags: Sequence[Any]) -> Any:
    return numpy.packbits(numpy.frombuffer(bytes(flags), numpy.uint8), bitorder="little")


def _offsets(values: Sequence[Any]) -> Any:
    """Return where each value starts when all are joined, and where the last one ends."""
    lengths = numpy.fromiter(chain([0], map(len, values)), numpy.int32, len(values) + 1)
    return lengths.cumsum(dtype=numpy.int32)


def _record_batch(columns: Sequence[Column], values: list[Sequence[Any]]) -> Any:
    arrays = [_array(each, column.type) for column, each in zip(columns, values, strict=True)]
    return pyarrow.RecordBatch.from_arrays(arrays, [column.name for column in columns])


def record_batches(frame: Frame) -> Iterator[Any]:
    """Build the rows of a frame as Arrow record batches. There is at least one."""
    columns = frame.typed_columns
    for values in frame.batches(columns, _BATCH):
        yield _record_batch(columns, values)
    if not frame.size:
        yield _record_batch(columns, [[] for _ in columns])


def arrow_table(frame: Frame) -> Any:
    return pyarrow.Table.from_batches(record_batches(frame))
