"""The vocabulary, roles and chat template in a GGUF file."""

import re
from functools import partial
from typing import Any

from vocabdump.arguments import option
from vocabdump.readers.draft import Draft
from vocabdump.readers.formats.gguf_metadata import read_metadata
from vocabdump.readers.formats.pieces import BYTE, NORMAL, UNUSED, piece_keys, typed_table
from vocabdump.readers.rules.from_gguf import gguf_rules
from vocabdump.readers.spelling.from_keys import check_keys, evidence
from vocabdump.sources.file import File
from vocabdump.text.display import quote
from vocabdump.text.spelling import BYTE_PIECE, SPELLINGS, Spelling
from vocabdump.text.utf8 import loose_text
from vocabdump.vocab.facts import ConfigId, Metadata, Role
from vocabdump.vocab.table import Table

_PREFIX = "tokenizer.ggml."
_SPELLINGS = {"gpt2": "byte-level", "bert": "wordpiece", "rwkv": "literal"}
_SPELLINGS |= dict.fromkeys(["llama", "t5", "gemma4"], "metaspace")
# `gpt2` stands for any BPE with merges. For these values of `pre`, llama.cpp does not read its keys as byte-level.
_SPELLINGS_BY_PRE = {"soprano": "literal"}
_SPELLINGS_BY_PRE |= dict.fromkeys(
    ["gemma4", "granite-embed-multi-311m", "mmbert", "sarvam-moe", "domyn-small"], "metaspace"
)
_RWKV_ESCAPE = re.compile(rb"\\(?:x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ROLE_NAMES = {"unknown": "unk", "padding": "pad", "seperator": "sep", "separator": "sep"}  # sic
_STOP_ROLES = ("eos", "eot", "eom")


def matches(file: File) -> bool:
    return file.head.startswith(b"GGUF")


def _wanted(key: str) -> bool:
    return (key.startswith("tokenizer.") and key != "tokenizer.huggingface.json") or key.endswith(
        ".vocab_size"
    )


def read(file: File, spelling_override: str | None) -> Draft:
    entries = read_metadata(
        file, _wanted, deferred=(_PREFIX + "merges", _PREFIX + "precompiled_charsmap")
    )
    pieces = _array(file, entries, "tokens", bytes)
    if not pieces:
        raise file.error(
            "this GGUF file has no vocabulary; give the language model's own file, or its first part"
        )
    keys = piece_keys(file, pieces)
    model, pre = (_text(entries.get(_PREFIX + name)) for name in ("model", "pre"))
    name = (
        spelling_override
        or (model == "gpt2" and _SPELLINGS_BY_PRE.get(pre))
        or _SPELLINGS.get(model)
    )
    if name is None:
        raise file.error(
            f"its tokenizer model is {quote(model)}, whose spelling is not known; "
            f"if it is one of {', '.join(SPELLINGS)}, give that with {option('spelling')}"
        )

    stated_types = _array(file, entries, "token_type", int, len(keys))
    types = stated_types or [NORMAL] * len(keys)
    # The converter for `gpt2` knows no byte pieces, and types them as normal.
    untyped_bytes = name == "metaspace" and (
        not stated_types or model == "gpt2" or spelling_override
    )
    for id, key in enumerate(keys):
        if (
            key.startswith("[PAD") and key == f"[PAD{id}]"
        ):  # older converters type their filler as user-defined
            types[id] = UNUSED
        elif untyped_bytes and types[id] == NORMAL and BYTE_PIECE.fullmatch(key):
            types[id] = BYTE
    as_bert = name == "wordpiece" and evidence(keys) == [
        "wordpiece"
    ]  # with `##`, which llama.cpp does not know
    spelling = Spelling(
        name, prefix="##" if as_bert and spelling_override else "", byte_fallback=BYTE in types
    )
    table, meta = typed_table(file, keys, types, spelling)
    meta.typed_pieces = bool(stated_types)
    for token in (
        meta.listings
    ):  # llama.cpp emits a user-defined piece as it is stored, whatever the spelling
        table.data[token.id] = token.content.encode()
    if name == "wordpiece" and not spelling.prefix:
        _respell_words(table, types)
    if model == "rwkv" and not spelling_override:
        _unescape(table, types)
    elif not spelling_override:
        own_keys = [
            key for key, piece_type in zip(keys, types, strict=True) if piece_type <= NORMAL
        ]
        marks = spelling._replace(name="metaspace") if name == "wordpiece" else spelling
        check_keys(file, own_keys, marks, f"the tokenizer model {quote(model)}")
    if scores := _array(file, entries, "scores", int | float, len(keys)):
        table.scores[:] = map(float, scores)
    _read_settings(file, entries, keys, meta)
    settings = {
        key.removeprefix(_PREFIX): value
        for key, value in entries.items()
        if not isinstance(value, list)
    }
    meta.read_rules = partial(gguf_rules, model, settings)
    return Draft("gguf", spelling, table, meta)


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
    """GGUF marks the start of a word with `▁`, not a continuation with `##`, and leaves `[...]` unmarked."""
    for id, key in enumerate(table.keys):
        if types[id] <= NORMAL:
            if key.startswith("▁") and len(key) > 1:
                key = " " + key[1:]
            elif key.startswith("[") and key.endswith("]"):
                key = " " + key
        if types[id] != BYTE:
            table.data[id] = key.encode()


def _unescape(table: Table, types: list[int]) -> None:
    """RWKV's keys are written as the inside of a Python bytes literal."""

    def unescaped(match: re.Match[bytes]) -> bytes:
        return (
            bytes([int(match[1], 16)])
            if match[1]
            else {b"n": b"\n", b"r": b"\r", b"t": b"\t"}.get(match[2], match[2])
        )

    for id, key in enumerate(table.keys):
        if types[id] <= NORMAL:
            table.data[id] = _RWKV_ESCAPE.sub(unescaped, key.encode())


def _read_settings(file: File, entries: dict[str, Any], keys: list[str], meta: Metadata) -> None:
    for key, value in entries.items():
        name = key.removeprefix(_PREFIX)
        if key.startswith("tokenizer.chat_template") and isinstance(value, bytes):
            place = 0 if key == "tokenizer.chat_template" else len(meta.templates)
            meta.templates.insert(place, (file.name, loose_text(value)))
        elif name == "add_bos_token" and isinstance(value, bool):
            meta.adds_bos = value
        elif key.endswith(".vocab_size") and key.count(".") == 1 and type(value) is int:
            meta.embedding_rows = value
        elif (
            name.endswith("_token_id") and type(value) is int and 0 <= value < 2**32 - 1
        ):  # that is "none"
            role = name.removesuffix("_token_id")
            if value < len(keys):
                meta.roles.append(Role(_ROLE_NAMES.get(role, role), keys[value], file.name, value))
            if role in _STOP_ROLES or value >= len(keys):
                meta.config_ids.append(ConfigId(file.name, name, value))
