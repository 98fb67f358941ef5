"""Pipelines, run by tokenizers 0.22 to 1.x. No other module imports `tokenizers`."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, combinations
from typing import Any

import msgspec

from vocabdump.bytelevel import ALPHABET, bytes_to_key, key_to_bytes
from vocabdump.errors import BrokenTokenizerError, NoEncoderError
from vocabdump.guard import guarded
from vocabdump.limits import need_memory
from vocabdump.tokenizer.engines.documents import Document, stages_of
from vocabdump.tokenizer.rules.build import KNOWN_PATTERNS
from vocabdump.tokenizer.rules.rules import Around, Rules, byte_level
from vocabdump.vocab.facts import Json

_SPLITTING = ("normalizer", "piece_normalizer", "pre_tokenizer")
# How 1.x refuses a pipeline that is sound.
_ONLY_IN_0X = "needs a BPE model|v1 cannot load|does not support"
_PATTERN = re.compile(rb'("Regex"\s*:\s*(?:\{[^{}]*?"pattern"\s*:\s*)?)"((?:[^"\\]|\\.)*+)"')
_GROUP = 64  # texts
_SHORT = 24  # characters in an average text
_LONG = 200


class _Engine:
    """A loaded tokenizer of either generation."""

    def __init__(self, rules: Rules, content: bytes) -> None:
        import tokenizers

        # If it fails on a document that we built, that says nothing about the model.
        self._failure = BrokenTokenizerError if rules.pipeline else NoEncoderError

        self._file = rules.file
        self._library = f"tokenizers {tokenizers.__version__}"
        self.is_compiled = hasattr(tokenizers.Tokenizer, "compile")  # true from 1.0 on
        if _layout(rules) == "2.0" and not self.is_compiled:
            raise NoEncoderError(
                f"{self._library} cannot run this layout, which 1.0 saves",
                'install "tokenizers>=1" (in an environment without transformers), or use the '
                "original file",
                subject=self._file,
            )
        if self.is_compiled:
            content = _PATTERN.sub(_in_a_group, content)
        try:
            with guarded(self._file, self._library, "load it", self._failure):
                loaded: Any = tokenizers.Tokenizer.from_str(content.decode())
                self._tokenizer = loaded.compile() if self.is_compiled else loaded
        except NoEncoderError as error:
            if not (self.is_compiled and re.search(_ONLY_IN_0X, error.problem)):
                raise
            advice = 'only 0.x runs such a pipeline, so run `pip install "tokenizers<1"`'
            raise NoEncoderError(error.problem, advice, subject=self._file) from None
        self._options = {}
        if rules.splits_special and self.is_compiled:
            self._options["encode_special_tokens"] = True
        elif rules.splits_special:
            self._tokenizer.encode_special_tokens = True

    def encode_all(self, texts: Sequence[str], add_special: bool = False) -> list[list[int]]:
        longest = max(map(len, texts), default=0)
        need_memory(longest * (200 if self.is_compiled else 800))
        with guarded(self._file, self._library, "encode with it", self._failure):
            if self.is_compiled:
                results = self._tokenizer.encode_batch(
                    texts, add_special_tokens=add_special, **self._options
                )
            elif len(texts) >= _GROUP and sum(map(len, texts)) <= _SHORT * len(texts):
                return self._encode_as_words(texts)
            else:
                results = self._tokenizer.encode_batch_fast(texts, add_special_tokens=add_special)
            return [each.ids for each in results]

    def _encode_as_words(self, texts: Sequence[str]) -> list[list[int]]:
        """Encode many short texts as the words of a few, since 0.x spends much on each result.

        Each word is encoded on its own, so the ids are the same.
        """
        starts = range(0, len(texts), _GROUP)
        groups = [texts[start : start + _GROUP] for start in starts]
        results = self._tokenizer.encode_batch(
            groups, is_pretokenized=True, add_special_tokens=False
        )
        encoded: list[list[int]] = [[] for _ in texts]
        for start, encoding in zip(starts, results, strict=True):
            for word, id in zip(encoding.word_ids, encoding.ids, strict=True):
                encoded[start + word].append(id)
        return encoded

    def encode_arrays(self, texts: Sequence[str]) -> Sequence[Any]:
        """Encode texts. Under 1.x, long ones give numpy arrays, with no object for each id."""
        if not self.is_compiled or sum(map(len, texts)) < _LONG * len(texts):
            return self.encode_all(texts)
        import numpy

        need_memory(200 * max(map(len, texts), default=0))
        with guarded(self._file, self._library, "encode with it", self._failure):
            results = self._tokenizer.encode_batch(texts, add_special_tokens=False, **self._options)
        return [numpy.from_dlpack(each.ids_dlpack) for each in results]

    def decode(self, ids: list[int], skip_special: bool) -> str:
        with guarded(self._file, self._library, "decode with it"):
            return str(self._tokenizer.decode(ids, skip_special_tokens=skip_special))


def _in_a_group(match: re.Match[bytes]) -> bytes:
    """Put a pattern into a group, unless the tests show that 1.x runs it rightly as it is.

    1.x has faster code for the usual patterns, and 1.0.1 also runs that for some similar ones.
    """
    with suppress(ValueError):  # tokenizers reports that
        if json.loads(b'"%s"' % match[2]) in KNOWN_PATTERNS:
            return match[0]
    return b'%s"(?:%s)"' % match.groups()


class TokenizersEncoder:
    """Runs a vocabulary's rules, and translates tokenizers' ids to those of the files."""

    def __init__(self, rules: Rules, document: Document) -> None:
        self._stated = document.stated
        self._inner = {id: number for number, id in document.stated.items()}
        self._engine = _Engine(rules, document.content)
        self.is_old = not self._engine.is_compiled  # tokenizers 0.x, which is slower

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        encoded = self._engine.encode_all(texts)
        if not self._stated:
            return encoded
        return [_translated(ids, self._stated) for ids in encoded]

    def encode_arrays(self, texts: Sequence[str]) -> Sequence[Any]:
        """Encode like `encode_all`, but a text's ids may come as a numpy array."""
        return self.encode_all(texts) if self._stated else self._engine.encode_arrays(texts)

    def decode(self, ids: list[int], skip_special: bool) -> str:
        return self._engine.decode(_translated(ids, self._inner), skip_special)


