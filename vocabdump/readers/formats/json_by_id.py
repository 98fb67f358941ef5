"""JSON keyed by id: one object from an id to a key, or to a list of byte values."""

from itertools import islice
from typing import Any

from vocabdump.readers.file_vocab import FileVocab, vocab_of_bytes, vocab_of_strings
from vocabdump.readers.json_files import parse_carefully
from vocabdump.sources.file import File
from vocabdump.text.display import quote
from vocabdump.vocab.facts import Json
from vocabdump.vocab.file_rules import OnlyTokens

FORMAT = "json by id"


def matches(document: Json) -> bool:
    first = islice(document.items(), 1000)
    return all(key.isdecimal() and isinstance(value, str | list) for key, value in first)


def read(file: File, document: Json, spelling_override: str | None) -> FileVocab:
    pairs = parse_carefully(file, tuple)  # `document` would hide an id that is listed twice
    ids: list[Any] = [int(key) if key.isdecimal() and len(key) < 20 else key for key, _ in pairs]
    values = [value for _, value in pairs]
    if all(isinstance(value, str) for value in values):
        return vocab_of_strings(file, FORMAT, values, spelling_override, ids=ids)
    data = [_as_bytes(file, key, value) for key, value in pairs]
    return vocab_of_bytes(file, FORMAT, data, spelling_override, OnlyTokens("this file"), ids=ids)


def _as_bytes(file: File, key: str, value: object) -> bytes:
    if not (
        isinstance(value, list) and all(type(byte) is int and 0 <= byte < 256 for byte in value)
    ):
        raise file.error(
            f"id {quote(key)} has {repr(value)[:40]}",
            "give each id a list of bytes from 0 to 255, or a key",
        )
    return bytes(value)
