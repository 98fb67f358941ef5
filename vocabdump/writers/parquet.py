"""Parquet, with real types and nulls."""

import io

from arro3.io import write_parquet as write_table

from vocabdump import __version__
from vocabdump.text.display import printable
from vocabdump.vocab.arrow import arrow_table
from vocabdump.vocab.columns import FORMAT_VERSION
from vocabdump.vocab.frame import Frame
from vocabdump.writers.output import Sink


def write_parquet(frame: Frame, out: Sink) -> None:
    buffer = io.BytesIO()  # so that a full disk is Python's OSError, not an error from Rust
    write_table(
        arrow_table(frame),
        buffer,
        compression="zstd(1)",
        dictionary_enabled=False,  # nearly all values are distinct
        key_value_metadata={
            "vocabdump.format_version": FORMAT_VERSION,
            "vocabdump.source": printable(frame.source),
            "vocabdump.version": __version__,
        },
        skip_arrow_metadata=True,  # else pyarrow's schema.metadata would not show the above
    )
    out.write(buffer.getvalue())
