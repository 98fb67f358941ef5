"""The vocabulary, roles and chat template in a GGUF file."""

import re
from typing import Any

from msgspec.structs import replace

from vocabdump.arguments import option
from vocabdump.readers.draft import Draft
from vocabdump.readers.formats.gguf_metadata import read_metadata
from vocabdump.readers.formats.pieces import BYTE, NORMAL, UNUSED, piece_keys, typed_table
from vocabdump.readers.rules.from_gguf import GgufRules
from vocabdump.readers.spelling.from_keys import check_keys, evidence
from vocabdump.sources.file import File
from vocabdump.text.display import quote
from vocabdump.text.spelling import BYTE_PIECE, SPELLINGS, Spelling
from vocabdump.text.utf8 import loose_text
from vocabdump.vocab.facts import AddedToken, ChatTemplate, ConfigId, FileFacts, Role
from vocabdump.vocab.table import Table

_START = re.compile(rb"GGUF(?:[\0-\x08]|\Z)")  # its version follows, which no text does
_PREFIX = "tokenizer.ggml."
_SPELLINGS = {
    "gpt2": "byte-level",
    "bert": "wordpiece",
    "rwkv": "literal",
    "llama": "metaspace",
    "t5": "metaspace",
    "gemma4": "metaspace",
}
# `gpt2` stands for any BPE with merges. With these values of `pre`, its keys are not byte-level.
_SPELLINGS_BY_PRE = {
    "soprano": "literal",
    "gemma4": "metaspace",
    "granite-embed-multi-311m": "metaspace",
    "mmbert": "metaspace",
    "sarvam-moe": "metaspace",
    "domyn-small": "metaspace",
}

