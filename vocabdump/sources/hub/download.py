"""Fetch the tokenizer and config files of a Hub model. Weights are not downloaded here."""

import json
import os
import posixpath
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from huggingface_hub import constants, hf_hub_download, model_info, try_to_load_from_cache

from vocabdump.errors import VocabdumpError
from vocabdump.notes import first_few
from vocabdump.sources import inputs, names
from vocabdump.sources.file import File
from vocabdump.sources.folders import snapshot_in
from vocabdump.sources.hub.address import Address
from vocabdump.sources.hub.client import TIMEOUT, download_error, hub_error, silence
from vocabdump.sources.hub.remote import RemoteFile

_ONLY_THE_CACHE = "the Hub could not be reached or refused the request, so only its cache was read"


class Fetched(NamedTuple):
    vocabulary: File | None
    folder: dict[str, str]
    warnings: tuple[str, ...]
    address: Address


class Cached(NamedTuple):
    path: str
    warning: str


class Listing(NamedTuple):
    paths: list[str]
    commit: str | None


def fetch(address: Address, sidecars: bool) -> Fetched | Cached:
    """Download a model's files, or find them in the cache if the Hub cannot be asked."""
    with silence():
        try:
            listed = listing(address)
        except Exception as error:  # network errors share no base class in the client's versions
            if path := _in_cache(address):
                _check_complete(address, sidecars)
                return Cached(path, _ONLY_THE_CACHE)
            raise hub_error(error, address.repo, address.revision) from error
        return _download(address, listed, sidecars)


def listing(address: Address) -> Listing:
    """List the paths of all files in a repository."""
    info = model_info(address.repo, revision=address.revision, timeout=TIMEOUT)
    paths = sorted(sibling.rfilename for sibling in info.siblings or [])
    paths = [path for path in paths if not names.is_resource_fork(posixpath.basename(path))]
    return Listing(paths, info.sha)


def large_file(address: Address, commit: str | None) -> File:
    """Return a GGUF or weights file: the cached copy, or else one that is read in parts."""
    cached = try_to_load_from_cache(address.repo, address.path, revision=commit or address.revision)
    return File(cached) if isinstance(cached, str) else RemoteFile(address)


def cached_path(address: Address) -> str | None:
    """Return the local path of an address, if the cache has a file or a folder there."""
    model = os.path.join(constants.HF_HUB_CACHE, "--".join(["models", *address.repo.split("/")]))
    snapshot = snapshot_in(model, address.revision)
    if snapshot is None:
        return None
    path = os.path.join(snapshot, *address.path.split("/"))
    return path if os.path.exists(path) else None


def _download(address: Address, listed: Listing, sidecars: bool) -> Fetched:
    paths, commit = listed
    main, warnings = _choose(address, paths)
    if main.endswith(".gguf"):
        address = address._replace(path=main)
        return Fetched(large_file(address, commit), {}, tuple(warnings), address)
    if main.endswith(names.WEIGHTS):
        raise VocabdumpError(
            f"{main} contains weights, and no vocabulary",
            "give the model's id alone",
            subject=address.repo,
        )
    folder, name = posixpath.split(main)
    try:
        local = _download_all(address._replace(path=folder), _needed(main, paths, sidecars))
    finally:
        _keep_listing(address, listed)
    inputs.remember_folder(os.path.dirname(local[name]))
    vocabulary = None if name == names.ADAPTER_CONFIG else File(local[name])
    return Fetched(vocabulary, local, tuple(warnings), address._replace(path=folder))


def _needed(main: str, paths: list[str], sidecars: bool) -> list[str]:
    """List the files that are read for a vocabulary, relative to its folder."""
    folder, name = posixpath.split(main)
    return [
        other
        for other in _inside(folder, paths)
        if other in (name, names.merges_name(name)) or (sidecars and names.is_sidecar(other, name))
    ]


def _download_all(folder: Address, needed: list[str]) -> dict[str, str]:
    """Download files of one folder, and return the local path of each."""
    local: dict[str, str] = {}
    snapshots = set()
    for name in needed:
        path = posixpath.join(folder.path, name)
        subject = f"{folder.repo}/{path}"
        try:
            local[name] = str(hf_hub_download(folder.repo, path, revision=folder.revision))
        except Exception as error:
            raise download_error(error, subject, folder.revision) from error
        # When a request fails, the client gives the cached file, which may be of an older commit.
        snapshots.add(Path(local[name]).parents[name.count("/")])
        if len(snapshots) > 1:
            raise VocabdumpError(
                "it is of another commit than the files before it", "try again", subject=subject
            )
    return local


