"""Decompress gzip, xz, bz2 and zstd, to the last byte.

The files of Python's `lzma` and `bz2` stop in silence at padding, and at damage in a later stream.
So their decompressors are run here, one for each stream.
"""

import re
import sys
from collections.abc import Iterator
from typing import Any, BinaryIO

BLOCK = 2**18  # bytes; a Windows console refuses a read of over 32 MiB
_STARTS = {
    "gzip": rb"\x1f\x8b",
    "xz": rb"\xfd7zXZ\0",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P)",  # a text could start with "BZh"
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",  # the second is a skippable frame
}
_PADDING = {"xz": 4, "bz2": 1}  # NUL bytes may follow a stream, in multiples of this


def compression_of(head: bytes) -> str | None:
    return next((name for name, start in _STARTS.items() if re.match(start, head)), None)


def decompressed_blocks(file: BinaryIO, format: str) -> Iterator[bytes]:
    """Give the content of all streams in a file. Each library has errors of its own."""
    if format == "gzip":
        import gzip

        with gzip.open(file) as members:
            yield from iter(lambda: members.read(BLOCK), b"")
        return
    data = file.read(BLOCK)
    while data:
        stream = _decompressor(format)
        yield stream.decompress(data, BLOCK)
        while not stream.eof:
            data = file.read(BLOCK) if stream.needs_input else b""
            if stream.needs_input and not data:
                raise EOFError("it ends inside a stream")
            yield stream.decompress(data, BLOCK)
        data = stream.unused_data or file.read(BLOCK)
        if format in _PADDING:
            data = _after_padding(data, file, _PADDING[format])


def _decompressor(format: str) -> Any:
    if format == "xz":
        import lzma

        return lzma.LZMADecompressor(lzma.FORMAT_XZ)
    if format == "bz2":
        import bz2

        return bz2.BZ2Decompressor()
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    largest = zstd.DecompressionParameter.window_log_max  # `zstd --long=31` needs it
    return zstd.ZstdDecompressor(options={largest: largest.bounds()[1]})


def _after_padding(data: bytes, file: BinaryIO, unit: int) -> bytes:
    """Return the start of the next stream, or nothing at the end of the file."""
    padding = 0
    while data and not data.strip(b"\0"):
        padding += len(data)
        data = file.read(BLOCK)
    rest = data.lstrip(b"\0")
    if (padding + len(data) - len(rest)) % unit:
        raise OSError("the padding after a stream has a wrong length")
    return rest
