"""A frame as an Arrow table."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any

from arro3.core import Array, DataType, RecordBatch, Table, list_array

from vocabdump.limits import need_memory
from vocabdump.vocab.frame import Frame

_TYPES = {
    "int": DataType.int64(),
    "float": DataType.float64(),
    "bool": DataType.bool(),
    "name": DataType.string(),
    "text": DataType.string(),
    "bytes": DataType.binary(),
}


def _array(values: Sequence[Any], type: str) -> Array:
    if type in _TYPES:
        return Array(values, _TYPES[type])
    offsets = Array(list(accumulate(map(len, values), initial=0)), DataType.int32())
    return list_array(offsets, _array(list(chain.from_iterable(values)), type.removesuffix("s")))


def arrow_table(frame: Frame) -> Table:
    columns = frame.typed_columns

    def record_batch(values: list[Sequence[Any]]) -> RecordBatch:
        pairs = zip(columns, values, strict=True)
        return RecordBatch.from_pydict(
            {column.name: _array(each, column.type) for column, each in pairs}
        )

    batches = []
    for values in frame.batches(columns):
        batches.append(record_batch(values))
        if len(batches) % 256 == 0:
            need_memory(
                2**27 + 64 * len(batches) * len(values[0])
            )  # for the next batches, and to write them all
    return Table.from_batches(batches or [record_batch([[] for _ in columns])])
