"""Read one of the user's files: as one text, or as records with texts or chats in them."""

import io
import os
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from vocabdump.arguments import option
from vocabdump.corpus import records
from vocabdump.corpus.chats import CHAT_KEYS, Conversation, conversations_in
from vocabdump.corpus.compressed import BLOCK
from vocabdump.corpus.fields import FieldError, Fields, field_advice, has_field, texts_at
from vocabdump.corpus.records import DataKind, Rows, kind_by_name
from vocabdump.corpus.texts import (
    BOMS,
    STDIN,
    NotText,
    Piped,
    cannot_read,
    decoded,
    is_compressed,
    name_of,
    open_bytes,
    without_final_newline,
    wrong_encoding,
)
from vocabdump.errors import VocabdumpError
from vocabdump.notes import first_few, plural, warning
from vocabdump.reporter import Advance
from vocabdump.sources import inputs
from vocabdump.sources.file import AGAIN, LFS_POINTER

T = TypeVar("T")
_NAMED = 10
_JSON = re.compile(r'\s*(?:\[\s*)*\{\s*"(?:[^"\\]|\\.)*"\s*:|\s*\[\s*\[\s*"')
_SNIFFED = 8000  # bytes in which a NUL makes a file binary, as in git


class Texts(NamedTuple):
    """The texts of some records."""

    texts: list[str]
    ends: list[bool]  # for each text, whether it is the last of its record


class Chats(NamedTuple):
    chats: list[list[Conversation]]  # those of each record
    rows: Rows
    name: str


Part = Texts | Chats | Iterator[str]  # the last is one text, in blocks


class IsData(VocabdumpError):
    """A file has records, but no field was given."""


