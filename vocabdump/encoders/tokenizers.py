"""Pipelines, run by tokenizers 0.22 to 1.x. No other module imports `tokenizers`."""

from collections.abc import Sequence
from typing import Any

import msgspec

from vocabdump.encoders.documents import built_document, own_document, stages_of
from vocabdump.errors import NoEncoderError
from vocabdump.guard import guarded
from vocabdump.limits import need_memory
from vocabdump.text.spelling import ALPHABET
from vocabdump.vocab import Vocab
from vocabdump.vocab.pipeline import Json
from vocabdump.vocab.rules import Rules, byte_level

_SPLITTING = ("normalizer", "piece_normalizer", "pre_tokenizer")
_GROUP = 64
_SHORT = 24  # characters
_LONG = 500


class _Engine:
    """A loaded tokenizer of either generation."""

    def __init__(self, rules: Rules, content: bytes) -> None:
        import tokenizers

        self._file, self._library = rules.file, f"tokenizers {tokenizers.__version__}"
        self._compiled = hasattr(tokenizers.Tokenizer, "compile")
        if _layout(rules) == "2.0" and not self._compiled:
            raise NoEncoderError(
                f"{self._library} cannot run this layout, which 1.0 saves",
                'install "tokenizers>=1" (in an environment without transformers), or use the '
                "original file",
                subject=self._file,
            )
        with guarded(self._file, self._library, "load it"):
            loaded: Any = tokenizers.Tokenizer.from_str(content.decode())
            self._tokenizer = loaded.compile() if self._compiled else loaded

    def encode_all(self, texts: Sequence[str], add_special: bool = False) -> list[list[int]]:
        longest = max(map(len, texts), default=0)
        need_memory(longest * (200 if self._compiled else 800))
        with guarded(self._file, self._library, "encode with it"):
            if self._compiled:
                return [
                    each.ids
                    for each in self._tokenizer.encode_batch(texts, add_special_tokens=add_special)
                ]
            if len(texts) < _GROUP or sum(map(len, texts)) > _SHORT * len(texts):
                return [
                    each.ids
                    for each in self._tokenizer.encode_batch_fast(
                        texts, add_special_tokens=add_special
                    )
                ]
            # 0.x spends much on each result, so texts go in as the words of a few. Each word is encoded alone.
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
        """1.x can hand long results to numpy, with no object for each id."""
        if not self._compiled or sum(map(len, texts)) < _LONG * len(texts):
            return self.encode_all(texts)
        import numpy

        need_memory(200 * max(map(len, texts), default=0))
        with guarded(self._file, self._library, "encode with it"):
            results = self._tokenizer.encode_batch(texts, add_special_tokens=False)
        return [numpy.from_dlpack(each.ids_dlpack) for each in results]

    def decode(self, ids: list[int], skip_special: bool) -> str:
        with guarded(self._file, self._library, "decode with it"):
            return str(self._tokenizer.decode(ids, skip_special_tokens=skip_special))


class TokenizersEncoder:
    def __init__(self, vocab: Vocab) -> None:
        rules = vocab.rules
        content, self._stated = (
            own_document(rules, rules.pipeline) if rules.pipeline else built_document(vocab)
        )
        self._inner = {id: number for number, id in self._stated.items()}
        self._engine = _Engine(rules, content)

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        encoded = self._engine.encode_all(texts)
        return (
            [list(map(self._stated.get, ids, ids)) for ids in encoded] if self._stated else encoded
        )

    def encode_arrays(self, texts: Sequence[str]) -> Sequence[Any]:
        """As `encode_all`, but a text's ids may come as a numpy array."""
        return self.encode_all(texts) if self._stated else self._engine.encode_arrays(texts)

    def decode(self, ids: list[int], skip_special: bool) -> str:
        return self._engine.decode(list(map(self._inner.get, ids, ids)), skip_special)


def _layout(rules: Rules) -> object:
    return rules.pipeline.settings.get("version", "1.0") if rules.pipeline else "1.0"


def _some_stages(
    rules: Rules, stages: Sequence[str], keys: Sequence[str], **model: object
) -> _Engine:
    """Some stages of the rules, on a BPE model of these keys and no merges.

    tokenizers 1.0 cannot run a stage alone, and this way both generations take the same path.
    """
    document: Json = {
        name: stage if name in stages else None for name, stage in stages_of(rules).items()
    }
    document |= {"version": _layout(rules), "added_tokens": []}
    document["model"] = {
        "type": "BPE",
        "vocab": {key: id for id, key in enumerate(keys)},
        "merges": [],
        **model,
    }
    return _Engine(rules, msgspec.json.encode(document))


def run_post_processor(rules: Rules) -> tuple[list[int], list[int]]:
    """The ids that it puts before and after a text."""
    first, second = _some_stages(rules, ["post_processor"], ["a", "b"]).encode_all(
        ["a", "b"], add_special=True
    )
    place = next((place for place, id in enumerate(first) if second[place] != id), len(first))
    return first[:place], first[place + 1 :]


def normalize(rules: Rules, texts: Sequence[str]) -> list[bytes]:
    """What the normalizer alone makes of each text."""
    pieces = [f"<0x{byte:02X}>" for byte in range(256)]
    return list(
        map(
            bytes, _some_stages(rules, ["normalizer"], pieces, byte_fallback=True).encode_all(texts)
        )
    )


def stay_whole(rules: Rules, texts: Sequence[str], keys: Sequence[str]) -> list[bool]:
    """Whether each text reaches a byte-level model in one piece, spelled as its key."""
    if rules.algorithm in (
        "ranks",
        "longest",
    ):  # these take bytes, so their rules do not spell them
        rules = msgspec.structs.replace(rules, split=[*rules.split, byte_level()])
    known = list(dict.fromkeys([*ALPHABET, *keys]))
    stated = (
        {"byte_level": True}
        if rules.pipeline and rules.pipeline.settings["model"].get("byte_level")
        else {}
    )
    encoded = _some_stages(rules, _SPLITTING, known, ignore_merges=True, **stated).encode_all(texts)
    return [len(ids) == 1 and known[ids[0]] == key for ids, key in zip(encoded, keys, strict=True)]


def count_pieces(rules: Rules, texts: Sequence[str]) -> list[int]:
    """Into how many pieces each text is split. Each piece becomes one unknown token."""
    return list(
        map(
            len,
            _some_stages(rules, _SPLITTING, ["\0?"], unk_token="\0?", fuse_unk=True).encode_all(
                texts
            ),
        )
    )
