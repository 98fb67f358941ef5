"""Find the files that may contain a model's embeddings, on disk or on the Hub."""

import json
import os
import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError
from vocabdump.sources.address import hub_address
from vocabdump.sources.file import File
from vocabdump.sources.names import MODEL_CONFIG, Address, files_in, is_gguf
from vocabdump.vocab import Vocab

PICKLED = (".bin", ".pt", ".pth", ".ckpt", ".pkl")
_PART = re.compile(r"-\d{5}(?=-of-\d{5}\.(?:gguf|safetensors)$)")
_PARTS = re.compile(r"-of-(\d{5})\.\w+$")
_INDEX = ".safetensors.index.json"
_NOT_WEIGHTS = ("training_args", "optimizer", "scheduler")


class _Index(msgspec.Struct):
    weight_map: dict[str, str]


class _Config(msgspec.Struct):
    tie_word_embeddings: bool | None = None
    text_config: "_Config | None" = None


class _Folder(NamedTuple):
    name: str
    files: list[str]
    open: Callable[[str], File]
    given: str | None  # the one file that was named


class WeightFiles(NamedTuple):
    files: list[File]
    gap: str | None  # why a wanted tensor may be in none of them
    says_tied: bool | None  # `tie_word_embeddings` in the config.json beside them


def never_opened(name: str) -> VocabdumpError:
    return VocabdumpError(
        "pickled checkpoints are never opened, because loading one can run code",
        "convert it to safetensors",
        subject=name,
    )


def weight_files(vocab: Vocab, source: str | None, is_wanted: Callable[[str], bool]) -> WeightFiles:
    """Find the weights at `source`, or else beside the vocabulary.

    Of the shards that an index lists, only those with a wanted tensor are taken.
    """
    folder = _beside(vocab) if source is None else _at(source)
    given = folder.given or _choose(folder)
    if given.endswith(PICKLED):
        raise never_opened(folder.open(given).path)
    if shards := _shards_by_tensor(folder, given):
        needed = sorted({shard for tensor, shard in shards.items() if is_wanted(tensor)})
        names = [name for name in needed if name in folder.files]
        gap = _missing_shard(folder, given, needed)
    else:
        names = _parts_of(folder, given)
        gap = _missing_parts(given, names)
    return WeightFiles(list(map(folder.open, names)), gap, _says_tied(folder))


def _missing_shard(folder: _Folder, given: str, needed: list[str]) -> str | None:
    """Name a needed shard that is missing. If all of them are, that is an error."""
    missing = [name for name in needed if name not in folder.files]
    if not missing:
        return None
    if missing == needed:
        raise folder.open(given).error(
            f"the index names {missing[0]}, which is not beside it", "download that shard too"
        )
    return f"the shard {missing[0]} is missing"


def _parts_of(folder: _Folder, given: str) -> list[str]:
    """List the files that belong with one, where there is no index."""
    if folder.given is None and given.endswith(".safetensors") and given != "model.safetensors":
        return [name for name in folder.files if name.endswith(".safetensors")]
    return [name for name in folder.files if _PART.sub("", name) == _PART.sub("", given)] or [given]


def _missing_parts(given: str, names: list[str]) -> str | None:
    parts = _PARTS.search(given)
    if parts and len(names) < int(parts[1]):
        return f"only {len(names)} of the {int(parts[1])} shards can be found"
    return None


def _shards_by_tensor(folder: _Folder, given: str) -> dict[str, str]:
    """Read the index that is given, or the one that lists the given shard. There may be none."""
    if given.endswith(_INDEX):
        return _read_index(folder.open(given))
    for name in folder.files:
        if name.endswith(_INDEX) and given != "model.safetensors":
            shards = _read_index(folder.open(name))
            if given in shards.values():
                return shards
    return {}


def _read_index(index: File) -> dict[str, str]:
    try:
        with index.open() as stream:
            shards = msgspec.json.decode(stream.read(), type=_Index).weight_map
    except (ValueError, RecursionError) as error:
        raise index.damaged(f"it is not an index of shards ({error})") from None
    if not shards:
        raise index.damaged("it lists no shards")
    return shards


def _says_tied(folder: _Folder) -> bool | None:
    if MODEL_CONFIG not in folder.files:
        return None
    with folder.open(MODEL_CONFIG).open() as stream:
        content = stream.read()
    try:
        config = msgspec.convert(json.loads(content), _Config)
    except (ValueError, RecursionError):  # the tensors decide without it
        return None
    if config.tie_word_embeddings is None and config.text_config:
        return config.text_config.tie_word_embeddings
    return config.tie_word_embeddings


def _choose(folder: _Folder) -> str:
    """Choose the file that stands for the weights in a folder."""
    if "model.safetensors" in folder.files:
        return "model.safetensors"
    files = [name for name in folder.files if not name.startswith(_NOT_WEIGHTS)]
    for ending in (_INDEX, ".safetensors"):
        for name in files:
            if name.endswith(ending):
                return name
    ggufs = list(filter(is_gguf, files))
    if len(ggufs) > 1:
        raise VocabdumpError(
            f"it has {len(ggufs)} GGUF files", f"name one, such as {ggufs[0]}", subject=folder.name
        )
    others = ggufs or [name for name in files if name.endswith(PICKLED)]
    if not others:
        raise VocabdumpError(
            "there are no weights here (safetensors or GGUF)",
            f"give them with {option('weights')}",
            subject=folder.name,
        )
    return others[0]


def _beside(vocab: Vocab) -> _Folder:
    if vocab.facts.address:
        return _on_hub(Address(*vocab.facts.address))
    main = vocab.files[0]
    if os.path.exists(main):
        is_gguf_file = File(main).head.startswith(b"GGUF")
        return _local(main if is_gguf_file else os.path.dirname(main) or os.curdir)
    if os.path.isdir(vocab.name):  # a live tokenizer, which knows where it was loaded from
        return _local(vocab.name)
    return _Folder(vocab.name, [], File, None)


def _at(source: str) -> _Folder:
    path = os.path.expanduser(source)
    if os.path.lexists(path):
        return _local(path)
    return _on_hub(hub_address(source, None, may_be_id=True))


def _local(path: str) -> _Folder:
    folder = path
    given = None
    if not os.path.isdir(path):
        folder, given = os.path.split(path)
    found = files_in(folder or os.curdir)
    files = sorted(name for name, each in found.items() if os.path.isfile(each))
    return _Folder(path, files, lambda name: File(os.path.join(folder, name)), given)


def _on_hub(address: Address) -> _Folder:
    """List a folder on the Hub, or its copy in the cache if the Hub cannot be asked."""
    from vocabdump.sources.hub import cached_path, large_file, listing

    listed = listing(address, cached_path)
    if isinstance(listed, str):
        return _local(listed)
    paths, commit = listed
    folder = address.path
    given = None
    if address.path in paths:
        folder, given = posixpath.split(address.path)

    def open_file(name: str) -> File:
        return large_file(address._replace(path=posixpath.join(folder, name)), commit)

    files = [posixpath.basename(path) for path in paths if posixpath.dirname(path) == folder]
    return _Folder(posixpath.join(address.repo, folder).rstrip("/"), files, open_file, given)
