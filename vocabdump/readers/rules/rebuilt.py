"""The tokenizer that transformers 5 builds from a class and the tokens of a tokenizer.json."""

from typing import NamedTuple

from vocabdump.readers.rules.classes import TokenizerClass, class_bert_normalizer
from vocabdump.readers.rules.patterns import SPLITS
from vocabdump.readers.rules.user_split import apply_split
from vocabdump.text.spelling import Spelling
from vocabdump.vocab import Vocab
from vocabdump.vocab.pipeline import Json
from vocabdump.vocab.rules import Rules

_SPELLINGS = {
    "byte-level": Spelling("byte-level"),
    "wordpiece": Spelling("wordpiece", prefix="##"),
    "metaspace": Spelling("metaspace", byte_fallback=True),
}
_METASPACE: Json = {
    "type": "Metaspace",
    "replacement": "▁",
    "prepend_scheme": "first",
    "split": False,
}


class _ClassRules(NamedTuple):
    known: TokenizerClass
    own: Rules  # of the file

    def read(self, vocab: Vocab) -> Rules:
        known = self.known
        rules = Rules(file=self.own.file, algorithm=known.algorithm, added=self.own.added)
        if self.own.algorithm == "merges":
            rules.read_merges = self.own.read_merges
        if known.spelling == "metaspace":
            rules.split = [_METASPACE]
        else:
            apply_split(rules, vocab, SPLITS[known.split])
        if known.spelling == "wordpiece":
            settings = vocab.facts.settings
            rules.normalizer = [
                class_bert_normalizer(settings, bool(settings.get("do_lower_case", True)))
            ]
        if known.spelling == "wordpiece" or vocab.key_spelling.suffix:
            rules.unknown = self.own.unknown
        return rules


def as_class(vocab: Vocab, known: TokenizerClass) -> Vocab:
    """Return a vocabulary with the same keys and ids, and with the rules of a class."""
    spelling = vocab.key_spelling
    table = vocab.table
    if spelling.name != known.spelling:
        spelling = _SPELLINGS[known.spelling]
        table = table._replace(data=spelling.all_to_bytes(table.keys))
    return Vocab(
        vocab.name, vocab.format, spelling, table, vocab.facts, _ClassRules(known, vocab.rules)
    )
