"""The rules of each kind of file: those that it states, and those that are assumed for it."""

import os
from functools import partial

from msgspec.structs import replace

from vocabdump.arguments import option
from vocabdump.errors import NoEncoderError, UnusableMergesError, VocabdumpError
from vocabdump.readers.formats.sentencepiece import never_matched
from vocabdump.readers.sidecars.classes import BERT, TokenizerClass, class_basis, find_class
from vocabdump.sources.file import AGAIN, File
from vocabdump.text.display import quote
from vocabdump.tokenizer.rules.by_class import (
    added_by_sidecars,
    around_by_settings,
    class_around,
    class_folding,
    ids_of_keys,
    work_in_code,
)
from vocabdump.tokenizer.rules.patterns import SPLITS, with_split
from vocabdump.tokenizer.rules.rules import (
    NO_DUMMY_PREFIX,
    Algorithm,
    Around,
    Merges,
    Refusal,
    Rules,
    as_pair,
    bert_normalizer,
    sentencepiece_normalizer,
    split_at,
)
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import AddedToken, Json, ModelFacts, Origin, Pipeline
from vocabdump.vocab.file_rules import Keys, Pieces, Ranks

_TYPES: dict[str, Algorithm] = {
    "BPE": "merges",
    "Unigram": "unigram",
    "WordPiece": "wordpiece",
    "WordLevel": "words",
}

# Type 4 is a model of characters, which is like BPE without merges.
_MODEL_TYPES: dict[int, Algorithm] = {1: "unigram", 2: "scores", 3: "words", 4: "merges"}

# Published rank files, by the start of their SHA-256: the name of each, and of its split rules.
_RANK_FILES = {
    "306cd27f": ("r50k_base", "gpt2"),
    "94b5ca7d": ("p50k_base", "gpt2"),
    "223921b7": ("cl100k_base", "cl100k"),
    "446a9538": ("o200k_base", "o200k"),
    "82e9d319": ("Llama 3", "llama3"),
    "d0bdbaf5": ("Llama 4", "o200k"),
    "b2b1b8df": ("Qwen", "qwen2"),
}

_NO_RULES = Refusal(
    "it lists tokens, but not how text is split into them",
    "give the model's tokenizer.json or SentencePiece model, if it has one",
)


def pipeline_rules(pipeline: Pipeline, vocab: Vocab) -> Rules:
    model = pipeline.settings["model"]
    return Rules(
        file=pipeline.file,
        algorithm=_TYPES.get(str(model.get("type"))) or _by_fields(vocab, model),
        added=_in_load_order(vocab.facts),
        normalizer=pipeline.steps("normalizer") + pipeline.steps("piece_normalizer"),
        split=pipeline.steps("pre_tokenizer"),
        read_merges=partial(read_pipeline_merges, pipeline),
        whole_words=model.get("ignore_merges") is True,
        unknown=_unknown_id(pipeline),
        pipeline=pipeline,
    )


def _in_load_order(facts: ModelFacts) -> list[AddedToken]:
    """List the added tokens as transformers loads them: tokenizer.json's, then the rest."""
    listed = [token for token in facts.listings if token.origin is Origin.TOKENIZER_JSON]
    rest = [token for token in facts.added.values() if token.origin is not Origin.TOKENIZER_JSON]
    return listed + rest


def _by_fields(vocab: Vocab, model: Json) -> Algorithm:
    """Infer the algorithm from the model's fields. Older files do not give its type."""
    if "unk_id" in model or vocab.table.scores[0] is not None:
        return "unigram"
    return "wordpiece" if "max_input_chars_per_word" in model else "merges"


def _unknown_id(pipeline: Pipeline) -> int | None:
    model = pipeline.settings["model"]
    if "unk_id" in model:
        return model["unk_id"] if type(model["unk_id"]) is int else None
    if "unk_token" in model:
        return pipeline.model_ids.get(str(model["unk_token"]))
    return None


def read_pipeline_merges(pipeline: Pipeline) -> Merges:
    return [
        as_pair(merge) if isinstance(merge, str) else merge for merge in pipeline.bpe_parts.merges
    ]


def sentencepiece_rules(pieces: Pieces, vocab: Vocab) -> Rules:
    known = find_class(vocab.facts)
    is_llama = known is not None and known.names in ("Llama", "CodeLlama")
    drops_prefix = is_llama and vocab.facts.settings.get("add_prefix_space") is False
    content = never_matched(pieces.content, pieces.renamed)
    works_in_code = pieces.has_other_ids and (known is None or _has_language_codes(vocab))
    rules = Rules(
        file=vocab.files[0],
        algorithm=_MODEL_TYPES.get(pieces.model_type, "unigram"),
        added=_cut_out_first(vocab),
        normalizer=sentencepiece_normalizer(
            pieces.charsmap, pieces.collapse_spaces, pieces.prefix_space and not drops_prefix
        ),
        unknown=vocab.facts.role_id("unk"),
        around=around_by_settings(vocab),
        sentencepiece=content + NO_DUMMY_PREFIX if drops_prefix else content,
        pieces_by_key=pieces.has_other_ids,
        skips_controls=True,
        refusal=_in_code_refusal(vocab.facts) if works_in_code else None,
    )
    if known and known.spelling == "metaspace":
        return _with_class_steps(rules, vocab, known)
    return rules


