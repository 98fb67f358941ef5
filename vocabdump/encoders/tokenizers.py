"""One small interface over tokenizers 0.22 to 1.x. No other module imports `tokenizers`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

import msgspec
import orjson

from vocabdump.errors import NoEncoderError
from vocabdump.text.spelling import ALPHABET
from vocabdump.vocab import Vocab
from vocabdump.vocab.metadata import MATCH_FLAGS, SEQUENCE_KEYS, AddedToken, Json, Origin, Pipeline

_MAX_HOLES = 1_000_000  # tokenizers 1.x allocates a table as long as the highest id
_STAGES = ("normalizer", "piece_normalizer", "pre_tokenizer", "post_processor", "decoder")


def pipeline_of(vocab: Vocab) -> Pipeline:
    if vocab._meta.pipeline is None:
        raise NoEncoderError(
            f"{vocab.name}: a {vocab.format} file has no pipeline that tokenizers can run (the rules for "
            "normalizing and splitting text); give the model's tokenizer.json, its folder or its Hub id"
        )
    return vocab._meta.pipeline


class _Engine:
    """A loaded tokenizer of either generation."""

    def __init__(self, pipeline: Pipeline, content: bytes) -> None:
        import tokenizers

        self._file = pipeline.file
        self._version: str = tokenizers.__version__
        self._compiled = hasattr(tokenizers.Tokenizer, "compile")
        if pipeline.settings.get("version") == "2.0" and not self._compiled:
            raise NoEncoderError(
                f"{self._file}: tokenizers {self._version} cannot run this layout, which 1.0 saves; install "
                '"tokenizers>=1" (in an environment without transformers), or use the original file'
            )
        with self._reporting("load it"):
            loaded: Any = tokenizers.Tokenizer.from_str(content.decode())
            self._tokenizer = loaded.compile() if self._compiled else loaded

    @contextmanager
    def _reporting(self, task: str) -> Iterator[None]:
        try:
            yield
        except BaseException as error:  # 0.x raises plain Exception, and a Rust panic is not even that
            if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
                raise
            raise NoEncoderError(
                f"{self._file}: tokenizers {self._version} cannot {task} ({str(error)[:200]}); "
                "download the file again, or try another version of tokenizers"
            ) from None

    def encode(self, text: str, add_special: bool = False) -> list[int]:
        with self._reporting("encode this text"):
            return list(self._tokenizer.encode(text, add_special_tokens=add_special).ids)

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        with self._reporting("encode with it"):
            if self._compiled:
                return [encoding.ids for encoding in self._tokenizer.encode_batch(texts, add_special_tokens=False)]
            # 0.x spends much on each result, so texts go in as the words of a few. Each word is encoded alone.
            starts = range(0, len(texts), 64)
            groups = [texts[start : start + 64] for start in starts]
            results = self._tokenizer.encode_batch(groups, is_pretokenized=True, add_special_tokens=False)
        encoded: list[list[int]] = [[] for _ in texts]
        for start, encoding in zip(starts, results, strict=True):
            for word, id in zip(encoding.word_ids, encoding.ids, strict=True):
                encoded[start + word].append(id)
        return encoded

    def decode(self, ids: list[int], skip_special: bool) -> str:
        with self._reporting("decode with it"):
            return str(self._tokenizer.decode(ids, skip_special_tokens=skip_special))


class Encoder:
    """A vocabulary's own tokenizer. The ids that go in and out are the ones that the files state."""

    def __init__(self, vocab: Vocab) -> None:
        self._pipeline = pipeline = pipeline_of(vocab)
        added = vocab._meta.in_load_order()
        top = max(pipeline.model_size, max(pipeline.model_ids.values()) + 1)
        if top - pipeline.model_size > _MAX_HOLES:
            raise NoEncoderError(
                f"{pipeline.file}: its ids leave {top - pipeline.model_size:,} holes, too many to hand to "
                "tokenizers; number the tokens without large gaps"
            )
        self._engine = _Engine(pipeline, _runnable(pipeline, added, top))
        given = pipeline.number(added, top)
        self._inward = {token.id: given[token.content] for token in added if token.content}
        self._outward = {inner: id for id, inner in self._inward.items() if self._inward.get(inner) != inner}

    def _stated(self, ids: list[int]) -> list[int]:
        return [self._outward.get(id, id) for id in ids] if self._outward else ids

    def encode(self, text: str, add_special: bool = False) -> list[int]:
        ids = self._stated(self._engine.encode(text))
        before, after = special_frame(self._pipeline) if add_special else ([], [])
        return before + ids + after

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        encoded = self._engine.encode_all(texts)
        return list(map(self._stated, encoded)) if self._outward else encoded

    def decode(self, ids: list[int], skip_special: bool) -> str:
        return self._engine.decode([self._inward.get(id, id) for id in ids], skip_special)


