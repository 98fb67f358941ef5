"""The rules that each source has when several are compared. None is given another's."""

import os
from collections.abc import Sequence

from vocabdump.arguments import option
from vocabdump.notes import warning
from vocabdump.readers.rules.from_pipeline import BorrowedRules
from vocabdump.readers.rules.user_split import UserSplit
from vocabdump.vocab import Vocab
from vocabdump.vocab.pipeline import Pipeline


def without_borrowed_rules(vocab: Vocab) -> Vocab:
    """Return a vocabulary with its own rules, and not those of the tokenizer.json beside it."""
    source = vocab.rule_source
    return vocab.with_rules(source.own) if isinstance(source, BorrowedRules) else vocab


def for_comparison(vocab: Vocab) -> Vocab:
    """Return a vocabulary with its own rules, if its file states any."""
    own = without_borrowed_rules(vocab)
    return own if own.rules.are_stated else vocab


def for_diff(a: Vocab, b: Vocab) -> tuple[Vocab, Vocab]:
    """Prepare two vocabularies so that a tokenizer.json is never compared with itself."""
    a = for_comparison(a)
    b = for_comparison(b)
    if a.facts.pipeline and b.facts.pipeline and _is_same_file(a.facts.pipeline, b.facts.pipeline):
        return without_borrowed_rules(a), without_borrowed_rules(b)
    return a, b


def _is_same_file(ours: Pipeline, theirs: Pipeline) -> bool:
    return os.path.realpath(ours.file) == os.path.realpath(theirs.file)


def with_split_where_unstated(vocabs: Sequence[Vocab], split: str) -> tuple[list[Vocab], list[str]]:
    """Give the user's split to the sources whose own is assumed or unknown. Also return notes."""
    result = []
    kept = []
    for vocab in vocabs:
        if vocab.rules.are_stated:
            kept.append(vocab.name)
            result.append(vocab)
        else:
            result.append(vocab.with_rules(UserSplit(vocab.rule_source, split)))
    if len(kept) == len(vocabs):
        return result, [
            warning(
                f"{option('split')} is ignored, because every source states its own split rules"
            )
        ]
    notes = [
        f"{option('split')} is not applied to {name}, which states its own split rules"
        for name in kept
    ]
    return result, notes
