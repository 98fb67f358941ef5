"""The rules that a SentencePiece model states."""

from typing import NamedTuple

from vocabdump.readers.rules.from_sidecars import added_by_sidecars, around_by_settings
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import Origin
from vocabdump.vocab.rules import Algorithm, Rules, sentencepiece_normalizer

# Type 4 is a model of characters, which is like BPE without merges.
_MODEL_TYPES: dict[int, Algorithm] = {1: "unigram", 2: "scores", 3: "words", 4: "merges"}


class SentencePieceRules(NamedTuple):
    content: bytes
    model_type: int
    charsmap: bytes
    prefix_space: bool
    collapse_spaces: bool

    def read(self, vocab: Vocab) -> Rules:
        facts = vocab.facts
        # sentencepiece matches its user-defined pieces itself.
        user_defined = {
            token.id
            for token in facts.listings
            if token.origin is Origin.PIECE_TYPE and not token.special
        }
        return Rules(
            file=vocab.files[0],
            algorithm=_MODEL_TYPES.get(self.model_type, "unigram"),
            added=[token for token in added_by_sidecars(vocab) if token.id not in user_defined],
            normalizer=sentencepiece_normalizer(
                self.charsmap, self.collapse_spaces, self.prefix_space
            ),
            unknown=facts.role_id("unk"),
            around=around_by_settings(vocab),
            sentencepiece=self.content,
        )
