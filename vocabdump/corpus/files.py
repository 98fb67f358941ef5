"""The user's corpus as a stream of texts. A file gives one text, or records with texts in them."""

import gzip
import io
import os
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from vocabdump.arguments import checked_path, option
from vocabdump.corpus import records
from vocabdump.corpus.fields import FieldError, field_advice, values_at
from vocabdump.corpus.folders import is_metadata, walk
from vocabdump.corpus.kinds import DataKind, binary_kind, delimiter_of, kind_by_name, text_kind
from vocabdump.corpus.records import Entry
from vocabdump.corpus.streams import StandardInput, buffered, name_of
from vocabdump.corpus.texts import (
    BLOCK,
    NotText,
    WrongEncoding,
    as_text,
    cannot_read,
    without_final_newline,
    wrong_encoding,
)
from vocabdump.errors import VocabdumpError
from vocabdump.notes import first_few, plural, warning
from vocabdump.reporter import Advance
from vocabdump.sources import inputs
from vocabdump.sources.file import AGAIN

Text = str | Iterator[str]  # whole, or in blocks
_NAMED = 10
_SURROGATE = re.compile("[\ud800-\udfff]")
_BINARY_READERS = {
    DataKind.PARQUET: records.parquet_rows,
    DataKind.ARROW_FILE: records.arrow_file_rows,
    DataKind.ARROW_STREAM: records.arrow_stream_rows,
}


class NothingRead(VocabdumpError):
    """A folder has no file that can be counted."""


class _WrongField(VocabdumpError):
    """The field does not lead to text in some record."""


