"""Rules for the files that do not state them: vocab.json, vocab.txt and rank files."""

import os
from functools import partial
from typing import NamedTuple

from vocabdump.arguments import option
from vocabdump.errors import NoEncoderError, UnusableMergesError, VocabdumpError
from vocabdump.readers.rules.from_pipeline import around_by_settings, from_sidecars
from vocabdump.readers.rules.patterns import SPLITS
from vocabdump.readers.rules.user_split import with_split
from vocabdump.sources.file import AGAIN, File
from vocabdump.text.display import quote
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import AddedToken, Origin
from vocabdump.vocab.rules import Merges, Rules, bert_normalizer, split_at


class _Class(NamedTuple):
    """What a tokenizer class of transformers does, unless its config says otherwise."""

    names: str  # without "Tokenizer"
    model_types: str  # of the models that use it when no config names a class
    split: str
    special: str = "<|endoftext|>"
    before: str = ""
    after: str = ""


_BERT_SPECIAL = "[PAD] [UNK] [CLS] [SEP] [MASK]"
_BERT = _Class(
    "Bert DistilBert Electra MobileBert",
    "bert distilbert electra",
    "bert-uncased",
    _BERT_SPECIAL,
    "[CLS]",
    "[SEP]",
)
_CLASSES = (
    _Class("GPT2 CodeGen", "gpt2 gptj gpt_neo opt phi codegen", "gpt2"),
    _Class(
        "Roberta Bart Longformer",
        "roberta bart longformer",
        "gpt2",
        "<s> <pad> </s> <unk> <mask>",
        "<s>",
        "</s>",
    ),
    _Class(
        "Whisper",
        "whisper",
        "gpt2",
        before="<|startoftranscript|> <|notimestamps|>",
        after="<|endoftext|>",
    ),
    _Class("Deberta", "deberta", "gpt2", _BERT_SPECIAL, "[CLS]", "[SEP]"),
    _Class("GPTNeoX", "gpt_neox mpt olmo", "gpt-neox", "<|endoftext|> <|padding|>"),
    _Class("Cohere", "cohere", "cohere", ""),
    _Class("Qwen2", "qwen2 qwen2_moe qwen3 qwen3_moe", "qwen2"),
    _Class("Qwen3_5", "qwen3_5 qwen3_5_moe qwen3_5_text", "qwen3.5"),
    _Class(
        "CLIP", "clip", "clip", "<|startoftext|> <|endoftext|>", "<|startoftext|>", "<|endoftext|>"
    ),
    _Class("MPNet", "mpnet", "bert-uncased", "<s> <pad> </s> [UNK] <mask>", "<s>", "</s>"),
    _BERT,
)
# Published rank files, by the start of their SHA-256.
_RANK_FILES = {
    "306cd27f": ("r50k_base", "gpt2"),
    "94b5ca7d": ("p50k_base", "gpt2"),
    "223921b7": ("cl100k_base", "cl100k"),
    "446a9538": ("o200k_base", "o200k"),
    "82e9d319": ("Llama 3", "llama3"),
    "d0bdbaf5": ("Llama 4", "o200k"),
    "b2b1b8df": ("Qwen", "qwen2"),
}


def rank_rules(size: int, pattern: str | None, vocab: Vocab) -> Rules:
    """The file's own `size` tokens come first. A tekken.json states its `pattern`, and a rank file has none."""
    from base64 import b64encode
    from hashlib import sha256

    rules = Rules(
        file=vocab.files[0],
        algorithm="ranks",
        whole_words=True,
        added=from_sidecars(vocab),
        around=around_by_settings(vocab),
    )
    if pattern:
        rules.split = [split_at(pattern)]
        return rules
    # Of the tokens, so that a copy with other line ends is known too.
    lines = map(
        b"%s %d\n".__mod__,
        zip(map(b64encode, vocab.table.data[:size]), vocab.table.ids, strict=False),
    )
    if known := _RANK_FILES.get(sha256(b"".join(lines)).hexdigest()[:8]):
        return _assume(
            rules,
            vocab,
            known[1],
            f"the tokens, which are those of the published rank file of {known[0]}",
        )
    return _by_class(rules, vocab, "it is not a published rank file that is known here")