_encoders: WeakKeyDictionary[Vocab, Encoder] = WeakKeyDictionary()


def encoder_for(vocab: Vocab) -> Encoder:
    if vocab not in _encoders:
        _encoders[vocab] = Encoder(vocab)
    return _encoders[vocab]


def _flat_stages(pipeline: Pipeline) -> Json:
    """The stages with nested sequences opened, because 1.0 refuses a ByteLevel that lies two deep."""
    stages = {name: pipeline.settings[name] for name in _STAGES if name in pipeline.settings}
    for name, children in SEQUENCE_KEYS.items():
        if isinstance(stages.get(name), dict) and children in stages[name]:
            stages[name] = {**stages[name], children: pipeline.steps(name)}
    return stages


def _runnable(pipeline: Pipeline, added: list[AddedToken], top: int) -> bytes:
    """The tokenizer.json, changed only if it would not give the one plain split of a text.

    Truncation, padding and dropout go. Added tokens from sidecars come in, as transformers would add
    them. Holes are filled, since tokenizers would give an added token an id that is taken.
    """
    settings = pipeline.settings
    changes = {name: stage for name, stage in _flat_stages(pipeline).items() if stage != settings[name]}
    changes |= {name: None for name in ("truncation", "padding") if settings.get(name)}
    if any(token.origin is not Origin.TOKENIZER_JSON for token in added):
        changes["added_tokens"] = (settings.get("added_tokens") or []) + [
            {"id": token.id, "content": token.content, "special": bool(token.special)}
            | {flag: flag in token.flags for flag in MATCH_FLAGS}
            for token in added
            if token.origin is not Origin.TOKENIZER_JSON
        ]
    if not changes and top == pipeline.model_size and settings["model"].get("dropout") is None:
        return pipeline.content
    try:
        document = orjson.loads(pipeline.content) | changes
    except orjson.JSONDecodeError:
        return pipeline.content  # it holds NaN, which tokenizers will report
    model = document["model"]
    if "dropout" in model:
        model["dropout"] = None
    if top > pipeline.model_size:
        holes = set(range(top)) - set(pipeline.model_ids.values())
        model["vocab"] |= {f"<vocabdump-hole-{id}>": id for id in holes}
    return msgspec.json.encode(document)


def _probe(pipeline: Pipeline, keys: Sequence[str], stages: Sequence[str], **model: bool) -> _Engine:
    """Some stages of the pipeline on a BPE model of these keys and no merges.

    tokenizers 1.0 cannot run a stage alone, and this way both generations take the same path.
    """
    flat = _flat_stages(pipeline)
    document = {name: stage if name in stages else None for name, stage in flat.items()}
    vocab = {key: id for id, key in enumerate(keys)}
    document["version"] = pipeline.settings.get("version", "1.0")
    document["added_tokens"] = []
    document["model"] = {"type": "BPE", "vocab": vocab, "merges": [], **model}
    return _Engine(pipeline, msgspec.json.encode(document))


def special_frame(pipeline: Pipeline) -> tuple[list[int], list[int]]:
    """The ids that `add_special_tokens=True` puts before and after a text."""
    engine = _probe(pipeline, ["a", "b"], ["post_processor"])
    first, second = engine.encode("a", add_special=True), engine.encode("b", add_special=True)
    place = next((place for place, id in enumerate(first) if second[place] != id), len(first))
    return first[:place], first[place + 1 :]


def normalize(pipeline: Pipeline, texts: Sequence[str]) -> list[bytes]:
    """What the normalizer alone makes of each text."""
    pieces = [f"<0x{byte:02X}>" for byte in range(256)]
    return list(map(bytes, _probe(pipeline, pieces, ["normalizer"], byte_fallback=True).encode_all(texts)))


def stay_whole(pipeline: Pipeline, texts: Sequence[str], keys: Sequence[str]) -> list[bool]:
    """Whether each text reaches a byte-level model in one piece, spelled as its key."""
    known = list(dict.fromkeys([*ALPHABET, *keys]))
    byte_level = {"byte_level": True} if pipeline.settings["model"].get("byte_level") else {}
    stages = ["normalizer", "piece_normalizer", "pre_tokenizer"]
    encoded = _probe(pipeline, known, stages, ignore_merges=True, **byte_level).encode_all(texts)
    return [len(ids) == 1 and known[ids[0]] == key for ids, key in zip(encoded, keys, strict=True)]
