"""Ranked byte strings, run by the tiktoken package."""

import os
import unicodedata
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

from vocabdump.arguments import option
from vocabdump.errors import NoEncoderError
from vocabdump.guard import guarded
from vocabdump.limits import need_memory
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import Origin

_WORTH_THREADS = 100_000  # characters


class TiktokenEncoder:
    def __init__(self, vocab: Vocab) -> None:
        from tiktoken import Encoding

        rules, table = vocab.rules, vocab.table
        self._file, self._nfc = rules.file, rules.normalizer == [{"type": "NFC"}]
        if [step.get("behavior") for step in rules.split] != ["Isolated"] or (
            rules.normalizer and not self._nfc
        ):
            raise NoEncoderError(
                "tiktoken runs only one pattern",
                f"give another {option('split')}",
                subject=self._file,
            )
        # A token that only a role names is one of the file's own.
        foreign = {
            token.id for token in vocab.facts.added.values() if token.origin is not Origin.ROLE
        }
        ranks = {
            data: id for id, data in zip(table.ids, table.data, strict=True) if id not in foreign
        }
        self._missing = {byte for byte in range(256) if bytes([byte]) not in ranks}
        with guarded(self._file, "tiktoken", "load it"):
            pattern = rules.split[0]["pattern"]["Regex"]
            self._encoding = Encoding(
                vocab.name, pat_str=pattern, mergeable_ranks=ranks, special_tokens={}
            )

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        need_memory(200 * max(map(len, texts), default=0))
        if self._nfc:
            texts = [unicodedata.normalize("NFC", text) for text in texts]
        if self._missing and (needed := self._missing.intersection("".join(texts).encode())):
            problem = (
                f"it has no token for the byte {min(needed):02X}, and tiktoken cannot encode text "
                "that holds one"
            )
            raise NoEncoderError(problem, "check that the file is whole", subject=self._file)
        with guarded(self._file, "tiktoken", "encode with it"):
            if sum(map(len, texts)) < _WORTH_THREADS:
                return self._encode_each(texts)
            cores = os.cpu_count() or 1
            size = len(texts) // cores + 1
            with ThreadPoolExecutor(
                cores
            ) as pool:  # tiktoken's own batch call makes a task of every text
                parts = pool.map(
                    self._encode_each,
                    (texts[start : start + size] for start in range(0, len(texts), size)),
                )
            return list(chain.from_iterable(parts))

    def _encode_each(self, texts: Sequence[str]) -> list[list[int]]:
        return list(map(self._encoding.encode_ordinary, texts))