class Corpus:
    """Reads texts, and collects notes on what it skips.

    Each text must be read to its end before the next is asked for.
    """

    def __init__(
        self, field: str | None, encoding: str | None, advance: Advance = lambda size: None
    ) -> None:
        self._field = field
        self._encoding = encoding
        self._advance = advance
        self._metadata: list[str] = []
        self._undecodable: list[str] = []
        self._skipped: list[str] = []
        self._first_reason: VocabdumpError | None = None  # why a file was skipped
        self._nulls: Counter[str] = Counter()
        self._warnings: dict[str, str] = {}  # one of each kind

    @property
    def notes(self) -> list[str]:
        notes = [
            f"{name}: skipped {plural(count, 'text')} whose value is null or missing"
            for name, count in self._nulls.items()
        ]
        if self._metadata:
            notes.append(f"skipped, because it is metadata: {_listed(self._metadata)}")
        if self._skipped:
            what = "text" if self._field is None else "a data file with that field"
            notes.append(f"skipped, because it is not {what}: {_listed(self._skipped)}")
        if self._undecodable:
            error = wrong_encoding("", self._encoding)
            notes.append(warning(f"skipped {_listed(self._undecodable)}: {error.detail}"))
        return [*notes, *self._warnings.values()]

    def nothing_read(self, folder: str) -> NothingRead:
        """Make the error for a folder in which every file was skipped."""
        reason = self._first_reason
        if reason:
            return NothingRead(
                f"nothing was read ({reason.summary})", reason.advice, subject=folder
            )
        what = "text file" if self._field is None else "data file (JSON, CSV, Parquet or Arrow)"
        return NothingRead(
            f"nothing was read, because it has no {what}", "check the path", subject=folder
        )

    def files_in(self, folder: str) -> Iterator[str]:
        """List the files of a folder that can be counted."""
        for path in walk(folder, self._skipped):
            if self.accepts(path):
                yield path
            elif os.path.isfile(path):
                self._advance(os.path.getsize(path))

    def accepts(self, path: str) -> bool:
        """Tell whether a file that lies in a folder is counted. If not, it gets a note."""
        if is_metadata(path):
            self._metadata.append(path)
            return False
        kind = kind_by_name(path)
        if not os.path.isfile(path) or (self._field is not None and kind is DataKind.TEXT):
            self._skipped.append(path)
            return False
        try:
            Corpus(self._field, self._encoding).try_out(path, kind)
        except WrongEncoding as error:
            self._undecodable.append(path)
            self._first_reason = error
        except (NotText, _WrongField) as error:
            self._skipped.append(path)
            self._first_reason = self._first_reason or error
        else:
            return True
        return False

    def try_out(self, path: str, kind: DataKind) -> None:
        """Raise an error for a file that should be skipped, before any part of it is counted."""
        if self._field is None:
            for text in self._file(path):
                sum(map(len, text))
        elif kind is DataKind.CSV:  # a table without the field may only list files or labels
            next(self._file(path), None)

    def file(self, path: str) -> Iterator[Text]:
        with _errors(path, self._encoding):
            inputs.remember(checked_path(path))
        return self._file(path)

    def _file(self, path: str) -> Iterator[Text]:
        with _errors(path, self._encoding), open(path, "rb") as file:
            yield from self._read(file, path)

    def open_file(self, file: Any) -> Iterator[Text]:
        """Read a file that is open for bytes or for text, or standard input."""
        is_input = isinstance(file, StandardInput)
        name = "standard input" if is_input else name_of(file)
        with _errors(name, self._encoding):
            yield from self._read(file.stream if is_input else file, name, is_input)

    def frame(self, frame: Any) -> Iterator[str]:
        name = f"the {type(frame).__name__}"
        return self._texts(records.frame_rows(frame, name, self._field), name)

    def record(self, record: Mapping[str, Any], number: int) -> Iterator[str]:
        return self._texts([Entry("item", number, record)], "texts")

    def _read(self, file: Any, name: str, is_input: bool = False) -> Iterator[Text]:
        stored = buffered(file)
        stream = _unzipped(stored)
        head = stream.peek()
        if kind := binary_kind(head):
            whole = stream
            if stream is stored and _can_seek(file):
                whole = file
                file.seek(-len(head), os.SEEK_CUR)
            entries = _BINARY_READERS[kind](whole, name, self._field)
            yield from self._metered(self._texts(entries, name), file)
            return

        stated = "utf-8" if isinstance(file.read(0), str) else self._encoding
        text = as_text(stream, name, stated)
        start = head.decode(text.encoding, "ignore")
        if "\0" in start[:4096]:
            raise NotText(
                "it is not text (it contains NUL bytes)",
                "give text, JSON, CSV, Parquet or Arrow",
                subject=name,
            )
        kind = text_kind(start, name, self._field)
        if self._field is None or kind is DataKind.TEXT:
            self._warn_of_one_text(kind, name)
            blocks = _blocks(text, name, self._encoding)
            yield self._metered(_less_final_newline(blocks) if is_input else blocks, file)
            return

        if kind is DataKind.CSV:
            entries = records.csv_rows(text, name, delimiter_of(start, name, self._field))
        elif kind is DataKind.JSON:
            entries = records.json_document(text, name)
        else:
            entries = records.json_lines(text, name)
        yield from self._metered(self._texts(entries, name), file)

    def _warn_of_one_text(self, kind: DataKind, name: str) -> None:
        if self._field is not None:
            text = f"{name} has no records with fields, so it was counted as one text"
            self._warnings.setdefault("plain", warning(text))
        elif kind is not DataKind.TEXT:
            text = (
                f"{name} is {kind.value}, but was counted as one text, with its markup; "
                f"{option('field')} counts one field of each record"
            )
            self._warnings.setdefault("records", warning(text))

    def _texts(self, entries: Iterable[Entry], name: str) -> Iterator[str]:
        """Pick the texts out of each record."""
        number = 0
        for unit, number, record in entries:
            if self._field is None:
                problem = "it contains records, and not one text"
                raise NotText(problem, field_advice(record), subject=name)
            try:
                values = values_at(record, self._field)
            except FieldError as error:
                problem = f"{unit} {number:,} {error}"
                raise _WrongField(problem, field_advice(record), subject=name) from None
            for value in values:
                if value is None:
                    self._nulls[name] += 1
                elif not value.isascii() and _SURROGATE.search(value):
                    problem = f"{unit} {number:,} contains half of a surrogate pair"
                    raise VocabdumpError(problem, "repair or remove it", subject=name)
                else:
                    yield value
        if not number:
            self._warnings.setdefault("empty", warning(f"{name} has no records"))

    def _metered(self, texts: Iterable[str], file: Any) -> Iterator[str]:
        """Pass texts on, and report the progress through their file now and then."""
        reported = 0
        pending = 0  # characters since the last report
        for text in texts:
            pending += len(text) + 1
            if pending >= BLOCK // 4:
                reported = self._report(file, reported, pending)
                pending = 0
            yield text
        self._report(file, reported, pending)

    def _report(self, file: Any, reported: int, pending: int) -> int:
        place: int = file.tell() if _can_seek(file) else reported + pending
        self._advance(max(place - reported, 0))
        return max(place, reported)


def _listed(paths: list[str]) -> str:
    return first_few(paths, _NAMED)


def _can_seek(file: Any) -> bool:
    """Tell whether a file has cheap positions in bytes."""
    return (
        isinstance(file, io.BufferedReader | io.BufferedRandom | io.BytesIO | io.FileIO)
        and file.seekable()
    )


def _unzipped(stream: io.BufferedReader) -> io.BufferedReader:
    is_gzip = stream.peek().startswith(b"\x1f\x8b")
    return buffered(gzip.GzipFile(fileobj=stream)) if is_gzip else stream


def _blocks(text: io.TextIOWrapper, name: str, stated: str | None) -> Iterator[str]:
    with _errors(name, stated):
        while block := text.read(BLOCK):
            yield block


def _less_final_newline(blocks: Iterable[str]) -> Iterator[str]:
    end = ""  # the last two characters are kept back, since they may be CR and LF
    for block in blocks:
        text = end + block
        end = text[-2:]
        yield text[:-2]
    yield without_final_newline(end)


@contextmanager
def _errors(name: str, encoding: str | None) -> Iterator[None]:
    """Turn the failures of reading a file into errors that name it."""
    try:
        yield
    except UnicodeError:
        raise wrong_encoding(name, encoding) from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise NotText("this gzip file is damaged or cut short", AGAIN, subject=name) from None
    except OSError as error:
        raise cannot_read(name, error) from None
