"""Mistral's tekken.json: reserved ids first, then ranked byte strings, cut to a stated size."""

import re

from vocabdump.limits import MAX_RESERVED_IDS
from vocabdump.readers.draft import Draft, check_one_key_per_id, raw_table
from vocabdump.readers.ranks import from_base64
from vocabdump.sources.file import File
from vocabdump.text.spelling import Spelling
from vocabdump.vocab.metadata import AddedToken, Metadata, Origin, Role

# The format fixes these names for files up to version 7, which need not list them.
_FIXED_NAMES = """
    <unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS] [/TOOL_RESULTS]
    [TOOL_CALLS] [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] [SYSTEM_PROMPT]
    [/SYSTEM_PROMPT] [TOOL_CONTENT]
"""
_ROLES = {"<unk>": "unk", "<s>": "bos", "</s>": "eos", "<pad>": "pad"}


def matches(file: File) -> bool:
    document = file.json_object
    return isinstance(document.get("config"), dict) and isinstance(document.get("vocab"), list)


def read(file: File, spelling_override: str | None) -> Draft:
    config = file.json["config"]
    size, reserved = config.get("default_vocab_size"), config.get("default_num_special_tokens")
    if type(size) is not int or type(reserved) is not int or not 0 <= reserved < size:
        raise file.damaged("default_vocab_size and default_num_special_tokens are missing or do not fit")
    if reserved > MAX_RESERVED_IDS:
        raise file.damaged(f"it reserves {reserved:,} ids, and the limit is {MAX_RESERVED_IDS:,}")

    ids, data = [], []
    for position, entry in enumerate(file.json["vocab"]):
        try:
            rank = file.check_id(entry["rank"], f"vocab entry {position}")
            if rank + reserved < size:
                data.append(from_base64(entry["token_bytes"]))
                ids.append(rank + reserved)
        except (KeyError, TypeError, ValueError):
            raise file.damaged(f'entry {position} of "vocab" lacks a rank or base64 token_bytes') from None
    table = raw_table(file, ids, data, spelling_override)
    if table.size < size - reserved:
        raise file.damaged(f"its config needs {size - reserved:,} tokens, but it lists {table.size:,}")

    names = _reserved_names(file, reserved)
    meta = Metadata()
    for id in range(reserved):
        name = names.get(id, f"<SPECIAL_{id}>")
        meta.listings.append(AddedToken(id, name, True, Origin.PIECE_TYPE, file.name))
        if name in _ROLES:
            meta.roles.append(Role(_ROLES[name], name, file.name, id))
    return Draft("tekken", Spelling("byte-level"), table, meta)


def _reserved_names(file: File, reserved: int) -> dict[int, str]:
    entries = file.json.get("special_tokens")
    if entries is None:
        version = file.json["config"].get("version")
        if not re.fullmatch("v[1-7]", str(version)):
            raise file.damaged(f'it has no "special_tokens", which a file of version {str(version)[:20]} needs')
        return dict(enumerate(_FIXED_NAMES.split()))
    tokens = []
    for entry in entries if isinstance(entries, list) else [None]:
        if not isinstance(entry, dict) or not isinstance(entry.get("token_str"), str):
            raise file.damaged('an entry of "special_tokens" has no token_str')
        id = file.check_id(entry.get("rank"), entry["token_str"])
        if id >= reserved:
            raise file.damaged(f"special token {id} lies beyond the {reserved} reserved ids")
        tokens.append(AddedToken(id, entry["token_str"], True, Origin.PIECE_TYPE, file.name))
    check_one_key_per_id(file, tokens)
    return {token.id: token.content for token in tokens}
