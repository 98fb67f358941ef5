"""The rules by which llama.cpp encodes with a GGUF file."""

from functools import partial
from typing import Any

from vocabdump.arguments import option
from vocabdump.errors import UnusableMergesError
from vocabdump.readers.formats.gguf_metadata import Deferred
from vocabdump.readers.rules.llama_cpp import ADDS_BOS, PRE_SPLITS, stops_by_name
from vocabdump.readers.rules.user_split import with_split
from vocabdump.text.display import quote
from vocabdump.text.utf8 import loose_text
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import AddedToken, Origin
from vocabdump.vocab.rules import Merges, Rules, bert_normalizer, sentencepiece_normalizer

# What llama.cpp takes for a role that the file does not give.
_DEFAULT_IDS = {
    "llama": {"bos": 1, "eos": 2, "unk": 0},
    "bert": {"bos": 101, "sep": 102, "unk": 100},
    "gpt2": {"bos": 11, "eos": 11},
    "t5": {"eos": 1, "unk": 2},
}


def gguf_rules(model: str, settings: dict[str, Any], vocab: Vocab) -> Rules:
    """`settings` are the entries under `tokenizer.ggml.`, but for the tokens."""
    meta = vocab.facts

    def ids(role: str, wanted: object = True) -> list[int]:
        id = meta.role_id(role)
        id = _DEFAULT_IDS.get(model, {}).get(role) if id is None else id
        return [id] if wanted and id is not None and id in vocab else []

    def flag(name: str, default: bool) -> bool:
        return bool(settings.get(name, default))

    pre = settings.get("pre")
    pre = "gemma4" if model == "gemma4" else loose_text(pre) if isinstance(pre, bytes) else ""
    adds_bos = flag("add_bos_token", model == "llama" or pre in ADDS_BOS) or pre == "gemma4"
    added = {token.id: token for token in meta.listings}
    stops = {vocab.row_by_key[key]: key for key in stops_by_name(vocab.row_by_key)}
    for id, key in stops.items():
        added.setdefault(id, AddedToken(id, key, True, Origin.ROLE, ""))
    rules = Rules(
        file=vocab.files[0],
        algorithm="merges",
        added=list(added.values()),
        stops_by_name=sorted(stops),
        unknown=next(iter(ids("unk", vocab.spelling != "byte-level")), None),
        around=(ids("bos", adds_bos), ids("eos", flag("add_eos_token", model == "t5"))),
        notes=["the split is llama.cpp's, which can differ from that of the publisher's tokenizer"],
    )
    if model in ("llama", "t5"):
        rules.algorithm = "scores" if model == "llama" else "unigram"
        charsmap = settings.get("precompiled_charsmap") if model == "t5" else None
        collapse = model == "t5" and flag("remove_extra_whitespaces", False)
        prefix_space = flag("add_space_prefix", model == "llama") or collapse
        rules.normalizer = sentencepiece_normalizer(_as_bytes(charsmap), collapse, prefix_space)
    elif model == "rwkv":
        rules.algorithm, rules.notes = "longest", []
    elif model == "bert":
        lowercase = flag("normalizer.lowercase", True)
        rules.algorithm, rules.split, rules.longest_word = (
            "wordpiece",
            [{"type": "BertPreTokenizer"}],
            1000,
        )
        rules.normalizer = [bert_normalizer(lowercase, flag("normalizer.strip_accents", lowercase))]
        rules.around = ids("cls") or ids("bos"), ids("sep")
    else:
        rules.read_merges = partial(_read_merges, settings.get("merges"), vocab)
        if model not in ("gpt2", "gemma4") or (pre or "default") not in PRE_SPLITS:
            what = (
                f"pre-tokenizer {quote(pre)}"
                if model == "gpt2"
                else f"tokenizer model {quote(model)}"
            )
            advice = f"give its rules with {option('split')}: a regex, or a name such as gpt2, qwen2, llama3 or o200k"
            rules.refusal = f"llama.cpp's {what} cannot be run here; {advice}"
            return rules
        with_split(rules, vocab, PRE_SPLITS[pre or "default"])
        if not pre:
            rules.notes.append(
                "the file names no pre-tokenizer, so llama.cpp's default was assumed, which is seldom the model's "
                f"own; {option('split')} states another"
            )
    return rules


def _as_bytes(array: object) -> bytes:
    values = array.read() if isinstance(array, Deferred) else []
    return (
        bytes(value & 0xFF for value in values if type(value) is int)
        if isinstance(values, list)
        else b""
    )


def _read_merges(stored: object, vocab: Vocab) -> Merges:
    lines = stored.read() if isinstance(stored, Deferred) else None
    if not (isinstance(lines, list) and lines and isinstance(lines[0], bytes)):
        raise UnusableMergesError(
            f"{vocab.files[0]}: it has no merges, so llama.cpp refuses it too; convert the model again"
        )
    keys = vocab.row_by_key
    pairs = (loose_text(line).partition(" ")[::2] for line in lines)
    return [
        (left, right)
        for left, right in pairs
        if left in keys and right in keys and left + right in keys
    ]
