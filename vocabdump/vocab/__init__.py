"""Tokens, vocabularies and records."""

from vocabdump.vocab.token import Token
from vocabdump.vocab.vocabulary import Vocab, check_vocab

__all__ = ["Token", "Vocab", "check_vocab"]
