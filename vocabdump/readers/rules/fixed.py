"""The formats whose rules are the same for every file: the longest match, or none at all."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from vocabdump.errors import NoEncoderError
from vocabdump.readers.rules.from_sidecars import added_by_sidecars
from vocabdump.vocab import Vocab
from vocabdump.vocab.rules import Around, Merges, Refusal, Rules


@dataclass(frozen=True)
class LongestMatchRules:
    """For RWKV's World vocabulary."""

    def read(self, vocab: Vocab) -> Rules:
        return Rules(
            file=vocab.files[0],
            algorithm="longest",
            added=added_by_sidecars(vocab),
            around=Around([], []),
        )


class NoRules(NamedTuple):
    """For a file that lists tokens and nothing else."""

    what: str  # such as "a dump"

    def read(self, vocab: Vocab) -> Rules:
        file = vocab.files[0]
        refusal = Refusal(
            f"{self.what} lists tokens, but not how text is split into them",
            "give the model's own tokenizer file",
        )
        return Rules(
            file=file,
            algorithm="merges",
            read_merges=partial(refuse, file, refusal),
            refusal=refusal,
        )


def refuse(file: str, refusal: Refusal) -> Merges:
    """Stand in for a list of merges that does not exist."""
    raise NoEncoderError(refusal.problem, refusal.advice, subject=file)
