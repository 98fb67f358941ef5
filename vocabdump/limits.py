"""Limits on input. They are far above real models, and refuse a damaged file at little cost."""

import threading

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
MAX_SPLIT_WORDS = 1_000_000  # different ones; listing them takes about 1 kB for each
REGEX_SECONDS = 3  # for a search, besides the time that the number of tokens allows
REGEX_TOKENS_PER_SECOND = 30_000  # a usual pattern searches twenty times as many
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


class _LongCsvFields:
    """Lifts the limit of 131,072 characters that Python's `csv` sets on a field.

    That limit is one for the whole process, so it is put back when the last reader has finished.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._readers = 0
        self._usual = 0

    def __enter__(self) -> None:
        import csv

        with self._lock:
            if not self._readers:
                self._usual = csv.field_size_limit(MAX_FILE_BYTES)
            self._readers += 1

    def __exit__(self, *error: object) -> None:
        import csv

        with self._lock:
            self._readers -= 1
            if not self._readers:
                csv.field_size_limit(self._usual)


long_csv_fields = _LongCsvFields()
