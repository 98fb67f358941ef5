"""The user's files and folders as a stream of texts: all of them, or an error.

A file gives one text, or records with texts or chats in them.
"""

import io
import os
import re
import stat
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

from vocabdump.arguments import checked_path, option
from vocabdump.corpus import records
from vocabdump.corpus.compressed import BLOCK
from vocabdump.corpus.fields import (
    Conversation,
    FieldError,
    Record,
    conversation_at,
    field_advice,
    has_field,
    texts_at,
)
from vocabdump.corpus.records import DataKind, NotRecords, Rows, extension, kind_by_name
from vocabdump.corpus.texts import (
    NotText,
    StandardInput,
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
from vocabdump.sources.names import is_resource_fork

T = TypeVar("T")
_NAMED = 10
_METADATA = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json", ".DS_Store")
# What the datasets package saves beside a dataset_info.json. The caches would be counted twice.
_BESIDE_INFO = re.compile(r"state\.json|cache-\w+\.arrow")
# Binary files that need not have a NUL near their start, by which the others are recognised.
_MEDIA = (".pdf", ".jpg", ".jpeg", ".gif", ".png", ".webp", ".mp3", ".zip")


class Texts(NamedTuple):
    """The texts of some records."""

    texts: list[str]
    ends: list[bool]  # for each text, whether it is the last of its record


class Chats(NamedTuple):
    """The chats of some records. One that is null is None."""

    chats: list[Conversation | None]  # for each record, one for each field
    rows: Rows
    name: str


Part = Texts | Chats | Iterator[str]  # the last is one text, in blocks


class _IsData(VocabdumpError):
    """A file has records, but no field was given."""


class Corpus:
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
    ) -> None:
        self.fields = list(dict.fromkeys(fields))
        self._encoding = encoding
        self._advance = advance
        self._as_text = as_text
        self._chat = chat
        self._columns = [*self.fields, "tools"] if chat else self.fields
        self._metadata: list[str] = []
        self._folders: list[str] = []
        self._skipped: list[str] = []
        self._nulls: Counter[str] = Counter()
        self._empty: list[str] = []

    @property
    def notes(self) -> list[str]:
        notes = [
            f"{name}: skipped {plural(count, 'value')} with no text (null, missing or media)"
            for name, count in self._nulls.items()
        ]
        skipped = {
            "metadata": self._metadata,
            "a hidden or linked folder": self._folders,
            "not a data file with that field" if self.fields else "not text": self._skipped,
        }
        for what, paths in skipped.items():
            if paths:
                notes.append(f"skipped, because it is {what}: {first_few(paths, _NAMED)}")
        if self._empty:
            notes.append(warning(f"{first_few(self._empty, _NAMED)} has no records"))
        return notes

    def path(self, path: str) -> Iterator[Part]:
        """Read a file or a folder."""
        if not os.path.isdir(checked_path(path)):
            return self._file(path)
        paths = []
        for each in walk(path, self._folders):
            if is_metadata(each):
                self._skip(each, self._metadata)
            elif os.path.exists(each) and (extension(each) in _MEDIA or not os.path.isfile(each)):
                self._skip(each, self._skipped)
            else:
                paths.append(each)
        return self._shards(path, paths) if self.fields else self._text_files(path, paths)

    def open_file(self, file: Any) -> Iterator[Part]:
        """Read a file that is open for bytes or for text, or standard input."""
        is_input = isinstance(file, StandardInput)
        name = name_of(file)
        with _errors(name, self._encoding):
            yield from self._read(file.stream if is_input else file, name, is_input=is_input)

    def frame(self, frame: Any) -> Iterator[Part]:
        name = f"the {type(frame).__name__}"
        return self._parts(records.frame_rows(frame, name, self._columns), name)

    def dicts(self, dicts: Sequence[Record], first: int) -> Iterator[Part]:
        return self._parts([Rows("item", range(first, first + len(dicts)), dicts)], "texts")

    def _skip(self, path: str, skipped: list[str]) -> None:
        skipped.append(path)
        if os.path.isfile(path):
            self._advance(os.path.getsize(path))

    def _text_files(self, folder: str, paths: list[str]) -> Iterator[Part]:
        if not self._as_text:
            self._refuse_data_set(paths)
        skipped = len(self._skipped)
        for path in paths:
            try:
                yield from self._file(path, as_text=True)
            except NotText:
                self._skip(path, self._skipped)
        if len(self._skipped) - skipped == len(paths):
            raise VocabdumpError(
                "nothing was read, because it has no text file", "check the path", subject=folder
            )

    def _refuse_data_set(self, paths: list[str]) -> None:
        """Refuse a folder in which files of records have at least half of the bytes."""
        errors = []
        balance = 0
        for path in paths:
            size = size_of(path) or 0
            try:
                with suppress(NotText):
                    if size:
                        next(Corpus([], self._encoding)._file(path), None)  # noqa: SLF001
                balance -= size
            except _IsData as error:
                errors.append(error)
                balance += size
        if errors and balance >= 0:
            raise errors[0]

    def _shards(self, folder: str, paths: list[str]) -> Iterator[Part]:
        """Read the files that have the fields. Any other must have another extension."""
        read: set[str] = set()
        lacking: dict[str, VocabdumpError] = {}  # by extension, why the first such file was skipped
        for path in paths:
            ending = extension(path)
            has_data_name = kind_by_name(path) is not DataKind.TEXT
            parts = self._file(path, may_be_table=has_data_name)
            try:
                first = list(islice(parts, 1))
            except VocabdumpError as error:
                if has_data_name and not isinstance(error, NotRecords):
                    raise
                if ending:  # without one, it is a file such as LICENSE or _SUCCESS
                    lacking.setdefault(ending, error)
                self._skip(path, self._skipped)
                first = []
            if first:
                read.add(ending)
            if ending in read and (reason := lacking.get(ending)):
                advice = f"other shards in {folder} can be read, so repair this one or move it away"
                raise VocabdumpError(reason.problem, advice, subject=reason.subject)
            yield from chain(first, parts)
        if not read:
            raise _no_shards(folder, lacking.values())

    def _file(self, path: str, as_text: bool = False, may_be_table: bool = True) -> Iterator[Part]:
        with _errors(path, self._encoding):
            inputs.remember(path)
            with open(path, "rb") as file:
                yield from self._read(file, path, as_text=as_text, may_be_table=may_be_table)

    def _read(
        self,
        file: Any,
        name: str,
        *,
        is_input: bool = False,
        as_text: bool = False,
        may_be_table: bool = True,
    ) -> Iterator[Part]:
        """Recognise what an open file contains, and read it."""
        is_plain_text = as_text or self._as_text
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
        if "\0" in start[:4096]:
            raise NotText(
                "it is not text (it contains NUL bytes)",
                "give text, JSON, CSV, Parquet or Arrow",
                subject=name,
            )
        kind = DataKind.TEXT if is_plain_text else records.text_kind(start, name, self.fields)
        if kind is DataKind.JSON:
            rows = records.json_document(text, name)
        elif kind is DataKind.JSON_LINES:
            rows = records.json_lines(text, name)
        elif kind is DataKind.CSV and may_be_table:
            rows = records.csv_rows(text, start, name, self.fields)
        elif self.fields:
            raise NotRecords(
                f"it is plain text, and has no records with the field {self.fields[0]!r}",
                f"leave out {option('field')}, or give JSON, CSV, Parquet or Arrow",
                subject=name,
            )
        else:
            blocks = self._metered(_blocks(text, name, self._encoding), file)
            yield _less_final_newline(blocks) if is_input else blocks
            return
        way_out = f"; or count it as it is, with {option('read_as', 'text')}"
        yield from self._metered(self._parts(rows, name, way_out), file)

    def _parts(self, batches: Iterable[Rows], name: str, way_out: str = "") -> Iterator[Part]:
        """Pick the texts or the chats out of records."""
        if not self.fields:
            raise _has_records(batches, name, way_out, self._chat)
        is_first = True
        for rows in batches:
            if not rows.records:
                continue
            if is_first and not any(
                has_field(each, field) for each in rows.records for field in self.fields
            ):
                problem = f"{rows.place(0)} has no field {self.fields[0]!r}"
                raise NotRecords(problem, field_advice(rows.records[0], self._chat), subject=name)
            is_first = False
            yield self._chats(rows, name) if self._chat else self._texts(rows, name)
        if is_first:
            self._empty.append(name)

    def _texts(self, rows: Rows, name: str) -> Texts:
        values: list[Any] = [record.get(field) for record in rows.records for field in self.fields]
        if set(map(type, values)) == {str}:  # the usual case
            ends = [False] * (len(self.fields) - 1) + [True]
            part = Texts(values, ends * len(rows.records))
        else:
            part = Texts([], [])
            for found in self._picked(texts_at, rows, name):
                values = [text for texts in found for text in texts]
                self._count_nulls(values, name)
                texts = [text for text in values if text is not None] or [""]
                part.texts.extend(texts)
                part.ends.extend([False] * (len(texts) - 1) + [True])
        if not rows.are_valid_unicode:
            _refuse_surrogates(part, rows, name)
        return part

    def _chats(self, rows: Rows, name: str) -> Chats:
        chats = [chat for found in self._picked(conversation_at, rows, name) for chat in found]
        self._count_nulls(chats, name)
        return Chats(chats, rows, name)

    def _count_nulls(self, values: list[Any], name: str) -> None:
        if nulls := values.count(None):
            self._nulls[name] += nulls

    def _picked(self, pick: Callable[[Record, str], T], rows: Rows, name: str) -> Iterator[list[T]]:
        """Give for each record what is picked at each field."""
        for index, record in enumerate(rows.records):
            try:
                yield [pick(record, field) for field in self.fields]
            except FieldError as error:
                advice = field_advice(record, self._chat)
                raise VocabdumpError(f"{rows.place(index)} {error}", advice, subject=name) from None

    def _metered(self, parts: Iterable[T], file: Any) -> Iterator[T]:
        """Pass on the parts of a file, and report the progress through it."""
        reported = 0
        for part in parts:
            place: int = file.tell() if _can_seek(file) else reported + BLOCK
            self._advance(max(place - reported, 0))
            reported = max(place, reported)
            yield part


