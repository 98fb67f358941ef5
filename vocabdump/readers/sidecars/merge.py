"""Merge what each of a model's files says into one value."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from msgspec.structs import replace

from vocabdump.readers.draft import Draft
from vocabdump.readers.sidecars.choose import Sidecars, config_of
from vocabdump.readers.sidecars.class_tokens import (
    class_tokens,
    default_roles,
    notes_on_class_tokens,
    with_new_tokens,
)
from vocabdump.sources import names
from vocabdump.sources.file import File
from vocabdump.sources.names import Address
from vocabdump.vocab.facts import AddedToken, ChatTemplate, FileFacts, ModelFacts, Origin, Role
from vocabdump.vocab.table import Table

T = TypeVar("T")


def merge(
    draft: Draft, vocabulary: File, sidecars: Sidecars, address: Address | None
) -> ModelFacts:
    """Combine the vocabulary file with its sidecars. Where two disagree, the earlier one counts."""
    files = [draft.facts, *sidecars.accepted]
    listings = [token for file in files for token in file.listings]
    config = config_of(files)
    # A tokenizer.json that is a sidecar speaks for the vocabulary, if it has the same tokens.
    main = sidecars.same_tokenizer or draft
    stated = [role for file in sidecars.accepted for role in file.roles]
    by_class = [] if main.pipeline else class_tokens(draft, config, listings, stated)
    roles = _roles(
        [*stated, *default_roles(config, stated), *draft.facts.roles],
        [*listings, *by_class],
        draft.table,
    )
    if main.pipeline or draft.format in ("sentencepiece", "vocab.json", "vocab.txt"):
        roles = with_new_tokens(roles, files, draft.table, [*listings, *by_class])
    added = _decide([*listings, *by_class, *_named_by_roles(roles)])
    return ModelFacts(
        files=[file.path for file in files],
        address=address,
        left_out=sidecars.left_out,
        warnings=list(dict.fromkeys([*vocabulary.warnings, *sidecars.warnings])),
        notes=vocabulary.notes + notes_on_class_tokens(config, added, by_class, roles),
        listings=listings,
        superseded=sidecars.superseded,
        added=added,
        roles=roles,
        config_ids=[entry for file in files for entry in file.config_ids],
        templates=_templates(files),
        pipeline=main.pipeline,
        settings=config.settings,
        embedding_rows=_first_stated(file.embedding_rows for file in files),
        tensor_rows=draft.facts.tensor_rows,
        tokenizer_class=config.tokenizer_class,
        adds_bos=_first_stated(file.adds_bos for file in files),
        # generation_config.json comes after config.json, and counts before it.
        suppress_tokens=_first_stated(file.suppress_tokens for file in reversed(files)) or [],
        typed_pieces=draft.typed_pieces,
        byte_level_decoder=main.byte_level_decoder,
    )


def _first_stated(values: Iterable[T | None]) -> T | None:
    return next((value for value in values if value is not None), None)


def _templates(files: list[FileFacts]) -> list[ChatTemplate]:
    """List the chat templates. Any .jinja file overrides those in tokenizer_config.json."""
    templates = [template for file in files for template in file.templates]
    if any(template.file.endswith(".jinja") for template in templates):
        return [template for template in templates if template.file != names.TOKENIZER_CONFIG]
    return templates


def _roles(roles: list[Role], listings: list[AddedToken], table: Table) -> list[Role]:
    """List the roles in order of precedence, each with the id of its token."""
    precedence = {names.SPECIAL_TOKENS_MAP: 0, names.TOKENIZER_CONFIG: 1}
    roles = sorted(roles, key=lambda role: 2 if role.is_default else precedence.get(role.file, 2))

    weakest_first = sorted(listings, key=lambda token: token.origin, reverse=True)
    id_of = {token.content: token.id for token in weakest_first}
    wanted = {role.content for role in roles if role.id is None} - id_of.keys()
    if wanted and not wanted.isdisjoint(table.keys):
        id_of = dict(zip(table.keys, table.ids, strict=True)) | id_of
    roles = [
        replace(role, id=id_of.get(role.content)) if role.id is None else role for role in roles
    ]
    return [role for role in roles if role.id is not None or not role.is_default]


def _named_by_roles(roles: list[Role]) -> Iterator[AddedToken]:
    """List the tokens that roles name. They are added and special, unless a file says otherwise."""
    for role in roles:
        if role.id is not None:
            yield AddedToken(role.id, role.content, True, Origin.ROLE, role.file, role.flags)


def _decide(listings: list[AddedToken]) -> dict[int, AddedToken]:
    """Choose one listing for each id. The first that states `special` decides that flag."""
    decided: dict[int, AddedToken] = {}
    for token in sorted(listings, key=lambda token: (token.id, token.origin)):
        first = decided.setdefault(token.id, token)
        states_no_flags = first.origin in (Origin.PIECE_TYPE, Origin.ROLE) and not first.flags
        if states_no_flags and token.flags:
            first = decided[token.id] = replace(first, flags=token.flags)
        if first.special is None:
            decided[token.id] = replace(first, special=token.special)
        elif token.origin is first.origin and token.special:  # listed twice in one file
            decided[token.id] = replace(first, special=True)
    return decided
