"""What every engine offers, and the matching of added tokens for those that lack it."""

import re
from collections.abc import Sequence
from typing import Protocol

from vocabdump.vocab.facts import AddedToken


class Encoder(Protocol):
    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        """Encode each text, with no BOS or EOS. The ids are those that the files state."""


class CuttingAdded:
    """Cuts out added tokens as transformers does, and hands the rest to another encoder."""

    def __init__(
        self, encoder: Encoder, added: Sequence[AddedToken], after_added: Encoder | None = None
    ) -> None:
        """Wrap an encoder. If `after_added` is given, it encodes the text after an added token."""
        self._encoder = encoder
        self._after_added = after_added or encoder
        self._added = {token.content: token for token in added if token.content}
        longest_first = sorted(self._added.values(), key=lambda token: -len(token.content))
        self._pattern = re.compile(f"({'|'.join(map(_pattern, longest_first))})")

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        if not self._added:
            return self._encoder.encode_all(texts)
        all_parts = list(map(self._cut, texts))
        results = self._encoder.encode_all([parts[0] for parts in all_parts])
        later = [part for parts in all_parts for part in parts[2::2]]
        encoded = iter(self._after_added.encode_all(later))
        for ids, parts in zip(results, all_parts, strict=True):
            for content in parts[1::2]:
                ids.append(self._added[content].id)
                ids += next(encoded)
        return results

    def _cut(self, text: str) -> list[str]:
        """Split a text into plain text and added tokens, by turns. Plain text is at both ends."""
        parts = self._pattern.split(text)
        for place in range(1, len(parts), 2):
            flags = self._added[parts[place]].flags
            if "lstrip" in flags:
                parts[place - 1] = parts[place - 1].rstrip()
            if "rstrip" in flags:
                parts[place + 1] = parts[place + 1].lstrip()
        return parts


def _pattern(token: AddedToken) -> str:
    escaped = re.escape(token.content)
    return rf"(?<!\w){escaped}(?!\w)" if "single_word" in token.flags else escaped
