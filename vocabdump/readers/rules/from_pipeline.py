"""The rules that a tokenizer.json or a SentencePiece model states."""

from functools import partial
from typing import NamedTuple

import msgspec

from vocabdump.errors import NoEncoderError
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import AddedToken, Json, Origin, Pipeline
from vocabdump.vocab.rules import Algorithm, Merges, Rules, sentencepiece_normalizer

_TYPES: dict[str, Algorithm] = {
    "BPE": "merges",
    "Unigram": "unigram",
    "WordPiece": "wordpiece",
    "WordLevel": "words",
}
_MODEL_TYPES: dict[int, Algorithm] = {
    1: "unigram",
    2: "scores",
    3: "words",
    4: "merges",
}  # 4, characters, has none


class _Model(msgspec.Struct):
    merges: list[str | tuple[str, str]] = []


class _Document(msgspec.Struct):
    model: _Model


def pipeline_rules(pipeline: Pipeline, vocab: Vocab) -> Rules:
    model = pipeline.settings["model"]
    unknown = model.get(
        "unk_id", pipeline.model_ids.get(str(model["unk_token"])) if "unk_token" in model else None
    )
    return Rules(
        file=pipeline.file,
        algorithm=_TYPES.get(str(model.get("type"))) or _by_fields(vocab, model),
        added=vocab.facts.in_load_order(),
        normalizer=pipeline.steps("normalizer") + pipeline.steps("piece_normalizer"),
        split=pipeline.steps("pre_tokenizer"),
        read_merges=partial(_read_merges, pipeline),
        whole_words=model.get("ignore_merges") is True,
        unknown=unknown if type(unknown) is int else None,
        pipeline=pipeline,
    )


def _by_fields(vocab: Vocab, model: Json) -> Algorithm:
    """Older files do not give the model's type."""
    if "unk_id" in model or vocab.table.scores[0] is not None:
        return "unigram"
    return "wordpiece" if "max_input_chars_per_word" in model else "merges"


def _read_merges(pipeline: Pipeline) -> Merges:
    try:
        merges = msgspec.json.decode(pipeline.content, type=_Document).model.merges
    except ValueError as error:
        raise NoEncoderError(
            f"{pipeline.file}: its merges cannot be read ({error}); download it again"
        ) from None
    pairs = (merge.partition(" ")[::2] if isinstance(merge, str) else merge for merge in merges)
    return [pair for pair in pairs if pair[0] != "#version:"]


class PieceSettings(NamedTuple):
    """Of a SentencePiece model."""

    content: bytes
    model_type: int
    charsmap: bytes
    prefix_space: bool
    collapse_spaces: bool


def sentencepiece_rules(settings: PieceSettings, vocab: Vocab) -> Rules:
    meta = vocab.facts
    own = {
        token.id
        for token in meta.listings
        if token.origin is Origin.PIECE_TYPE and not token.special
    }
    return Rules(
        file=vocab.files[0],
        algorithm=_MODEL_TYPES.get(settings.model_type, "unigram"),
        added=[token for token in from_sidecars(vocab) if token.id not in own],
        normalizer=sentencepiece_normalizer(
            settings.charsmap, settings.collapse_spaces, settings.prefix_space
        ),
        unknown=meta.role_id("unk"),
        around=around_by_settings(vocab),
        sentencepiece=settings.content,
    )


def from_sidecars(vocab: Vocab) -> list[AddedToken]:
    """The added tokens that transformers cuts out of a text before the model's own encoder sees it."""
    return [token for token in vocab.facts.added.values() if token.origin is not Origin.PIECE_TYPE]


def around_by_settings(vocab: Vocab) -> tuple[list[int], list[int]] | None:
    """What `add_bos_token` and `add_eos_token` ask for; None if no config has either."""
    meta = vocab.facts
    adds_eos = meta.settings.get("add_eos_token")
    if meta.adds_bos is None and adds_eos is None:
        return None
    bos, eos = meta.role_id("bos"), meta.role_id("eos")
    return [bos] if meta.adds_bos and bos is not None else [], [
        eos
    ] if adds_eos and eos is not None else []


def longest_match_rules(vocab: Vocab) -> Rules:
    return Rules(
        file=vocab.files[0], algorithm="longest", added=from_sidecars(vocab), around=([], [])
    )


def no_rules(what: str, vocab: Vocab) -> Rules:
    """For a file that lists tokens and nothing else."""
    refusal = f"{what} lists tokens, but not how text is split into them; give the model's own tokenizer file"
    read_merges = partial(_refuse, f"{vocab.files[0]}: {refusal}")
    return Rules(file=vocab.files[0], algorithm="merges", read_merges=read_merges, refusal=refusal)


def _refuse(message: str) -> Merges:
    raise NoEncoderError(message)
