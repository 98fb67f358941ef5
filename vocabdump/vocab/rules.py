"""How text becomes ids, in one form whatever the file.

Steps are written as in a tokenizer.json, the notation that the field shares.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Literal

from msgspec import Struct

from vocabdump.vocab.facts import AddedToken, Json, Pipeline

# The first three are BPE, with the order of joins given by a list of merges, by ids or by scores.
Algorithm = Literal["merges", "ranks", "scores", "unigram", "wordpiece", "words", "longest"]
BPE: tuple[Algorithm, ...] = ("merges", "ranks", "scores")
Merges = list[tuple[str, str]]


class Rules(Struct, dict=True, kw_only=True):
    file: str  # the one to name in messages
    algorithm: Algorithm
    added: list[AddedToken] = []  # the tokens that are cut out of a text first
    normalizer: list[Json] = []
    split: list[Json] = []
    read_merges: Callable[[], Merges] = list
    whole_words: bool = False  # a piece of the split that is a token is taken without merging
    unknown: int | None = None  # the id for what no token spells
    longest_word: int = 100  # in characters; WordPiece takes a longer one as unknown
    around: tuple[list[int], list[int]] | None = (
        None  # the ids put before and after a text, if they are known
    )
    stops_by_name: list[
        int
    ] = []  # ids at which the engine stops because of their keys, whatever the files say
    notes: list[str] = []  # what the rules were taken from, if the files do not state them
    assumed: bool = False  # the normalizer and split are a guess
    refusal: str | None = None  # why no text can be encoded: what is unknown, and what to do
    # Files that a library runs as they are.
    pipeline: Pipeline | None = None
    sentencepiece: bytes | None = None

    @cached_property
    def merges(self) -> Merges:
        return self.read_merges()

    def has(self, *types: str) -> bool:
        return any(step.get("type") in types for step in [*self.normalizer, *self.split])


def split_at(pattern: str) -> Json:
    """A step that makes a piece of each match, and of each stretch between two."""
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}


def replacing(pattern: str, content: str) -> Json:
    return {
        "type": "Replace",
        "pattern": {"String" if len(pattern) == 1 else "Regex": pattern},
        "content": content,
    }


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
    settings = {
        "lowercase": lowercase,
        "strip_accents": strip_accents,
        "handle_chinese_chars": space_han,
    }
    return {"type": "BertNormalizer", "clean_text": True, **settings}


def sentencepiece_normalizer(
    charsmap: bytes, collapse_spaces: bool, prefix_space: bool
) -> list[Json]:
    from base64 import b64encode

    steps: list[Json] = [
        {"type": "Precompiled", "precompiled_charsmap": b64encode(charsmap).decode()}
    ] * bool(charsmap)
    steps += [replacing(r"\A +| +\z", ""), replacing(" {2,}", " ")] * collapse_spaces
    return [*steps, *[{"type": "Prepend", "prepend": "▁"}] * prefix_space, replacing(" ", "▁")]