def _has_language_codes(vocab: Vocab) -> bool:
    return any(key.startswith(">>") and key.endswith("<<") for key in vocab.table.keys)


def _cut_out_first(vocab: Vocab) -> list[AddedToken]:
    """List the tokens that a sidecar lists or gives a role. transformers matches them in text."""
    facts = vocab.facts
    model_file = os.path.basename(vocab.files[0])
    ids = {token.id for token in added_by_sidecars(vocab)}
    ids |= {role.id for role in facts.roles if role.id is not None and role.file != model_file}
    # sentencepiece matches its user-defined pieces itself.
    ids -= {
        token.id
        for token in facts.listings
        if token.origin is Origin.PIECE_TYPE and not token.special
    }
    return [token for token in facts.added.values() if token.id in ids]


def _with_class_steps(rules: Rules, vocab: Vocab, known: TokenizerClass) -> Rules:
    """Add what the tokenizer's class does around the SentencePiece model, and a note on it."""
    folding = class_folding(vocab.facts.settings, known)
    assumed = "normalizer and special tokens" if known.folds_text else "special tokens"
    note = (
        f"the usual {assumed} of {class_basis(vocab.facts)} were assumed, because "
        f"{os.path.basename(rules.file)} does not state them"
    )
    return replace(
        _with_class_tokens(rules, vocab, known),
        before_sentencepiece=folding,
        normalizer=folding + rules.normalizer,
        prefix_only_first=known.adds_bos and vocab.facts.settings.get("legacy") is False,
        notes=[note],
    )


def rank_rules(ranks: Ranks, vocab: Vocab) -> Rules:
    rules = Rules(
        file=vocab.files[0],
        algorithm="ranks",
        whole_words=True,
        skips_controls=ranks.skips_controls,
        added=added_by_sidecars(vocab),
        around=around_by_settings(vocab),
    )
    if (by_class := find_class(vocab.facts)) and by_class.is_only_bytes:
        rules = replace(rules, around=class_around(vocab, by_class))
    if ranks.pattern:
        return replace(rules, split=[split_at(ranks.pattern)])
    if known := _RANK_FILES.get(_digest(ranks.size, vocab)[:8]):
        name, split = known
        basis = f"the tokens, which are those of the published rank file of {name}"
        return _assuming(rules, vocab, split, basis)
    return _completed_by_class(rules, vocab, "it is not a published rank file that is known here")


def _digest(size: int, vocab: Vocab) -> str:
    """Hash the tokens as they were published, so that other line ends make no difference."""
    from base64 import b64encode
    from hashlib import sha256

    table = vocab.table
    pairs = zip(table.data[:size], table.ids, strict=False)
    lines = [b"%s %d\n" % (b64encode(data), id) for data, id in pairs]
    return sha256(b"".join(lines)).hexdigest()


def key_rules(keys: Keys, vocab: Vocab) -> Rules:
    spelling = vocab.key_spelling
    spells_any_text = spelling.name == "byte-level" and not spelling.suffix
    rules = Rules(
        file=vocab.files[0],
        algorithm="merges",
        added=list(vocab.facts.added.values()),
        unknown=None if spells_any_text else vocab.facts.role_id("unk"),
    )
    is_bpe = keys.is_mapping and (spelling.name == "byte-level" or spelling.suffix)
    if keys.merges is None and spelling.name == "wordpiece":
        unknown = rules.unknown
        if unknown is None:
            unknown = next(iter(ids_of_keys(vocab, "[UNK] <unk>")), None)
        rules = replace(rules, algorithm="wordpiece", unknown=unknown)
    elif keys.merges is None and not is_bpe:
        refusal = _in_code_refusal(vocab.facts) or _NO_RULES
        return replace(rules, refusal=refusal, read_merges=partial(_refuse, rules.file, refusal))
    else:
        rules = replace(rules, read_merges=partial(_read_merges, keys.merges, vocab))
    return _completed_by_class(rules, vocab, "no config beside it names the tokenizer's class")


