"""The split rules that the user states, by a name or as a regex."""

import os
import re
from typing import NamedTuple

from msgspec.structs import replace

from vocabdump.arguments import check_type, option
from vocabdump.errors import VocabdumpError, did_you_mean
from vocabdump.notes import warning
from vocabdump.readers.rules.from_pipeline import BorrowedRules
from vocabdump.readers.rules.llama_cpp import PRE_SPLITS
from vocabdump.readers.rules.patterns import SPLITS, Split, with_split
from vocabdump.sources.names import TOKENIZER_JSON
from vocabdump.text.display import quote
from vocabdump.vocab import RuleSource, Vocab
from vocabdump.vocab.rules import Rules, split_at

_NAMED = PRE_SPLITS | SPLITS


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
            reason = "this vocabulary takes the longest match"
            return replace(
                rules, notes=[warning(f"{option('split')} is ignored, because {reason}")]
            )
        notes = []
        if is_borrowed or rules.are_stated:
            file = TOKENIZER_JSON if is_borrowed else os.path.basename(rules.file)
            notes.append(f"{option('split')} overrides the split rules that {file} has")
        as_regex = Split([split_at(self.split)], rules.normalizer, rules.whole_words)
        rules = with_split(rules, vocab, _NAMED.get(self.split, as_regex))
        if self.split not in _NAMED and rules.assumed and rules.normalizer:
            kept = ", ".join(step["type"] for step in rules.normalizer)
            notes.append(
                f"the normalizer ({kept}) is still assumed, because {option('split')} is a regex"
            )
        return replace(rules, notes=notes, refusal=None, assumed=False)
