"""SentencePiece models, run by the sentencepiece package."""

from collections.abc import Sequence

from vocabdump.errors import BrokenTokenizerError
from vocabdump.guard import guarded
from vocabdump.limits import need_memory
from vocabdump.vocab.rules import Rules


class SentencePieceEncoder:
    def __init__(self, rules: Rules) -> None:
        from sentencepiece import SentencePieceProcessor

        self._file = rules.file
        with guarded(self._file, "sentencepiece", "load it", BrokenTokenizerError):
            self._processor = SentencePieceProcessor(model_proto=rules.sentencepiece)

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        need_memory(300 * max(map(len, texts), default=0))
        with guarded(self._file, "sentencepiece", "encode with it"):
            # For a list it starts threads, which is not worth it for a few short texts.
            if sum(map(len, texts)) < 2000:
                return list(map(self._processor.encode, texts))
            return list(self._processor.encode(list(texts)))
