"""A frame as an Arrow table."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any

from arro3.core import Array, DataType, RecordBatch, Table, list_array

from vocabdump.limits import need_memory
from vocabdump.vocab.columns import Column
from vocabdump.vocab.frame import Frame

_TYPES = {
    "int": DataType.int64(),
    "float": DataType.float64(),
    "bool": DataType.bool(),
    "name": DataType.string(),
    "hex": DataType.string(),
    "text": DataType.string(),
    "bytes": DataType.binary(),
}


def _array(values: Sequence[Any], type: str) -> Array:
    """Build the Arrow array of one column. The types `ints` and `texts` are lists."""
    if type in _TYPES:
        return Array(values, _TYPES[type])
    offsets = Array(list(accumulate(map(len, values), initial=0)), DataType.int32())
    items = list(chain.from_iterable(values))
    return list_array(offsets, _array(items, type.removesuffix("s")))


def _record_batch(columns: Sequence[Column], values: list[Sequence[Any]]) -> RecordBatch:
    pairs = zip(columns, values, strict=True)
    return RecordBatch.from_pydict(
        {column.name: _array(each, column.type) for column, each in pairs}
    )


def arrow_table(frame: Frame) -> Table:
    """Build an Arrow table of a frame."""
    columns = frame.typed_columns
    batches = []
    for values in frame.batches(columns):
        batches.append(_record_batch(columns, values))
        if len(batches) % 256 == 0:
            rows = len(batches) * len(values[0])
            need_memory(2**27 + 64 * rows)  # for the next batches, and to write them all
    if not batches:
        batches.append(_record_batch(columns, [[] for _ in columns]))
    return Table.from_batches(batches)
