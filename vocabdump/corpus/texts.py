"""The user's own text, from a file or a stream."""

import json
from collections.abc import Iterator
from typing import BinaryIO

from vocabdump.arguments import checked_path
from vocabdump.errors import VocabdumpError
from vocabdump.limits import MAX_PASTE_BYTES
from vocabdump.sources import inputs

BLOCK = 2**18  # bytes; a Windows console refuses a read of over 32 MiB


def blocks_of(stream: BinaryIO) -> Iterator[bytes]:
    """It stops at the first short block, or a terminal would wait for a second end of input."""
    while len(block := stream.read(BLOCK)) == BLOCK:
        yield block
    yield block


def encoding_of(head: bytes) -> str:
    """By a BOM, or by the NULs of UTF-16; unlike JSON, a text may also just hold a NUL."""
    detected = json.detect_encoding(head)
    holds_a_nul = detected.endswith(("-le", "-be")) and b"\0\0" not in (head[:4:2], head[1:4:2])
    return "utf-8" if holds_a_nul else detected


def read_text(path: str) -> str:
    """Exactly as it is stored, less a BOM."""
    try:
        inputs.remember(checked_path(path))
        with open(path, "rb") as stream:
            data = stream.read(MAX_PASTE_BYTES + 1)
        if len(data) > MAX_PASTE_BYTES:
            raise VocabdumpError(
                f"it is over {MAX_PASTE_BYTES >> 20} MiB, the limit",
                "give it in parts",
                subject=path,
            )
        return data.decode(encoding_of(data))
    except OSError as error:
        raise VocabdumpError(
            f"cannot read it ({error.strerror})", "check the path", subject=path
        ) from None
    except UnicodeDecodeError as error:
        raise VocabdumpError(
            f"it is not UTF-8 text (at byte {error.start:,})", "save it as UTF-8", subject=path
        ) from None
