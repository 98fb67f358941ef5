"""The encoders besides tokenizers: sentencepiece, tiktoken and the longest match."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TypeVar

from msgspec.structs import replace

from vocabdump.arguments import option
from vocabdump.errors import BrokenTokenizerError, NoEncoderError
from vocabdump.guard import guarded
from vocabdump.limits import need_memory
from vocabdump.text.display import quote
from vocabdump.tokenizer.engines.encoder import Encoder
from vocabdump.tokenizer.engines.tokenizers import normalize
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.rules.rules import NO_DUMMY_PREFIX
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import AddedToken

T = TypeVar("T", int, str)

_WORTH_THREADS = 100_000  # characters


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


def _pattern(token: AddedToken) -> str:
    escaped = re.escape(token.content)
    return rf"(?<!\w){escaped}(?!\w)" if "single_word" in token.flags else escaped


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
