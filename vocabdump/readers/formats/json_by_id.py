"""JSON keyed by id: one object from an id to a key, or to a list of byte values."""

from functools import partial
from itertools import islice

from vocabdump.readers.checks import in_id_order
from vocabdump.readers.draft import Draft, raw_table, spelled_table
from vocabdump.readers.formats.text_map import bytes_of_texts, check_lost_bytes, holds_texts
from vocabdump.readers.json_file import parse_carefully, parse_object
from vocabdump.readers.rules.from_pipeline import no_rules
from vocabdump.readers.spelling.from_keys import detect_spelling
from vocabdump.sources.file import File
from vocabdump.text.display import quote
from vocabdump.text.spelling import Spelling
from vocabdump.vocab.facts import Metadata

FORMAT = "json by id"


def matches(file: File) -> bool:
    first = list(islice((parse_object(file, dict) or {}).items(), 1000))
    return bool(first) and all(
        key.isdecimal() and isinstance(value, str | list) for key, value in first
    )


def read(file: File, spelling_override: str | None) -> Draft:
    pairs = parse_carefully(file, tuple)  # so that an id which is listed twice is seen
    ids = [int(key) if key.isdecimal() and len(key) < 20 else key for key, _ in pairs]
    values = [value for _, value in pairs]
    meta = Metadata(read_rules=partial(no_rules, "this file"))
    if all(isinstance(value, str) for value in values):
        if spelling_override or not holds_texts(values):
            ids, keys = in_id_order(file, ids, values)
            spelling = detect_spelling(file, keys, spelling_override)
            check_lost_bytes(file, keys)
            return Draft(FORMAT, spelling, spelled_table(ids, keys, spelling), meta)
        data = bytes_of_texts(file, values)
    else:
        data = [_as_bytes(file, key, value) for key, value in pairs]
    return Draft(
        FORMAT, Spelling("byte-level"), raw_table(file, ids, data, spelling_override), meta
    )


def _as_bytes(file: File, key: str, value: object) -> bytes:
    if not (
        isinstance(value, list) and all(type(byte) is int and 0 <= byte < 256 for byte in value)
    ):
        raise file.error(
            f"id {quote(key)} has {repr(value)[:40]}; give each id a list of bytes from 0 to 255, or a key"
        )
    return bytes(value)
