"""Run a SentencePiece model."""

from collections.abc import Sequence
from typing import TypeVar

from msgspec.structs import replace

from vocabdump.errors import BrokenTokenizerError
from vocabdump.guard import guarded
from vocabdump.limits import need_memory
from vocabdump.text.display import quote
from vocabdump.tokenizer.engines.tokenizers import normalize
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.rules.rules import NO_DUMMY_PREFIX
from vocabdump.vocab import Vocab

T = TypeVar("T", int, str)


class SentencePieceEncoder:
    def __init__(self, vocab: Vocab, without_prefix: bool = False) -> None:
        from sentencepiece import SentencePieceProcessor

        rules = rules_of(vocab)
        self._file = rules.file
        self._unknown = rules.unknown
        self._ids = None
        if rules.pieces_by_key:
            self._ids = dict(zip(vocab.table.keys, vocab.table.ids, strict=True))
        self._first_steps = replace(rules, normalizer=rules.before_sentencepiece)
        model = rules.sentencepiece or b""
        if without_prefix:
            model += NO_DUMMY_PREFIX
        with guarded(self._file, "sentencepiece", "load it", BrokenTokenizerError):
            self._processor = SentencePieceProcessor(model_proto=model)

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        need_memory(300 * max(map(len, texts), default=0))
        if self._first_steps.normalizer:
            texts = [data.decode() for data in normalize(self._first_steps, texts)]
        if self._ids is None:
            return self._encode(texts, int)
        return [list(map(self._id_of, pieces)) for pieces in self._encode(texts, str)]

    def _encode(self, texts: Sequence[str], out_type: type[T]) -> list[list[T]]:
        with guarded(self._file, "sentencepiece", "encode with it"):
            # For a list it starts threads, which is not worth it for a few short texts.
            if sum(map(len, texts)) < 2000:
                return [self._processor.encode(text, out_type=out_type) for text in texts]
            return list(self._processor.encode(list(texts), out_type=out_type))

    def _id_of(self, piece: str) -> int:
        id = (self._ids or {}).get(piece, self._unknown)
        if id is None:
            raise BrokenTokenizerError(
                f"the piece {quote(piece)} has no id, and there is no unknown token",
                "take all files from one model",
                subject=self._file,
            )
        return id
