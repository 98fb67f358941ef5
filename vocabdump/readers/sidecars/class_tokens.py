"""The tokens and roles that transformers gives a tokenizer, though no file states their ids."""

import os

from msgspec.structs import replace

from vocabdump.notes import first_few
from vocabdump.readers.draft import Draft
from vocabdump.readers.rules.classes import class_basis, find_class, last_tokens
from vocabdump.text.display import quote
from vocabdump.vocab.facts import MAIN_ROLES, AddedToken, FileFacts, Origin, Role
from vocabdump.vocab.table import Table


def default_roles(config: FileFacts, stated: list[Role]) -> list[Role]:
    """List the class's roles that no config states, or sets to null."""
    known = find_class(config)
    if known is None or known.is_remote:
        return []
    names = {role.name for role in stated}
    file = os.path.basename(config.path)
    return [
        Role(name, text, file, flags=("lstrip",) if text == "<mask>" else (), is_default=True)
        for name, text in known.default_roles
        if name not in names and f"{name}_token" not in config.settings
    ]


def class_tokens(
    draft: Draft, config: FileFacts, listings: list[AddedToken], roles: list[Role]
) -> list[AddedToken]:
    """List the tokens that a class puts before and after the pieces, unless a file lists them."""
    known = find_class(config)
    if known is None or not (draft.format == "sentencepiece" or known.has_own_ids):
        return []
    first = dict(enumerate(known.first.split()))
    named = dict.fromkeys(role.content for role in roles if role.name == "listed")
    listed = [
        text for text in named if text not in draft.table.keys[:3] and text not in first.values()
    ]
    last = dict(enumerate(last_tokens(known, config.settings, listed), draft.table.ids[-1] + 1))

    text_at = {token.id: token.content for token in listings}
    elsewhere = {token.content for token in listings if last.get(token.id) != token.content}
    is_id_taken = any(text_at.get(id, text) != text for id, text in last.items())
    texts = set(last.values())
    if is_id_taken or texts & elsewhere or not texts.isdisjoint(draft.table.keys):
        last = {}  # the files have numbered them in their own way
    file = os.path.basename(config.path)
    return [
        AddedToken(id, text, True, Origin.ROLE, file)
        for id, text in (first | last).items()
        if id not in text_at
    ]


def with_new_tokens(
    roles: list[Role], files: list[FileFacts], table: Table, listings: list[AddedToken]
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
    # A main role alone is nearly always a typo, which `special` reports.
    if bool(listed) == bool(named) or others or has_gaps:
        return roles
    contents = dict.fromkeys(role.content for role in [*main, *listed, *named])
    id_of = {content: id for id, content in enumerate(contents, len(ids))}
    return [
        replace(role, id=id_of[role.content], is_appended=True) if role.id is None else role
        for role in roles
    ]


def notes_on_class_tokens(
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
