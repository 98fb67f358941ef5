"""Turn a SOURCE (a file, a folder, an address on the Hub or a live tokenizer) into files."""

import os
from typing import NamedTuple

from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError
from vocabdump.sources import inputs, names
from vocabdump.sources.address import hub_address
from vocabdump.sources.file import File

_ONLY_THE_CACHE = "the Hub could not be reached or refused the request, so only its cache was read"


class Source(NamedTuple):
    vocabulary: File | None  # None: it is one of the folder's files
    folder: dict[str, str]  # the files there that may be read: name -> path
    warnings: tuple[str, ...] = ()
    address: names.Address | None = None  # of that folder, or of a GGUF file, on the Hub


def resolve(source: str, *, revision: str | None, sidecars: bool, may_be_id: bool) -> Source:
    """Find the files of a SOURCE. A local path comes before a Hub id."""
    path = source if os.path.lexists(source) else os.path.expanduser(source)
    if os.path.lexists(path):
        return _local(path, revision, sidecars)
    address = hub_address(source, revision, may_be_id)
    from vocabdump.sources import hub

    found = hub.fetch(address, sidecars)
    if isinstance(found, str):
        cached = _local(found, None, sidecars)
        return cached._replace(warnings=(_ONLY_THE_CACHE, *cached.warnings))
    return Source(*found)


def _local(path: str, revision: str | None, sidecars: bool) -> Source:
    warnings = []
    if _is_in_hub_cache(path):
        path = _snapshot(path, revision)
    elif revision:
        warnings.append(f"{option('revision')} is ignored, because {path} is a local path")

    if os.path.isdir(path):
        vocabulary = None
        folder = path
        files = names.files_in(folder)
        inner = os.path.join(folder, names.TOKENIZER_FOLDER)
        if os.path.isdir(inner) and not any(
            map(names.is_vocabulary, files)
        ):  # a diffusers pipeline
            warnings += names.other_tokenizers(os.listdir(folder))
            folder = inner
            files = names.files_in(folder)
    else:
        vocabulary = File(path)
        folder = os.path.dirname(path)
        files = names.files_beside(path)
    inputs.remember_folder(folder, vocabulary.name if vocabulary else "")
    if sidecars:
        warnings += names.passed_over(folder, vocabulary.name if vocabulary else "")
    return Source(vocabulary, files, tuple(warnings))


def _is_in_hub_cache(path: str) -> bool:
    """Tell whether a path is one model's folder in the Hub cache."""
    name = os.path.basename(os.path.abspath(path))
    return name.startswith("models--") and os.path.isdir(os.path.join(path, "snapshots"))


def _snapshot(path: str, revision: str | None) -> str:
    snapshot = names.snapshot_in(path, revision)
    if snapshot is None:
        raise VocabdumpError(
            f"this folder of the Hub cache has no revision {revision or 'main'!r}",
            "give one of the folders in its snapshots folder",
            subject=path,
        )
    return snapshot
