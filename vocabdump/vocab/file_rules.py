"""What each kind of file says about how text is split, as plain data.

Readers only pass it on. `tokenizer/rules` builds rules from it, when they are first needed.
"""

from typing import Any, NamedTuple

from vocabdump.sources.file import File
from vocabdump.vocab.facts import Pipeline


class Pieces(NamedTuple):
    """A SentencePiece model."""

    content: bytes
    model_type: int
    charsmap: bytes
    prefix_space: bool
    collapse_spaces: bool
    has_other_ids: bool = False  # the vocabulary's ids are not the piece numbers
    renamed: tuple[str, ...] = ()  # pieces to which a config gives other texts


class Ranks(NamedTuple):
    """Bytes whose ids give the order of joins, as for tiktoken."""

    size: int  # the file's own tokens, which come first in the table
    pattern: str | None = None  # a tekken.json states one
    skips_controls: bool = False


class Keys(NamedTuple):
    """Keys alone, whose rules follow from the files beside them."""

    merges: File | None = None  # the merges.txt beside it
    is_mapping: bool = False  # it is a vocab.json, the form in which BPE models come


class GgufSettings(NamedTuple):
    model: str
    settings: dict[str, Any]  # the entries under `tokenizer.ggml.`, except the tokens


class LongestMatch(NamedTuple):
    """RWKV's World vocabulary."""


class OnlyTokens(NamedTuple):
    """A list of tokens, and nothing else."""

    what: str  # such as "a dump"


FileRules = Pipeline | Pieces | Ranks | Keys | GgufSettings | LongestMatch | OnlyTokens


class UserSplit(NamedTuple):
    """The split rules that the user gave: a name, or a regex."""

    split: str
    overrides_sidecar: bool  # a tokenizer.json beside the vocabulary has rules too
