"""The user's files and folders as a stream of texts: all of them, or an error.

What belongs to a folder's texts follows from each file's name and start. A failure after that is
never a reason to skip.
"""

import os
import re
import stat
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import PurePath

from vocabdump.arguments import checked_path, option
from vocabdump.corpus.files import FileReader, IsData, LacksField, OneObject, Part
from vocabdump.corpus.records import (
    DataKind,
    NotRecords,
    OtherJson,
    extension,
    kind_by_name,
    uncompressed,
)
from vocabdump.corpus.texts import NotText, WrongEncoding, cannot_read
from vocabdump.errors import VocabdumpError
from vocabdump.notes import first_few, plural
from vocabdump.reporter import Advance
from vocabdump.sources.names import is_resource_fork

_NAMED = 10
_METADATA = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json", ".DS_Store")
# What the datasets package saves beside a dataset_info.json. The caches would be counted twice.
_BESIDE_INFO = re.compile(r"state\.json|cache-\w+\.arrow")
# Binary files that need not have a NUL near their start, by which the others are recognised.
_MEDIA = (".pdf", ".jpg", ".jpeg", ".gif", ".png", ".webp", ".mp3")
_ARCHIVES = (".zip", ".tar", ".tgz", ".7z", ".rar", ".lz4", ".br", ".snappy", ".lzma", ".z")


class Corpus(FileReader):
    """Reads files and folders, and collects notes on what it skips."""

    def __init__(
        self,
        fields: Sequence[str],
        encoding: str | None,
        advance: Advance = lambda size: None,
        *,
        as_text: bool = False,
        chat: bool = False,
        exclude: Sequence[str] = (),
    ) -> None:
        super().__init__(fields, encoding, advance, as_text=as_text, chat=chat)
        self._exclude = [pattern for pattern in exclude if PurePath(pattern).parts]
        self._skipped: dict[str, list[str]] = defaultdict(list)  # by the reason

    @property
    def notes(self) -> list[str]:
        skipped = [
            f"skipped, because it is {reason}: {first_few(paths, _NAMED)}"
            for reason, paths in self._skipped.items()
        ]
        return super().notes + skipped

    def path(self, path: str) -> Iterator[Part]:
        """Read a file or a folder."""
        if os.path.isdir(checked_path(path)):
            paths = list(self._walk(path))
            return self._shards(path, paths) if self.fields else self._text_files(path, paths)
        if self._is_excluded(path):
            self._skip(path, "excluded")
            return iter(())
        return self.file(path)

    def _skip(self, path: str, reason: str) -> None:
        self._skipped[reason].append(path)
        if os.path.isfile(path):
            self._advance(os.path.getsize(path))

    def _is_excluded(self, path: str) -> bool:
        """Tell whether a pattern matches the last parts of a path."""
        return any(PurePath(path).match(pattern) for pattern in self._exclude)

    def _walk(self, folder: str) -> Iterator[str]:
        """List the files below a folder in order, without those that their names rule out."""

        def refuse(error: OSError) -> None:
            raise cannot_read(error.filename, error)

        for parent, folders, files in os.walk(folder, onerror=refuse):
            paths = {name: os.path.join(parent, name) for name in sorted([*folders, *files])}
            inner = set(folders)
            folders.clear()
            for name, path in paths.items():
                if reason := self._why_skipped(path, name in inner):
                    self._skip(path + os.sep if name in inner else path, reason)
                elif name in inner:
                    folders.append(name)
                else:
                    yield path

    def _why_skipped(self, path: str, is_folder: bool) -> str | None:
        folder, name = os.path.split(path)
        if self._is_excluded(path):
            return "excluded"
        if is_folder:
            is_outside = name.startswith(".") or os.path.islink(path)
            return "a hidden or linked folder" if is_outside else None
        if _is_metadata(folder, name):
            return "metadata"
        if not os.path.exists(path):  # among shards, it may be one that was not downloaded
            return None if self.fields else "a link that leads nowhere"
        return "not text" if extension(path) in _MEDIA or not os.path.isfile(path) else None

    def _text_files(self, folder: str, paths: list[str]) -> Iterator[Part]:
        if not self._as_text:
            self._refuse_data_set(paths)
        is_empty = True
        for place, path in enumerate(paths):
            try:
                for part in self.file(path, in_folder=True):
                    assert isinstance(part, Iterator)
                    is_empty = False
                    yield self._checked_text(part, folder, paths, place)
            except NotText:
                self._skip(path, "not text")
        if is_empty:
            raise VocabdumpError(
                "nothing was read, because it has no text file", "check the path", subject=folder
            )

    def _checked_text(
        self, blocks: Iterator[str], folder: str, paths: list[str], place: int
    ) -> Iterator[str]:
        """Pass on one file's text. If its encoding is wrong, name all the other such files too."""
        try:
            yield from blocks
        except WrongEncoding:
            wrong = list(filter(self._has_wrong_encoding, paths[place:]))
            raise VocabdumpError(
                f"it has {plural(len(wrong), 'text file')} in another encoding than "
                f"{self._encoding or 'UTF-8'}: {', '.join(wrong)}",
                f"leave them out with {option('exclude')}, or convert them; if all files have one "
                f"encoding, state it, as in {option('encoding', 'gbk')}",
                subject=folder,
            ) from None

    def _has_wrong_encoding(self, path: str) -> bool:
        try:
            for part in FileReader([], self._encoding).file(path, in_folder=True):
                deque(part, maxlen=0)
        except VocabdumpError as error:
            return isinstance(error, WrongEncoding)
        return False

    def _refuse_data_set(self, paths: list[str]) -> None:
        """Refuse a folder in which files of records have at least half of the bytes."""
        errors = []
        balance = 0
        for path in paths:
            size = os.path.getsize(path)
            try:
                next(FileReader([], self._encoding).file(path), None)
            except IsData as error:
                errors.append(error)
                balance += size
                continue
            except VocabdumpError:  # reading it as text decides
                pass
            balance -= size
        if errors and balance >= 0:
            raise errors[0]

    def _shards(self, folder: str, paths: list[str]) -> Iterator[Part]:
        """Read the files whose first record has the fields. No other may be named like those."""
        _refuse_archives(paths)
        read: set[tuple[str, str]] = set()  # the likenesses of the files that were read
        unread: dict[tuple[str, str], VocabdumpError] = {}  # why the first such file was skipped
        for path in paths:
            parts = self.file(path, in_folder=True)
            try:
                first = list(islice(parts, 1))
            except (LacksField, NotRecords, NotText) as error:
                if not isinstance(error, LacksField) and _must_have_records(path, error):
                    raise
                for likeness in _likenesses(path, error):
                    unread.setdefault(likeness, error)
                self._skip(path, "not a data file with that field")
                first = []
            if first:
                read.update(_likenesses(path, None))
                if self.read_one_object:
                    read.add(("one object", extension(path)))
            for likeness in read.intersection(unread):
                reason = unread[likeness]
                raise VocabdumpError(
                    reason.problem,
                    f"other shards in {folder} can be read, so repair this one, or leave it out "
                    f"with {option('exclude')}",
                    subject=reason.subject,
                )
            yield from chain(first, parts)
        if not read:
            raise _no_shards(folder, list(unread.values()))


