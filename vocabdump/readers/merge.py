"""Merge what a model's files and its tokenizer class say into one value."""

import os
from collections.abc import Iterable, Iterator
from typing import TypeVar

from msgspec.structs import replace

from vocabdump.notes import first_few
from vocabdump.readers.file_vocab import FileVocab
from vocabdump.readers.sidecars.classes import TokenizerClass, class_basis, find_class, last_tokens
from vocabdump.readers.sidecars.precedence import Sidecars, config_of
from vocabdump.sources import names
from vocabdump.sources.file import File
from vocabdump.sources.names import Address
from vocabdump.text.display import quote
from vocabdump.vocab import Table
from vocabdump.vocab.facts import (
    MAIN_ROLES,
    AddedToken,
    ChatTemplate,
    FileFacts,
    ModelFacts,
    Origin,
    Role,
)

T = TypeVar("T")
Known = TokenizerClass | None  # the class that the configs name, if it is in our table


def merge(
    vocab: FileVocab, vocabulary: File, sidecars: Sidecars, address: Address | None
) -> ModelFacts:
    """Combine the vocabulary file with its sidecars. Where two disagree, the earlier one counts."""
    files = [vocab.facts, *sidecars.accepted]
    listings = [token for file in files for token in file.listings]
    config = config_of(files) if sidecars.accepted else vocab.facts
    known = find_class(config) if sidecars.accepted else None
    # A tokenizer.json that is a sidecar speaks for the vocabulary, if it has the same tokens.
    main = sidecars.same_tokenizer or vocab
    stated = [role for file in sidecars.accepted for role in file.roles]
    by_class = [] if main.pipeline else _class_tokens(vocab, known, config, listings, stated)
    roles = _roles(
        [*stated, *_default_roles(known, config, stated), *vocab.facts.roles],
        [*listings, *by_class],
        vocab.table,
    )
    usual = set() if main.pipeline else _appended_by_class(vocab, known)
    roles = [
        role
        for role in roles
        if role.id is not None or not role.is_default or role.content in usual
    ]
    if main.pipeline or vocab.format in ("sentencepiece", "vocab.json", "vocab.txt", "bytes"):
        roles = _with_new_tokens(roles, files, vocab.table, [*listings, *by_class], usual)
    roles = [role for role in roles if role.id is not None or not role.is_default]
    added = _decide([*listings, *by_class, *_named_by_roles(roles)])
    return ModelFacts(
        files=list(dict.fromkeys(file.path for file in files)),
        address=address,
        left_out=sidecars.left_out,
        warnings=list(dict.fromkeys([*vocabulary.warnings, *sidecars.warnings])),
        notes=vocabulary.notes + _notes_on_class_tokens(config, added, by_class, roles),
        listings=listings,
        superseded=sidecars.superseded,
        added=added,
        roles=roles,
        config_ids=[entry for file in files for entry in file.config_ids],
        templates=_templates(files),
        pipeline=main.pipeline,
        settings=config.settings,
        embedding_rows=_first_stated(file.embedding_rows for file in files),
        tensor_rows=vocab.facts.tensor_rows,
        tokenizer_class=config.tokenizer_class,
        adds_bos=_first_stated(file.adds_bos for file in files),
        # generation_config.json comes after config.json, and counts before it.
        suppress_tokens=_first_stated(file.suppress_tokens for file in reversed(files)) or [],
        typed_pieces=vocab.typed_pieces,
        byte_level_decoder=main.byte_level_decoder,
        has_lost_flags=vocab.facts.has_lost_flags,
        notation=vocab.notation,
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
    return [
        replace(role, id=id_of.get(role.content)) if role.id is None else role for role in roles
    ]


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


def _default_roles(known: Known, config: FileFacts, stated: list[Role]) -> list[Role]:
    """List the class's roles that no config states, or sets to null."""
    if known is None or known.is_remote:
        return []
    names = {role.name for role in stated}
    file = os.path.basename(config.path)
    return [
        Role(name, text, file, flags=("lstrip",) if text == "<mask>" else (), is_default=True)
        for name, text in known.default_roles
        if name not in names and f"{name}_token" not in config.settings
    ]


def _class_tokens(
    vocab: FileVocab, known: Known, config: FileFacts, listings: list[AddedToken], roles: list[Role]
) -> list[AddedToken]:
    """List the tokens that a class puts before and after the pieces, unless a file lists them."""
    if known is None or not (vocab.format == "sentencepiece" or known.has_own_ids):
        return []
    first = dict(enumerate(known.first.split()))
    named = dict.fromkeys(role.content for role in roles if role.name == "listed")
    listed = [
        text for text in named if text not in vocab.table.keys[:3] and text not in first.values()
    ]
    last = dict(enumerate(last_tokens(known, config.settings, listed), vocab.table.ids[-1] + 1))

    text_at = {token.id: token.content for token in listings}
    elsewhere = {token.content for token in listings if last.get(token.id) != token.content}
    is_id_taken = any(text_at.get(id, text) != text for id, text in last.items())
    texts = set(last.values())
    if is_id_taken or texts & elsewhere or not texts.isdisjoint(vocab.table.keys):
        last = {}  # the files have numbered them in their own way
    file = os.path.basename(config.path)
    return [
        AddedToken(id, text, True, Origin.ROLE, file)
        for id, text in (first | last).items()
        if id not in text_at
    ]


def _appended_by_class(vocab: FileVocab, known: Known) -> set[str]:
    """Return the special tokens that a class appends if its SentencePiece model lacks them."""
    if vocab.format != "sentencepiece" or known is None or known.split or known.has_own_ids:
        return set()
    return {text for name, text in known.default_roles if name in MAIN_ROLES}


def _with_new_tokens(
    roles: list[Role],
    files: list[FileFacts],
    table: Table,
    listings: list[AddedToken],
    usual: set[str],
) -> list[Role]:
    """Give the next free ids to the special tokens that only a config names, as transformers does.

    Nothing is added where versions 4 and 5 would give different ids.
    """
    new = [role for role in roles if role.id is None]
    if not new:
        return roles
    extra = [file.settings.get("extra_special_tokens") for file in files]
    by_role = next((each for each in extra if isinstance(each, dict)), {})
    main = [role for role in new if role.name in MAIN_ROLES]
    main.sort(key=lambda role: MAIN_ROLES.index(role.name))
    listed = [role for role in new if role.name == "listed"]
    named = [role for role in new if role.name in by_role or f"{role.name}_token" in by_role]
    others = {role.content for role in new} - {role.content for role in [*main, *listed, *named]}
    ids = {*table.ids, *(token.id for token in listings)}
    has_gaps = max(ids) >= len(ids)
    # A main role alone is nearly always a typo, which `special` reports, unless it is a usual one.
    is_typo = not (listed or named) and not usual.issuperset(role.content for role in main)
    if is_typo or (listed and named) or others or has_gaps:
        return roles
    contents = dict.fromkeys(role.content for role in [*main, *listed, *named])
    id_of = {content: id for id, content in enumerate(contents, len(ids))}
    return [
        replace(role, id=id_of[role.content], is_appended=True) if role.id is None else role
        for role in roles
    ]


def _notes_on_class_tokens(
    config: FileFacts, added: dict[int, AddedToken], by_class: list[AddedToken], roles: list[Role]
) -> list[str]:
    """Name the special tokens that come from the class, and those that were appended."""
    stated = {role.id for role in roles if not role.is_default}
    by_default = [
        token for token in added.values() if token.origin is Origin.ROLE and token.id not in stated
    ]
    notes = []
    if assumed := sorted({(token.id, token.content) for token in [*by_class, *by_default]}):
        notes.append(
            f"the usual special tokens of {class_basis(config)} were assumed: "
            f"{first_few(assumed, 4, _named)}"
        )
    if new := sorted({(role.id or 0, role.content) for role in roles if role.is_appended}):
        notes.append(
            "no file gives ids to these special tokens, so they got the next free ones, as in "
            f"transformers: {first_few(new, 4, _named)}"
        )
    return notes


def _named(token: tuple[int, str]) -> str:
    id, content = token
    return f"{id} {quote(content)}"
