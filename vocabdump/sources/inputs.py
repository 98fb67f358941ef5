"""The files that this process has read, and the model folders that they lie in, so that no output replaces one."""

import os
import stat
from contextlib import suppress

from vocabdump.sources.names import MORE_TEMPLATES, is_tokenizer_file

_paths: set[str] = set()  # these hold when a file is edited
_identities: set[tuple[int, ...]] = set()  # and these when it is renamed, or was given with no name
_folders: set[str] = set()


def _identity(status: os.stat_result) -> tuple[int, ...]:
    """With the size and time, since a new file may get the number of one that was removed."""
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def remember(file: str | int) -> None:
    """A path, or the descriptor of standard input."""
    if stat.S_ISREG((status := os.stat(file)).st_mode):
        _identities.add(_identity(status))
        if isinstance(file, str):
            _paths.add(os.path.realpath(file))


def remember_folder(path: str) -> None:
    _folders.add(os.path.realpath(path))


def forget(path: str) -> None:
    """An input was removed, and an output now has its name."""
    _paths.discard(os.path.realpath(path))


def is_input(path: str) -> bool:
    return _identity(os.stat(path)) in _identities or _is_among(path, list(_paths))


def is_model_file(path: str) -> bool:
    """Whether a file has one of a tokenizer's names in a folder from which a vocabulary was read."""
    candidates = []
    for folder in list(_folders):
        with suppress(OSError):
            candidates += [
                os.path.join(folder, name) for name in os.listdir(folder) if is_tokenizer_file(name)
            ]
            candidates += [entry.path for entry in os.scandir(os.path.join(folder, MORE_TEMPLATES))]
    return _is_among(path, candidates)


def _is_among(path: str, others: list[str]) -> bool:
    return any(os.path.exists(other) and os.path.samefile(path, other) for other in others)
