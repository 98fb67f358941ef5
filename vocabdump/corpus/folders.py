"""The files in a folder of the user's corpus."""

import os
import re
import stat
from collections.abc import Iterator

from vocabdump.arguments import checked_path
from vocabdump.corpus.texts import cannot_read
from vocabdump.sources.names import is_resource_fork

_NOT_WALKED = (".git", ".hg", ".svn")
_METADATA = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json", ".DS_Store")
# What the datasets package saves beside a dataset_info.json. The caches would be counted twice.
_BESIDE_INFO = re.compile(r"state\.json|cache-\w+\.arrow")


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
    """List the files below a folder in order. Folders that are not entered go into `skipped`."""
    for parent, folders, files in os.walk(
        folder, onerror=lambda error: skipped.append(error.filename)
    ):
        entered = []
        for name in sorted(folders):
            path = os.path.join(parent, name)
            if name in _NOT_WALKED or os.path.islink(path):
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
