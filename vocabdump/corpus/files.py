"""A user's corpus: text files, folders, JSON Lines and Parquet, read as a stream of texts."""

import codecs
import gzip
import json
import os
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import BufferedReader, TextIOWrapper
from itertools import chain
from typing import Any, BinaryIO, cast

from vocabdump.arguments import checked_path, option
from vocabdump.corpus.texts import BLOCK, blocks_of, encoding_of
from vocabdump.errors import VocabdumpError
from vocabdump.guard import guarded
from vocabdump.reporter import Advance
from vocabdump.sources import inputs

Text = str | Iterator[str]  # whole, or in blocks
_RECORD_NAMES = re.compile(r"\.(jsonl?|ndjson)(\.gz)?$", re.IGNORECASE)
_NOT_WALKED = (".git", ".hg", ".svn")
_NAMED = 10


class NotText(VocabdumpError):
    """An error for a file that was given itself, and a note for one in a folder."""


def size_of(path: str) -> int | None:
    """In bytes as stored; None for a pipe."""
    try:
        if os.path.isdir(checked_path(path)):
            return sum(os.path.getsize(file) for file in _walk(path, []) if os.path.isfile(file))
        return os.stat(path).st_size if os.path.isfile(path) or not os.path.exists(path) else None
    except OSError as error:
        raise _cannot_read(path, error) from None


def _cannot_read(path: str, error: OSError) -> NotText:
    return NotText(f"cannot read it ({error.strerror})", "check the path", subject=path)


def _walk(folder: str, skipped: list[str]) -> Iterator[str]:
    for parent, folders, files in os.walk(
        folder, onerror=lambda error: skipped.append(error.filename)
    ):
        passed = [
            name
            for name in folders
            if name in _NOT_WALKED or os.path.islink(os.path.join(parent, name))
        ]
        skipped.extend(os.path.join(parent, name, "") for name in passed)
        folders[:] = sorted(set(folders) - set(passed))
        yield from (os.path.join(parent, name) for name in sorted(files))