def key_rules(merges: File | None, vocab: Vocab) -> Rules:
    """For a vocab.json or vocab.txt."""
    rules = Rules(file=vocab.files[0], algorithm="merges", added=list(vocab.facts.added.values()))
    rules.unknown = (
        vocab.facts.role_id("unk")
        if vocab.spelling != "byte-level" or vocab.key_spelling.suffix
        else None
    )
    if vocab.spelling == "wordpiece" and merges is None:
        rules.algorithm = "wordpiece"
        rules.unknown = (
            next(iter(_ids(vocab, "[UNK] <unk>")), None) if rules.unknown is None else rules.unknown
        )
    else:
        rules.read_merges = partial(_read_merges, merges, vocab)
    return _by_class(rules, vocab, "no config beside it names the tokenizer's class")


def _by_class(rules: Rules, vocab: Vocab, lack: str) -> Rules:
    settings, name = vocab.facts.settings, vocab.facts.tokenizer_class
    short = (name or "").removesuffix("Fast").removesuffix("Tokenizer")
    model_type = settings.get("model_type")
    found = next(
        (
            c
            for c in _CLASSES
            if (short in c.names.split() if name else model_type in c.model_types.split())
        ),
        None,
    )
    basis = f"the class {name}" if name else f"the model type {model_type}"
    if not (name or model_type) and rules.algorithm == "wordpiece":
        found, basis = _BERT, "the keys, which are WordPiece"
    fits = "wordpiece" if found and found.split.startswith("bert") else "byte-level"
    if found is None or vocab.spelling != fits:
        lack = f"those of {basis} are not known here" if name or model_type else lack
        advice = f"give them with {option('split')}: a regex, or a name such as gpt2, qwen2, llama3, cl100k or o200k"
        rules.refusal = f"it does not state its split rules, and {lack}; {advice}"
        rules.around = around_by_settings(vocab)
        return rules

    special = [vocab[id] for id in _ids(vocab, found.special) if id not in vocab.facts.added]
    rules.added += [
        AddedToken(
            token.id,
            token.token,
            True,
            Origin.ROLE,
            rules.file,
            ("lstrip",) * (token.token == "<mask>"),
        )
        for token in special
    ]
    by_class = _ids(vocab, found.before), _ids(vocab, found.after)
    rules.around = by_class if found.before else around_by_settings(vocab) or by_class
    if fits == "byte-level":
        return _assume(rules, vocab, found.split, basis)
    lowercase = settings.get("do_lower_case")
    if lowercase is None:
        lowercase = not any(key.isalpha() and key != key.lower() for key in vocab.ordinary.keys)
        basis += f", and from its having {'no ' * lowercase}capitals"
    _assume(rules, vocab, "bert-uncased" if lowercase else "bert-cased", basis)
    strip_accents = (
        None if settings.get("strip_accents") is None else bool(settings["strip_accents"])
    )
    rules.normalizer = [
        bert_normalizer(
            bool(lowercase), strip_accents, settings.get("tokenize_chinese_chars") is not False
        )
    ]
    return rules


def _assume(rules: Rules, vocab: Vocab, split: str, basis: str) -> Rules:
    with_split(rules, vocab, SPLITS[split])
    rules.assumed = True
    rules.notes = [
        f"{os.path.basename(rules.file)} does not state its split rules, so those named {split} were assumed, from "
        f"{basis}; {option('split')} states others"
    ]
    return rules


def _ids(vocab: Vocab, keys: str) -> list[int]:
    return [
        vocab.table.ids[vocab.row_by_key[key]] for key in keys.split() if key in vocab.row_by_key
    ]


def _read_merges(file: File | None, vocab: Vocab) -> Merges:
    if file is None:
        raise NoEncoderError(
            f"{vocab.files[0]}: there is no merges.txt beside it, and keys alone do not say how text is split; "
            "put the model's merges.txt there, or give its tokenizer.json"
        )
    try:
        lines = file.text().replace("\r\n", "\n").split("\n")
    except VocabdumpError as error:
        raise NoEncoderError(str(error)) from None
    merges, keys = [], vocab.row_by_key
    for number, line in enumerate(lines, 1):
        left, _, right = line.strip(" \t").partition(" ")
        if (
            left in keys
            and right in keys
            and left + right.removeprefix(vocab.key_spelling.prefix) in keys
        ):
            merges.append((left, right))
        elif left and not left.startswith("#version"):
            problem = f"line {number} is {quote(line)}, which does not join two tokens of {vocab.name} into a third"
            raise UnusableMergesError(
                f"{file.path}: {problem}; take both files from one model, or {AGAIN}"
            )
    if not merges:
        raise UnusableMergesError(f"{file.path}: it holds no merges; {AGAIN}")
    return merges