class FileReader:
    """Reads texts, and collects notes on what it skips.

    Each text in blocks must be read to its end before the next part is asked for.
    """

    def __init__(
        self,
        fields: Sequence[str],
        encoding: str | None,
        advance: Advance = lambda size: None,
        *,
        as_text: bool = False,
        chat: bool = False,
        as_words: bool = False,
    ) -> None:
        self.fields = list(dict.fromkeys(fields))
        self._encoding = encoding
        self._advance = advance
        self._as_text = as_text
        self._chat = chat
        self._as_words = as_words  # without fields, CSV is text, and JSON must be a list of strings
        self._columns = [*self.fields, *CHAT_KEYS] if chat else self.fields
        self._nulls: Counter[str] = Counter()
        self._empty: list[str] = []

    @property
    def notes(self) -> list[str]:
        notes = [
            f"{name}: skipped {plural(count, 'value')} with no text (null, missing or media)"
            for name, count in self._nulls.items()
        ]
        if self._empty:
            notes.append(warning(f"{first_few(self._empty, _NAMED)} has no records"))
        return notes

    def open_file(self, file: Any) -> Iterator[Part]:
        """Read a file that is open for bytes or for text, or standard input."""
        is_piped = isinstance(file, Piped)
        name = name_of(file)
        with _errors(name, self._encoding):
            yield from self._read(file.stream if is_piped else file, name, is_input=name == STDIN)

    def frame(self, frame: Any) -> Iterator[Part]:
        name = f"the {type(frame).__name__}"
        return self._parts(records.frame_rows(frame, name, self._columns), name)

    def dicts(self, dicts: Sequence[Fields], first: int) -> Iterator[Part]:
        return self._parts([Rows("item", range(first, first + len(dicts)), dicts)], "texts")

    def file(self, path: str, in_folder: bool = False) -> Iterator[Part]:
        """Read a file by its path. In a folder, it is text unless there are fields."""
        with _errors(path, self._encoding):
            inputs.remember(path)
            with open(path, "rb") as file:
                yield from self._read(file, path, in_folder=in_folder)

    def _read(
        self,
        file: Any,
        name: str,
        *,
        is_input: bool = False,
        in_folder: bool = False,
    ) -> Iterator[Part]:
        """Recognise what an open file contains, and read it."""
        is_plain_text = self._as_text or (in_folder and not self.fields)
        stream = open_bytes(file, name)
        head = stream.peek()
        if head.startswith(LFS_POINTER.encode()) and len(head) < 1024 and not self._as_text:
            raise VocabdumpError(
                "this is a Git LFS pointer, not the file itself", "run `git lfs pull`", subject=name
            )
        if not head and kind_by_name(name) is not DataKind.TEXT and not is_plain_text:
            raise VocabdumpError("this data file is empty", f"remove it, or {AGAIN}", subject=name)
        kind = records.binary_kind(head)
        if kind and is_plain_text:
            raise NotText(f"it is {kind.value}, not text", f"give {option('field')}", subject=name)
        if kind:
            if _can_seek(file) and not is_compressed(stream):
                file.seek(-len(head), os.SEEK_CUR)
                stream = file
            rows = records.arrow_rows(stream, kind, name, self._columns)
            yield from self._metered(self._parts(rows, name), file)
            return
        if kind_by_name(name) in records.BINARY_KINDS.values() and not is_plain_text:
            raise VocabdumpError(
                f"it is not {kind_by_name(name).value}, as its name says", AGAIN, subject=name
            )

        stated = "utf-8" if isinstance(file.read(0), str) else self._encoding
        text = decoded(stream, name, stated)
        start = head.decode(text.encoding, "ignore").removeprefix("\ufeff")
        # Without a BOM or a stated encoding, UTF-16 cannot be told from the rest of a folder.
        is_guessed = in_folder and stated is None and not head.startswith(BOMS)
        if "\0" in start[:_SNIFFED] or (is_guessed and b"\0" in head[:_SNIFFED] and is_plain_text):
            raise NotText(
                "it is not text (it contains NUL bytes)",
                "give text, JSON, CSV, Parquet or Arrow",
                subject=name,
            )
        kind = DataKind.TEXT if is_plain_text else records.text_kind(start, name, self.fields)
        if self._as_words and not (self.fields or in_folder or kind is DataKind.JSON_LINES):
            kind = DataKind.JSON if _JSON.match(start) else DataKind.TEXT
            if re.match(r'\s*\[\s*"', start):
                words = records.json_strings(text, name)
                yield Texts(words, [True] * len(words))
                return
        if kind is DataKind.JSON:
            rows = records.json_document(text, name)
        elif kind is DataKind.JSON_LINES:
            rows = records.json_lines(text, name)
        elif kind is DataKind.CSV:
            rows = records.csv_rows(text, start, name, self.fields)
        elif self.fields:
            raise VocabdumpError(
                f"it is plain text, and has no records with the field {self.fields[0]!r}",
                f"leave out {option('field')}, or give JSON, CSV, Parquet or Arrow",
                subject=name,
            )
        else:
            blocks = self._metered(_blocks(text, name, self._encoding), file)
            yield _less_final_newline(blocks) if is_input else blocks
            return
        way_out = f"; or count it as it is, with {option('read_as', 'text')}"
        yield from self._metered(self._parts(rows, name, "" if self._as_words else way_out), file)

    def _parts(self, batches: Iterable[Rows], name: str, way_out: str = "") -> Iterator[Part]:
        """Pick the texts or the chats out of records."""
        if not self.fields:
            raise _has_records(batches, name, way_out, self._chat)
        filled = (rows for rows in batches if rows.records)
        first = next(filled, None)
        if first is None:
            self._empty.append(name)
            return
        if not any(has_field(first.records[0], field) for field in self.fields):
            problem = f"{first.place(0)} has no field {self.fields[0]!r}"
            raise VocabdumpError(problem, field_advice(first.records[0], self._chat), subject=name)
        for rows in chain([first], filled):
            yield self._chats(rows, name) if self._chat else self._texts(rows, name)

    def _texts(self, rows: Rows, name: str) -> Texts:
        values: list[Any] = [record.get(field) for record in rows.records for field in self.fields]
        if set(map(type, values)) == {str}:  # the usual case
            ends = [False] * (len(self.fields) - 1) + [True]
            part = Texts(values, ends * len(rows.records))
        else:
            part = Texts([], [])
            for values in self._picked(_all_texts, rows, name):
                self._count_nulls(values, name)
                texts = [text for text in values if text is not None] or [""]
                part.texts.extend(texts)
                part.ends.extend([False] * (len(texts) - 1) + [True])
        if not rows.are_valid_unicode:
            _refuse_surrogates(part, rows, name)
        return part

    def _chats(self, rows: Rows, name: str) -> Chats:
        chats = list(self._picked(conversations_in, rows, name))
        self._count_nulls([each or None for each in chats], name)
        return Chats(chats, rows, name)

    def _count_nulls(self, values: list[Any], name: str) -> None:
        if nulls := values.count(None):
            self._nulls[name] += nulls

    def _picked(self, pick: Callable[[Fields, list[str]], T], rows: Rows, name: str) -> Iterator[T]:
        """Give for each record what is picked at the fields."""
        for index, record in enumerate(rows.records):
            try:
                yield pick(record, self.fields)
            except FieldError as error:
                problem = f"{rows.place(index)} {error.problem}"
                advice = error.advice or field_advice(record, self._chat)
                raise VocabdumpError(problem, advice, subject=name) from None

    def _metered(self, parts: Iterable[T], file: Any) -> Iterator[T]:
        """Pass on the parts of a file, and report the progress through it."""
        reported = 0
        for part in parts:
            place: int = file.tell() if _can_seek(file) else reported + BLOCK
            self._advance(max(place - reported, 0))
            reported = max(place, reported)
            yield part


def _all_texts(record: Fields, fields: list[str]) -> list[str | None]:
    return [text for field in fields for text in texts_at(record, field)]


def _has_records(batches: Iterable[Rows], name: str, way_out: str, chat: bool) -> VocabdumpError:
    advice = f"give {option('field')}"
    with suppress(VocabdumpError, StopIteration):  # the fields are only for the advice
        advice = field_advice(next(each for rows in batches for each in rows.records), chat)
    return IsData("it contains records, and not one text", advice + way_out, subject=name)


def _refuse_surrogates(part: Texts, rows: Rows, name: str) -> None:
    for place, text in enumerate(part.texts):
        try:
            text.encode()
        except UnicodeEncodeError:
            problem = f"{rows.place(sum(part.ends[:place]))} contains half of a surrogate pair"
            raise VocabdumpError(problem, "repair or remove it", subject=name) from None


def _can_seek(file: Any) -> bool:
    """Tell whether a file has cheap positions in bytes."""
    is_plain = isinstance(file, io.BufferedReader | io.BufferedRandom | io.BytesIO | io.FileIO)
    return is_plain and bool(file.seekable())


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
    except (EOFError, zlib.error):  # from a file that the caller has opened with gzip
        raise VocabdumpError("it is damaged or cut short", AGAIN, subject=name) from None
    except OSError as error:
        raise cannot_read(name, error) from None
