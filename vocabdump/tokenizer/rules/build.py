"""Build a vocabulary's rules: its own, those of a tokenizer.json beside it, or the user's."""

import os
import re
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from vocabdump.arguments import check_type, option
from vocabdump.errors import VocabdumpError, did_you_mean
from vocabdump.notes import warning
from vocabdump.sources.names import TOKENIZER_JSON
from vocabdump.text.display import quote
from vocabdump.tokenizer.rules import by_format
from vocabdump.tokenizer.rules.llama_cpp import PRE_SPLITS, GgufRules
from vocabdump.tokenizer.rules.patterns import PUBLISHED, SPLITS, Split, with_split
from vocabdump.tokenizer.rules.rules import Rules, split_at
from vocabdump.vocab import Vocab, file_rules
from vocabdump.vocab.facts import Pipeline

_NAMED = PRE_SPLITS | SPLITS

_STEPS = [step for split in _NAMED.values() for step in split.steps]
KNOWN_PATTERNS = {
    *PUBLISHED,
    *(step["pattern"]["Regex"] for step in _STEPS if "pattern" in step),
}
_rules: WeakKeyDictionary[Vocab, Rules] = WeakKeyDictionary()


def rules_of(vocab: Vocab) -> Rules:
    """Return how text becomes ids. The rules are built once, and kept as long as the vocabulary.

    They are the user's, or else those of a tokenizer.json, or else the file's own.
    """
    if vocab not in _rules:
        if vocab.user_split:
            rules = _with_user_split(_own_rules(vocab), vocab, *vocab.user_split)
        elif vocab.facts.pipeline:
            rules = by_format.pipeline_rules(vocab.facts.pipeline, vocab)
        else:
            rules = _own_rules(vocab)
        if vocab.live_tokenizer is not None and not vocab.user_split:
            rules = replace(rules, live=vocab.live_tokenizer, notes=[], assumed=False, refusal=None)
        splits_special = vocab.facts.settings.get("split_special_tokens") is True
        _rules[vocab] = replace(
            rules, splits_special=splits_special, is_borrowed=borrows_rules(vocab)
        )
    return _rules[vocab]


def _own_rules(vocab: Vocab) -> Rules:
    match vocab.file_rules:
        case Pipeline() as pipeline:
            return by_format.pipeline_rules(pipeline, vocab)
        case file_rules.Pieces() as pieces:
            return by_format.sentencepiece_rules(pieces, vocab)
        case file_rules.Ranks() as ranks:
            return by_format.rank_rules(ranks, vocab)
        case file_rules.Keys() as keys:
            return by_format.key_rules(keys, vocab)
        case file_rules.GgufSettings(model, settings):
            return GgufRules(model, settings).read(vocab)
        case file_rules.LongestMatch():
            return by_format.longest_match_rules(vocab)
        case file_rules.OnlyTokens(what):
            return by_format.no_rules(what, vocab)


def borrows_rules(vocab: Vocab) -> bool:
    """Tell whether the rules are those of a tokenizer.json beside the vocabulary file."""
    return vocab.facts.pipeline is not None and not isinstance(vocab.file_rules, Pipeline)


def with_user_split(vocab: Vocab, split: str) -> Vocab:
    """Give a vocabulary the user's split rules, unless its format always states them."""
    facts = vocab.facts
    if vocab.format in ("tokenizer.json", "sentencepiece"):
        ignored = f"{option('split')} is ignored, because {facts.files[0]} states its own rules"
        return vocab.changed(facts.with_warning(ignored))
    return vocab.changed(
        replace(facts, pipeline=None), file_rules.UserSplit(split, borrows_rules(vocab))
    )


def check_split(split: str | None) -> None:
    """Refuse a `split` argument that is neither a known name nor a usable regex."""
    check_type("split", split, str | None, "a name or a regex, as a string")
    if split is None or split in _NAMED:
        return
    if re.fullmatch(r"[\w.-]*", split):  # as a regex, a mistyped name would silently split nothing
        raise VocabdumpError(
            f"{option('split')} does not know the name {quote(split)}",
            did_you_mean(split, list(_NAMED)),
        )
    import regex

    try:
        matches_nothing = regex.match(split.replace(r"\z", r"\Z"), "")
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise VocabdumpError(
            f"{option('split')} is neither a name nor a valid regex ({error})", "correct it"
        ) from None
    if matches_nothing:
        raise VocabdumpError(
            f"the regex of {option('split')} matches empty text",
            "make each alternative match at least one character",
        )


def _with_user_split(rules: Rules, vocab: Vocab, split: str, overrides_sidecar: bool) -> Rules:
    """Put the user's split into a file's own rules.

    A name stands for a normalizer too. A regex keeps the normalizer that the vocabulary has.
    """
    if rules.algorithm == "longest":
        reason = "this vocabulary takes the longest match"
        return replace(rules, notes=[warning(f"{option('split')} is ignored, because {reason}")])
    notes = []
    if overrides_sidecar or rules.are_stated:
        file = TOKENIZER_JSON if overrides_sidecar else os.path.basename(rules.file)
        notes.append(f"{option('split')} overrides the split rules that {file} has")
    as_regex = Split([split_at(split)], rules.normalizer, rules.whole_words)
    rules = with_split(rules, vocab, _NAMED.get(split, as_regex))
    if split not in _NAMED and rules.assumed and rules.normalizer:
        kept = ", ".join(step["type"] for step in rules.normalizer)
        notes.append(
            f"the normalizer ({kept}) is still assumed, because {option('split')} is a regex"
        )
    return replace(rules, notes=notes, refusal=None, assumed=False)
