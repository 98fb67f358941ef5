"""What a model's files say besides the table of tokens, and which file says it."""

import os
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from vocabdump.errors import NoEncoderError, VocabdumpError

MAIN_ROLES = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")  # in the order of transformers
MATCH_FLAGS = ("lstrip", "rstrip", "normalized", "single_word")

Json = dict[str, Any]
# For each stage of a pipeline, the key under which a Sequence lists its steps.
SEQUENCE_KEYS = {
    "normalizer": "normalizers",
    "pre_tokenizer": "pretokenizers",
    "post_processor": "processors",
    "decoder": "decoders",
}


class Origin(IntEnum):
    """Where an added token is listed. The first origin that states a flag decides it."""

    TOKENIZER_JSON = 0
    TOKENIZER_CONFIG = 1
    PIECE_TYPE = 2
    ROLE = 3
    ADDED_TOKENS_JSON = 4


class AddedToken(Struct, frozen=True):
    """One file's statement about one added token."""

    id: int
    content: str
    special: bool | None
    origin: Origin
    file: str
    flags: tuple[str, ...] = ()  # those of MATCH_FLAGS that are set


class Role(Struct, frozen=True):
    """A token that a file names for a job: `eos`, `pad`, or `listed` in a special-token list."""

    name: str
    content: str
    file: str
    id: int | None = None  # None: no token has this content
    flags: tuple[str, ...] = ()  # those of MATCH_FLAGS that are set
    is_default: bool = False  # no file names it, but the tokenizer's class does
    is_appended: bool = False  # no file gives it an id, so it got the next free one


class ConfigId(Struct, frozen=True):
    """An id that the model's own config gives, such as `text_config.eos_token_id`."""

    file: str
    key: str
    id: int
    is_stop: bool = False  # the engine that reads this file stops there

    @property
    def name(self) -> str:
        """The key without the configs that it is nested in, such as `eos_token_id`."""
        return self.key.rpartition(".")[2]


class LeftOut(Struct, frozen=True):
    """A file that was read but not used."""

    file: str
    reason: str
    id: int | None = None  # the id at which it contradicts the vocabulary; None for a broken file


class ChatTemplate(NamedTuple):
    file: str
    text: str
    name: str = "default"


class FileFacts(Struct, frozen=True, kw_only=True):
    """What one file says: the vocabulary file itself, or a sidecar."""

    path: str
    listings: Sequence[AddedToken] = ()
    roles: Sequence[Role] = ()
    config_ids: Sequence[ConfigId] = ()
    templates: Sequence[ChatTemplate] = ()  # the default one comes first
    settings: Json = {}  # those that bear on the rules, such as `do_lower_case`
    embedding_rows: int | None = None  # as a config states them
    tensor_rows: int | None = None  # of the embedding in this same file
    tokenizer_class: str | None = None
    adds_bos: bool | None = None  # the `add_bos_token` setting
    has_lost_flags: bool = False  # it was made from a model, but does not say what is special
    suppress_tokens: list[int] | None = None


class BpeParts(Struct):
    """The parts of a BPE model that only the encoder needs."""

    merges: list[str | tuple[str, str]] = []
    fuse_unk: bool | None = None


class Pipeline(Struct, dict=True):
    file: str
    content: bytes
    settings: Json  # the document, without the model's vocabulary and merges
    model_keys: list[str]
    ids: list[int]  # of those keys; any ids after them are not the model's
    model_size: int

    @cached_property
    def model_ids(self) -> dict[str, int]:
        return dict(zip(self.model_keys, self.ids, strict=False))

    @cached_property
    def bpe_parts(self) -> BpeParts:
        """The parts that `settings` lacks. Each merge is a pair, or a string like "left right"."""
        try:
            parts = msgspec.json.decode(self.content, type=_Document).model
        except ValueError as error:
            raise NoEncoderError(
                f"its merges cannot be read ({error})", "download it again", subject=self.file
            ) from None
        if parts.merges and str(parts.merges[0]).startswith("#version:"):  # from a merges.txt
            del parts.merges[0]
        return parts

    def steps(self, stage: str) -> list[Json]:
        return list(flatten(self.settings.get(stage)))


