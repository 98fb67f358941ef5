"""Run RWKV's rule, for which there is no library."""

from collections.abc import Iterator, Sequence

from vocabdump.errors import NoEncoderError
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.vocab import Vocab


class LongestMatchEncoder:
    """RWKV's rule: at each place, take the longest token that matches. No library runs it."""

    def __init__(self, vocab: Vocab) -> None:
        table = vocab.ordinary
        self._file = rules_of(vocab).file
        self._ids = dict(zip(table.data, table.ids, strict=True))
        # For each two bytes, the lengths of the tokens that start with them, longest first.
        self._lengths: dict[bytes, list[int]] = {}
        shapes = {(len(data), data[:2]) for data in self._ids if len(data) > 1}
        for length, start in sorted(shapes, reverse=True):
            self._lengths.setdefault(start, []).append(length)

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        return [list(self._encode(text.encode())) for text in texts]

    def _encode(self, data: bytes) -> Iterator[int]:
        place = 0
        while place < len(data):
            longer = self._lengths.get(data[place : place + 2], ())
            for length in (*longer, 1):
                id = self._ids.get(data[place : place + length])
                if id is not None:
                    break
            else:
                raise NoEncoderError(
                    f"it has no token for the byte {data[place]:02X}",
                    "check that the file is complete",
                    subject=self._file,
                )
            yield id
            place += length
