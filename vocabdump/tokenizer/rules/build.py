"""Choose a vocabulary's rules: its own, those of a tokenizer.json beside it, or the user's."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from vocabdump.arguments import check_type, option
from vocabdump.errors import VocabdumpError, did_you_mean
from vocabdump.notes import warning
from vocabdump.readers.draft import Draft
from vocabdump.sources.file import File
from vocabdump.sources.names import TOKENIZER_JSON
from vocabdump.text.display import quote
from vocabdump.tokenizer.rules.by_format import BorrowedRules, KeyRules, PipelineRules
from vocabdump.tokenizer.rules.llama_cpp import PRE_SPLITS
from vocabdump.tokenizer.rules.patterns import SPLITS, Split, with_split
from vocabdump.tokenizer.rules.rules import Rules, split_at
from vocabdump.vocab import Vocab, check_vocab
from vocabdump.vocab.facts import ModelFacts
from vocabdump.vocab.vocab import RuleSource

_NAMED = PRE_SPLITS | SPLITS


def choose_rules(
    draft: Draft, facts: ModelFacts, merges: File | None, split: str | None
) -> tuple[ModelFacts, RuleSource]:
    """Choose where the rules come from: the user's split, a tokenizer.json, or the file itself."""
    source: RuleSource
    if draft.pipeline:
        source = PipelineRules(draft.pipeline)
    else:
        source = draft.rule_source or KeyRules(_in_memory(merges), draft.format == "vocab.json")
        if facts.pipeline:
            source = BorrowedRules(facts.pipeline, source)
    if split is None:
        return facts, source
    if draft.format in ("tokenizer.json", "sentencepiece"):
        ignored = f"{option('split')} is ignored, because {facts.files[0]} states its own rules"
        return facts.with_warning(ignored), source
    return replace(facts, pipeline=None), UserSplit(source, split)


def _in_memory(file: File | None) -> File | None:
    """Read a file now, so that the Vocab does not depend on it later."""
    if file is None:
        return None
    try:
        return File(file.path, file.content)
    except VocabdumpError:  # whatever needs it will try again, and say what is wrong
        return file


def for_comparison(vocabs: Vocab | Iterable[Vocab], *, split: str | None = None) -> list[Vocab]:
    """Give vocabularies the rules by which `--vs` and `diff` compare them.

    A file that has rules of its own gets those, and not those of a tokenizer.json beside it.
    `split` goes only to those whose split is assumed or unknown; `notes` name the others.

    >>> vocabdump.for_comparison([vocab, vocab], split="gpt2")[0].warnings
    ('`split` is ignored, because every source states its own split rules',)
    """
    if isinstance(vocabs, Vocab) or not isinstance(vocabs, Iterable):
        vocabs = [vocabs]
    given = list(vocabs)
    for vocab in given:
        check_vocab(vocab, "vocabs")
    check_split(split)
    if len(given) > 1:
        for place, vocab in enumerate(given):
            own = _without_borrowed_rules(vocab)
            if own is not vocab and own.rules.are_stated:
                given[place] = own
    if split is None:
        return given
    if all(vocab.rules.are_stated for vocab in given):
        ignored = f"{option('split')} is ignored, because every source states its own split rules"
        return [vocab.changed(vocab.facts.with_warning(ignored)) for vocab in given]
    return [_with_split_if_unstated(vocab, split) for vocab in given]


def _without_borrowed_rules(vocab: Vocab) -> Vocab:
    if not isinstance(vocab.rule_source, BorrowedRules):
        return vocab
    return vocab.changed(replace(vocab.facts, pipeline=None), vocab.rule_source.own)


def _with_split_if_unstated(vocab: Vocab, split: str) -> Vocab:
    facts = vocab.facts
    if not vocab.rules.are_stated:
        return vocab.changed(replace(facts, pipeline=None), UserSplit(vocab.rule_source, split))
    note = f"{option('split')} is not applied to {vocab.name}, which states its own split rules"
    return vocab.changed(replace(facts, notes=[*facts.notes, note]))


def for_diff(a: Vocab, b: Vocab) -> tuple[Vocab, Vocab]:
    """Prepare two vocabularies so that a tokenizer.json is never compared with itself."""
    a, b = for_comparison([a, b])
    ours, theirs = a.facts.pipeline, b.facts.pipeline
    if ours and theirs and os.path.realpath(ours.file) == os.path.realpath(theirs.file):
        return _without_borrowed_rules(a), _without_borrowed_rules(b)
    return a, b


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
