"""The split rules that the user states, by a name or as a regex."""

import re
from collections.abc import Callable

from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError, did_you_mean
from vocabdump.readers.rules.llama_cpp import PRE_SPLITS
from vocabdump.readers.rules.patterns import GPT2, SPLITS, Split
from vocabdump.text.display import quote
from vocabdump.vocab import Vocab
from vocabdump.vocab.rules import Rules, byte_level, replacing, split_at

_NAMED = PRE_SPLITS | SPLITS


def check_split(split: str) -> None:
    if split in _NAMED:
        return
    if re.fullmatch(r"[\w.-]*", split):  # as a regex, a mistyped name would silently split nothing
        raise VocabdumpError(
            f"{option('split')} knows no name {quote(split)}; {did_you_mean(split, list(_NAMED))}"
        )
    import regex

    try:
        matches_nothing = regex.match(split.replace(r"\z", r"\Z"), "")
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise VocabdumpError(
            f"{option('split')} is neither a name nor a valid regex ({error}); correct it"
        ) from None
    if matches_nothing:
        raise VocabdumpError(
            f"the regex of {option('split')} matches empty text; make each branch take a character"
        )


def stated_by_user(read_rules: Callable[[Vocab], Rules], split: str, vocab: Vocab) -> Rules:
    """A name stands for a normalizer too. A regex leaves the one that the vocabulary has."""
    rules = read_rules(vocab)
    if rules.algorithm == "longest":
        rules.notes = [
            f"warning: {option('split')} is ignored, because this vocabulary takes the longest match"
        ]
        return rules
    with_split(
        rules,
        vocab,
        _NAMED.get(split) or Split([split_at(split)], rules.normalizer, rules.whole_words),
    )
    kept = (
        split not in _NAMED
        and rules.assumed
        and ", ".join(step["type"] for step in rules.normalizer)
    )
    rules.notes = (
        [f"the normalizer ({kept}) is still assumed, since {option('split')} is a regex"]
        if kept
        else []
    )
    rules.refusal, rules.assumed = None, False
    return rules


def with_split(rules: Rules, vocab: Vocab, split: Split) -> None:
    spelling, prefix_space = (
        vocab.key_spelling,
        vocab.facts.settings.get("add_prefix_space") is True,
    )
    if spelling.name != "metaspace":  # there the normalizer spells the spaces
        rules.normalizer = list(split.normalizer)
    elif not rules.normalizer:
        rules.normalizer = [*split.normalizer, replacing(" ", spelling.space)]
    rules.split, rules.whole_words = (
        list(split.steps),
        split.whole_words or rules.algorithm == "ranks",
    )
    if spelling.name == "byte-level" and rules.algorithm != "ranks":
        ends_as_gpt2 = rules.split[-1] == split_at(GPT2)
        rules.split[len(rules.split) - ends_as_gpt2 :] = [byte_level(prefix_space, ends_as_gpt2)]
