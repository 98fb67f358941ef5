"""Turn a SOURCE (a file, a model folder or an address on the Hub) into files."""

import os
from typing import NamedTuple

from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError
from vocabdump.sources import inputs
from vocabdump.sources.file import File
from vocabdump.sources.folders import files_beside, files_in, passed_over, snapshot_in
from vocabdump.sources.hub.address import Address, hub_address
from vocabdump.sources.names import TOKENIZER_FOLDER, is_vocabulary, other_tokenizers


class Source(NamedTuple):
    vocabulary: File | None  # None: it is one of the folder's files
    folder: dict[str, str]  # the files there that may be read: name -> path
    warnings: tuple[str, ...] = ()
    address: Address | None = None  # of that folder, or of a GGUF file, on the Hub


def resolve(source: str, *, revision: str | None, sidecars: bool, may_be_id: bool) -> Source:
    path = source if os.path.lexists(source) else os.path.expanduser(source)
    if os.path.lexists(path):
        return _local(path, revision, sidecars)
    address = hub_address(source, revision, may_be_id)
    from vocabdump.sources.hub import download as hub

    found = hub.fetch(address, sidecars)
    if isinstance(found, hub.Cached):
        cached = _local(found.path, None, sidecars)
        return cached._replace(warnings=(found.warning, *cached.warnings))
    return Source(*found)


def _local(path: str, revision: str | None, sidecars: bool) -> Source:
    warnings = []
    if os.path.isdir(os.path.join(path, "snapshots")) and os.path.basename(
        os.path.abspath(path)
    ).startswith("models--"):
        snapshot = snapshot_in(path, revision)
        if snapshot is None:
            raise VocabdumpError(
                f"this folder of the Hub cache has no revision {revision or 'main'!r}",
                "give one of the folders in its snapshots folder",
                subject=path,
            )
        path = snapshot
    elif revision:
        warnings.append(f"{option('revision')} is ignored, because {path} is a local path")
    if not os.path.isdir(path):
        inputs.remember_folder(os.path.dirname(path))
        warnings += passed_over(*os.path.split(path)) if sidecars else []
        return Source(File(path), files_beside(path), tuple(warnings))
    files = files_in(path)
    inner = os.path.join(path, TOKENIZER_FOLDER)
    if os.path.isdir(inner) and not any(map(is_vocabulary, files)):  # as diffusers saves a pipeline
        warnings += other_tokenizers(os.listdir(path))
        path, files = inner, files_in(inner)
    inputs.remember_folder(path)
    warnings += passed_over(path) if sidecars else []
    return Source(None, files, tuple(warnings))
