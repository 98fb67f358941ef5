"""Remember which files this process has read, so that no output replaces one."""

import os
import stat
from contextlib import suppress

from vocabdump.sources.names import MORE_TEMPLATES, is_tokenizer_file

_paths: set[str] = set()  # these still match after a file is edited
_identities: set[tuple[int, ...]] = set()  # these match a renamed file, and redirected stdin
_folders: set[tuple[str, str]] = set()  # each with the name of the vocabulary, if that was given


def _identity(status: os.stat_result) -> tuple[int, ...]:
    """Identify a file. Size and time are included, since a new file may reuse an inode."""
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def remember(file: str | int) -> None:
    """Protect an input, given by its path or by the descriptor of standard input."""
    status = os.stat(file)
    if stat.S_ISREG(status.st_mode):
        _identities.add(_identity(status))
        if isinstance(file, str):
            _paths.add(os.path.realpath(file))


def remember_folder(path: str, vocabulary: str = "") -> None:
    """Protect the tokenizer files in a model's folder, including those that were not read."""
    _folders.add((os.path.realpath(path), vocabulary))


def forget(path: str) -> None:
    """Stop protecting this path. The input was removed, and an output now has its name."""
    _paths.discard(os.path.realpath(path))


def is_input(path: str) -> bool:
    return _identity(os.stat(path)) in _identities or _is_among(path, list(_paths))


def is_model_file(path: str) -> bool:
    """Tell whether a file is a tokenizer file in a folder from which a vocabulary was read."""
    candidates = []
    for folder, _ in list(_folders):
        with suppress(OSError):
            names = filter(is_tokenizer_file, os.listdir(folder))
            candidates += [os.path.join(folder, name) for name in names]
            templates = os.scandir(os.path.join(folder, MORE_TEMPLATES))
            candidates += [entry.path for entry in templates]
    return _is_among(path, candidates)


def read_from(folder: str) -> list[str]:
    """Name the vocabularies that were read in a folder. "" stands for the folder as a whole."""
    return [name for other, name in list(_folders) if other == os.path.realpath(folder)]


def _is_among(path: str, others: list[str]) -> bool:
    return any(os.path.exists(other) and os.path.samefile(path, other) for other in others)
