"""Turn the user's own files and streams into text."""

import codecs
import io
import json
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

from vocabdump.arguments import checked_path, option
from vocabdump.errors import VocabdumpError
from vocabdump.limits import MAX_PASTE_BYTES
from vocabdump.sources import inputs
from vocabdump.text.display import quote

BLOCK = 2**18  # bytes; a Windows console refuses a read of over 32 MiB
_BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class NotText(VocabdumpError):
    """A file cannot be read as text or records. In a folder, such a file is skipped."""


class WrongEncoding(NotText):
    """A file is not in the encoding that it was read in."""


def check_encoding(encoding: str | None) -> None:
    """Refuse a name that is not that of a text encoding."""
    if encoding is None:
        return
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise VocabdumpError(
            f"{option('encoding')} knows no encoding {quote(encoding)}",
            "give one such as gbk, gb18030, big5, shift_jis or cp1252",
        ) from None


def as_text(
    stream: io.BufferedReader, name: str, encoding: str | None, errors: str = "strict"
) -> io.TextIOWrapper:
    """Read bytes as text: in the encoding that the user states, or else by their BOM, or as UTF-8.

    The BOM is dropped, and line ends stay as they are.
    """
    head = stream.peek()
    detected = json.detect_encoding(head)
    if encoding is None:
        # JSON has no NUL, so one is a sign of UTF-16 there. In other text it takes two.
        is_one_nul = detected.endswith(("-le", "-be")) and b"\0\0" not in (head[:4:2], head[1:4:2])
        encoding = "utf-8" if is_one_nul else detected
    elif head.startswith(_BOMS) and not codecs.lookup(encoding).name.startswith(
        detected.removesuffix("-sig")
    ):
        raise WrongEncoding(
            f"it starts with a BOM of another encoding than {encoding}",
            f"leave out {option('encoding')}",
            subject=name,
        )
    elif head.startswith(bom := "\ufeff".encode(encoding, "ignore")):
        stream.read(len(bom))
    return io.TextIOWrapper(stream, encoding, errors, newline="")


def without_final_newline(text: str) -> str:
    return text[:-2] if text.endswith("\r\n") else text.removesuffix("\n")


def wrong_encoding(name: str, stated: str | None) -> WrongEncoding:
    if stated:
        return WrongEncoding(
            f"it is not {stated} text", f"check {option('encoding')}", subject=name
        )
    return WrongEncoding(
        "it is not UTF-8 text",
        f"state its encoding, as in {option('encoding', 'gbk')}, or save it as UTF-8",
        subject=name,
    )


def cannot_read(name: str, error: OSError) -> NotText:
    return NotText(f"cannot read it ({error.strerror or error})", "check the path", subject=name)


def blocks_of(stream: BinaryIO) -> Iterator[bytes]:
    """Read a stream in blocks, up to the first short one.

    If it read on, a terminal would wait for a second end of input.
    """
    while len(block := stream.read(BLOCK)) == BLOCK:
        yield block
    yield block


def read_text(path: str, encoding: str | None = None) -> str:
    """Read a whole file exactly as it is stored, but without a BOM."""
    try:
        inputs.remember(checked_path(path))
        with open(path, "rb") as stream:
            return read_whole(stream, path, encoding)
    except OSError as error:
        raise cannot_read(path, error) from None


def read_whole(stream: BinaryIO, name: str, encoding: str | None, errors: str = "strict") -> str:
    """Read a text that must fit into memory."""
    data = b"".join(islice(blocks_of(stream), MAX_PASTE_BYTES // BLOCK + 1))
    if len(data) > MAX_PASTE_BYTES:
        raise VocabdumpError(
            f"it is over {MAX_PASTE_BYTES >> 20} MiB, the limit", "give it in parts", subject=name
        )
    try:
        return as_text(io.BufferedReader(io.BytesIO(data)), name, encoding, errors).read()
    except UnicodeError:
        raise wrong_encoding(name, encoding) from None
