"""Added tokens for the encoders that know none: they are cut out of a text first, as transformers does."""

import re
from collections.abc import Sequence
from itertools import chain

from vocabdump.encoders.protocol import Encoder
from vocabdump.vocab.facts import AddedToken


def _pattern(token: AddedToken) -> str:
    return (
        rf"(?<!\w){re.escape(token.content)}(?!\w)"
        if "single_word" in token.flags
        else re.escape(token.content)
    )


class CuttingAdded:
    def __init__(self, encoder: Encoder, added: Sequence[AddedToken]) -> None:
        self._encoder = encoder
        self._added = {token.content: token for token in added if token.content}
        longest_first = sorted(self._added.values(), key=lambda token: -len(token.content))
        self._pattern = re.compile(f"({'|'.join(map(_pattern, longest_first))})")

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        if not self._added:
            return self._encoder.encode_all(texts)
        cut = list(map(self._cut, texts))
        encoded = iter(self._encoder.encode_all([part for parts in cut for part in parts[::2]]))
        return [
            list(
                chain.from_iterable(
                    [self._added[part].id] if place % 2 else next(encoded)
                    for place, part in enumerate(parts)
                )
            )
            for parts in cut
        ]

    def _cut(self, text: str) -> list[str]:
        """Text and added tokens by turns."""
        parts = self._pattern.split(text)
        for place in range(1, len(parts), 2):
            flags = self._added[parts[place]].flags
            if "lstrip" in flags:
                parts[place - 1] = parts[place - 1].rstrip()
            if "rstrip" in flags:
                parts[place + 1] = parts[place + 1].lstrip()
        return parts
