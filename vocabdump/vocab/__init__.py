"""A vocabulary, its tokens, and lists of records."""

from vocabdump.vocab.token import Token
from vocabdump.vocab.vocab import Vocab, check_vocab, named

__all__ = ["Token", "Vocab", "check_vocab", "named"]
