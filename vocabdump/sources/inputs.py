"""The files that this process has read, so that no output replaces one."""

import os

_read: set[str] = set()


def remember(path: str) -> None:
    _read.add(os.path.realpath(path))


def forget(path: str) -> None:
    """An input was removed, and an output now has its name."""
    _read.discard(os.path.realpath(path))


def is_input(path: str) -> bool:
    return os.path.exists(path) and any(os.path.exists(each) and os.path.samefile(path, each) for each in _read.copy())
