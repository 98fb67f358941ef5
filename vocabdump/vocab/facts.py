"""What a model's files say besides the table of tokens, kept with the name of the file that says it."""

from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cached_property
from typing import Any

from msgspec import Struct

MATCH_FLAGS = ("lstrip", "rstrip", "normalized", "single_word")

Json = dict[str, Any]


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
    """A tokenizer file names a token for a job: `eos`, `pad`, or `listed` for a special-token list."""

    name: str
    content: str
    file: str
    id: int | None = None  # None: no token has this content


class ConfigId(Struct, frozen=True):
    """An id that the model's own config gives, such as `text_config.eos_token_id`."""

    file: str
    key: str
    id: int


class LeftOut(Struct, frozen=True):
    """A file that was read but not used."""

    file: str
    reason: str
    id: int | None = None  # the id at which it contradicts the vocabulary; None for a broken file


class Pipeline(Struct, dict=True):
    """A tokenizer.json, for the encoder."""

    file: str
    content: bytes
    settings: Json  # the document, without the model's vocabulary and merges
    model_keys: list[str]
    ids: list[int]  # of those keys; any after them are not the model's
    model_size: int

    @cached_property
    def model_ids(self) -> dict[str, int]:
        return dict(zip(self.model_keys, self.ids, strict=False))

    def steps(self, stage: str) -> list[Json]:
        return list(flatten(self.settings.get(stage)))

    def number(self, tokens: list[AddedToken], first_free: int) -> dict[str, int]:
        """Number added tokens as tokenizers does, which ignores the ids that the file states.

        Content that is a key of the model gets that key's id; the rest count up in list order.
        """
        given: dict[str, int] = {}
        for token in tokens:
            if token.content in self.model_ids:
                given[token.content] = self.model_ids[token.content]
            elif token.content and token.content not in given:
                given[token.content] = first_free
                first_free += 1
        return given


SEQUENCE_KEYS = {
    "normalizer": "normalizers",
    "pre_tokenizer": "pretokenizers",
    "post_processor": "processors",
    "decoder": "decoders",
}


def flatten(component: object) -> Iterator[Json]:
    """The steps of one stage of a pipeline, with `Sequence` opened at every depth."""
    if isinstance(component, dict):
        children = next(
            (component[key] for key in SEQUENCE_KEYS.values() if key in component), None
        )
        if isinstance(children, list):
            for child in children:
                yield from flatten(child)
        else:
            yield component


class Metadata(Struct):
    files: list[str] = []  # paths; the vocabulary file comes first
    address: tuple[str, str | None, str] | None = (
        None  # on the Hub: repository, revision, and folder or GGUF file
    )
    left_out: list[LeftOut] = []
    warnings: list[str] = []
    listings: list[AddedToken] = []  # every file's, each in its own order
    superseded: list[
        AddedToken
    ] = []  # those of an added_tokens.json that transformers does not read
    added: dict[int, AddedToken] = {}  # the listing that decides, by id
    roles: list[Role] = []
    config_ids: list[ConfigId] = []
    templates: list[tuple[str, str]] = []  # (file, chat template); the default one comes first
    pipeline: Pipeline | None = None
    read_rules: Callable[[Any], Any] | None = (
        None  # from the finished Vocab to its Rules; it can be pickled
    )
    settings: Json = {}  # what the configs say that bears on the rules, such as `do_lower_case`
    embedding_rows: int | None = None
    tokenizer_class: str | None = None
    adds_bos: bool | None = None  # the `add_bos_token` setting
    other_numbering: str | None = (
        None  # why the ids are only the file's own numbers, and not the model's
    )
    typed_pieces: bool = False  # the file gives each token a type, as SentencePiece and GGUF do
    byte_level_decoder: bool = False  # tokenizers or transformers would decode it with ByteLevel

    def role_id(self, name: str) -> int | None:
        return next((role.id for role in self.roles if role.name == name), None)

    def in_load_order(self) -> list[AddedToken]:
        """The added tokens as transformers hands them over: tokenizer.json's list, then the rest by id."""
        listed = [token for token in self.listings if token.origin is Origin.TOKENIZER_JSON]
        return listed + [
            token for token in self.added.values() if token.origin is not Origin.TOKENIZER_JSON
        ]

    def renumbered(self) -> dict[int, int | None]:
        """The id that tokenizers gives each added token, where it is not the file's (None: it is dropped)."""
        if self.pipeline is None:
            return {}
        given = self.pipeline.number(self.in_load_order(), self.pipeline.model_size)
        actual = {token.id: given.get(token.content) for token in self.added.values()}
        return {stated: id for stated, id in actual.items() if id != stated}
