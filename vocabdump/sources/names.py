"""Turn a SOURCE (a file, a model folder or a Hub id) into local files."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from vocabdump.errors import VocabdumpError

TOKENIZER_JSON = "tokenizer.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
SPECIAL_TOKENS_MAP = "special_tokens_map.json"
ADDED_TOKENS = "added_tokens.json"
MODEL_CONFIG = "config.json"
GENERATION_CONFIG = "generation_config.json"
CHAT_TEMPLATE = "chat_template.jinja"
CHAT_TEMPLATE_JSON = "chat_template.json"
SIDECARS = (
    TOKENIZER_JSON,
    TOKENIZER_CONFIG,
    SPECIAL_TOKENS_MAP,
    ADDED_TOKENS,
    MODEL_CONFIG,
    GENERATION_CONFIG,
    CHAT_TEMPLATE,
    CHAT_TEMPLATE_JSON,
)

# Which file of a folder is the vocabulary, best first. Its format is then recognised by content.
_PREFERRED = (
    r"tokenizer\.json",
    r"tekken\.json",
    r"tokenizer\.model",
    r"vocab\.json",
    r"vocab\.txt",
    r".*\.(tiktoken|model|spm)|tokenizer\.model\.v.*|tekken.*\.json",
    r"(?!mmproj).*(?<!-of-\d{5})\.gguf|.*-00001-of-\d{5}\.gguf",
)
_HUB_ID = r"(\w[\w.-]*/)?\w[\w.-]*"
_FILE_ENDING = r"\.(jsonl?|txt|model|gguf|tiktoken|spm|jinja|csv|tsv|parquet|bin|safetensors)$"


class Source(NamedTuple):
    vocabulary: str | None  # None: a folder in which no file has one of the usual names
    folder: dict[str, str]  # the files there that may be read: name -> path
    warnings: tuple[str, ...] = ()


def preferred_name(names: Iterable[str], where: str) -> str | None:
    """The name of the vocabulary file among those of a model folder."""
    names = sorted(names)
    for pattern in _PREFERRED:
        found = [name for name in names if re.fullmatch(pattern, name)]
        if found:
            return only_one(found, where)
    return None


def only_one(names: list[str], where: str) -> str:
    if len(names) > 1:
        raise VocabdumpError(
            f"{where} holds {len(names)} vocabularies ({', '.join(names[:6])}); give the path of one file"
        )
    return names[0]


def resolve(source: str, *, revision: str | None, sidecars: bool, may_be_id: bool) -> Source:
    path = source if os.path.lexists(source) else os.path.expanduser(source)
    if not os.path.lexists(path):
        _require_hub_id(source, revision, may_be_id)
        from vocabdump.sources import hub

        return hub.fetch(source, revision, sidecars)
    warnings = (f"--revision is ignored, because {source} is a local path",) if revision else ()
    if os.path.isdir(path):
        try:
            paths = {name: os.path.join(path, name) for name in os.listdir(path)}
        except OSError as error:
            raise VocabdumpError(f"{source}: cannot list it ({error.strerror}); check its permissions") from None
        files = {name: path for name, path in paths.items() if not os.path.isdir(path)}
        name = preferred_name(files, source)
        return Source(files[name] if name else None, files, warnings)
    # Beside the path as given, not beside its target: the Hub cache links each file to a blob elsewhere.
    beside = {name: os.path.join(os.path.dirname(path), name) for name in SIDECARS}
    return Source(path, {name: other for name, other in beside.items() if os.path.lexists(other)}, warnings)


def _require_hub_id(source: str, revision: str | None, may_be_id: bool) -> None:
    """Report a mistyped path as a missing file, without a trip to the network."""
    missing = f"{source or repr(source)}: no such file or folder; check the path"
    if not may_be_id or not re.fullmatch(_HUB_ID, source, re.ASCII):
        raise VocabdumpError(missing)
    if revision:
        return
    if re.search(_FILE_ENDING, source, re.IGNORECASE):
        raise VocabdumpError(missing)
    if os.path.isdir(os.path.dirname(source)):
        raise VocabdumpError(f"{missing}, or add --revision main if it is a Hub id")
