"""Open the user's own files and streams: decompress them, and turn their bytes into text."""

import codecs
import io
import json
from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO, NamedTuple

from vocabdump.arguments import checked_path, option
from vocabdump.corpus.compressed import BLOCK, compression_of, decompressed_blocks
from vocabdump.errors import VocabdumpError
from vocabdump.limits import MAX_PASTE_BYTES
from vocabdump.sources import inputs
from vocabdump.sources.file import AGAIN
from vocabdump.text.display import quote

STDIN = "standard input"
BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class NotText(VocabdumpError):
    """A file is binary."""


class Piped(NamedTuple):
    """A pipe, or a copy of it. The final newline of standard input is not part of the text."""

    stream: BinaryIO
    name: str = STDIN


class _Bytes(io.RawIOBase):
    """Reads another object's `read`. Closing this leaves that object open."""

    def __init__(self, file: Any, is_text: bool = False) -> None:
        self._file = file
        self._is_text = is_text
        self._has_ended = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._has_ended:
            return 0
        size = len(buffer) // 4 if self._is_text else len(buffer)  # a character has up to 4 bytes
        block = self._file.read(size)
        # A short block is the last. If we read on, a terminal would wait for a second end of input.
        self._has_ended = isinstance(self._file, io.BufferedReader) and len(block) < size
        data = block.encode() if self._is_text else block
        buffer[: len(data)] = data
        return len(data)


class _Decompressed(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes], name: str) -> None:
        self._blocks = filter(None, blocks)
        self._name = name
        self._rest = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        """Fill the buffer, so that the start of the content can be looked at in one piece."""
        try:
            while len(self._rest) < len(buffer) and (block := next(self._blocks, b"")):
                self._rest += block
        except MemoryError:
            raise
        except Exception as error:
            raise VocabdumpError(
                f"this compressed file is damaged or cut short ({error})", AGAIN, subject=self._name
            ) from None
        data, self._rest = self._rest[: len(buffer)], self._rest[len(buffer) :]
        buffer[: len(data)] = data
        return len(data)


def open_bytes(file: Any, name: str) -> io.BufferedReader:
    """Wrap an open file, so that its start can be looked at and its content is decompressed.

    A file that gives strings is read as UTF-8. Closing the result leaves the file open.
    """
    stream: io.BufferedReader = io.BufferedReader(
        _Bytes(file, isinstance(file.read(0), str)), BLOCK
    )
    if format := compression_of(stream.peek()):
        return io.BufferedReader(_Decompressed(decompressed_blocks(stream, format), name), BLOCK)
    return stream


def is_compressed(stream: io.BufferedReader) -> bool:
    return isinstance(stream.raw, _Decompressed)


def is_open_file(value: object) -> bool:
    return isinstance(value, Piped) or callable(getattr(value, "read", None))


def name_of(file: object) -> str:
    name = getattr(file, "name", None)
    return name if isinstance(name, str) and name else "<stream>"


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


def decoded(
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
    elif head.startswith(BOMS) and not codecs.lookup(encoding).name.startswith(
        detected.removesuffix("-sig")
    ):
        raise VocabdumpError(
            f"it starts with a BOM of another encoding than {encoding}",
            f"leave out {option('encoding')}",
            subject=name,
        )
    elif head.startswith(bom := "\ufeff".encode(encoding, "ignore")):
        stream.read(len(bom))
    return io.TextIOWrapper(stream, encoding, errors, newline="")


def without_final_newline(text: str) -> str:
    return text[:-2] if text.endswith("\r\n") else text.removesuffix("\n")


def wrong_encoding(name: str, stated: str | None) -> VocabdumpError:
    if stated:
        return VocabdumpError(
            f"it is not {stated} text", f"check {option('encoding')}", subject=name
        )
    return VocabdumpError(
        "it is not UTF-8 text",
        f"state its encoding, as in {option('encoding', 'gbk')}, or save it as UTF-8",
        subject=name,
    )


def cannot_read(name: str, error: OSError) -> VocabdumpError:
    return VocabdumpError(
        f"cannot read it ({error.strerror or error})", "check the path", subject=name
    )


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
    data = b"".join(islice(blocks_of(open_bytes(stream, name)), MAX_PASTE_BYTES // BLOCK + 1))
    check_size(len(data), name)
    try:
        return decoded(io.BufferedReader(io.BytesIO(data)), name, encoding, errors).read()
    except UnicodeError:
        raise wrong_encoding(name, encoding) from None


def check_size(size: int, name: str) -> None:
    """Refuse a text that is too large to keep in memory."""
    if size > MAX_PASTE_BYTES:
        raise VocabdumpError(
            f"it is over {MAX_PASTE_BYTES >> 20} MiB, the limit", "give it in parts", subject=name
        )
