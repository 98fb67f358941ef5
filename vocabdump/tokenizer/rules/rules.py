"""How text becomes ids, in one form whatever the file.

Steps are written as in a tokenizer.json, the notation that the field shares.
"""

import os
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from vocabdump.vocab.facts import AddedToken, Json, Pipeline

# The first three are BPE, with the order of joins given by a list of merges, by ids or by scores.
Algorithm = Literal["merges", "ranks", "scores", "unigram", "wordpiece", "words", "longest"]
BPE: tuple[Algorithm, ...] = ("merges", "ranks", "scores")
ALGORITHM_NAMES: dict[Algorithm, str] = {
    "merges": "BPE",
    "ranks": "BPE",
    "scores": "BPE",
    "unigram": "Unigram",
    "wordpiece": "WordPiece",
    "words": "whole words",
    "longest": "longest match",
}
Merges = list[tuple[str, str]]
# The protobuf message `normalizer_spec { add_dummy_prefix: false }`. In protobuf, a field that is
# appended to a message overrides the earlier value.
NO_DUMMY_PREFIX = b"\x1a\x02\x18\x00"


class Refusal(NamedTuple):
    """Why no text can be encoded."""

    problem: str
    advice: str


class Around(NamedTuple):
    """The ids that `add_special_tokens=True` puts before and after a text."""

    before: list[int]
    after: list[int]


class Rules(Struct, frozen=True, dict=True, kw_only=True):
    """A vocabulary's rules. `rules_of` builds them."""

    file: str  # the one to name in messages
    algorithm: Algorithm
    added: list[AddedToken] = []  # the tokens that are cut out of a text first
    splits_special: bool = False  # the special ones among them are not, but are split as text
    skips_controls: bool = False  # the file's own special tokens are never matched in text
    normalizer: list[Json] = []
    split: list[Json] = []
    read_merges: Callable[[], Merges] = list  # they are most of a file, and often not needed
    whole_words: bool = False  # a piece of the split that is a token is taken without merging
    unknown: int | None = None  # the id for text that no token spells
    longest_word: int = 100  # in characters; WordPiece takes a longer word as unknown
    around: Around | None = None  # None: not known, or the pipeline's post-processor decides
    is_llama_cpp: bool = False  # these are the rules of that engine, and not of transformers
    lacks_pre: bool = False  # llama.cpp falls back to its default split
    stops_by_name: list[int] = []  # the engine stops at these ids because of their keys
    notes: list[str] = []  # where the rules come from, if the files do not state them
    assumed: bool = False  # the normalizer and the split are a guess
    is_borrowed: bool = False  # they are those of a tokenizer.json beside the vocabulary
    refusal: Refusal | None = None
    # Files that a library runs as they are.
    live: Any = None  # an object of transformers; the other fields then only describe it
    pipeline: Pipeline | None = None
    sentencepiece: bytes | None = None
    pieces_by_key: bool = False  # a piece has the id of its key, and not its own number
    # The first steps of `normalizer`, which are not the model's.
    before_sentencepiece: list[Json] = []
    prefix_only_first: bool = False  # SentencePiece puts no `▁` before text after an added token

    @cached_property
    def merges(self) -> Merges:
        return self.read_merges()

    @cached_property
    def renumbered(self) -> dict[int, int | None]:
        """Map each stated id that tokenizers changes to its new id, or to None if it is dropped."""
        if self.pipeline is None:
            return {}
        contents = [token.content for token in self.added]
        given = number_added(self.pipeline, contents, self.pipeline.model_size)
        actual = {token.id: given.get(token.content) for token in self.added}
        return {stated: id for stated, id in sorted(actual.items()) if id != stated}

    @property
    def matched(self) -> list[AddedToken]:
        """The added tokens that are matched in text."""
        return [token for token in self.added if not (self.splits_special and token.special)]

    @property
    def stored_merges(self) -> Sequence[str | tuple[str, str]]:
        """The merges as they are stored, which is quicker: as pairs, or as "left right"."""
        return self.pipeline.bpe_parts.merges if self.pipeline else self.merges

    @property
    def are_stated(self) -> bool:
        """Whether the files say how text is split, so that nothing is assumed or unknown."""
        return not self.assumed and self.refusal is None

    def has(self, *types: str) -> bool:
        """Tell whether the normalizer or the split has a step of one of these types."""
        return any(step.get("type") in types for step in [*self.normalizer, *self.split])

    def encoding_notes(self) -> list[str]:
        """Return `notes`, and one more if the file stores limits that are not applied here."""
        if self.pipeline is None:
            return list(self.notes)
        limits = " and ".join(
            filter(None, [stored_truncation(self.pipeline), stored_padding(self.pipeline)])
        )
        if not limits:
            return list(self.notes)
        stored = (
            f"{os.path.basename(self.file)} stores {limits}; that is not applied here, but "
            "tokenizers applies it when it loads that file"
        )
        return [*self.notes, stored]


