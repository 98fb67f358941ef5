"""The start of a GGUF file: its key-value section, and the list of its tensors."""

import io
import os
import struct
from collections.abc import Callable, Container
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple

from vocabdump.errors import VocabdumpError
from vocabdump.limits import MAX_FILE_BYTES, MAX_GGUF_NESTING
from vocabdump.readers.checks import check_count
from vocabdump.sources.file import File

_STRING = 8
_ARRAY = 9
_SCALARS = {
    0: "B",
    1: "b",
    2: "H",
    3: "h",
    4: "I",
    5: "i",
    6: "f",
    7: "?",
    10: "Q",
    11: "q",
    12: "d",
}
_WINDOW = 2**20
_MAX_ENTRIES = 100_000  # real files have under a hundred; it also bounds an array of arrays


class Deferred(NamedTuple):
    """A value that has been checked, but is built only when it is needed."""

    path: str
    order: str
    content: bytes  # its type, and then the value

    def read(self) -> Any:
        cursor = _Cursor(File(self.path), io.BytesIO(self.content))
        cursor.order = self.order
        return cursor.value(cursor.number("I"), keep=True)


class TensorInfo(NamedTuple):
    name: str
    shape: list[int]  # rows first
    type: int
    start: int  # in the file


def read_metadata(
    file: File, wanted: Callable[[str], bool], deferred: Container[str] = ()
) -> tuple[dict[str, Any], int | None]:
    """Read the values of the wanted keys, with strings as bytes, and the embedding's rows."""
    with file.open() as stream:
        cursor = _Cursor(file, stream)
        tensors = _start(cursor)
        entries = _entries(cursor, wanted, deferred)
        return entries, _embedding_rows(cursor, tensors)


def _embedding_rows(cursor: "_Cursor", tensors: int) -> int | None:
    with suppress(VocabdumpError):  # people download only the start of a file for its vocabulary
        for _ in range(min(tensors, _MAX_ENTRIES)):
            info = _tensor_info(cursor)
            if info.name == "token_embd.weight" and len(info.shape) == 2:
                return info.shape[0]
    return None


def read_tensor_infos(file: File) -> list[TensorInfo]:
    """Read the list of tensors, which follows the metadata."""
    with file.open() as stream:
        cursor = _Cursor(file, stream)
        count = _start(cursor)
        entries = _entries(cursor, lambda key: key == "general.alignment", ())
        alignment = entries.get("general.alignment", 32)
        if count > _MAX_ENTRIES or type(alignment) is not int or alignment < 1:
            raise file.damaged("its list of tensors is not valid")
        if cursor.order == ">":
            raise file.error(
                "its weights are big-endian, which is not read", "give a little-endian file"
            )
        infos = [_tensor_info(cursor) for _ in range(count)]
    padding = -cursor.offset % alignment
    return [info._replace(start=cursor.offset + padding + info.start) for info in infos]


def _tensor_info(cursor: "_Cursor") -> TensorInfo:
    name = cursor.name()
    dimensions = cursor.number("I")
    if dimensions > 4:
        raise cursor.file.damaged("its list of tensors is not valid")
    shape = [cursor.number("Q") for _ in range(dimensions)]
    return TensorInfo(name, shape[::-1], type=cursor.number("I"), start=cursor.number("Q"))


def _start(cursor: "_Cursor") -> int:
    """Check the version, and return the number of tensors."""
    version = cursor.take(8)[4:]
    cursor.order = ">" if version[:2] == b"\0\0" else "<"
    (number,) = struct.unpack(cursor.order + "I", version)
    if number not in (2, 3):
        raise cursor.file.error(
            f"it is GGUF version {number}, and only 2 and 3 are known", "convert the model again"
        )
    return int(cursor.number("Q"))


def _entries(
    cursor: "_Cursor", wanted: Callable[[str], bool], deferred: Container[str]
) -> dict[str, Any]:
    entries = {}
    for _ in range(cursor.count(least_bytes=13, most=_MAX_ENTRIES)):
        key = cursor.name()
        start = cursor.offset
        value = cursor.value(cursor.number("I"), keep=wanted(key) and key not in deferred)
        if key in deferred:
            cursor.stream.seek(start)
            entries[key] = Deferred(
                cursor.file.path, cursor.order, cursor.stream.read(cursor.offset - start)
            )
        elif wanted(key):
            entries[key] = value
    return entries


