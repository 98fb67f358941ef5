"""The tokenizer.json to hand to tokenizers: the model's own, or one built from its rules."""

from collections.abc import Collection
from typing import NamedTuple

import msgspec
import orjson

from vocabdump.bytelevel import is_byte_level
from vocabdump.errors import NoEncoderError
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.rules.rules import Merges, Rules, number_added
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import MATCH_FLAGS, SEQUENCE_KEYS, AddedToken, Json, Origin, Pipeline

_MAX_HOLES = 1_000_000  # tokenizers 1.x allocates a table as long as the highest id
_STAGES = ("normalizer", "piece_normalizer", "pre_tokenizer", "post_processor", "decoder")


class Document(NamedTuple):
    content: bytes
    stated: dict[int, int]  # where tokenizers gives a token another id: its id -> the files' id


def stages_of(rules: Rules) -> Json:
    """Write the stages around the model.

    Nested sequences are opened, because tokenizers 1.0 refuses a ByteLevel that lies two deep.
    """
    if rules.pipeline is None:
        steps = {"normalizer": rules.normalizer, "pre_tokenizer": rules.split}
        return {
            name: {"type": "Sequence", SEQUENCE_KEYS[name]: each}
            for name, each in steps.items()
            if each
        }
    settings = rules.pipeline.settings
    stages = {name: settings[name] for name in _STAGES if name in settings}
    for name, children in SEQUENCE_KEYS.items():
        if isinstance(stages.get(name), dict) and children in stages[name]:
            stages[name] = {**stages[name], children: rules.pipeline.steps(name)}
    return stages


def _entry(token: AddedToken) -> Json:
    flags = {flag: flag in token.flags for flag in MATCH_FLAGS}
    return {"id": token.id, "content": token.content, "special": bool(token.special), **flags}


def own_document(rules: Rules, pipeline: Pipeline) -> Document:
    """Return the model's file, changed only where it would not give the plain split of a text.

    Truncation, padding and dropout are removed. The added tokens of sidecars are added, as
    transformers would. Holes in the ids are filled, or an added token would get an id in use.
    """
    first_free = max(pipeline.model_size, pipeline.ids[len(pipeline.model_keys) - 1] + 1)
    holes = first_free - pipeline.model_size
    if holes > _MAX_HOLES:
        raise NoEncoderError(
            f"{holes:,} ids below its highest have no token, which is too many for tokenizers",
            "number the tokens without large gaps",
            subject=pipeline.file,
        )
    stated = _stated_ids(rules, pipeline, first_free)
    changes = _changes(rules, pipeline)
    has_dropout = pipeline.settings["model"].get("dropout") is not None
    if not (changes or holes or has_dropout):
        return Document(pipeline.content, stated)
    try:
        document = orjson.loads(pipeline.content) | changes
    except orjson.JSONDecodeError:  # it contains NaN, which tokenizers will report
        return Document(pipeline.content, stated)
    if has_dropout:
        document["model"]["dropout"] = None
    if holes:
        free_ids = set(range(first_free)) - set(pipeline.model_ids.values())
        document["model"]["vocab"] |= {f"<vocabdump-hole-{id}>": id for id in free_ids}
    return Document(msgspec.json.encode(document), stated)


def _stated_ids(rules: Rules, pipeline: Pipeline, first_free: int) -> dict[int, int]:
    given = number_added(pipeline, [token.content for token in rules.added], first_free)
    inner = {token.id: given[token.content] for token in rules.added if token.content}
    return {number: id for id, number in inner.items() if inner.get(number) != number}


def _changes(rules: Rules, pipeline: Pipeline) -> Json:
    """List the top-level entries of the file that must be replaced."""
    settings = pipeline.settings
    changes = {name: stage for name, stage in stages_of(rules).items() if stage != settings[name]}
    for name in ("truncation", "padding"):
        if settings.get(name):
            changes[name] = None
    from_sidecars = [
        _entry(token) for token in rules.added if token.origin is not Origin.TOKENIZER_JSON
    ]
    if from_sidecars:
        changes["added_tokens"] = (settings.get("added_tokens") or []) + from_sidecars
    return changes


