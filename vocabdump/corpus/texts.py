"""Turn the user's own files and streams into text."""

import codecs
import json
import locale
from collections.abc import Iterator
from typing import BinaryIO

from vocabdump.arguments import checked_path, option
from vocabdump.errors import VocabdumpError
from vocabdump.limits import MAX_PASTE_BYTES
from vocabdump.sources import inputs
from vocabdump.text.display import quote

BLOCK = 2**18  # bytes; a Windows console refuses a read of over 32 MiB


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


def encoding_of(head: bytes, stated: str | None = None) -> str:
    """Choose the encoding by a BOM, or else take the stated one, or else UTF-8.

    UTF-16 without a BOM is recognised by its NULs, as JSON parsers do.
    """
    detected = json.detect_encoding(head)
    has_no_bom = detected == "utf-8" or detected.endswith(("-le", "-be"))
    if stated and has_no_bom:
        return stated
    # Unlike JSON, a UTF-8 text may contain a single NUL.
    if has_no_bom and b"\0\0" not in (head[:4:2], head[1:4:2]):
        return "utf-8"
    return detected


def encoding_of_input(head: bytes, stated: str | None = None) -> str:
    """Choose the encoding of standard input. If it is not UTF-8, it is the locale's."""
    encoding = encoding_of(head, stated)
    if stated or _can_decode(head, encoding):
        return encoding
    return "utf-8" if _can_decode(head, "utf-8") else locale.getencoding()


def _can_decode(head: bytes, encoding: str) -> bool:
    try:
        codecs.getincrementaldecoder(encoding)().decode(head, final=len(head) < BLOCK)
    except UnicodeError:
        return False
    return True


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
            data = stream.read(MAX_PASTE_BYTES + 1)
    except OSError as error:
        raise cannot_read(path, error) from None
    if len(data) > MAX_PASTE_BYTES:
        raise VocabdumpError(
            f"it is over {MAX_PASTE_BYTES >> 20} MiB, the limit", "give it in parts", subject=path
        )
    try:
        return data.decode(encoding_of(data, encoding))
    except UnicodeError:
        raise wrong_encoding(path, encoding) from None
