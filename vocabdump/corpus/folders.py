"""The user's files and folders as a stream of texts: all of them, or an error.

Only its name can rule a file out of a data set. A failure to read it is never a reason to skip it.
"""

import glob
import os
import re
import stat
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from itertools import islice
from pathlib import PurePath
from typing import Any

from vocabdump.arguments import checked_path, option
from vocabdump.corpus.files import FileReader, IsData, Part
from vocabdump.corpus.records import extension
from vocabdump.corpus.texts import NotText, cannot_read
from vocabdump.errors import VocabdumpError
from vocabdump.notes import first_few, plural
from vocabdump.reporter import Advance
from vocabdump.sources.names import is_resource_fork

_NAMED = 10
_METADATA = re.compile(
    r"dataset_(?:infos?|dict)\.json|\.DS_Store|Thumbs\.db|desktop\.ini"
    r"|_(?:common_)?metadata|_SUCCESS|_(?:started|committed)_\d+"
)
# What the datasets package saves beside a dataset_info.json. The caches would be counted twice.
_BESIDE_INFO = re.compile(r"state\.json|cache-\w+\.arrow")
# Binary files that need not have a NUL near their start, by which the others are recognised.
_MEDIA = (".pdf", ".jpg", ".jpeg", ".gif", ".png", ".webp", ".mp3")
# What is no part of a data set. Without fields, documents and code are texts.
_NO_RECORDS = {
    "hidden": r"\..*",
    "a document": r"(?:readme|licen[cs]e|copying|notice|changelog)(?:[-_][a-z0-9]+)?(?:\.txt)?"
    r"|.*\.(?:md|rst|html?|docx?|bib|cff)",
    "code": r"makefile|dockerfile|requirements.*\.txt"
    r"|.*\.(?:pyc?|ipynb|sh|bat|ps1|r|js|ts|c|h|cpp|rs|go|java|toml|ya?ml|cfg|ini|lock)",
    "media": r".*\.(?:svg|bmp|tiff?|ico|wav|flac|ogg|opus|m4a|mp4|mkv|mov|avi|webm)",
}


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
        as_words: bool = False,
        exclude: Sequence[str] = (),
    ) -> None:
        super().__init__(fields, encoding, advance, as_text=as_text, chat=chat, as_words=as_words)
        self._exclude = [pattern for pattern in exclude if PurePath(pattern).parts]
        self.unused_patterns = set(exclude)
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
            if not self.fields and not self._as_text:
                self._refuse_data_set(paths)
            return self._files(path, paths)
        if self._is_excluded(path, path):
            self._skip(path, "excluded")
            return iter(())
        return self.file(path)

    def _skip(self, path: str, reason: str) -> None:
        self._skipped[reason].append(path)
        if os.path.isfile(path):
            self._advance(os.path.getsize(path))

    def _is_excluded(self, path: str, top: str) -> bool:
        """Tell whether a pattern matches the end of a path. A `**` reaches up only to `top`."""
        if not self._exclude:
            return False
        whole = PurePath(os.path.abspath(path))
        inner = whole.parts[len(PurePath(os.path.abspath(top)).parts) - 1 :]
        found = {
            pattern
            for pattern in self._exclude
            if _matches(("**", *PurePath(pattern).parts), inner)
            or _matches(PurePath(pattern).parts, PurePath(path).parts)
            or ("**" not in pattern and whole.match(pattern))
        }
        self.unused_patterns -= found
        return bool(found)

    def _walk(self, folder: str) -> Iterator[str]:
        """List the files below a folder in order, without those that their names rule out."""

        def refuse(error: OSError) -> None:
            raise cannot_read(error.filename, error)

        seen = {os.path.realpath(folder)}
        for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
            paths = {name: os.path.join(parent, name) for name in sorted([*folders, *files])}
            inner = set(folders)
            folders.clear()
            for name, path in paths.items():
                if reason := self._why_skipped(path, folder, name in inner):
                    self._skip(path + os.sep if name in inner else path, reason)
                elif name not in inner:
                    yield path
                elif os.path.realpath(path) in seen:
                    self._skip(path + os.sep, "a folder that is read by another name")
                else:
                    seen.add(os.path.realpath(path))
                    folders.append(name)

    def _why_skipped(self, path: str, top: str, is_folder: bool) -> str | None:
        folder, name = os.path.split(path)
        if self._is_excluded(path, top):
            return "excluded"
        if is_folder:
            return "hidden" if name.startswith(".") else None
        if _is_metadata(folder, name):
            return "metadata"
        if extension(path) in _MEDIA or (os.path.exists(path) and not os.path.isfile(path)):
            return "not text"
        if not self.fields:  # among shards, a dead link may be one that was not downloaded
            return None if os.path.exists(path) else "a link that leads nowhere"
        kinds = (kind for kind, names in _NO_RECORDS.items() if re.fullmatch(names, name.lower()))
        return next(kinds, None)

    def _files(self, folder: str, paths: list[str]) -> Iterator[Part]:
        is_empty = True
        for place, path in enumerate(paths):
            try:
                for part in self.file(path, in_folder=True):
                    is_empty = False
                    is_lazy = isinstance(part, Iterator)
                    yield self._watched(part, folder, paths, place) if is_lazy else part
            except VocabdumpError as error:
                if self.fields or not isinstance(error, NotText):
                    raise self._unreadable(folder, paths, place, error) from None
                self._skip(path, "not text")
        if is_empty:
            wanted = "records" if self.fields else "text file"
            raise VocabdumpError(
                f"nothing was read, because it has no {wanted}", "check the path", subject=folder
            )

    def _watched(self, blocks: Any, folder: str, paths: list[str], place: int) -> Iterator[str]:
        """Pass on one file's text, which is read only now."""
        try:
            yield from blocks
        except VocabdumpError as error:
            raise self._unreadable(folder, paths, place, error) from None

    def _unreadable(
        self, folder: str, paths: list[str], place: int, first: VocabdumpError
    ) -> VocabdumpError:
        """Make one error for the file at `place`, and for all later ones that fail too."""
        failed = {paths[place]: first.summary}
        for path in paths[place + 1 :]:
            try:
                for part in islice(self.file(path, in_folder=True), 1):
                    deque(part, maxlen=0)
            except VocabdumpError as error:
                if self.fields or not isinstance(error, NotText):
                    failed[path] = error.summary
        advice = first.advice
        if len(failed) < len(paths):
            # A name alone would also match the files of that name in other folders.
            names = failed if PurePath(folder).name else map(os.path.abspath, failed)
            patterns = [glob.escape(name).replace(os.sep, "/") for name in names]
            advice = f"leave them out with {option('exclude', patterns)}; or {advice}"
        problems = first_few(list(failed.values()), _NAMED, "({})".format)
        problem = f"{plural(len(failed), 'file')} cannot be read: {problems}"
        return VocabdumpError(problem, advice, subject=folder)

    def _refuse_data_set(self, paths: list[str]) -> None:
        """Refuse a folder in which files of records have at least half of the bytes."""
        first = None
        balance = 0
        for path in paths:
            size = os.path.getsize(path)
            try:
                next(FileReader([], self._encoding, as_words=self._as_words).file(path), None)
            except IsData as error:
                first = first or error
                balance += size
                continue
            except VocabdumpError:  # reading it as text decides
                pass
            balance -= size
        if first and balance >= 0:
            raise first


def _is_metadata(folder: str, name: str) -> bool:
    if _BESIDE_INFO.fullmatch(name):
        return os.path.exists(os.path.join(folder, "dataset_info.json"))
    return bool(_METADATA.fullmatch(name)) or is_resource_fork(name)


def _matches(pattern: Sequence[str], parts: Sequence[str]) -> bool:
    """Match the parts of a path. As in git, `**` is any number of them, but at the end not none."""
    if not pattern or not parts:
        return not pattern and not parts
    if pattern[0] == "**":
        return len(pattern) == 1 or any(_matches(pattern[1:], parts[n:]) for n in range(len(parts)))
    return fnmatch(parts[0], pattern[0]) and _matches(pattern[1:], parts[1:])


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
