"""What every encoder can do."""

from collections.abc import Sequence
from typing import Protocol


class Encoder(Protocol):
    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        """The ids of each text, as the files state them, with nothing added round it."""
