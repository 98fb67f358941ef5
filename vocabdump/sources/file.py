"""One input file, read as far as needed: its first bytes, its content, its text, its JSON."""

import io
import json
import os
import re
from functools import cached_property
from typing import Any, BinaryIO

import orjson

from vocabdump.encoding import detect_encoding
from vocabdump.errors import VocabdumpError
from vocabdump.limits import MAX_FILE_BYTES, MAX_ID, MAX_JSON_NESTING, MAX_TOKENS
from vocabdump.readers.merges import without_merges
from vocabdump.text.display import quote

_HEAD_BYTES = 8192
AGAIN = "download or export it again"


class File:
    def __init__(self, path: str, content: bytes | None = None) -> None:
        self.path = path
        self.name = os.path.basename(path)
        self.warnings: list[str] = []
        if content is not None:
            self.content = content

    def error(self, problem: str) -> VocabdumpError:
        return VocabdumpError(f"{self.path}: {problem}")

    def damaged(self, problem: str) -> VocabdumpError:
        return self.error(f"{problem}; the file is cut short or damaged: {AGAIN}")

    def check_count(self, tokens: int) -> None:
        if tokens > MAX_TOKENS:
            raise self.damaged(f"it has more than {MAX_TOKENS:,} tokens, which is the limit")

    def check_id(self, id: object, key: str) -> int:
        if type(id) is not int or not 0 <= id <= MAX_ID:
            raise self.error(
                f"the id of {quote(key)} is {repr(id)[:40]}, but ids are whole numbers from 0 to {MAX_ID:,}; "
                f"correct it, or {AGAIN}"
            )
        return id

    def two_keys(self, id: int, first: str, second: str) -> VocabdumpError:
        return self.error(f"id {id} has two keys, {quote(first)} and {quote(second)}; give each its own id")

    def is_regular(self) -> bool:
        return os.path.isfile(self.path)

    def open(self) -> BinaryIO:
        """A stream that can seek. A pipe is read whole first."""
        if "content" in self.__dict__ or not self.is_regular():
            return io.BytesIO(self.content)
        return self._open()

    def _open(self) -> BinaryIO:
        try:
            return open(self.path, "rb")
        except FileNotFoundError:
            raise self.error(f"it is a link to a file that is gone; {AGAIN}") from None
        except OSError as error:
            raise self.error(f"cannot read it ({error.strerror}); check the path and its permissions") from None

    @cached_property
    def content(self) -> bytes:
        with self._open() as stream:
            size = os.fstat(stream.fileno()).st_size
            pieces = []
            total = 0
            while max(size, total) <= MAX_FILE_BYTES and (piece := stream.read(max(size - total, 2**20))):
                pieces.append(piece)
                total += len(piece)
        if max(size, total) > MAX_FILE_BYTES:
            raise self.error(f"it is over {MAX_FILE_BYTES >> 20} MiB, the limit; give the tokenizer's own file")
        return b"".join(pieces)

    @cached_property
    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(_HEAD_BYTES)

    @cached_property
    def opening(self) -> str:
        """The first text in the file, to recognise it by."""
        return self.head.decode(detect_encoding(self.head), "replace").lstrip("\ufeff \t\r\n")

    @cached_property
    def opening_lines(self) -> list[str]:
        return [line.strip() for line in re.split("[\r\n]+", self.opening)[:50] if line.strip()]

    def text(self) -> str:
        encoding = detect_encoding(self.head)
        try:
            return self.content.decode(encoding).lstrip("\ufeff")
        except UnicodeDecodeError as error:
            if error.end >= len(error.object):
                raise self.damaged("it ends in the middle of a character") from None
            raise self.error(
                f"it is not valid {encoding.removesuffix('-sig').upper()} at byte {error.start:,} (saved as GBK "
                f"or another legacy encoding?); save it as UTF-8, or {AGAIN}"
            ) from None

    @cached_property
    def utf8(self) -> bytes:
        """The content as UTF-8 with no BOM; not yet checked, if it was that already."""
        return self.content if detect_encoding(self.head) == "utf-8" else self.text().encode()

    def refuse_stand_ins(self) -> None:
        """Name the things that a failed download leaves in a file's place."""
        if not self.opening and len(self.head) < _HEAD_BYTES:
            raise self.error(f"the file is empty; {AGAIN}")
        if self.opening.startswith("version https://git-lfs"):
            raise self.error("this is a Git LFS pointer, not the file itself; run `git lfs pull`")
        if re.match(r"(?i)<(!doctype\s|html\b|head\b|body\b|\?xml\s|!--\s)", self.opening):
            raise self.error("this is an HTML page; download the raw file (on the Hub: /resolve/, not /blob/)")

    @cached_property
    def json(self) -> Any:
        """The parsed content of a large file. A list of merges may come out empty."""
        try:
            return orjson.loads(without_merges(self.utf8))
        except orjson.JSONDecodeError as error:
            if "memory" in error.msg:
                raise MemoryError from None
        return self.careful_json()  # reads NaN and Infinity, or says what is wrong

    @cached_property
    def json_object(self) -> dict[str, Any]:
        """The parsed content if it is a JSON object, else nothing: for recognising formats."""
        return self.json if self.opening.startswith("{") else {}

    def careful_json(self, on_object: Any = None) -> Any:
        """Parse with the standard library, which is slower but can show repeated keys to `on_object`."""
        text = self.text()
        try:
            document = json.loads(text, object_pairs_hook=on_object)
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}"
            if error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
                raise self.damaged(f"the JSON stops in the middle, at {where}") from None
            raise self.error(
                f"it is not valid JSON at {where} ({error.msg.removesuffix(' at')}); correct that, or {AGAIN}"
            ) from None
        except RecursionError:
            raise self._too_deep() from None
        except ValueError:
            raise self.damaged("it holds a number with thousands of digits") from None
        self.check_nesting(document)
        if re.search(r"\\u[dD][89a-fA-F]", text):
            try:
                json.dumps(document, ensure_ascii=False).encode()
            except UnicodeEncodeError as error:
                half = ord(error.object[error.start])
                raise self.error(f"it holds \\u{half:04x}, half of a surrogate pair; {AGAIN}") from None
        return document

    def check_nesting(self, document: object) -> None:
        level = [document]
        for _ in range(MAX_JSON_NESTING + 1):
            containers = [value for value in level if isinstance(value, dict | list | tuple)]
            if not containers:
                return
            level = [child for value in containers for child in (value.values() if isinstance(value, dict) else value)]
        raise self._too_deep()

    def _too_deep(self) -> VocabdumpError:
        return self.damaged(f"its JSON is nested more than {MAX_JSON_NESTING} deep, which is the limit")
