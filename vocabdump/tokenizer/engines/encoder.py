"""Encoders run a vocabulary's own tokenizer."""

from collections.abc import Sequence
from typing import Protocol


class Encoder(Protocol):
    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        """Encode each text, with no BOS or EOS. The ids are those that the files state."""
