"""Mistral's tekken.json: reserved ids first, then ranked byte strings, cut to a stated size."""

import re

import msgspec

from vocabdump.limits import MAX_RESERVED_IDS
from vocabdump.readers.file_vocab import FileVocab, vocab_of_bytes
from vocabdump.readers.json_files import typed
from vocabdump.readers.validation import check_id, two_keys
from vocabdump.sources.file import File
from vocabdump.vocab.facts import AddedToken, FileFacts, Json, Origin, Role
from vocabdump.vocab.file_rules import Ranks

# The format fixes these names for files up to version 7, which need not list them.
_FIXED_NAMES = """
    <unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS]
    [/TOOL_RESULTS] [TOOL_CALLS] [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX]
    [SYSTEM_PROMPT] [/SYSTEM_PROMPT] [TOOL_CONTENT]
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


def matches(document: Json) -> bool:
    return isinstance(document.get("config"), dict) and isinstance(document.get("vocab"), list)


def read(file: File, document: Json, spelling_override: str | None) -> FileVocab:
    tekken = typed(file, document, _Document)
    document.clear()  # or it would add to the peak of memory
    size = tekken.config.default_vocab_size
    reserved = tekken.config.default_num_special_tokens
    if not 0 <= reserved < size:
        raise file.damaged("default_vocab_size and default_num_special_tokens do not fit")
    if reserved > MAX_RESERVED_IDS:
        raise file.over_limit(f"it reserves {reserved:,} ids, more than {MAX_RESERVED_IDS:,}")

    needed = size - reserved
    used = [entry for entry in tekken.vocab if check_id(file, entry.rank, "a vocab entry") < needed]
    ids = [entry.rank + reserved for entry in used]
    data = [entry.token_bytes for entry in used]
    file_rules = Ranks(0, tekken.config.pattern, skips_controls=True)
    vocab = vocab_of_bytes(file, "tekken", data, spelling_override, file_rules, ids=ids)
    if vocab.table.size < needed:
        raise file.damaged(f"its config needs {needed:,} tokens, but it lists {vocab.table.size:,}")
    return vocab._replace(facts=_facts(file, tekken))


def _facts(file: File, tekken: _Document) -> FileFacts:
    """List the reserved ids as special tokens, and find the roles among them."""
    names = _reserved_names(file, tekken)
    listings = []
    roles = []
    for id in range(tekken.config.default_num_special_tokens):
        name = names.get(id, f"<SPECIAL_{id}>")
        listings.append(AddedToken(id, name, True, Origin.PIECE_TYPE, file.name))
        if name in _ROLES:
            roles.append(Role(_ROLES[name], name, file.name, id))
    return FileFacts(path=file.path, listings=listings, roles=roles)


def _reserved_names(file: File, document: _Document) -> dict[int, str]:
    version = document.config.version
    reserved = document.config.default_num_special_tokens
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
