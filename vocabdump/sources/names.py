"""The names of a model's files, and which of them is the vocabulary."""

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


def merges_name(vocabulary: str) -> str | None:
    """The name of the list of merges that goes with a vocabulary file of this name."""
    if vocabulary == "encoder.json":  # as GPT-2 was first published
        return "vocab.bpe"
    return vocabulary.removesuffix("vocab.json") + "merges.txt" if vocabulary.endswith("vocab.json") else None


def only_one(names: list[str], where: str) -> str:
    if len(names) > 1:
        raise VocabdumpError(
            f"{where} holds {len(names)} vocabularies ({', '.join(names[:6])}); give the path of one file"
        )
    return names[0]
