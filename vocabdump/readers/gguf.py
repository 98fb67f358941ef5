"""The vocabulary, roles and chat template in a GGUF file."""

from functools import partial
from typing import Any

from vocabdump.arguments import option
from vocabdump.readers.draft import Draft
from vocabdump.readers.gguf_metadata import read_metadata
from vocabdump.readers.pieces import BYTE, NORMAL, UNUSED, piece_keys, typed_table
from vocabdump.readers.rules.gguf import gguf_rules
from vocabdump.sources.file import File
from vocabdump.text.display import quote
from vocabdump.text.spelling import BYTE_PIECE, SPELLINGS, Spelling
from vocabdump.text.utf8 import loose_text
from vocabdump.vocab.metadata import ConfigId, Metadata, Role
from vocabdump.vocab.table import Table

_PREFIX = "tokenizer.ggml."
_SPELLINGS = {"gpt2": "byte-level", "llama": "metaspace", "t5": "metaspace", "gemma4": "metaspace", "bert": "wordpiece"}
_ROLE_NAMES = {"unknown": "unk", "padding": "pad", "seperator": "sep", "separator": "sep"}  # sic
_STOP_ROLES = ("eos", "eot", "eom")


def matches(file: File) -> bool:
    return file.head.startswith(b"GGUF")


def _wanted(key: str) -> bool:
    return (key.startswith("tokenizer.") and key != "tokenizer.huggingface.json") or key.endswith(".vocab_size")


def read(file: File, spelling_override: str | None) -> Draft:
    entries = read_metadata(file, _wanted, deferred=(_PREFIX + "merges", _PREFIX + "precompiled_charsmap"))
    pieces = _array(file, entries, "tokens", bytes)
    if not pieces:
        raise file.error("this GGUF file has no vocabulary; give the language model's own file, or its first part")
    keys = piece_keys(file, pieces)
    model = entries.get(_PREFIX + "model")
    model = loose_text(model) if isinstance(model, bytes) else ""
    name = spelling_override or _SPELLINGS.get(model)
    if name is None:
        raise file.error(
            f"its tokenizer model is {quote(model)}, whose spelling is not known; "
            f"if it is one of {', '.join(SPELLINGS)}, give that with {option('spelling')}"
        )

    stated_types = _array(file, entries, "token_type", int, len(keys))
    types = stated_types or [BYTE if name == "metaspace" and BYTE_PIECE.fullmatch(key) else NORMAL for key in keys]
    for id, key in enumerate(keys):
        if key.startswith("[PAD") and key == f"[PAD{id}]":  # older converters type their filler as user-defined
            types[id] = UNUSED
    spelling = Spelling(name, byte_fallback=BYTE in types)
    table, meta = typed_table(file, keys, types, spelling)
    meta.typed_pieces = bool(stated_types)
    if name == "wordpiece":
        _respell_words(table, types)
    if scores := _array(file, entries, "scores", float, len(keys)):
        table.scores[:] = scores
    _read_settings(file, entries, keys, meta)
    settings = {key.removeprefix(_PREFIX): value for key, value in entries.items() if not isinstance(value, list)}
    meta.read_rules = partial(gguf_rules, model, settings)
    return Draft("gguf", spelling, table, meta)


def _array(file: File, entries: dict[str, Any], name: str, item: type, size: int | None = None) -> list[Any]:
    values = entries.get(_PREFIX + name, [])
    if not isinstance(values, list) or (values and type(values[0]) is not item):
        raise file.damaged(f"{_PREFIX}{name} is not an array of the right type")
    if values and size is not None and len(values) != size:
        raise file.damaged(f"{_PREFIX}{name} has {len(values):,} entries for {size:,} tokens")
    return values


def _respell_words(table: Table, types: list[int]) -> None:
    """GGUF marks the start of a word with `▁`, not a continuation with `##`, and leaves `[...]` unmarked."""
    for id, key in enumerate(table.keys):
        if types[id] == NORMAL:
            if key.startswith("▁") and len(key) > 1:
                key = " " + key[1:]
            elif key.startswith("[") and key.endswith("]"):
                key = " " + key
        if types[id] != BYTE:
            table.data[id] = key.encode()


def _read_settings(file: File, entries: dict[str, Any], keys: list[str], meta: Metadata) -> None:
    for key, value in entries.items():
        name = key.removeprefix(_PREFIX)
        if key.startswith("tokenizer.chat_template") and isinstance(value, bytes):
            meta.templates.append((file.name, loose_text(value)))
        elif name == "add_bos_token" and isinstance(value, bool):
            meta.adds_bos = value
        elif key.endswith(".vocab_size") and key.count(".") == 1 and type(value) is int:
            meta.embedding_rows = value
        elif name.endswith("_token_id") and type(value) is int and 0 <= value < 2**32 - 1:  # that is "none"
            role = name.removesuffix("_token_id")
            if value < len(keys):
                meta.roles.append(Role(_ROLE_NAMES.get(role, role), keys[value], file.name, value))
            if role in _STOP_ROLES or value >= len(keys):
                meta.config_ids.append(ConfigId(file.name, name, value))
