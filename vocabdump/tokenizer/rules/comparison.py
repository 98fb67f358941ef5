"""Give several vocabularies the rules by which they are compared."""

from collections.abc import Iterable

from msgspec.structs import replace

from vocabdump.arguments import option
from vocabdump.tokenizer.rules.build import borrows_rules, check_split, rules_of
from vocabdump.vocab import Vocab, check_vocab
from vocabdump.vocab.file_rules import UserSplit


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
            own = without_borrowed_rules(vocab)
            if own is not vocab and rules_of(own).are_stated:
                given[place] = own
    if split is None:
        return given
    if all(rules_of(vocab).are_stated for vocab in given):
        ignored = f"{option('split')} is ignored, because every source states its own split rules"
        return [vocab.changed(vocab.facts.with_warning(ignored)) for vocab in given]
    return [_with_split_if_unstated(vocab, split) for vocab in given]


def without_borrowed_rules(vocab: Vocab) -> Vocab:
    return vocab.changed(replace(vocab.facts, pipeline=None)) if borrows_rules(vocab) else vocab


def _with_split_if_unstated(vocab: Vocab, split: str) -> Vocab:
    facts = vocab.facts
    if not rules_of(vocab).are_stated:
        return vocab.changed(replace(facts, pipeline=None), UserSplit(split, False))
    note = f"{option('split')} is not applied to {vocab.name}, which states its own split rules"
    return vocab.changed(replace(facts, notes=[*facts.notes, note]))
