"""The split rules that the user states, by a name or as a regex."""

import os
import re
from typing import NamedTuple

from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError, did_you_mean
from vocabdump.notes import warning
from vocabdump.readers.rules.from_pipeline import BorrowedRules
from vocabdump.readers.rules.llama_cpp import PRE_SPLITS
from vocabdump.readers.rules.patterns import GPT2, SPLITS, Split
from vocabdump.sources.names import TOKENIZER_JSON
from vocabdump.text.display import quote
from vocabdump.vocab import Vocab
from vocabdump.vocab.rules import Rules, byte_level, replacing, split_at
from vocabdump.vocab.vocabulary import RuleSource

_NAMED = PRE_SPLITS | SPLITS


def check_split(split: str) -> None:
    """Refuse a `split` argument that is neither a known name nor a usable regex."""
    if split in _NAMED:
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


class UserSplit(NamedTuple):
    """A file's own rules, with the split that the user gave.

    A name stands for a normalizer too. A regex keeps the normalizer that the vocabulary has.
    """

    own: RuleSource
    split: str

    def read(self, vocab: Vocab) -> Rules:
        is_borrowed = isinstance(self.own, BorrowedRules)
        own = self.own.own if isinstance(self.own, BorrowedRules) else self.own
        rules = own.read(vocab)
        if rules.algorithm == "longest":
            rules.notes = [
                warning(
                    f"{option('split')} is ignored, because this vocabulary takes the longest match"
                )
            ]
            return rules
        rules.notes = []
        if is_borrowed or rules.are_stated:
            file = TOKENIZER_JSON if is_borrowed else os.path.basename(rules.file)
            rules.notes.append(f"{option('split')} overrides the split rules that {file} has")
        self._apply(rules, vocab)
        rules.refusal = None
        rules.assumed = False
        return rules

    def _apply(self, rules: Rules, vocab: Vocab) -> None:
        if self.split in _NAMED:
            apply_split(rules, vocab, _NAMED[self.split])
            return
        apply_split(
            rules, vocab, Split([split_at(self.split)], rules.normalizer, rules.whole_words)
        )
        if rules.assumed and rules.normalizer:
            kept = ", ".join(step["type"] for step in rules.normalizer)
            rules.notes.append(
                f"the normalizer ({kept}) is still assumed, because {option('split')} is a regex"
            )


def apply_split(rules: Rules, vocab: Vocab, split: Split) -> None:
    """Set the normalizer and the split, with the steps that the vocabulary's spelling needs."""
    spelling = vocab.key_spelling
    if spelling.name != "metaspace":
        rules.normalizer = list(split.normalizer)
    elif not rules.normalizer:  # if there is one, it already spells the spaces
        rules.normalizer = [*split.normalizer, replacing(" ", spelling.space)]
    rules.split = list(split.steps)
    rules.whole_words = split.whole_words or rules.algorithm == "ranks"
    if spelling.name == "byte-level" and rules.algorithm != "ranks":
        ends_as_gpt2 = rules.split[-1] == split_at(GPT2)
        if ends_as_gpt2:  # ByteLevel has that pattern built in
            rules.split.pop()
        prefix_space = vocab.facts.settings.get("add_prefix_space") is True
        rules.split.append(byte_level(prefix_space, gpt2_split=ends_as_gpt2))
