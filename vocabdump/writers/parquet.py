"""Parquet, with real types and nulls."""

import io
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

from pyarrow.parquet import ParquetWriter

from vocabdump import __version__
from vocabdump.text.display import printable
from vocabdump.vocab import Frame
from vocabdump.vocab.arrow import record_batches
from vocabdump.vocab.columns import FORMAT_VERSION
from vocabdump.writers.output import Sink


def write_parquet(frame: Frame, out: Sink) -> None:
    batches = record_batches(frame)
    first = next(batches)
    metadata = {
        "vocabdump.format_version": FORMAT_VERSION,
        "vocabdump.source": printable(frame.source),
        "vocabdump.version": __version__,
    }
    buffer = io.BytesIO()  # so that a full disk is Python's OSError
    # Nearly all values are distinct, so a dictionary would not help.
    options = {"compression": "zstd", "use_dictionary": False, "store_schema": False}
    with ParquetWriter(buffer, first.schema, **options) as writer:
        with ThreadPoolExecutor(1) as pool:  # it compresses one batch while Python makes the next
            list(pool.map(writer.write_batch, chain([first], batches)))
        writer.add_key_value_metadata(metadata)
    out.write(buffer.getvalue())
