"""The tokenizer.json to hand to tokenizers: the model's own, or one that is built from its rules."""

from typing import NamedTuple

import msgspec
import orjson

from vocabdump.errors import NoEncoderError
from vocabdump.text.spelling import is_byte_level
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import MATCH_FLAGS, AddedToken, Origin
from vocabdump.vocab.pipeline import SEQUENCE_KEYS, Json, Pipeline
from vocabdump.vocab.rules import Merges, Rules

_MAX_HOLES = 1_000_000  # tokenizers 1.x allocates a table as long as the highest id
_STAGES = ("normalizer", "piece_normalizer", "pre_tokenizer", "post_processor", "decoder")


class Document(NamedTuple):
    content: bytes
    stated: dict[
        int, int
    ]  # the id that the files state, for each that tokenizers numbers otherwise


def stages_of(rules: Rules) -> Json:
    """Nested sequences are opened, because 1.0 refuses a ByteLevel that lies two deep."""
    if rules.pipeline is None:
        steps = {"normalizer": rules.normalizer, "pre_tokenizer": rules.split}
        return {
            name: {"type": "Sequence", SEQUENCE_KEYS[name]: each}
            for name, each in steps.items()
            if each
        }
    stages = {
        name: rules.pipeline.settings[name] for name in _STAGES if name in rules.pipeline.settings
    }
    for name, children in SEQUENCE_KEYS.items():
        if isinstance(stages.get(name), dict) and children in stages[name]:
            stages[name] = {**stages[name], children: rules.pipeline.steps(name)}
    return stages


def _entry(token: AddedToken) -> Json:
    flags = {flag: flag in token.flags for flag in MATCH_FLAGS}
    return {"id": token.id, "content": token.content, "special": bool(token.special), **flags}


def own_document(rules: Rules, pipeline: Pipeline) -> Document:
    """The file, changed only if it would not give the one plain split of a text.

    Truncation, padding and dropout go. Added tokens from sidecars come in, as transformers would add
    them. Holes are filled, since tokenizers would give an added token an id that is taken.
    """
    settings = pipeline.settings
    top = max(pipeline.model_size, max(pipeline.model_ids.values()) + 1)
    if top - pipeline.model_size > _MAX_HOLES:
        raise NoEncoderError(
            f"its ids leave {top - pipeline.model_size:,} holes, too many to hand to tokenizers",
            "number the tokens without large gaps",
            subject=pipeline.file,
        )
    given = pipeline.number([token.content for token in rules.added], top)
    inner = {token.id: given[token.content] for token in rules.added if token.content}
    stated = {number: id for id, number in inner.items() if inner.get(number) != number}

    changes = {name: stage for name, stage in stages_of(rules).items() if stage != settings[name]}
    changes |= {name: None for name in ("truncation", "padding") if settings.get(name)}
    if more := [
        _entry(token) for token in rules.added if token.origin is not Origin.TOKENIZER_JSON
    ]:
        changes["added_tokens"] = (settings.get("added_tokens") or []) + more
    if not changes and top == pipeline.model_size and settings["model"].get("dropout") is None:
        return Document(pipeline.content, stated)
    try:
        document = orjson.loads(pipeline.content) | changes
    except orjson.JSONDecodeError:
        return Document(pipeline.content, stated)  # it holds NaN, which tokenizers will report
    model = document["model"]
    if "dropout" in model:
        model["dropout"] = None
    if top > pipeline.model_size:
        holes = set(range(top)) - set(pipeline.model_ids.values())
        model["vocab"] |= {f"<vocabdump-hole-{id}>": id for id in holes}
    return Document(msgspec.json.encode(document), stated)


def built_document(vocab: Vocab) -> Document:
    """tokenizers gets the keys numbered without gaps, and the added tokens that are no keys after them."""
    rules, table = vocab.rules, vocab.table
    keys = table.keys
    if rules.algorithm == "wordpiece":  # a GGUF file marks words in its own way
        texts = (data.decode(errors="replace") for data in table.data)
        keys = [
            key if added else text[1:] if text[:1] == " " else "##" + text
            for key, text, added in zip(keys, texts, table.added, strict=True)
        ]
    # tokenizers 1.x would take an added run of spaces for the key that spells the same bytes.
    literal = {
        token.id
        for token in rules.added
        if vocab.spelling == "byte-level" and not is_byte_level(token.content)
    }
    ids = {key: id for key, id in zip(keys, table.ids, strict=True) if id not in literal}
    numbers = dict(zip(ids, range(len(ids)), strict=True))
    unknown = next((key for key, id in ids.items() if id == rules.unknown), None)

    model: Json
    if rules.algorithm == "wordpiece":
        model = {"type": "WordPiece", "vocab": numbers, "unk_token": unknown or "[UNK]"}
        model |= {"continuing_subword_prefix": "##", "max_input_chars_per_word": rules.longest_word}
    elif rules.algorithm == "unigram":
        pieces = [(key, vocab[id].score or 0.0) for key, id in ids.items()]
        model = {"type": "Unigram", "vocab": pieces, "unk_id": numbers.get(unknown or "")}
    else:
        merges = merges_by_score(vocab) if rules.algorithm == "scores" else rules.merges
        model = {"type": "BPE", "vocab": numbers, "merges": merges, "unk_token": unknown}
        model |= {
            "byte_fallback": vocab.key_spelling.byte_fallback,
            "ignore_merges": rules.whole_words,
        }
        model |= {"continuing_subword_prefix": vocab.key_spelling.prefix or None}
        model |= {"end_of_word_suffix": vocab.key_spelling.suffix or None}

    added = [token for token in rules.added if token.content]
    ids |= {token.content: token.id for token in added}
    document = {
        "version": "1.0",
        "added_tokens": list(map(_entry, added)),
        **stages_of(rules),
        "model": model,
    }
    return Document(
        msgspec.json.encode(document),
        {number: id for number, id in enumerate(ids.values()) if number != id},
    )


def merges_by_score(vocab: Vocab) -> Merges:
    """Every way to join two pieces into a third, the best result first."""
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
