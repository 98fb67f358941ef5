"""The names of a model's files, and where they lie in a folder."""

import glob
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
MORE_TEMPLATES = "additional_chat_templates"  # a folder
VOCAB_JSON = "vocab.json"
PIECES_OF_VOCAB_JSON = ("source.spm", "sentencepiece.bpe.model")  # of Marian and M2M100
TOKENIZER_FOLDER = "tokenizer"
WEIGHTS = (".safetensors", ".bin", ".pt", ".pth", ".ckpt", ".onnx", ".h5", ".msgpack")
ADAPTER_CONFIG = "adapter_config.json"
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
# The sidecars that do not change the tokens.
MODEL_FILES = (MODEL_CONFIG, GENERATION_CONFIG, CHAT_TEMPLATE, CHAT_TEMPLATE_JSON)
_GGUF = r"(?!.*mmproj).*(?<!-of-\d{5})\.gguf|.*-00001-of-\d{5}\.gguf"
_QUANTIZATION = r"(?<![a-z0-9])(?:ud-)?(?:[it]?q\d|b?fp?\d|(?:mx|nv)fp4)\w*"
# The names that a vocabulary file may have, best first. Its format is then recognised by content.
_PREFERRED = (
    r"tokenizer\.json",
    r"tekken\.json",
    r"tokenizer\.model",
    r"vocab\.json",
    r"vocab\.txt",
    r".*\.(tiktoken|model|spm)|tokenizer\.model\.v.*|tekken.*\.json",
    _GGUF,
    r"(shared_|source_|target_)?vocabulary\.json",
    r"rwkv_vocab.*\.txt|tokens\.txt|tokenizer\.txt|dict(\..+)?\.txt|.*\.vocab",
)
_OTHER_NAMES = r".*(vocab\.json|merges\.txt|\.gguf)|encoder\.json|vocab\.bpe|bpe\.codes"


def preferred_name(names: Iterable[str], where: str) -> str | None:
    """Choose the vocabulary file among the names in a model folder."""
    names = sorted(names)
    for pattern in _PREFERRED:
        found = [name for name in names if re.fullmatch(pattern, name)]
        if found:
            return only_one(found, where)
    return None


def is_vocabulary(name: str) -> bool:
    return bool(re.fullmatch("|".join(_PREFERRED), name))


def is_resource_fork(name: str) -> bool:
    """Tell whether macOS made this file beside another, when that was copied or archived."""
    return name.startswith("._")


def other_tokenizers(names: Iterable[str]) -> list[str]:
    """Return a warning if a pipeline's folder has more tokenizers than the one that is read."""
    others = sorted({name for name in names if re.fullmatch(rf"{TOKENIZER_FOLDER}_\w+", name)})
    if not others:
        return []
    return [f"{TOKENIZER_FOLDER}/ was read; to read {' or '.join(others)}, add that to the path"]


def is_gguf(name: str) -> bool:
    """Tell whether a name is that of a model's GGUF file, or of its first part."""
    return bool(re.fullmatch(_GGUF, name))


def without_quantization(path: str) -> str:
    """Return what the names of all GGUF files of one model have in common.

    >>> without_quantization("Q4/Qwen3-8B-UD-Q4_K_XL-00001-of-00002.gguf")
    'qwen38b'
    """
    name = path.rpartition("/")[2].lower().removesuffix(".gguf")
    return re.sub(rf"{_QUANTIZATION}|-\d{{5}}-of-\d{{5}}|[\W_]", "", name)


def is_sidecar(name: str, vocabulary: str) -> bool:
    """Tell whether a file in a vocabulary's folder may say more about that vocabulary."""
    is_template = name.startswith(MORE_TEMPLATES + "/") and name.endswith(".jinja")
    numbers_pieces = name == VOCAB_JSON and vocabulary.endswith((".model", ".spm"))
    numbers_lines = name.endswith(".model") and vocabulary.endswith("vocab.txt")
    has_the_rules = name in PIECES_OF_VOCAB_JSON and vocabulary == VOCAB_JSON
    return name in SIDECARS or is_template or numbers_pieces or numbers_lines or has_the_rules


def is_tokenizer_file(name: str) -> bool:
    """Tell whether a model's tokenizer may need a file of this name."""
    return name in SIDECARS or is_vocabulary(name) or bool(re.fullmatch(_OTHER_NAMES, name))


def merges_name(vocabulary: str) -> str | None:
    """Return the name of the list of merges that goes with a vocabulary file."""
    if vocabulary == "encoder.json":  # as GPT-2 was first published
        return "vocab.bpe"
    if vocabulary.endswith("vocab.json"):
        return vocabulary.removesuffix("vocab.json") + "merges.txt"
    return None


def only_one(names: list[str], where: str) -> str:
    if len(names) > 1:
        raise VocabdumpError(
            f"{where} contains {len(names)} vocabularies ({', '.join(names[:6])})",
            "give the path of one file",
        )
    return names[0]


class Address(NamedTuple):
    repo: str
    revision: str | None
    path: str  # of a folder or file in the repository; "" for its top; or a tag such as ":Q4_K_M"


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
    """Find the folder of a revision, inside one model's folder of the Hub cache.

    As for the Hub client, a revision is a name under `refs`, or else a whole commit hash.
    """
    commit = revision or "main"
    reference = os.path.join(folder, "refs", commit)
    if os.path.isfile(reference):
        with open(reference, errors="replace") as stream:
            commit = stream.read(100).strip()
    snapshots = os.path.join(folder, "snapshots")
    is_there = os.path.isdir(snapshots) and commit in os.listdir(snapshots)
    return os.path.join(snapshots, commit) if is_there else None
