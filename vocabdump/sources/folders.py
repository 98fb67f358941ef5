"""The files of a model that lie on this machine."""

import glob
import os

from vocabdump.errors import VocabdumpError
from vocabdump.sources.names import (
    MORE_TEMPLATES,
    PIECES_OF_VOCAB_JSON,
    SIDECARS,
    VOCAB_JSON,
    is_resource_fork,
    merges_name,
)


def files_in(folder: str) -> dict[str, str]:
    """Map the name of each file in a folder to its path.

    A pipe or a device is skipped, since reading it could wait for ever.
    """
    try:
        return _files(folder, [name for name in os.listdir(folder) if not is_resource_fork(name)])
    except OSError as error:
        raise VocabdumpError(
            f"cannot list it ({error.strerror})", "check its permissions", subject=folder
        ) from None


def files_beside(path: str) -> dict[str, str]:
    """Find the files that may belong to a vocabulary file.

    They are looked for beside the path as it is given. In the Hub cache, its target is elsewhere.
    """
    folder, name = os.path.split(path)
    wanted = [*SIDECARS, VOCAB_JSON, *PIECES_OF_VOCAB_JSON]
    if merges := merges_name(name):
        wanted.append(merges)
    if name.endswith("vocab.txt"):  # a SentencePiece model may show that its ids are wrong
        wanted += glob.glob("*.model", root_dir=folder or None)
    return _files(folder, wanted)


def _files(folder: str, names: list[str]) -> dict[str, str]:
    templates = os.path.join(folder, MORE_TEMPLATES)
    if os.path.isdir(templates) and os.access(templates, os.R_OK):
        names = names + [f"{MORE_TEMPLATES}/{name}" for name in os.listdir(templates)]
    paths = {name: os.path.join(folder, name) for name in names}
    return {
        name: path for name, path in paths.items() if os.path.isfile(path) or _is_broken_link(path)
    }


def passed_over(folder: str, vocabulary: str = "") -> list[str]:
    """Return a warning for each pipe, device or folder that has the name of a sidecar."""
    paths = (os.path.join(folder, name) for name in SIDECARS if name != vocabulary)
    return [
        f"{path} is ignored: it is not a regular file; put the file itself there"
        for path in paths
        if os.path.exists(path) and not os.path.isfile(path)
    ]


def _is_broken_link(path: str) -> bool:
    return os.path.lexists(path) and not os.path.exists(path)


def snapshot_in(folder: str, revision: str | None) -> str | None:
    """Find the folder of a revision, inside one model's folder of the Hub cache."""
    snapshots = os.path.join(folder, "snapshots")
    commits = os.listdir(snapshots) if os.path.isdir(snapshots) else []
    reference = os.path.join(folder, "refs", revision or "main")
    if os.path.isfile(reference):
        with open(reference, errors="replace") as stream:
            revision = stream.read(100).strip()
    found = [commit for commit in commits if commit.startswith(revision or "")]
    return os.path.join(snapshots, found[0]) if len(found) == 1 else None