def stored_truncation(pipeline: Pipeline) -> str | None:
    """Describe the truncation that the file stores, if any."""
    stored = pipeline.settings.get("truncation")
    if not isinstance(stored, dict):
        return None
    side = " from the left" if stored.get("direction") == "Left" else ""
    return f"truncation to {stored.get('max_length')} tokens{side}"


def stored_padding(pipeline: Pipeline) -> str | None:
    """Describe the padding that the file stores, if any."""
    stored = pipeline.settings.get("padding")
    if not isinstance(stored, dict):
        return None
    strategy = stored.get("strategy")
    if isinstance(strategy, dict):
        text = f"padding to {strategy.get('Fixed')} tokens"
    else:
        text = "padding to the longest text of a batch"
    if stored.get("pad_to_multiple_of"):
        text += f", rounded up to a multiple of {stored['pad_to_multiple_of']}"
    if stored.get("direction") == "Left":
        text += ", on the left"
    return f"{text}, with id {stored.get('pad_id')}"


def number_added(pipeline: Pipeline, contents: Sequence[str], first_free: int) -> dict[str, int]:
    """Number added tokens as tokenizers does, which ignores the ids that the file states.

    A token that is a key of the model gets that key's id. The others count up in list order.
    """
    keys = set(contents).intersection(pipeline.model_keys)  # often none, which saves `model_ids`
    given: dict[str, int] = {}
    for content in contents:
        if content in keys:
            given[content] = pipeline.model_ids[content]
        elif content and content not in given:
            given[content] = first_free
            first_free += 1
    return given


def as_pair(merge: str) -> tuple[str, str]:
    """Split a merge that is written as "left right"."""
    left, _, right = merge.partition(" ")
    return left, right


def split_at(pattern: str) -> Json:
    """Make a step that cuts a text into the matches of a pattern and what lies between them."""
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}


def replacing(pattern: str, content: str) -> Json:
    """Make a step that replaces one character, or the matches of a regex."""
    kind = "String" if len(pattern) == 1 else "Regex"
    return {"type": "Replace", "pattern": {kind: pattern}, "content": content}


def byte_level(prefix_space: bool = False, gpt2_split: bool = False) -> Json:
    return {
        "type": "ByteLevel",
        "add_prefix_space": prefix_space,
        "trim_offsets": False,
        "use_regex": gpt2_split,
    }


def bert_normalizer(
    lowercase: bool, strip_accents: bool | None = None, space_han: bool = True
) -> Json:
    return {
        "type": "BertNormalizer",
        "clean_text": True,
        "lowercase": lowercase,
        "strip_accents": strip_accents,
        "handle_chinese_chars": space_han,
    }


def sentencepiece_normalizer(
    charsmap: bytes, collapse_spaces: bool, prefix_space: bool
) -> list[Json]:
    """Write what SentencePiece does to a text as the steps of a normalizer."""
    from base64 import b64encode

    steps: list[Json] = []
    if charsmap:
        steps.append({"type": "Precompiled", "precompiled_charsmap": b64encode(charsmap).decode()})
    if collapse_spaces:
        steps.append(replacing(r"\A +| +\z", ""))
        steps.append(replacing(" {2,}", " "))
    if prefix_space:
        steps.append({"type": "Prepend", "prepend": "▁"})
    steps.append(replacing(" ", "▁"))
    return steps