def _translated(ids: list[int], changes: dict[int, int]) -> list[int]:
    return [changes.get(id, id) for id in ids]


def _layout(rules: Rules) -> object:
    return rules.pipeline.settings.get("version", "1.0") if rules.pipeline else "1.0"


def _some_stages(
    rules: Rules, stages: Sequence[str], keys: Sequence[str], **model: object
) -> _Engine:
    """Load some stages of the rules, on a BPE model that has these keys and no merges.

    tokenizers 1.0 cannot run a stage alone, and this works the same in both generations.
    """
    document: Json = {
        name: stage if name in stages else None for name, stage in stages_of(rules).items()
    }
    document["version"] = _layout(rules)
    document["added_tokens"] = []
    ids = {key: id for id, key in enumerate(keys)}
    document["model"] = {"type": "BPE", "vocab": ids, "merges": [], **model}
    return _Engine(rules, msgspec.json.encode(document))


def run_post_processor(rules: Rules) -> Around:
    """Find the ids that the post-processor adds, from where two one-token texts differ."""
    engine = _some_stages(rules, ["post_processor"], ["a", "b"])
    first, second = engine.encode_all(["a", "b"], add_special=True)
    place = next((place for place, id in enumerate(first) if second[place] != id), len(first))
    return Around(first[:place], first[place + 1 :])


def normalize(rules: Rules, texts: Sequence[str]) -> list[bytes]:
    """Run the normalizer alone. Each byte of its result comes back as the id of that value."""
    pieces = [f"<0x{byte:02X}>" for byte in range(256)]
    engine = _some_stages(rules, ["normalizer"], pieces, byte_fallback=True)
    return list(map(bytes, engine.encode_all(texts)))


def run_decoder(rules: Rules, sequences: Sequence[Sequence[str]]) -> list[str]:
    """Run the decoder alone, on sequences of keys.

    In a whole byte-level model, tokenizers 1.0 decodes by bytes and hides what 0.x would give.
    """
    ids = {key: id for id, key in enumerate(dict.fromkeys(chain(ALPHABET, *sequences)))}
    engine = _some_stages(rules, ["decoder"], list(ids), **_byte_level_setting(rules))
    return [engine.decode([ids[key] for key in keys], False) for keys in sequences]


def _byte_level_setting(rules: Rules) -> Json:
    """Return the model's own `byte_level`, which takes the place of those stages in layout 2.0."""
    is_set = rules.pipeline and rules.pipeline.settings["model"].get("byte_level")
    return {"byte_level": True} if is_set else {}


def stay_whole(rules: Rules, texts: Sequence[str], keys: Sequence[str]) -> list[bool]:
    """Tell for each text whether its end reaches a byte-level model in one piece, as this key."""
    pieces = _byte_level_pieces(rules, texts, keys)
    return [each[-1:] == [key] for each, key in zip(pieces, keys, strict=True)]


def split_pieces(rules: Rules, text: str) -> list[bytes]:
    """Return the pieces in which a short text reaches a byte-level model."""
    key = bytes_to_key(b" " + normalize(rules, [text])[0])  # the split may put a space first
    parts = [key[start:stop] for start, stop in combinations(range(len(key) + 1), 2)]
    (pieces,) = _byte_level_pieces(rules, [text], parts)
    return list(map(key_to_bytes, pieces))


def _byte_level_pieces(rules: Rules, texts: Sequence[str], keys: Sequence[str]) -> list[list[str]]:
    """Split texts. A piece that is among `keys` stays whole, and any other falls into bytes."""
    if rules.algorithm in ("ranks", "longest"):  # these take bytes, so no step spells them
        rules = msgspec.structs.replace(rules, split=[*rules.split, byte_level()])
    model = {"ignore_merges": True, **_byte_level_setting(rules)}
    known = list(dict.fromkeys([*ALPHABET, *keys]))
    encoded = _some_stages(rules, _SPLITTING, known, **model).encode_all(texts)
    return [[known[id] for id in ids] for ids in encoded]


def count_pieces(rules: Rules, texts: Sequence[str]) -> list[int]:
    """Count the pieces that each text is split into. Each piece becomes one unknown token."""
    engine = _some_stages(rules, _SPLITTING, ["\0?"], unk_token="\0?", fuse_unk=True)
    return list(map(len, engine.encode_all(texts)))
