"""Fetch the tokenizer and config files of a Hugging Face Hub model. Weights are not downloaded here."""

import os
import posixpath
from typing import NamedTuple

from huggingface_hub import constants, hf_hub_download, model_info

from vocabdump.errors import VocabdumpError
from vocabdump.sources import inputs, names
from vocabdump.sources.file import File
from vocabdump.sources.folders import snapshot_in
from vocabdump.sources.hub.address import Address
from vocabdump.sources.hub.client import TIMEOUT, explain, silence
from vocabdump.sources.hub.remote import RemoteFile


class Fetched(NamedTuple):
    vocabulary: File | None
    folder: dict[str, str]
    warnings: tuple[str, ...]
    address: Address


class Cached(NamedTuple):
    path: str
    warning: str


def fetch(address: Address, sidecars: bool) -> Fetched | Cached:
    with silence():
        try:
            return _download(address, sidecars)
        except VocabdumpError:
            raise
        except (
            Exception
        ) as error:  # network errors share no base class across the client's versions
            if path := _in_cache(address):
                return Cached(
                    path, "the Hub is offline, out of reach or refused, so only its cache was read"
                )
            raise VocabdumpError(explain(error, address.revision), subject=address.repo) from error


def listing(address: Address) -> list[str]:
    siblings = model_info(address.repo, revision=address.revision, timeout=TIMEOUT).siblings or []
    return sorted(sibling.rfilename for sibling in siblings)


def _download(address: Address, sidecars: bool) -> Fetched:
    paths = listing(address)
    main, warnings = (address.path, []) if address.path in paths else _choose(address, paths)
    if main.endswith(".gguf"):
        address = address._replace(path=main)
        return Fetched(RemoteFile(address), {}, tuple(warnings), address)
    if main.endswith(names.WEIGHTS):
        raise VocabdumpError(
            f"{main} holds weights, and no vocabulary",
            "give the model's id alone",
            subject=address.repo,
        )
    folder, name = posixpath.split(main)
    wanted = [
        other
        for other in _inside(folder, paths)
        if other in (name, names.merges_name(name)) or (sidecars and names.is_sidecar(other, name))
    ]
    local = {
        other: str(
            hf_hub_download(address.repo, posixpath.join(folder, other), revision=address.revision)
        )
        for other in wanted
    }
    inputs.remember_folder(os.path.dirname(local[name]))
    vocabulary = None if name == names.ADAPTER_CONFIG else File(local[name])
    return Fetched(vocabulary, local, tuple(warnings), address._replace(path=folder))


def _inside(folder: str, paths: list[str]) -> list[str]:
    start = folder and folder + "/"
    return [path.removeprefix(start) for path in paths if path.startswith(start)]


def _choose(address: Address, paths: list[str]) -> tuple[str, list[str]]:
    """The vocabulary in a folder of the repository, and what to say of the choice."""
    where, inside = (
        posixpath.join(address.repo, address.path).rstrip("/"),
        _inside(address.path, paths),
    )
    if not inside:
        raise VocabdumpError(
            "no such file or folder, here or in this Hub model", "check the name", subject=where
        )
    for folder in ("", names.TOKENIZER_FOLDER):
        top = [
            name
            for name in _inside(folder, inside)
            if "/" not in name and not name.endswith(".gguf")
        ]
        if name := names.preferred_name(top, where):
            others = (
                names.other_tokenizers(path.partition("/")[0] for path in inside) if folder else []
            )
            return posixpath.join(address.path, folder, name), others
    if models := sorted(filter(names.is_gguf, inside), key=lambda path: path.count("/")):
        choice = (
            f"{where} has {len(models)} GGUF files, and {models[0]} was read; for another, give "
            f"{where}/NAME.gguf"
        )
        return posixpath.join(address.path, models[0]), [choice] * (len(models) > 1)
    if names.ADAPTER_CONFIG in inside:
        return posixpath.join(address.path, names.ADAPTER_CONFIG), []
    folders = sorted(
        {
            posixpath.dirname(path)
            for path in inside
            if names.is_vocabulary(posixpath.basename(path))
        }
    )
    advice = (
        f"give one of its folders, as in {where}/{folders[0]}"
        if folders
        else "give the path of a file in it"
    )
    raise VocabdumpError("this Hub model has no tokenizer file there", advice, subject=where)


def _in_cache(address: Address) -> str | None:
    model = os.path.join(constants.HF_HUB_CACHE, "--".join(["models", *address.repo.split("/")]))
    snapshot = snapshot_in(model, address.revision)
    path = os.path.join(snapshot, *address.path.split("/")) if snapshot else ""
    if os.path.isdir(path):
        return (
            path
            if any(map(names.is_vocabulary, os.listdir(path)))
            or names.TOKENIZER_FOLDER in os.listdir(path)
            else None
        )
    return path if os.path.isfile(path) else None
