"""vocab.json: one object from key to id."""

from typing import Any

from vocabdump.readers.draft import Draft, mapping_in_id_order, spelled_table
from vocabdump.readers.json_file import parse_object
from vocabdump.readers.spelling.from_keys import detect_spelling
from vocabdump.sources.file import File
from vocabdump.vocab.facts import Metadata

# A config whose values happen to be integers has the shape of a vocabulary.
_SETTINGS = (
    "model_max_length",
    "vocab_size",
    "model_type",
    "tokenizer_class",
    "eos_token_id",
    "max_length",
)


def matches(file: File) -> bool:
    entries = parse_object(file, dict)
    if not entries or (len(entries) < 1000 and any(name in entries for name in _SETTINGS)):
        return False
    values = list(entries.values())[:1000]
    numbers = sum(
        type(value) in (int, float) or (type(value) is str and value.isdigit()) for value in values
    )
    return numbers * 2 >= len(values)


def read(file: File, spelling_override: str | None) -> Draft:
    return read_entries(file, parse_object(file, dict) or {}, spelling_override)


def read_entries(
    file: File, entries: dict[str, Any], spelling_override: str | None, *path: str
) -> Draft:
    ids, keys = mapping_in_id_order(file, entries, *path)
    spelling = detect_spelling(file, keys, spelling_override)
    meta = Metadata(byte_level_decoder=spelling.name == "byte-level")
    return Draft("vocab.json", spelling, spelled_table(ids, keys, spelling), meta)