def built_document(vocab: Vocab) -> Document:
    """Build a tokenizer.json from a vocabulary's rules."""
    rules = rules_of(vocab)
    ids = model_ids(vocab)
    if rules.algorithm == "wordpiece":
        model = _wordpiece_model(rules, ids)
    elif rules.algorithm == "unigram":
        model = _unigram_model(vocab, ids)
    else:
        merges = merges_by_score(vocab) if rules.algorithm == "scores" else rules.merges
        model = _bpe_model(vocab, ids, merges)
    return _document(rules, ids, model)


def partial_document(vocab: Vocab, ids: dict[str, int], merges: Merges) -> Document:
    """Build a tokenizer.json of a BPE vocabulary that has only these keys and merges."""
    rules = rules_of(vocab)
    if rules.pipeline is None:
        return _document(rules, ids, _bpe_model(vocab, ids, merges))
    own = rules.pipeline.settings["model"]
    model = own | {"type": "BPE", "vocab": _numbered(ids), "merges": merges, "dropout": None}
    model["fuse_unk"] = bool(rules.pipeline.bpe_parts.fuse_unk)
    return _document(rules, ids, model)


def _document(rules: Rules, ids: dict[str, int], model: Json) -> Document:
    """Put the stages around a model. The added tokens that are not keys are numbered after them."""
    added = [token for token in rules.added if token.content]
    document = {
        "version": "1.0",
        "added_tokens": list(map(_entry, added)),
        **stages_of(rules),
        "post_processor": None,
        "model": model,
    }
    in_order = ids | {token.content: token.id for token in added}
    stated = {number: id for number, id in enumerate(in_order.values()) if number != id}
    return Document(msgspec.json.encode(document), stated)


def _numbered(keys: Collection[str]) -> dict[str, int]:
    """Number the keys without gaps."""
    return dict(zip(keys, range(len(keys)), strict=True))


def model_ids(vocab: Vocab) -> dict[str, int]:
    """Map each key that the model gets to its id in the files."""
    table = vocab.table
    keys = table.keys
    if rules_of(vocab).algorithm == "wordpiece":  # a GGUF file marks words in its own way
        keys = list(map(_wordpiece_key, keys, table.data, table.added))
    left_out = set()
    if vocab.spelling == "byte-level":
        # tokenizers 1.x would take an added run of spaces for the key that spells the same bytes.
        left_out = {token.id for token in rules_of(vocab).added if not is_byte_level(token.content)}
    return {key: id for key, id in zip(keys, table.ids, strict=True) if id not in left_out}


def _wordpiece_key(key: str, data: bytes, is_added: bool) -> str:
    if is_added:
        return key
    text = data.decode(errors="replace")
    return text[1:] if text.startswith(" ") else "##" + text


def _unknown_key(rules: Rules, ids: dict[str, int]) -> str | None:
    return next((key for key, id in ids.items() if id == rules.unknown), None)


def _wordpiece_model(rules: Rules, ids: dict[str, int]) -> Json:
    return {
        "type": "WordPiece",
        "vocab": _numbered(ids),
        "unk_token": _unknown_key(rules, ids) or "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": rules.longest_word,
    }


def _unigram_model(vocab: Vocab, ids: dict[str, int]) -> Json:
    pieces = [(key, vocab[id].score or 0.0) for key, id in ids.items()]
    unknown = _numbered(ids).get(_unknown_key(rules_of(vocab), ids) or "")
    return {"type": "Unigram", "vocab": pieces, "unk_id": unknown}


def _bpe_model(vocab: Vocab, ids: dict[str, int], merges: Merges) -> Json:
    return {
        "type": "BPE",
        "vocab": _numbered(ids),
        "merges": merges,
        "unk_token": _unknown_key(rules_of(vocab), ids),
        "byte_fallback": vocab.key_spelling.byte_fallback,
        "ignore_merges": rules_of(vocab).whole_words,
        "continuing_subword_prefix": vocab.key_spelling.prefix or None,
        "end_of_word_suffix": vocab.key_spelling.suffix or None,
    }


def merges_by_score(vocab: Vocab) -> Merges:
    """List every way to join two pieces into a third, those with the best result first."""
    table = vocab.ordinary
    scores = {
        key: score or 0.0
        for key, score, kind in zip(table.keys, table.scores, table.kinds, strict=True)
        if kind == "normal"
    }
    return [
        (key[:cut], key[cut:])
        for key in sorted(scores, key=scores.__getitem__, reverse=True)
        for cut in range(len(key) - 1, 0, -1)
        if key[:cut] in scores and key[cut:] in scores
    ]