class Corpus:
    def __init__(self, field: str | None, advance: Advance) -> None:
        self._field, self._advance = field, advance
        self._skipped: list[str] = []
        self._nulls: Counter[str] = Counter()
        self._warnings: dict[str, str] = {}  # one of each kind

    @property
    def notes(self) -> list[str]:
        notes = [
            f"{name}: {count:,} records were skipped, whose text is null"
            for name, count in self._nulls.items()
        ]
        if self._skipped:
            what = "text" if self._field is None else "JSON Lines or Parquet"
            more = f" and {len(self._skipped) - _NAMED:,} more" * (len(self._skipped) > _NAMED)
            notes.append(
                f"skipped, as not {what} that can be read: "
                f"{', '.join(self._skipped[:_NAMED])}{more}"
            )
        return [*notes, *self._warnings.values()]

    def texts(self, path: str) -> Iterator[Text]:
        """Each text must be read to its end before the next is asked for."""
        if not os.path.isdir(checked_path(path)):
            yield from self._file(path)
            return
        for file in _walk(path, self._skipped):
            if os.path.isfile(file) and self._is_wanted(file):
                yield from self._file(file)
            else:
                self._skipped.append(file)
                self._advance(size_of(file) or 0 if os.path.isfile(file) else 0)

    def _is_wanted(self, path: str) -> bool:
        """A text is read to its end first, so that no part of a binary file is counted."""
        if self._field is not None:
            return bool(_RECORD_NAMES.search(path)) or path.lower().endswith(".parquet")
        with suppress(NotText):
            for text in Corpus(None, lambda _: None).texts(path):
                sum(map(len, text))
            return True
        return False

    def _file(self, path: str) -> Iterator[Text]:
        with _errors(path):
            inputs.remember(path)
            with open(path, "rb") as stored:
                yield from self._stream(stored, path)

    def stream(self, stored: BufferedReader, name: str) -> Iterator[Text]:
        with _errors(name):
            yield from self._stream(stored, name)

    def _stream(self, stored: BufferedReader, name: str) -> Iterator[Text]:
        is_gzip = stored.peek(2).startswith(b"\x1f\x8b")
        stream = cast(BufferedReader, gzip.GzipFile(fileobj=stored)) if is_gzip else stored
        head = stream.peek(4096)[:4096]
        if head.startswith(b"PAR1\x15"):
            yield from self._metered(self._parquet(stored, name), stored)
            return
        encoding = encoding_of(head)
        start = head.decode(encoding, "ignore")
        if "\0" in start:
            raise NotText(
                "it is not text (it holds NUL bytes)",
                "give text, JSON Lines or Parquet",
                subject=name,
            )
        is_named_so = bool(_RECORD_NAMES.search(name))
        if self._field is not None and (is_named_so or start.lstrip().startswith("{")):
            yield from self._metered(self._json_lines(stream, encoding, name), stored)
            return
        if self._field is not None:
            self._warnings.setdefault(
                "plain", f"warning: {name} is not JSON Lines, so it was counted as one text"
            )
        elif is_named_so and not name.lower().endswith(".json"):
            advice = f"{option('field')} counts one field of each record"
            self._warnings.setdefault(
                "records", f"warning: {name} was counted as one text, JSON and all; {advice}"
            )
        yield self._metered(_blocks(stream, encoding, name), stored)

    def _metered(self, texts: Iterable[str], stored: BinaryIO) -> Iterator[str]:
        done = pending = 0
        for text in chain(texts, [None]):
            pending += BLOCK if text is None else len(text) + 1
            if pending >= BLOCK // 4:
                place = stored.tell() if stored.seekable() else done + pending
                self._advance(max(place - done, 0))
                done, pending = max(place, done), 0
            if text is not None:
                yield text

    def _json_lines(self, stream: BufferedReader, encoding: str, name: str) -> Iterator[str]:
        lines = TextIOWrapper(stream, encoding, newline="")
        for number, line in enumerate(lines, 1):
            if line.isspace():
                continue
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise VocabdumpError(
                    f"line {number:,} is not a JSON object",
                    "give one whole record to a line",
                    subject=name,
                )
            if (text := self._text_of(record, name, "line", number)) is not None:
                yield text
        lines.detach()

    def _parquet(self, stored: BufferedReader, name: str) -> Iterator[str]:
        from arro3.io import read_parquet

        if not stored.seekable():
            raise VocabdumpError(
                "Parquet cannot be read from a pipe", "give the file's path", subject=name
            )
        parquet = partial(guarded, name, "arro3", "read it as Parquet", VocabdumpError)
        with parquet():
            reader = read_parquet(stored, batch_size=256)
        names, field = reader.schema.names, self._field or ""
        column = field if field in names else field.partition(".")[0]
        if column not in names:
            problem = f"it has no column {field!r}" if field else "it is Parquet"
            raise NotText(
                problem, f"give {option('field')} one of {', '.join(names)}", subject=name
            )
        rows = 0
        while True:
            with parquet():
                batch = next(reader, None)
                values: Any = [] if batch is None else batch[column].to_pylist()
            if batch is None:
                return
            for number, value in enumerate(values, rows + 1):
                if (text := self._text_of({column: value}, name, "row", number)) is not None:
                    yield text
            rows += len(values)

    def _text_of(self, record: dict[str, Any], name: str, unit: str, number: int) -> str | None:
        """A field with dots in its name may be a nested one."""
        field = self._field or ""
        value: Any = record
        for key in [field] if field in record else field.split("."):
            if not isinstance(value, dict) or key not in value:
                problem = f"{unit} {number:,} has no field {field!r}"
                raise VocabdumpError(
                    problem,
                    f"give {option('field')} one of: {', '.join(record) or 'none'}",
                    subject=name,
                )
            value = value[key]
        if value is None:
            self._nulls[name] += 1
        elif not isinstance(value, str):
            problem = f"{field!r} in {unit} {number:,} is a {type(value).__name__}, not a string"
            raise VocabdumpError(
                problem, f"give {option('field')} a field that holds text", subject=name
            )
        elif not value.isascii() and re.search("[\ud800-\udfff]", value):
            raise VocabdumpError(
                f"{unit} {number:,} holds half of a surrogate pair",
                "repair or remove it",
                subject=name,
            )
        return cast(str | None, value)


def _blocks(stream: BufferedReader, encoding: str, name: str) -> Iterator[str]:
    with _errors(name):
        yield from codecs.iterdecode(blocks_of(stream), encoding)


@contextmanager
def _errors(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise NotText(
            "it is not UTF-8 text", "save it as UTF-8, or leave it out", subject=name
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise NotText(
            "this gzip file is damaged or cut short", "get it again", subject=name
        ) from None
    except OSError as error:
        raise _cannot_read(name, error) from None
