"""Run a table of ranks with tiktoken."""

import os
import unicodedata
from collections.abc import Sequence
from itertools import chain

from vocabdump.arguments import option
from vocabdump.errors import NoEncoderError
from vocabdump.guard import guarded
from vocabdump.limits import need_memory
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.vocab import Vocab

_WORTH_THREADS = 100_000  # characters


class TiktokenEncoder:
    def __init__(self, vocab: Vocab) -> None:
        from tiktoken import Encoding

        rules = rules_of(vocab)
        self._file = rules.file
        self._nfc = rules.normalizer == [{"type": "NFC"}]
        is_one_pattern = [step.get("behavior") for step in rules.split] == ["Isolated"]
        if not is_one_pattern or (rules.normalizer and not self._nfc):
            raise NoEncoderError(
                "tiktoken runs only one pattern",
                f"give another {option('split')}",
                subject=self._file,
            )
        listed = vocab.facts.listed_ids()
        pairs = zip(vocab.table.ids, vocab.table.data, strict=True)
        ranks = {data: id for id, data in pairs if id not in listed}
        self._missing = {byte for byte in range(256) if bytes([byte]) not in ranks}
        pattern = rules.split[0]["pattern"]["Regex"]
        with guarded(self._file, "tiktoken", "load it"):
            self._encoding = Encoding(
                vocab.name, pat_str=pattern, mergeable_ranks=ranks, special_tokens={}
            )

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        need_memory(200 * max(map(len, texts), default=0))
        if self._nfc:
            texts = [unicodedata.normalize("NFC", text) for text in texts]
        if self._missing:
            self._refuse_missing_bytes(texts)
        with guarded(self._file, "tiktoken", "encode with it"):
            if sum(map(len, texts)) < _WORTH_THREADS:
                return self._encode_each(texts)
            return self._encode_on_all_cores(texts)

    def _refuse_missing_bytes(self, texts: Sequence[str]) -> None:
        needed = self._missing.intersection("".join(texts).encode())
        if needed:
            raise NoEncoderError(
                f"it has no token for the byte {min(needed):02X}, and tiktoken cannot encode text "
                "that holds one",
                "check that the file is complete",
                subject=self._file,
            )

    def _encode_on_all_cores(self, texts: Sequence[str]) -> list[list[int]]:
        """Give each core one share. tiktoken's own batch call would make a task of every text."""
        from concurrent.futures import ThreadPoolExecutor

        cores = os.cpu_count() or 1
        size = len(texts) // cores + 1
        shares = [texts[start : start + size] for start in range(0, len(texts), size)]
        with ThreadPoolExecutor(cores) as pool:
            return list(chain.from_iterable(pool.map(self._encode_each, shares)))

    def _encode_each(self, texts: Sequence[str]) -> list[list[int]]:
        return list(map(self._encoding.encode_ordinary, texts))