def _no_shards(folder: str, reasons: Iterable[VocabdumpError]) -> VocabdumpError:
    for reason in reasons:
        if kind_by_name(reason.subject) is not DataKind.TEXT:
            return VocabdumpError(
                f"nothing was read ({reason.summary})", reason.advice, subject=folder
            )
    return VocabdumpError(
        "nothing was read, because it has no records (in JSON, CSV, Parquet or Arrow)",
        f"check the path, or leave out {option('field')} to count text files",
        subject=folder,
    )


def _has_records(batches: Iterable[Rows], name: str, way_out: str, chat: bool) -> VocabdumpError:
    advice = f"give {option('field')}"
    with suppress(VocabdumpError, StopIteration):  # the fields are only for the advice
        advice = field_advice(next(each for rows in batches for each in rows.records), chat)
    return _IsData("it contains records, and not one text", advice + way_out, subject=name)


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


def size_of(path: str) -> int | None:
    """Return the stored size of a file or a folder in bytes, or None for a pipe."""
    try:
        if os.path.isdir(checked_path(path)):
            return sum(map(os.path.getsize, filter(os.path.isfile, walk(path, []))))
        status = os.stat(path)
    except OSError as error:
        raise cannot_read(path, error) from None
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def walk(folder: str, skipped: list[str]) -> Iterator[str]:
    """List the files below a folder in order. Hidden and linked folders go into `skipped`."""

    def refuse(error: OSError) -> None:
        raise cannot_read(error.filename, error)

    for parent, folders, files in os.walk(folder, onerror=refuse):
        entered = []
        for name in sorted(folders):
            path = os.path.join(parent, name)
            if name.startswith(".") or os.path.islink(path):
                skipped.append(path + os.sep)
            else:
                entered.append(name)
        folders[:] = entered
        for name in sorted(files):
            yield os.path.join(parent, name)


def is_metadata(path: str) -> bool:
    """Tell whether a file only describes a data set, or was left there by macOS."""
    folder, name = os.path.split(path)
    if name in _METADATA or is_resource_fork(name):
        return True
    info = os.path.join(folder, "dataset_info.json")
    return bool(_BESIDE_INFO.fullmatch(name)) and os.path.exists(info)