def _is_metadata(folder: str, name: str) -> bool:
    if _BESIDE_INFO.fullmatch(name):
        return os.path.exists(os.path.join(folder, "dataset_info.json"))
    return name in _METADATA or is_resource_fork(name)


def _likenesses(path: str, failure: VocabdumpError | None) -> list[tuple[str, str]]:
    """List what a file has in common with the other shards of its data set.

    That is its name apart from numbers, and for a file of records also its extension.
    """
    name = re.sub("[0-9]+", "0", uncompressed(os.path.basename(path)))
    found = [("name", name)]
    if isinstance(failure, OneObject):
        found.append(("one object", extension(path)))
    elif isinstance(failure, LacksField | None):
        found.append(("records", extension(path)))
    return found


def _must_have_records(path: str, error: VocabdumpError) -> bool:
    """Tell whether a file's name promises records. Only whole JSON may be something else."""
    kind = kind_by_name(path)
    return kind is not DataKind.TEXT and not (
        kind is DataKind.JSON and isinstance(error, OtherJson)
    )


def _refuse_archives(paths: list[str]) -> None:
    for path in paths:
        if extension(path) in _ARCHIVES:
            raise VocabdumpError(
                "this archive is not read, and it may contain records",
                f"unpack it in place of the archive, or leave it out with {option('exclude')}",
                subject=path,
            )


def _no_shards(folder: str, reasons: list[VocabdumpError]) -> VocabdumpError:
    for reason in reasons:
        if isinstance(reason, LacksField | OtherJson):
            return VocabdumpError(
                f"nothing was read ({reason.summary})", reason.advice, subject=folder
            )
    return VocabdumpError(
        "nothing was read, because it has no records (in JSON, CSV, Parquet or Arrow)",
        f"check the path, or leave out {option('field')} to count text files",
        subject=folder,
    )


def size_of(path: str) -> int | None:
    """Return the stored size of a file or a folder in bytes, or None for a pipe."""
    try:
        status = os.stat(checked_path(path))
    except OSError as error:
        raise cannot_read(path, error) from None
    if not stat.S_ISDIR(status.st_mode):
        return status.st_size if stat.S_ISREG(status.st_mode) else None
    size = 0
    for parent, folders, files in os.walk(path):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in files:
            with suppress(OSError):  # reading it says what is wrong
                size += os.path.getsize(os.path.join(parent, name))
    return size
