"""What the tokenizer classes of transformers do. It is assumed where the files state no rules."""

from dataclasses import dataclass

from vocabdump.readers.rules.from_sidecars import around_by_settings
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import ModelFacts
from vocabdump.vocab.pipeline import Json
from vocabdump.vocab.rules import Algorithm, Around, bert_normalizer, replacing


@dataclass(frozen=True)
class TokenizerClass:
    """What a class does, unless its config says otherwise. Lists are words with spaces between."""

    names: str  # without "Tokenizer"
    model_types: str  # of the models that use it when no config names a class
    split: str = ""  # a name in SPLITS; none for a class that runs a SentencePiece model
    algorithm: Algorithm = "merges"
    special: str = "<|endoftext|>"
    before: str = ""  # what it adds around every text
    after: str = ""
    adds_bos: bool = False  # the default of `add_bos_token`
    # As ALBERT: it drops accents, and may lower-case, before SentencePiece.
    folds_text: bool = False
    lowercase: bool = False  # the default of `do_lower_case`
    # Its code lies in the model's repository, so transformers does not rebuild it from the class.
    is_remote: bool = False
    needs_model_type: bool = False  # other models use the same name for other rules

    @property
    def spelling(self) -> str:
        if self.algorithm == "wordpiece":
            return "wordpiece"
        return "byte-level" if self.split else "metaspace"


_BERT_SPECIAL = "[PAD] [UNK] [CLS] [SEP] [MASK]"
BERT = TokenizerClass(
    "Bert DistilBert Electra MobileBert",
    "bert distilbert electra",
    "bert-uncased",
    "wordpiece",
    special=_BERT_SPECIAL,
    before="[CLS]",
    after="[SEP]",
)
_CLASSES = (
    TokenizerClass("GPT2 CodeGen", "gpt2 gptj gpt_neo opt phi codegen", "gpt2"),
    TokenizerClass(
        "Roberta Bart Longformer",
        "roberta bart longformer",
        "gpt2",
        special="<s> <pad> </s> <unk> <mask>",
        before="<s>",
        after="</s>",
    ),
    TokenizerClass(
        "Whisper",
        "whisper",
        "gpt2",
        before="<|startoftranscript|> <|notimestamps|>",
        after="<|endoftext|>",
    ),
    TokenizerClass(
        "Deberta", "deberta", "gpt2", special=_BERT_SPECIAL, before="[CLS]", after="[SEP]"
    ),
    TokenizerClass("GPTNeoX", "gpt_neox mpt olmo", "gpt-neox", special="<|endoftext|> <|padding|>"),
    TokenizerClass("Cohere", "cohere", "cohere", special=""),
    TokenizerClass("Qwen2", "qwen2 qwen2_moe qwen3 qwen3_moe", "qwen2"),
    TokenizerClass("Qwen3_5", "qwen3_5 qwen3_5_moe qwen3_5_text", "qwen3.5"),
    TokenizerClass(
        "CLIP",
        "clip",
        "clip",
        special="<|startoftext|> <|endoftext|>",
        before="<|startoftext|>",
        after="<|endoftext|>",
    ),
    TokenizerClass(
        "MPNet",
        "mpnet",
        "bert-uncased",
        "wordpiece",
        special="<s> <pad> </s> [UNK] <mask>",
        before="<s>",
        after="</s>",
    ),
    BERT,
    TokenizerClass(
        "TikToken", "kimi_k2 kimi_k25", "kimi", special="", is_remote=True, needs_model_type=True
    ),
    TokenizerClass("ChatGLM4", "", "llama3", before="[gMASK] <sop>", is_remote=True),
    # These run a SentencePiece model.
    TokenizerClass("Llama CodeLlama", "", special="<unk> <s> </s>", adds_bos=True),
    TokenizerClass("Gemma", "", special="<pad> <eos> <bos> <unk>", adds_bos=True),
    TokenizerClass(
        "T5 MT5", "t5 mt5 umt5", algorithm="unigram", special="<pad> </s> <unk>", after="</s>"
    ),
    TokenizerClass(
        "Albert",
        "albert",
        algorithm="unigram",
        special="<pad> <unk> [CLS] [SEP] [MASK]",
        before="[CLS]",
        after="[SEP]",
        folds_text=True,
        lowercase=True,
    ),
    TokenizerClass(
        "XLNet",
        "xlnet",
        algorithm="unigram",
        special="<unk> <s> </s> <cls> <sep> <pad> <mask> <eod> <eop>",
        after="<sep> <cls>",
        folds_text=True,
    ),
)
# The classes that do their work in Python code, which cannot be run here, and what that code does.
_IN_CODE = {
    "Marian": "splits text with source.spm, and then maps the pieces to ids",
    "M2M100": (
        "splits text with a SentencePiece model, maps the pieces to ids, and numbers its "
        "language tokens"
    ),
    "Speech2Text": "splits text with a SentencePiece model, and then maps the pieces to ids",
    **dict.fromkeys(["XLM", "FSMT", "Flaubert", "BioGpt"], "splits words with Moses"),
    "BertJapanese": "splits words with a morphological analyzer",
}


def find_class(facts: ModelFacts) -> TokenizerClass | None:
    """Look up the class that the config names, or else the one of the model's type."""
    for known in _CLASSES:
        has_type = facts.settings.get("model_type") in known.model_types.split()
        if not facts.tokenizer_class:
            if has_type:
                return known
        elif facts.short_class in known.names.split() and (has_type or not known.needs_model_type):
            return known
    return None


def work_in_code(facts: ModelFacts) -> str | None:
    """Say what the tokenizer's class does in its own code, if it is known to do so."""
    work = _IN_CODE.get(facts.short_class)
    return work and f"{facts.tokenizer_class} {work}, in its own Python code"


def class_around(vocab: Vocab, known: TokenizerClass) -> Around:
    """Return what a class adds around a text, with the config's settings."""
    if known.before or known.after:
        return Around(ids_of_keys(vocab, known.before), ids_of_keys(vocab, known.after))
    around = around_by_settings(vocab) or Around([], [])
    if known.adds_bos and vocab.facts.adds_bos is None:
        bos = vocab.facts.role_id("bos")
        return around._replace(before=ids_of_keys(vocab, "<s>") if bos is None else [bos])
    return around


def class_folding(settings: Json, known: TokenizerClass) -> list[Json]:
    """List the normalizer steps that a class runs before its SentencePiece model."""
    if not known.folds_text:
        return []
    steps = [replacing("``", '"'), replacing("''", '"')]
    if not settings.get("keep_accents"):
        steps += [{"type": "NFKD"}, {"type": "StripAccents"}]
    if settings.get("do_lower_case", known.lowercase):
        steps.append({"type": "Lowercase"})
    return steps


def class_bert_normalizer(settings: Json, lowercase: bool) -> Json:
    strip_accents = settings.get("strip_accents")
    return bert_normalizer(
        lowercase=lowercase,
        strip_accents=None if strip_accents is None else bool(strip_accents),
        space_han=settings.get("tokenize_chinese_chars") is not False,
    )


def ids_of_keys(vocab: Vocab, keys: str) -> list[int]:
    """Look up keys that are written with spaces between them, and skip those that are missing."""
    ids = map(vocab.id_of_key, keys.split())
    return [id for id in ids if id is not None]