def _listing_file(address: Address) -> Path | None:
    """Return where the list of the files of a cached snapshot is kept, if there is a snapshot."""
    snapshot = cached_path(address._replace(path=""))
    if snapshot is None:
        return None
    return Path(snapshot).parent.parent / ".vocabdump" / f"{Path(snapshot).name}.json"


def _keep_listing(address: Address, listed: Listing) -> None:
    """Store which files the model has, since the cache alone does not show if one is missing."""
    file = _listing_file(address)
    if file and listed.commit in (None, file.stem):
        with suppress(OSError):  # the cache may be read-only
            file.parent.mkdir(exist_ok=True)
            file.write_text(json.dumps(listed.paths))


def _check_complete(address: Address, sidecars: bool) -> None:
    """Refuse a cached model that lacks a file. One that only other programs fetched has no list."""
    file = _listing_file(address)
    if file is None:
        return
    try:
        paths = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return
    main, _ = _choose(address, paths)
    if main.endswith(".gguf"):  # it has no sidecars
        return
    for name in _needed(main, paths, sidecars):
        path = posixpath.join(posixpath.dirname(main), name)
        if cached_path(address._replace(path=path)) is None:
            raise VocabdumpError(
                "the model has this file, but the Hub cache lacks it, and the Hub cannot be asked",
                "run the command again when the Hub can be reached",
                subject=f"{address.repo}/{path}",
            )


def _inside(folder: str, paths: list[str]) -> list[str]:
    """List the paths below a folder, relative to it."""
    start = folder + "/" if folder else ""
    return [path.removeprefix(start) for path in paths if path.startswith(start)]


def _choose(address: Address, paths: list[str]) -> tuple[str, list[str]]:
    """Choose the vocabulary at an address. Return its path, and any warnings."""
    if address.path in paths:
        return address.path, []
    where = posixpath.join(address.repo, address.path).rstrip("/")
    inside = _inside(address.path, paths)
    if not inside:
        raise VocabdumpError(
            "no such file or folder, here or in this Hub model", "check the name", subject=where
        )
    if name := _preferred(inside, where):
        return posixpath.join(address.path, name), []
    if name := _preferred(_inside(names.TOKENIZER_FOLDER, inside), where):
        warnings = names.other_tokenizers(path.partition("/")[0] for path in inside)
        return posixpath.join(address.path, names.TOKENIZER_FOLDER, name), warnings
    if models := sorted(filter(names.is_gguf, inside), key=lambda path: path.count("/")):
        warnings = []
        if len({names.without_quantization(model) for model in models}) > 1:
            raise VocabdumpError(
                f"its GGUF files may be of different models ({first_few(models, 4)})",
                f"name one, as in {where}/{models[0]}",
                subject=where,
            )
        if len(models) > 1:
            warnings.append(
                f"{where} has {len(models)} GGUF files, and {models[0]} was read; for another, "
                f"give {where}/NAME.gguf"
            )
        return posixpath.join(address.path, models[0]), warnings
    if names.ADAPTER_CONFIG in inside:
        return posixpath.join(address.path, names.ADAPTER_CONFIG), []
    raise _no_tokenizer(inside, where)


def _preferred(paths: list[str], where: str) -> str | None:
    """Choose among the files at the top of a folder. GGUF files are left for later."""
    top = [path for path in paths if "/" not in path and not path.endswith(".gguf")]
    return names.preferred_name(top, where)


def _no_tokenizer(paths: list[str], where: str) -> VocabdumpError:
    folders = [
        posixpath.dirname(path) for path in paths if names.is_vocabulary(posixpath.basename(path))
    ]
    if folders:
        advice = f"give one of its folders, as in {where}/{min(folders)}"
    else:
        advice = "give the path of a file in it"
    return VocabdumpError("this Hub model has no tokenizer file there", advice, subject=where)


def _in_cache(address: Address) -> str | None:
    """Return the local path of an address, if the cache has a vocabulary there."""
    path = cached_path(address)
    if path is None or not os.path.isdir(path):
        return path
    cached = os.listdir(path)
    has_vocabulary = any(map(names.is_vocabulary, cached)) or names.TOKENIZER_FOLDER in cached
    return path if has_vocabulary else None
