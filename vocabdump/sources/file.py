"""One input file, read as far as needed: its first bytes, its content, its text."""

import io
import json
import os
import re
from functools import cached_property
from typing import Any, BinaryIO

from vocabdump.errors import VocabdumpError
from vocabdump.limits import MAX_FILE_BYTES
from vocabdump.sources import inputs

_HEAD_BYTES = 8192
AGAIN = "download or export it again"


class File:
    def __init__(self, path: str, content: bytes | None = None, *, is_input: bool = True) -> None:
        self.path = path
        self.is_remote = False
        self._is_input = is_input  # else it is only looked at, and an output may replace it
        self.beside: dict[str, File] = {}  # the other files of its model that may be read, by name
        self.name = os.path.basename(path)
        self.warnings: list[str] = []
        self.parsed: dict[
            object, Any
        ] = {}  # so that recognising a format and reading it share one parse
        if content is not None:
            self.content = content

    def error(self, problem: str) -> VocabdumpError:
        return VocabdumpError(f"{self.path}: {problem}")

    def damaged(self, problem: str) -> VocabdumpError:
        return self.error(f"{problem}; the file is cut short or damaged: {AGAIN}")

    def over_limit(self, problem: str) -> VocabdumpError:
        return self.error(
            f"{problem}, which is the limit; check that it is the right file, or give a smaller one"
        )

    def open(self) -> BinaryIO:
        """A stream that can seek. A pipe is read whole first."""
        if "content" in self.__dict__ or not os.path.isfile(self.path):
            return io.BytesIO(self.content)
        return self._open()

    def _open(self) -> BinaryIO:
        try:
            if self._is_input:
                inputs.remember(self.path)
            return open(self.path, "rb")
        except FileNotFoundError:
            raise self.error(f"it is a link to a file that is gone; {AGAIN}") from None
        except OSError as error:
            raise self.error(
                f"cannot read it ({error.strerror}); check the path and its permissions"
            ) from None

    @cached_property
    def content(self) -> bytes:
        with self._open() as stream:
            size = os.fstat(stream.fileno()).st_size  # 0 for a pipe
            content = b"" if size > MAX_FILE_BYTES else stream.read(size or MAX_FILE_BYTES + 1)
        if max(size, len(content)) > MAX_FILE_BYTES:
            raise self.error(
                f"it is over {MAX_FILE_BYTES >> 20} MiB, the limit; give the tokenizer's own file"
            )
        return content

    @cached_property
    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(_HEAD_BYTES)

    @property
    def encoding(self) -> str:
        return json.detect_encoding(self.head)

    @cached_property
    def first_text(self) -> str:
        """The start of the file, to recognise it by."""
        return self.head.decode(self.encoding, "replace").lstrip("\ufeff \t\r\n")

    @cached_property
    def first_lines(self) -> list[str]:
        return [line.strip() for line in re.split("[\r\n]+", self.first_text)[:50] if line.strip()]

    def text(self) -> str:
        try:
            return self.content.decode(self.encoding).lstrip("\ufeff")
        except UnicodeDecodeError as error:
            if error.end >= len(error.object):
                raise self.damaged("it ends in the middle of a character") from None
            raise self.error(
                f"it is not valid {self.encoding.removesuffix('-sig').upper()} at byte {error.start:,} (saved as "
                f"GBK or another legacy encoding?); save it as UTF-8, or {AGAIN}"
            ) from None

    @cached_property
    def utf8(self) -> bytes:
        """The content as UTF-8 with no BOM; not yet checked, if it was that already."""
        return self.content if self.encoding == "utf-8" else self.text().encode()
