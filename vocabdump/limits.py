"""Limits on input. They are far above real models, and refuse a damaged file at little cost."""

from collections.abc import Iterator
from contextlib import contextmanager

MAX_FILE_BYTES = 512 * 2**20  # for GGUF, of the metadata alone
# This is too few for MAX_TOKENS pieces, which could be counted only slowly.
MAX_SENTENCEPIECE_BYTES = 32 * 2**20
MAX_TOKENS = 10_000_000
# tekken.json states these as one number, so the size of the file does not limit them.
MAX_RESERVED_IDS = 100_000
MAX_ID = 2**32 - 1  # tokenizers keeps ids in 32 bits
MAX_JSON_NESTING = 100
MAX_GGUF_NESTING = 8
MAX_PASTE_BYTES = 64 * 2**20
MAX_JSON_DATA_CHARACTERS = 500_000_000  # a JSON array of records is read whole
MAX_TEMPLATE_CHARACTERS = 100_000  # that a template adds to a chat
TEMPLATE_SECONDS = 10  # for all chats of a run, besides the time that their size allows
TEMPLATE_BYTES_PER_SECOND = 50_000  # real templates render about a hundred times as many
TEMPLATE_MEMORY = 2**30
TRANSFORMERS_SECONDS = 120
TRANSFORMERS_MEMORY = 8 * 2**30


def need_memory(size: int) -> None:
    """Raise MemoryError if this many bytes are not available. A Rust library would abort."""
    if size <= 2**24:
        return
    import mmap

    try:
        mmap.mmap(-1, size).close()
    except (OSError, OverflowError):
        raise MemoryError from None


@contextmanager
def long_csv_fields() -> Iterator[None]:
    """Lift the limit of 131,072 characters that Python's `csv` sets on a field."""
    import csv

    previous = csv.field_size_limit(MAX_FILE_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(previous)