_RWKV_ESCAPE = re.compile(rb"\\(?:x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ROLE_NAMES = {"unknown": "unk", "padding": "pad", "seperator": "sep", "separator": "sep"}  # sic
_STOP_ROLES = ("eos", "eot", "eom")
_NO_ID = 2**32 - 1


def matches(file: File) -> bool:
    return bool(_START.match(file.head))


def _wanted(key: str) -> bool:
    if key == "tokenizer.huggingface.json":
        return False
    return key.startswith("tokenizer.") or key.endswith(".vocab_size")


def read(file: File, spelling_override: str | None) -> Draft:
    entries, tensor_rows = read_metadata(
        file, _wanted, deferred=(_PREFIX + "merges", _PREFIX + "precompiled_charsmap")
    )
    pieces = _array(file, entries, "tokens", bytes)
    if not pieces:
        raise file.error(
            "this GGUF file has no vocabulary",
            "give the language model's own file, or its first part",
        )
    keys = piece_keys(file, pieces)
    model = _text(entries.get(_PREFIX + "model"))
    name = spelling_override or _spelling_name(file, model, _text(entries.get(_PREFIX + "pre")))

    stated_types = _array(file, entries, "token_type", int, len(keys))
    # The converter for `gpt2` knows no byte pieces, and types them as normal.
    may_lack_byte_types = not stated_types or model == "gpt2" or bool(spelling_override)
    types = _types(keys, stated_types, find_bytes=name == "metaspace" and may_lack_byte_types)
    # llama.cpp does not know `##`, so it is read as a mark only if the user asks for WordPiece.
    has_hashes = spelling_override == "wordpiece" and evidence(keys) == ["wordpiece"]
    spelling = Spelling(name, prefix="##" if has_hashes else "", byte_fallback=BYTE in types)

    table, listings = typed_table(file, keys, types, spelling)
    for token in listings:  # llama.cpp emits these as they are stored, whatever the spelling
        table.data[token.id] = token.content.encode()
    if name == "wordpiece" and not has_hashes:
        _respell_words(table, types)
    if model == "rwkv" and not spelling_override:
        _unescape(table, types)
    elif not spelling_override:
        _check_keys(file, keys, types, spelling, model)
    if scores := _array(file, entries, "scores", int | float, len(keys)):
        table.scores[:] = map(float, scores)

    settings = {
        key.removeprefix(_PREFIX): value
        for key, value in entries.items()
        if not isinstance(value, list)
    }
    facts = replace(_facts(file, settings, keys, listings), tensor_rows=tensor_rows)
    return Draft(
        "gguf", spelling, table, facts, GgufRules(model, settings), typed_pieces=bool(stated_types)
    )


def _spelling_name(file: File, model: str, pre: str) -> str:
    if model == "gpt2" and pre in _SPELLINGS_BY_PRE:
        return _SPELLINGS_BY_PRE[pre]
    if model in _SPELLINGS:
        return _SPELLINGS[model]
    raise file.error(
        f"its tokenizer model is {quote(model)}, whose spelling is not known",
        f"if it is one of {', '.join(SPELLINGS)}, give that with {option('spelling')}",
    )


def _types(keys: list[str], stated: list[int], find_bytes: bool) -> list[int]:
    """Return each token's type, with the known mistakes of converters corrected."""
    types = stated or [NORMAL] * len(keys)
    for id, key in enumerate(keys):
        if key.startswith("[PAD") and key == f"[PAD{id}]":  # older ones type it as user-defined
            types[id] = UNUSED
        elif find_bytes and types[id] == NORMAL and BYTE_PIECE.fullmatch(key):
            types[id] = BYTE
    return types


def _check_keys(
    file: File, keys: list[str], types: list[int], spelling: Spelling, model: str
) -> None:
    own_keys = [key for key, piece_type in zip(keys, types, strict=True) if piece_type <= NORMAL]
    if spelling.name == "wordpiece":  # GGUF writes it with the marks of metaspace
        spelling = spelling._replace(name="metaspace")
    check_keys(file, own_keys, spelling, f"the tokenizer model {quote(model)}")


def _text(value: object) -> str:
    return loose_text(value) if isinstance(value, bytes) else ""


def _array(
    file: File, entries: dict[str, Any], name: str, item: Any, size: int | None = None
) -> list[Any]:
    values = entries.get(_PREFIX + name, [])
    if not isinstance(values, list) or (values and not isinstance(values[0], item)):
        raise file.damaged(f"{_PREFIX}{name} is not an array of the right type")
    if values and size is not None and len(values) != size:
        raise file.damaged(f"{_PREFIX}{name} has {len(values):,} entries for {size:,} tokens")
    return values


def _respell_words(table: Table, types: list[int]) -> None:
    """Give each token that starts a word its space.

    GGUF marks the start of a word with `▁`, and not a continuation with `##`. It leaves `[...]`
    unmarked.
    """
    for id, key in enumerate(table.keys):
        if types[id] <= NORMAL:
            if key.startswith("▁") and len(key) > 1:
                key = " " + key[1:]
            elif key.startswith("[") and key.endswith("]"):
                key = " " + key
        if types[id] != BYTE:
            table.data[id] = key.encode()


def _unescape(table: Table, types: list[int]) -> None:
    """Read RWKV's keys, which are written as the inside of a Python bytes literal."""

    def unescaped(match: re.Match[bytes]) -> bytes:
        digits, letter = match.groups()
        if digits:
            return bytes([int(digits, 16)])
        return {b"n": b"\n", b"r": b"\r", b"t": b"\t"}.get(letter, letter)

    for id, key in enumerate(table.keys):
        if types[id] <= NORMAL:
            table.data[id] = _RWKV_ESCAPE.sub(unescaped, key.encode())


def _facts(
    file: File, settings: dict[str, Any], keys: list[str], listings: list[AddedToken]
) -> FileFacts:
    roles = []
    config_ids = []
    for name, id in _token_ids(settings).items():
        role = name.removesuffix("_token_id")
        if id < len(keys):
            roles.append(Role(_ROLE_NAMES.get(role, role), keys[id], file.name, id))
        if role in _STOP_ROLES or id >= len(keys):
            config_ids.append(ConfigId(file.name, name, id, is_stop=role in _STOP_ROLES))
    adds_bos = settings.get("add_bos_token")
    return FileFacts(
        path=file.path,
        listings=listings,
        roles=roles,
        config_ids=config_ids,
        templates=_templates(file, settings),
        embedding_rows=_embedding_rows(settings),
        adds_bos=adds_bos if isinstance(adds_bos, bool) else None,
    )


def _token_ids(settings: dict[str, Any]) -> dict[str, int]:
    return {
        name: id
        for name, id in settings.items()
        if name.endswith("_token_id") and type(id) is int and 0 <= id < _NO_ID
    }


def _templates(file: File, settings: dict[str, Any]) -> list[ChatTemplate]:
    default = "tokenizer.chat_template"
    names = [name for name in settings if name.startswith(default)]
    names.sort(key=lambda name: name != default)
    return [
        ChatTemplate(file.name, loose_text(settings[name]), name[len(default) + 1 :] or "default")
        for name in names
        if isinstance(settings[name], bytes)
    ]


def _embedding_rows(settings: dict[str, Any]) -> int | None:
    """Return `ARCHITECTURE.vocab_size`."""
    for name, value in reversed(settings.items()):
        if re.fullmatch(r"[^.]*\.vocab_size", name) and type(value) is int:
            return value
    return None