def _read_merges(file: File | None, vocab: Vocab) -> Merges:
    if file is None:
        raise NoEncoderError(
            "there is no merges.txt beside it, and keys alone do not say how text is split",
            "put the model's merges.txt there, or give its tokenizer.json",
            subject=vocab.files[0],
        )
    try:
        lines = file.text().replace("\r\n", "\n").split("\n")
    except VocabdumpError as error:
        raise NoEncoderError(error.problem, error.advice, subject=error.subject) from None
    merges = []
    keys = vocab.row_by_key
    prefix = vocab.key_spelling.prefix
    for number, line in enumerate(lines, 1):
        left, _, right = line.strip(" \t").partition(" ")
        if left in keys and right in keys and left + right.removeprefix(prefix) in keys:
            merges.append((left, right))
        elif left and not left.startswith("#version"):
            raise UnusableMergesError(
                f"line {number} is {quote(line)}, which does not join two tokens of {vocab.name} "
                "into a third",
                f"take both files from one model, or {AGAIN}",
                subject=file.path,
            )
    if not merges:
        raise UnusableMergesError("it contains no merges", AGAIN, subject=file.path)
    return merges


def longest_match_rules(vocab: Vocab) -> Rules:
    return Rules(
        file=vocab.files[0],
        algorithm="longest",
        added=added_by_sidecars(vocab),
        around=Around([], []),
    )


def no_rules(what: str, vocab: Vocab) -> Rules:
    file = vocab.files[0]
    refusal = Refusal(
        f"{what} lists tokens, but not how text is split into them",
        "give the model's own tokenizer file",
    )
    return Rules(
        file=file,
        algorithm="merges",
        read_merges=partial(_refuse, file, refusal),
        refusal=refusal,
    )


def _refuse(file: str, refusal: Refusal) -> Merges:
    """Stand in for a list of merges that does not exist."""
    raise NoEncoderError(refusal.problem, refusal.advice, subject=file)


def _completed_by_class(rules: Rules, vocab: Vocab, if_no_config: str) -> Rules:
    """Complete the rules from the tokenizer's class, or give them a refusal.

    `if_no_config` is the reason to give when no config names a class or a model type.
    """
    known = find_class(vocab.facts)
    basis = class_basis(vocab.facts)
    if basis is None and rules.algorithm == "wordpiece":
        known = BERT
        basis = "the keys, which are WordPiece"
    if basis is None or known is None or not known.split or vocab.spelling != known.spelling:
        reason = f"those of {basis} are not known here" if basis else if_no_config
        refusal = _in_code_refusal(vocab.facts) or Refusal(
            f"it does not state its split rules, and {reason}",
            f"give them with {option('split')}: a regex, or a name such as gpt2, qwen2, llama3, "
            "cl100k or o200k",
        )
        return replace(rules, around=around_by_settings(vocab), refusal=refusal)
    rules = _with_class_tokens(rules, vocab, known)
    if known.spelling == "wordpiece":
        return _assuming_bert(rules, vocab, basis)
    return _assuming(rules, vocab, known.split, basis)


def _in_code_refusal(facts: ModelFacts) -> Refusal | None:
    """Refuse to encode if the class does its work in code."""
    work = work_in_code(facts)
    if work is None:
        return None
    return Refusal(
        f"{work}, which cannot be run here",
        "encode with transformers, and give the ids to `vocabdump decode`",
    )


def _with_class_tokens(rules: Rules, vocab: Vocab, known: TokenizerClass) -> Rules:
    """Add the special tokens that a class matches in text, and those that it puts around a text."""
    matched = {token.id for token in rules.added}
    tokens = []
    for id in dict.fromkeys(ids_of_keys(vocab, " ".join(text for _, text in known.default_roles))):
        if id not in matched:
            key = vocab[id].token
            flags = ("lstrip",) if key == "<mask>" else ()
            tokens.append(AddedToken(id, key, True, Origin.ROLE, rules.file, flags))
    return replace(rules, added=rules.added + tokens, around=class_around(vocab, known))


def _assuming_bert(rules: Rules, vocab: Vocab, basis: str) -> Rules:
    settings = vocab.facts.settings
    lowercase = settings.get("do_lower_case")
    if lowercase is None:
        lowercase = not any(key.isalpha() and key != key.lower() for key in vocab.ordinary.keys)
        basis += f", and because it has {'no ' if lowercase else ''}capital letters"
    rules = _assuming(rules, vocab, "bert-uncased" if lowercase else "bert-cased", basis)
    strip_accents = settings.get("strip_accents")
    normalizer = bert_normalizer(
        lowercase=bool(lowercase),
        strip_accents=None if strip_accents is None else bool(strip_accents),
        space_han=settings.get("tokenize_chinese_chars") is not False,
    )
    return replace(rules, normalizer=[normalizer])


def _assuming(rules: Rules, vocab: Vocab, split: str, basis: str) -> Rules:
    """Give the rules a named split, and a note that says why it was assumed."""
    note = (
        f"{os.path.basename(rules.file)} does not state its split rules, so the {split} rules "
        f"were assumed, based on {basis}; use {option('split')} to choose others"
    )
    return replace(with_split(rules, vocab, SPLITS[split]), assumed=True, notes=[note])
