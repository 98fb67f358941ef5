"""Mistral's tekken.json: reserved ids first, then ranked byte strings, cut to a stated size."""

import re
from functools import partial

import msgspec

from vocabdump.limits import MAX_RESERVED_IDS
from vocabdump.readers.checks import check_id, two_keys
from vocabdump.readers.draft import Draft, raw_table
from vocabdump.readers.json_file import parse_object, typed
from vocabdump.readers.rules.from_keys import rank_rules
from vocabdump.sources.file import File
from vocabdump.text.spelling import Spelling
from vocabdump.vocab.facts import AddedToken, Metadata, Origin, Role

# The format fixes these names for files up to version 7, which need not list them.
_FIXED_NAMES = """
    <unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS] [/TOOL_RESULTS]
    [TOOL_CALLS] [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] [SYSTEM_PROMPT]
    [/SYSTEM_PROMPT] [TOOL_CONTENT]
"""
_ROLES = {"<unk>": "unk", "<s>": "bos", "</s>": "eos", "<pad>": "pad"}


class _Config(msgspec.Struct):
    default_vocab_size: int
    default_num_special_tokens: int
    version: str = ""
    pattern: str | None = None


class _Entry(msgspec.Struct):
    rank: int
    token_bytes: bytes  # from base64


class _Special(msgspec.Struct):
    rank: int
    token_str: str


class _Document(msgspec.Struct):
    config: _Config
    vocab: list[_Entry]
    special_tokens: list[_Special] | None = None


def matches(file: File) -> bool:
    document = parse_object(file, dict) or {}
    return isinstance(document.get("config"), dict) and isinstance(document.get("vocab"), list)


def read(file: File, spelling_override: str | None) -> Draft:
    document = typed(file, file.parsed.pop(dict), _Document)
    size, reserved = document.config.default_vocab_size, document.config.default_num_special_tokens
    if not 0 <= reserved < size:
        raise file.damaged("default_vocab_size and default_num_special_tokens do not fit")
    if reserved > MAX_RESERVED_IDS:
        raise file.over_limit(f"it reserves {reserved:,} ids, more than {MAX_RESERVED_IDS:,}")

    used = [
        entry
        for entry in document.vocab
        if check_id(file, entry.rank, "a vocab entry") + reserved < size
    ]
    ids, data = [entry.rank + reserved for entry in used], [entry.token_bytes for entry in used]
    table = raw_table(file, ids, data, spelling_override)
    if table.size < size - reserved:
        raise file.damaged(
            f"its config needs {size - reserved:,} tokens, but it lists {table.size:,}"
        )

    names = _reserved_names(file, document)
    meta = Metadata(read_rules=partial(rank_rules, 0, document.config.pattern))
    for id in range(reserved):
        name = names.get(id, f"<SPECIAL_{id}>")
        meta.listings.append(AddedToken(id, name, True, Origin.PIECE_TYPE, file.name))
        if name in _ROLES:
            meta.roles.append(Role(_ROLES[name], name, file.name, id))
    return Draft("tekken", Spelling("byte-level"), table, meta)


def _reserved_names(file: File, document: _Document) -> dict[int, str]:
    version, reserved = document.config.version, document.config.default_num_special_tokens
    if document.special_tokens is None:
        if not re.fullmatch("v[1-7]", version):
            raise file.damaged(
                f'it has no "special_tokens", which a file of version {version[:20]} needs'
            )
        return dict(enumerate(_FIXED_NAMES.split()))
    names: dict[int, str] = {}
    for entry in document.special_tokens:
        if not 0 <= entry.rank < reserved:
            raise file.damaged(
                f"special token {entry.rank} lies beyond the {reserved} reserved ids"
            )
        if names.setdefault(entry.rank, entry.token_str) != entry.token_str:
            raise two_keys(file, entry.rank, names[entry.rank], entry.token_str)
    return names
