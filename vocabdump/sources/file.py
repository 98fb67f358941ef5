"""One input file, read only as far as needed: its first bytes, its content or its text."""

import codecs
import io
import json
import os
import re
from functools import cached_property
from typing import BinaryIO

from vocabdump.errors import VocabdumpError
from vocabdump.limits import MAX_FILE_BYTES
from vocabdump.sources import inputs

_HEAD_BYTES = 8192
LFS_POINTER = "version https://git-lfs"
PARQUET_MARK = b"PAR1"  # at both ends of such a file
AGAIN = "download or export it again"


class File:
    def __init__(self, path: str, content: bytes | None = None, *, is_input: bool = True) -> None:
        """Name a file. With `is_input=False` it is only looked at, so an output may replace it."""
        self.path = path
        self.name = os.path.basename(path)
        self.is_remote = False
        self.beside: dict[str, File] = {}  # the other files of its model that may be read, by name
        self.stated_spelling = ""  # by those files, if they imply one
        self.warnings: list[str] = []  # what its reader has to say
        self.notes: list[str] = []
        self._is_input = is_input
        if content is not None:
            self.content = content

    def error(self, problem: str, advice: str = "") -> VocabdumpError:
        return VocabdumpError(problem, advice, subject=self.path)

    def damaged(self, problem: str) -> VocabdumpError:
        return self.error(problem, f"the file is cut short or damaged: {AGAIN}")

    def over_limit(self, problem: str) -> VocabdumpError:
        return self.error(
            f"{problem}, which is the limit",
            "check that it is the right file, or give a smaller one",
        )

    def open(self) -> BinaryIO:
        """Open a stream that can seek. A pipe is read whole first."""
        if "content" in self.__dict__ or not os.path.isfile(self.path):
            return io.BytesIO(self.content)
        return self._open()

    def _open(self) -> BinaryIO:
        try:
            if self._is_input:
                inputs.remember(self.path)
            return open(self.path, "rb")
        except FileNotFoundError:
            raise self.error("it is a link to a file that is gone", AGAIN) from None
        except OSError as error:
            raise self.error(
                f"cannot read it ({error.strerror})", "check the path and its permissions"
            ) from None

    @cached_property
    def content(self) -> bytes:
        with self._open() as stream:
            size = os.fstat(stream.fileno()).st_size  # 0 for a pipe
            if size <= MAX_FILE_BYTES:
                content = stream.read(size or MAX_FILE_BYTES + 1)
                size = len(content)
        if size > MAX_FILE_BYTES:
            raise self.error(
                f"it is over {MAX_FILE_BYTES >> 20} MiB, the limit", "give the tokenizer's own file"
            )
        return content

    @cached_property
    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(_HEAD_BYTES)

    @property
    def encoding(self) -> str:
        return json.detect_encoding(self.head)

    @property
    def is_text(self) -> bool:
        """Whether the start is text. A word in a list can be the signature of a binary format."""
        try:
            return "\0" not in codecs.getincrementaldecoder(self.encoding)().decode(self.head)
        except UnicodeDecodeError:
            return False

    @property
    def is_lfs_pointer(self) -> bool:
        return self.first_text.startswith(LFS_POINTER)

    @cached_property
    def first_text(self) -> str:
        """The start of the file, to recognise it by."""
        return self.head.decode(self.encoding, "replace").lstrip("\ufeff \t\r\n")

    @cached_property
    def first_lines(self) -> list[str]:
        lines = re.split("[\r\n]+", self.first_text)[:50]
        return [line.strip() for line in lines if line.strip()]

    def count_first_lines(self, pattern: re.Pattern[str]) -> int:
        """Count the `first_lines` that match a pattern as a whole."""
        return sum(1 for line in self.first_lines if pattern.fullmatch(line))

    def text(self) -> str:
        try:
            return self.content.decode(self.encoding).lstrip("\ufeff")
        except UnicodeDecodeError as error:
            if error.end >= len(error.object):
                raise self.damaged("it ends in the middle of a character") from None
            raise self.error(
                f"it is not valid {self.encoding.removesuffix('-sig').upper()} at byte "
                f"{error.start:,} (saved as GBK or another legacy encoding?)",
                f"save it as UTF-8, or {AGAIN}",
            ) from None

    @cached_property
    def utf8(self) -> bytes:
        """The content as UTF-8 without a BOM. If it was stored that way, it is not checked here."""
        return self.content if self.encoding == "utf-8" else self.text().encode()
