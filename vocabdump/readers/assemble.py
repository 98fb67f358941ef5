"""Turn a draft into a Vocab: decide each added token's flags and bytes, and give roles their ids."""

from msgspec.structs import replace

from vocabdump.readers.draft import Draft
from vocabdump.vocab import Token, Vocab
from vocabdump.vocab.facts import AddedToken, Origin
from vocabdump.vocab.token import table_of


def assemble(name: str, draft: Draft) -> Vocab:
    table, meta = draft.table, draft.meta
    meta.added = _decide([*meta.listings, *_resolve_roles(draft)])
    beyond = []
    # Such a space comes from the lack of a mark. In the other spellings, an entry of the model keeps its bytes.
    loses_its_space = (
        draft.spelling.name == "wordpiece" or draft.spelling.whole_words or draft.spelling.joiner
    )
    for token in meta.added.values():
        row = table.row_of(token.id)
        if row is None:
            beyond.append(
                Token(token.id, token.content, token.content.encode(), True, token.special)
            )
            continue
        if table.added[row]:  # a dump states its records whole
            continue
        table.added[row], table.special[row] = True, token.special
        if table.kinds[row] == "unused":
            table.kinds[row] = "normal"
        if loses_its_space:
            table.data[row] = token.content.encode()
    in_order = not beyond or beyond[0].id > table.ids[-1]
    table.extend(table_of(beyond))
    return Vocab(name, draft.format, draft.spelling, table if in_order else table.by_id(), meta)


def _resolve_roles(draft: Draft) -> list[AddedToken]:
    """Fill in each role's id. A token that a role names is added and special, unless a file says otherwise."""
    meta = draft.meta
    id_of = {
        token.content: token.id
        for token in sorted(meta.listings, key=lambda t: t.origin, reverse=True)
    }
    if any(role.id is None and role.content not in id_of for role in meta.roles):
        id_of = dict(zip(draft.table.keys, draft.table.ids, strict=True)) | id_of
    meta.roles = [
        replace(role, id=id_of.get(role.content)) if role.id is None else role
        for role in meta.roles
    ]
    return [
        AddedToken(role.id, role.content, True, Origin.ROLE, role.file)
        for role in meta.roles
        if role.id is not None
    ]


def _decide(listings: list[AddedToken]) -> dict[int, AddedToken]:
    decided: dict[int, AddedToken] = {}
    for token in sorted(listings, key=lambda token: (token.id, token.origin)):
        first = decided.setdefault(token.id, token)
        if first.special is None:
            decided[token.id] = replace(first, special=token.special)
        elif token.origin is first.origin and token.special:  # listed twice in one file
            decided[token.id] = replace(first, special=True)
    return decided