class _Cursor:
    """Reads through a sliding window, and checks each length before it allocates."""

    def __init__(self, file: File, stream: BinaryIO) -> None:
        self.file = file
        self.stream = stream
        self.order = "<"
        self.size = stream.seek(0, os.SEEK_END)
        self.window = b""
        self.window_start = 0
        self.position = 0  # in the window

    @property
    def offset(self) -> int:
        return self.window_start + self.position

    def check_room(self, length: int) -> None:
        offset = self.offset
        if offset + length > self.size:
            raise self.file.damaged(
                f"at byte {offset:,} its GGUF metadata needs {length:,} more bytes, but the file "
                f"has {self.size:,}"
            )
        if offset + length > MAX_FILE_BYTES:
            raise self.file.damaged(
                f"its GGUF metadata claims more than {MAX_FILE_BYTES >> 20} MiB, the limit"
            )

    def take(self, length: int, keep: bool = True) -> bytes:
        """Move past the next bytes, and return them if `keep` is set."""
        self.check_room(length)
        if keep and self.position + length > len(self.window):
            self.window_start += self.position
            self.stream.seek(self.window_start)
            self.window = self.stream.read(max(length, _WINDOW))
            self.position = 0
        self.position += length
        return self.window[self.position - length : self.position] if keep else b""

    def name(self) -> str:
        return self.strings(1, keep=True)[0].decode(errors="replace")

    def number(self, code: str) -> Any:
        return struct.unpack(self.order + code, self.take(struct.calcsize(self.order + code)))[0]

    def count(self, least_bytes: int, most: int | None = None) -> int:
        count: int = self.number("Q")
        self.check_room(count * least_bytes)
        check_count(self.file, count)
        if most is not None and count > most:
            raise self.file.damaged(
                f"its GGUF metadata claims {count:,} entries, and the limit is {most:,}"
            )
        return count

    def strings(self, count: int, keep: bool) -> list[bytes]:
        """Move past `count` strings. The result is their content only if `keep` is set."""
        strings: list[bytes] = []
        while count:
            count -= self._strings_in_window(count, strings if keep else None)
            if count:  # the next one reaches beyond the window
                strings.append(self.take(self.number("Q"), keep))
                count -= 1
        return strings

    def _strings_in_window(self, most: int, kept: list[bytes] | None) -> int:
        """Move past the strings that lie wholly inside the window, and return their number."""
        unpack = struct.Struct(self.order + "Q").unpack_from
        window = self.window
        position = self.position
        end = len(window)
        done = 0
        while done < most and position + 8 <= end:
            stop = position + 8 + unpack(window, position)[0]
            if stop > end:
                break
            if kept is not None:
                kept.append(window[position + 8 : stop])
            position = stop
            done += 1
        self.position = position
        return done

    def value(self, value_type: int, keep: bool, depth: int = 0) -> Any:
        """Move past one value. The result is its content only if `keep` is set."""
        if value_type in _SCALARS:
            return self.number(_SCALARS[value_type])
        if value_type == _STRING:
            strings = self.strings(1, keep)
            return strings[0] if keep else None
        if value_type == _ARRAY:
            return self._array(keep, depth)
        raise self.file.damaged(f"its GGUF metadata has a value of unknown type {value_type}")

    def _array(self, keep: bool, depth: int) -> list[Any] | None:
        if depth >= MAX_GGUF_NESTING:
            raise self.file.damaged(
                f"its GGUF arrays are nested more than {MAX_GGUF_NESTING} deep, the limit"
            )
        item_type = self.number("I")
        if item_type == _STRING:
            return self.strings(self.count(least_bytes=8), keep)
        if item_type in _SCALARS:
            code = _SCALARS[item_type]
            width = struct.calcsize(self.order + code)
            count = self.count(width)
            data = self.take(count * width, keep)
            return list(struct.unpack(f"{self.order}{count}{code}", data)) if keep else None
        count = self.count(least_bytes=12, most=_MAX_ENTRIES)
        return [self.value(item_type, keep, depth + 1) for _ in range(count)]
