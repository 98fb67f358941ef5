"""SentencePiece models, run by the sentencepiece package."""

from collections.abc import Sequence

from msgspec.structs import replace

from vocabdump.encoders.tokenizers import normalize
from vocabdump.errors import BrokenTokenizerError
from vocabdump.guard import guarded
from vocabdump.limits import need_memory
from vocabdump.vocab.rules import Rules

# The protobuf message `normalizer_spec { add_dummy_prefix: false }`. In protobuf, a field that is
# appended to a message overrides the earlier value.
_NO_DUMMY_PREFIX = b"\x1a\x02\x18\x00"


class SentencePieceEncoder:
    def __init__(self, rules: Rules, without_prefix: bool = False) -> None:
        from sentencepiece import SentencePieceProcessor

        self._file = rules.file
        self._first_steps = replace(rules, normalizer=rules.before_sentencepiece)
        model = rules.sentencepiece or b""
        if without_prefix:
            model += _NO_DUMMY_PREFIX
        with guarded(self._file, "sentencepiece", "load it", BrokenTokenizerError):
            self._processor = SentencePieceProcessor(model_proto=model)

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        need_memory(300 * max(map(len, texts), default=0))
        if self._first_steps.normalizer:
            texts = [data.decode() for data in normalize(self._first_steps, texts)]
        with guarded(self._file, "sentencepiece", "encode with it"):
            # For a list it starts threads, which is not worth it for a few short texts.
            if sum(map(len, texts)) < 2000:
                return list(map(self._processor.encode, texts))
            return list(self._processor.encode(list(texts)))
