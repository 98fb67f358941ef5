"""The rules of a vocab.json or a vocab.txt, which state none."""

from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from vocabdump.errors import NoEncoderError, UnusableMergesError, VocabdumpError
from vocabdump.readers.rules.assumptions import completed_by_class, in_code_refusal
from vocabdump.readers.rules.classes import ids_of_keys
from vocabdump.readers.rules.fixed import refuse
from vocabdump.sources.file import AGAIN, File
from vocabdump.text.display import quote
from vocabdump.vocab import Vocab
from vocabdump.vocab.rules import Merges, Refusal, Rules

_NO_RULES = Refusal(
    "it lists tokens, but not how text is split into them",
    "give the model's tokenizer.json or SentencePiece model, if it has one",
)


class KeyRules(NamedTuple):
    merges: File | None  # the merges.txt beside it
    is_mapping: bool  # it is a vocab.json, the form in which BPE models come

    def read(self, vocab: Vocab) -> Rules:
        spelling = vocab.key_spelling
        spells_any_text = spelling.name == "byte-level" and not spelling.suffix
        rules = Rules(
            file=vocab.files[0],
            algorithm="merges",
            added=list(vocab.facts.added.values()),
            unknown=None if spells_any_text else vocab.facts.role_id("unk"),
        )
        is_bpe = self.is_mapping and (spelling.name == "byte-level" or spelling.suffix)
        if self.merges is None and spelling.name == "wordpiece":
            unknown = rules.unknown
            if unknown is None:
                unknown = next(iter(ids_of_keys(vocab, "[UNK] <unk>")), None)
            rules = replace(rules, algorithm="wordpiece", unknown=unknown)
        elif self.merges is None and not is_bpe:
            refusal = in_code_refusal(vocab.facts) or _NO_RULES
            return replace(rules, refusal=refusal, read_merges=partial(refuse, rules.file, refusal))
        else:
            rules = replace(rules, read_merges=partial(_read_merges, self.merges, vocab))
        return completed_by_class(rules, vocab, "no config beside it names the tokenizer's class")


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
