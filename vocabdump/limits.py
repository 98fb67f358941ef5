"""Limits on input, set far above real models, so that a damaged file is refused before it costs much."""

MAX_FILE_BYTES = 512 * 2**20  # for GGUF, of the metadata alone
MAX_SENTENCEPIECE_BYTES = (
    32 * 2**20
)  # too few for MAX_TOKENS pieces, which could be counted only slowly
MAX_TOKENS = 10_000_000
MAX_RESERVED_IDS = (
    100_000  # tekken.json states these as one number, so its size does not bound them
)
MAX_ID = 2**32 - 1  # tokenizers keeps ids in 32 bits
MAX_JSON_NESTING = 100
MAX_GGUF_NESTING = 8
MAX_PASTE_BYTES = 64 * 2**20
MAX_TEMPLATE_CHARACTERS = 100_000
TEMPLATE_FUEL = 100_000  # minijinja's measure of the time and memory that a rendering may take
TEMPLATE_SECONDS = 10


def need_memory(size: int) -> None:
    """Raise MemoryError if so many bytes cannot be had. A library in Rust would abort the process instead."""
    if size > 2**24:
        import mmap

        try:
            mmap.mmap(-1, size).close()
        except (OSError, OverflowError):
            raise MemoryError from None
