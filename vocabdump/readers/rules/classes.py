"""The rules that are assumed from a model's tokenizer class, where its files do not state them."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from vocabdump.arguments import option
from vocabdump.readers.rules.from_sidecars import around_by_settings
from vocabdump.readers.rules.patterns import SPLITS
from vocabdump.readers.rules.user_split import apply_split
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import AddedToken, ModelFacts, Origin
from vocabdump.vocab.rules import Around, Refusal, Rules, bert_normalizer


class TokenizerClass(NamedTuple):
    """What a tokenizer class of transformers does, unless its config says otherwise.

    The lists are written as words with spaces between them.
    """

    names: str  # without "Tokenizer"
    model_types: str  # of the models that use it when no config names a class
    split: str
    special: str = "<|endoftext|>"
    before: str = ""
    after: str = ""

    @property
    def spelling(self) -> str:
        return "wordpiece" if self.split.startswith("bert") else "byte-level"


_BERT_SPECIAL = "[PAD] [UNK] [CLS] [SEP] [MASK]"
_BERT = TokenizerClass(
    "Bert DistilBert Electra MobileBert",
    "bert distilbert electra",
    "bert-uncased",
    _BERT_SPECIAL,
    "[CLS]",
    "[SEP]",
)
_CLASSES = (
    TokenizerClass("GPT2 CodeGen", "gpt2 gptj gpt_neo opt phi codegen", "gpt2"),
    TokenizerClass(
        "Roberta Bart Longformer",
        "roberta bart longformer",
        "gpt2",
        "<s> <pad> </s> <unk> <mask>",
        "<s>",
        "</s>",
    ),
    TokenizerClass(
        "Whisper",
        "whisper",
        "gpt2",
        before="<|startoftranscript|> <|notimestamps|>",
        after="<|endoftext|>",
    ),
    TokenizerClass("Deberta", "deberta", "gpt2", _BERT_SPECIAL, "[CLS]", "[SEP]"),
    TokenizerClass("GPTNeoX", "gpt_neox mpt olmo", "gpt-neox", "<|endoftext|> <|padding|>"),
    TokenizerClass("Cohere", "cohere", "cohere", ""),
    TokenizerClass("Qwen2", "qwen2 qwen2_moe qwen3 qwen3_moe", "qwen2"),
    TokenizerClass("Qwen3_5", "qwen3_5 qwen3_5_moe qwen3_5_text", "qwen3.5"),
    TokenizerClass(
        "CLIP", "clip", "clip", "<|startoftext|> <|endoftext|>", "<|startoftext|>", "<|endoftext|>"
    ),
    TokenizerClass("MPNet", "mpnet", "bert-uncased", "<s> <pad> </s> [UNK] <mask>", "<s>", "</s>"),
    _BERT,
)


def find_class(facts: ModelFacts) -> TokenizerClass | None:
    """Look up the class that the config names, or else the one of the model's type."""
    for known in _CLASSES:
        if facts.tokenizer_class:
            if facts.short_class in known.names.split():
                return known
        elif facts.settings.get("model_type") in known.model_types.split():
            return known
    return None


def _basis(facts: ModelFacts) -> str | None:
    """Say what `find_class` goes by, if the files give anything."""
    if facts.tokenizer_class:
        return f"the class {facts.tokenizer_class}"
    model_type = facts.settings.get("model_type")
    return f"the model type {model_type}" if model_type else None


def apply_class(rules: Rules, vocab: Vocab, if_no_config: str) -> None:
    """Complete the rules from the tokenizer's class, or set their refusal.

    `if_no_config` is the reason to give when no config names a class or a model type.
    """
    found = find_class(vocab.facts)
    basis = _basis(vocab.facts)
    if basis is None and rules.algorithm == "wordpiece":
        found = _BERT
        basis = "the keys, which are WordPiece"
    rules.around = around_by_settings(vocab)
    if basis is None or found is None or vocab.spelling != found.spelling:
        reason = f"those of {basis} are not known here" if basis else if_no_config
        rules.refusal = Refusal(
            f"it does not state its split rules, and {reason}",
            f"give them with {option('split')}: a regex, or a name such as gpt2, qwen2, llama3, "
            "cl100k or o200k",
        )
        return

    rules.added += _special_tokens(found, vocab, rules.file)
    if found.before or rules.around is None:
        rules.around = Around(ids_of_keys(vocab, found.before), ids_of_keys(vocab, found.after))
    if found.spelling == "wordpiece":
        _assume_bert(rules, vocab, basis)
    else:
        assume(rules, vocab, found.split, basis)


def _special_tokens(found: TokenizerClass, vocab: Vocab, file: str) -> Iterator[AddedToken]:
    """List the class's own special tokens that no file names."""
    for id in ids_of_keys(vocab, found.special):
        if id not in vocab.facts.added:
            key = vocab[id].token
            flags = ("lstrip",) if key == "<mask>" else ()
            yield AddedToken(id, key, True, Origin.ROLE, file, flags)


def _assume_bert(rules: Rules, vocab: Vocab, basis: str) -> None:
    settings = vocab.facts.settings
    lowercase = settings.get("do_lower_case")
    if lowercase is None:
        lowercase = not any(key.isalpha() and key != key.lower() for key in vocab.ordinary.keys)
        basis += (
            ", and from its having no capitals" if lowercase else ", and from its having capitals"
        )
    assume(rules, vocab, "bert-uncased" if lowercase else "bert-cased", basis)
    strip_accents = settings.get("strip_accents")
    rules.normalizer = [
        bert_normalizer(
            lowercase=bool(lowercase),
            strip_accents=None if strip_accents is None else bool(strip_accents),
            space_han=settings.get("tokenize_chinese_chars") is not False,
        )
    ]


def assume(rules: Rules, vocab: Vocab, split: str, basis: str) -> None:
    """Give the rules a named split, and a note that says why it was assumed."""
    apply_split(rules, vocab, SPLITS[split])
    rules.assumed = True
    rules.notes = [
        f"{os.path.basename(rules.file)} does not state its split rules, so those named {split} "
        f"were assumed, from {basis}; {option('split')} states others"
    ]


def ids_of_keys(vocab: Vocab, keys: str) -> list[int]:
    """Look up keys that are written with spaces between them, and skip those that are missing."""
    ids = map(vocab.id_of_key, keys.split())
    return [id for id in ids if id is not None]
