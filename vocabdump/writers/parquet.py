"""Parquet, with real types and nulls."""

import io
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any

from arro3.core import Array, DataType, RecordBatch, Table, list_array
from arro3.io import write_parquet as write_table

from vocabdump import __version__
from vocabdump.limits import need_memory
from vocabdump.text.display import printable
from vocabdump.vocab.columns import FORMAT_VERSION
from vocabdump.vocab.frame import Frame
from vocabdump.writers.output import Sink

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


def write_parquet(frame: Frame, out: Sink) -> None:
    columns = frame.columns if frame.picked or not frame.has_tokens else [*frame.columns, frame.known["bytes"]]

    def record_batch(values: list[Sequence[Any]]) -> RecordBatch:
        pairs = zip(columns, values, strict=True)
        return RecordBatch.from_pydict({column.name: _array(each, column.type) for column, each in pairs})

    batches = []
    for values in frame.batches(columns):
        batches.append(record_batch(values))
        if len(batches) % 256 == 0:
            need_memory(2**27 + 64 * len(batches) * len(values[0]))  # for the next batches, and to write them all
    buffer = io.BytesIO()  # so that a full disk is Python's OSError, not an error from Rust
    write_table(
        Table.from_batches(batches or [record_batch([[] for _ in columns])]),
        buffer,
        compression="zstd(1)",
        dictionary_enabled=False,  # nearly all values are distinct, and zstd takes care of the others
        key_value_metadata={
            "vocabdump.format_version": FORMAT_VERSION,
            "vocabdump.source": printable(frame.source),
            "vocabdump.version": __version__,
        },
        skip_arrow_metadata=True,  # else pyarrow's schema.metadata would not show the above
    )
    out.write(buffer.getvalue())
