"""The files that may hold a model's embeddings, on disk or on the Hub."""

import os
import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError
from vocabdump.sources.file import File
from vocabdump.sources.hub.address import Address, hub_address
from vocabdump.sources.names import is_gguf
from vocabdump.vocab import Vocab

PICKLED = (".bin", ".pt", ".pth", ".ckpt", ".pkl")
_PART = re.compile(r"-\d{5}(?=-of-\d{5}\.gguf$)")
_INDEX = ".safetensors.index.json"


class _Index(msgspec.Struct):
    weight_map: dict[str, str]


class _Folder(NamedTuple):
    name: str
    files: list[str]
    open: Callable[[str], File]
    given: str | None  # the one file that was named


def never_opened(name: str) -> VocabdumpError:
    return VocabdumpError(
        "pickled checkpoints are never opened, because loading one can run code",
        "convert it to safetensors",
        subject=name,
    )


def weight_files(
    vocab: Vocab, source: str | None, is_wanted: Callable[[str], object]
) -> list[File]:
    """Those of `source`, or else those beside the vocabulary. Of shards, only those with a wanted tensor."""
    folder = _beside(vocab) if source is None else _at(source)
    given = folder.given or _choose(folder)
    if given.endswith(PICKLED):
        raise never_opened(folder.open(given).path)
    if given.endswith(_INDEX):
        index = folder.open(given)
        try:
            with index.open() as stream:
                shards = msgspec.json.decode(stream.read(), type=_Index).weight_map
        except (ValueError, RecursionError) as error:
            raise index.damaged(f"it is not an index of shards ({error})") from None
        names = sorted({shard for tensor, shard in shards.items() if is_wanted(tensor)})
        if missing := [name for name in names if name not in folder.files]:
            raise index.error(
                f"it names {missing[0]}, which is not beside it", "download that shard too"
            )
    elif folder.given is None and given.endswith(".safetensors") and given != "model.safetensors":
        names = [name for name in folder.files if name.endswith(".safetensors")]
    else:
        names = [name for name in folder.files if _PART.sub("", name) == _PART.sub("", given)] or [
            given
        ]
    return list(map(folder.open, names))


def _choose(folder: _Folder) -> str:
    for fits in (
        "model.safetensors".__eq__,
        _ends(_INDEX),
        _ends(".safetensors"),
        is_gguf,
        _ends(*PICKLED),
    ):
        if found := list(filter(fits, folder.files)):
            if fits is is_gguf and len(found) > 1:
                raise VocabdumpError(
                    f"it has {len(found)} GGUF files",
                    f"name one, such as {found[0]}",
                    subject=folder.name,
                )
            return found[0]
    raise VocabdumpError(
        "there are no weights here (safetensors or GGUF)",
        f"give them with {option('weights')}",
        subject=folder.name,
    )


def _ends(*endings: str) -> Callable[[str], bool]:
    return lambda name: (
        name.endswith(endings) and not name.startswith(("training_args", "optimizer", "scheduler"))
    )


def _beside(vocab: Vocab) -> _Folder:
    if vocab.facts.address:
        return _on_hub(Address(*vocab.facts.address))
    main = vocab.files[0]
    if not os.path.exists(main):  # a live tokenizer
        return (
            _local(vocab.name) if os.path.isdir(vocab.name) else _Folder(vocab.name, [], File, None)
        )
    return _local(
        main if File(main).head.startswith(b"GGUF") else os.path.dirname(main) or os.curdir
    )


def _at(source: str) -> _Folder:
    path = os.path.expanduser(source)
    return (
        _local(path)
        if os.path.lexists(path)
        else _on_hub(hub_address(source, None, may_be_id=True))
    )


def _local(path: str) -> _Folder:
    folder, given = (path, None) if os.path.isdir(path) else os.path.split(path)
    try:
        files = sorted(entry.name for entry in os.scandir(folder or os.curdir) if entry.is_file())
    except OSError as error:
        raise VocabdumpError(
            f"cannot read it ({error.strerror})", "check the path", subject=path
        ) from None
    return _Folder(path, files, lambda name: File(os.path.join(folder, name)), given)


def _on_hub(address: Address) -> _Folder:
    """List a folder on the Hub, or its copy in the cache if the Hub cannot be asked."""
    from vocabdump.sources.hub.client import hub_error, silence
    from vocabdump.sources.hub.download import cached_path, large_file, listing

    try:
        with silence():
            paths, commit = listing(address)
    except Exception as error:  # network errors share no base class across the client's versions
        if cached := cached_path(address):
            return _local(cached)
        raise hub_error(error, address.repo, address.revision) from error
    folder = address.path
    given = None
    if address.path in paths:
        folder, given = posixpath.split(address.path)

    def open_file(name: str) -> File:
        return large_file(address._replace(path=posixpath.join(folder, name)), commit)

    files = [posixpath.basename(path) for path in paths if posixpath.dirname(path) == folder]
    return _Folder(posixpath.join(address.repo, folder).rstrip("/"), files, open_file, given)