class ModelFacts(Struct, frozen=True, kw_only=True):
    """What all of a model's files say, as `readers/merge.py` puts it together."""

    files: list[str]  # paths; the vocabulary file comes first
    address: tuple[str, str | None, str] | None  # on the Hub: repository, revision and path
    left_out: list[LeftOut]
    warnings: list[str]
    notes: list[str]  # where ids come from that the vocabulary file does not state
    listings: list[AddedToken]  # every file's, each in its own order
    superseded: list[AddedToken]  # those of an added_tokens.json that transformers does not read
    added: dict[int, AddedToken]  # the listing that decides, by id
    roles: list[Role]  # of several with one name, the first counts
    config_ids: list[ConfigId]
    templates: list[ChatTemplate]  # the default one comes first
    pipeline: Pipeline | None
    settings: Json
    embedding_rows: int | None
    tensor_rows: int | None
    reads_sidecars: bool = False  # the files beside the vocabulary count, and so do the weights
    tokenizer_class: str | None
    adds_bos: bool | None
    suppress_tokens: list[int]
    typed_pieces: bool  # the file gives each token a type, as SentencePiece and GGUF do
    byte_level_decoder: bool  # tokenizers or transformers would decode it with ByteLevel
    has_lost_flags: bool
    notation: str | None  # how a file that has no keys writes its bytes, such as "hex"

    def role_id(self, name: str) -> int | None:
        return next((role.id for role in self.roles if role.name == name), None)

    def need_flags(self, needed_by: str) -> None:
        if self.has_lost_flags:
            raise VocabdumpError(
                f"it does not say which tokens are added or special, and {needed_by} needs that",
                "give the model's own files, or a dump with all its columns",
                subject=self.files[0],
            )

    def skipped_ids(self) -> set[int]:
        """Return what `skip_special_tokens` drops: the special tokens, and those with a role."""
        names = {role.name for role in self.roles} - {"listed", "word_delimiter"}
        with_role = self.added.keys() & map(self.role_id, names)
        return {id for id, token in self.added.items() if token.special or id in with_role}

    def why_unread(self, *names: str) -> VocabdumpError | None:
        """Return the error for an answer that needs these sidecars, if one of them is broken."""
        for left in self.left_out:
            if os.path.basename(left.file) in names:
                return VocabdumpError(left.reason, subject=left.file)
        return None

    def stop_sets(self) -> dict[str, list[int]]:
        """Return the stop ids that each file gives. Generation follows the first file.

        transformers follows a generation_config.json even if that gives none.
        """
        names = map(os.path.basename, self.files)
        sets: dict[str, list[int]] = {
            name: [] for name in names if name == "generation_config.json"
        }
        for entry in self.config_ids:
            if entry.is_stop and entry.id not in sets.setdefault(entry.file, []):
                sets[entry.file].append(entry.id)
        return sets

    def with_warning(self, warning: str) -> "ModelFacts":
        return msgspec.structs.replace(self, warnings=[*self.warnings, warning])

    def listed_ids(self) -> set[int]:
        """Return the added tokens that a file lists. One that only a role names is the model's."""
        return {token.id for token in self.added.values() if token.origin is not Origin.ROLE}


class _Document(Struct):
    model: BpeParts


def flatten(component: object) -> Iterator[Json]:
    """List the steps of one stage of a pipeline, with `Sequence` opened at every depth."""
    if not isinstance(component, dict):
        return
    children = next((component[key] for key in SEQUENCE_KEYS.values() if key in component), None)
    if isinstance(children, list):
        for child in children:
            yield from flatten(child)
    else:
        yield component
