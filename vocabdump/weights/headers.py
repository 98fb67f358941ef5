"""The weights of a model. This module reads only their headers, so it needs no numpy."""

import os
import re
from typing import Annotated, NamedTuple

import msgspec

from vocabdump.errors import VocabdumpError
from vocabdump.sources.file import File
from vocabdump.sources.names import MODEL_CONFIG
from vocabdump.vocab import Vocab
from vocabdump.weights.files import weight_files

_LONGEST_HEADER = 100_000_000  # the format's own limit
_Size = Annotated[int, msgspec.Meta(ge=0)]
_INPUT_NAMES = (
    "embed embed_in embed_tokens embedding embeddings in_out_embed shared tok_embeddings "
    "token_embd token_embeddings tokens_embed word_embedding word_embeddings wte"
)
_OUTPUT_NAMES = (
    "embed_out ff_out head head.decoder head.out lm_head lm_head.decoder lm_head.linear lm_loss "
    "output output_layer output_projection predictions.decoder proj_out unembed "
    "word_embeddings_for_head"
)


def _pattern(names: str) -> re.Pattern[str]:
    any_name = "|".join(map(re.escape, names.split()))
    return re.compile(rf"(?:.*\.)?(?:{any_name})\.q?weight(?:_packed)?")


INPUT = _pattern(_INPUT_NAMES)
OUTPUT = _pattern(_OUTPUT_NAMES)


def is_embedding(name: str) -> bool:
    return bool(INPUT.fullmatch(name) or OUTPUT.fullmatch(name))


class Entry(msgspec.Struct):
    dtype: str
    shape: list[_Size]
    data_offsets: tuple[_Size, _Size]


def safetensors_header(file: File) -> tuple[dict[str, Entry], int]:
    """Read eight bytes of length, then JSON. Return the tensors, and where their data starts."""
    with file.open() as stream:
        length = int.from_bytes(stream.read(8), "little")
        size = stream.seek(0, 2)
        if not 2 <= length <= min(size - 8, _LONGEST_HEADER):
            raise file.damaged(
                f"its safetensors header claims {length:,} bytes, and the file has {size:,}"
            )
        stream.seek(8)
        header = stream.read(length)
    try:
        raw = msgspec.json.decode(header, type=dict[str, msgspec.Raw])
        entries = {
            name: msgspec.json.decode(entry, type=Entry)
            for name, entry in raw.items()
            if name != "__metadata__"
        }
    except (ValueError, RecursionError) as error:
        raise file.damaged(f"its safetensors header is not valid ({error})") from None
    return entries, 8 + length


class EmbeddingRows(NamedTuple):
    rows: int | None
    file: str  # the one that gives the number
    is_measured: bool  # the number is the tensor's, and not a config's
    head_rows: int | None = None
    damage: VocabdumpError | None = None  # why the weights could not be read


def embedding_rows(vocab: Vocab, weights: str | None = None) -> EmbeddingRows:
    """Take the embedding's rows from a GGUF file or from local weights, or else from the config."""
    facts = vocab.facts
    main_file = os.path.basename(vocab.files[0])
    if facts.tensor_rows is not None:
        return EmbeddingRows(facts.tensor_rows, main_file, is_measured=True)
    has_config = MODEL_CONFIG in map(os.path.basename, vocab.files)
    stated = EmbeddingRows(facts.embedding_rows, MODEL_CONFIG if has_config else main_file, False)
    is_local = os.path.exists(weights) if weights else facts.address is None
    if not is_local or not (weights or facts.reads_sidecars):
        return stated
    try:
        files = weight_files(vocab, weights, is_embedding).files
    except VocabdumpError:  # there are none
        return stated
    try:
        return _measured(vocab, files) or stated
    except VocabdumpError as error:
        return stated._replace(damage=error)


def _measured(vocab: Vocab, files: list[File]) -> EmbeddingRows | None:
    ids = vocab.table.ids[-1] + 1
    inputs = []
    heads = []
    for file in files:
        if not file.name.endswith(".safetensors") or file.is_lfs_pointer:
            continue
        for name, entry in safetensors_header(file)[0].items():
            # Small tables have such names too, and some quantized tensors are flattened.
            is_table = len(entry.shape) == 2 and entry.shape[1] > 1 and entry.shape[0] * 8 >= ids
            if is_table and name.endswith(".weight") and INPUT.fullmatch(name):
                inputs.append((entry.shape[0], file.name))
            elif is_table and OUTPUT.fullmatch(name):
                heads.append(entry.shape[0])
    if not inputs:
        return None
    rows, name = min(inputs, key=lambda found: abs(found[0] - ids))
    head_rows = min(heads, key=lambda found: abs(found - ids), default=None)
    return EmbeddingRows(rows, name, True, head_rows)
