"""A dict or list of tokens that lies one level down, as in `{"vocab": {...}, "merges": ...}`."""

import re
from collections.abc import Mapping
from contextlib import suppress
from operator import index
from typing import Any

from vocabdump.readers.file_vocab import FileVocab, vocab_of_bytes, vocab_of_strings
from vocabdump.readers.validation import check_id, two_keys
from vocabdump.sources.file import File
from vocabdump.text.utf8 import loose_bytes, text_or_none
from vocabdump.vocab.facts import AddedToken, FileFacts, Origin
from vocabdump.vocab.file_rules import OnlyTokens

FORMAT = "nested"
# The name decides, since a config's `id2label` has the same shape.
_TOKEN = "(?:tok|token|char|ch|word|str|byte)s?"
_ID = "(?:id|idx|ix|index|int)s?"
_NAME = re.compile(
    rf"(?i)vocab(?:ulary)?|tokens|stoi|itos|(?:en|de)coder|{_TOKEN}(?:2|_to_){_ID}"
    rf"|{_ID}(?:2|_to_){_TOKEN}"
)
Entries = tuple[list[Any], list[Any]]  # ids, and the string or the bytes of each


def matches(document: Mapping[Any, Any]) -> bool:
    return bool(_inside(document))


def _inside(document: Mapping[Any, Any]) -> dict[str, Entries]:
    names = filter(_NAME.fullmatch, map(str, document)) if len(document) < 100 else ()
    return {name: entries for name in names if (entries := entries_of(document[name]))}


def entries_of(container: object) -> Entries | None:
    """Return the entries of a list of tokens, or of a dict from id to token or from token to id."""
    readings = []
    if isinstance(container, Mapping):
        keys = list(container)
        values = list(container.values())
        readings = [(values, keys), (keys, values)]
        if all(isinstance(key, str) and key.isdecimal() and len(key) < 20 for key in keys):
            readings.append((list(map(int, keys)), values))
    elif isinstance(container, list | tuple):
        readings = [(list(range(len(container))), list(container))]
    for ids, tokens in readings:
        if tokens and all(isinstance(token, str | bytes | bytearray) for token in tokens):
            with suppress(TypeError):
                return list(map(index, ids)), tokens
    return None


def read(file: File, document: Mapping[Any, Any], spelling_override: str | None) -> FileVocab:
    vocabs = {
        name: vocab_of_entries(file, FORMAT, entries, spelling_override)
        for name, entries in _inside(document).items()
    }
    (name, vocab), *others = vocabs.items()
    for other_name, other in others:
        if (other.table.ids, other.table.data) != (vocab.table.ids, vocab.table.data):
            raise file.error(
                f'its "{name}" and its "{other_name}" are different vocabularies',
                "keep only the one that the model uses",
            )
    special = document.get("special_tokens")
    ids, texts = (entries_of(special) if isinstance(special, Mapping) else None) or ([], [])
    return with_special_tokens(file, vocab, ids, texts)


def vocab_of_entries(
    file: File, format: str, entries: Entries, spelling_override: str | None
) -> FileVocab:
    """Make the vocabulary of strings, or of bytes. A string among bytes is text."""
    ids, tokens = entries
    # An undecodable byte in a string, as `surrogateescape` leaves it, makes that string bytes.
    data = [loose_bytes(each) if isinstance(each, str) else bytes(each) for each in tokens]
    if list(map(text_or_none, data)) == tokens:
        return vocab_of_strings(file, format, tokens, spelling_override, ids=ids)
    return vocab_of_bytes(file, format, data, spelling_override, OnlyTokens("it"), ids=ids)


def with_special_tokens(
    file: File, vocab: FileVocab, ids: list[int], texts: list[Any]
) -> FileVocab:
    listings = []
    for id, given in zip(ids, texts, strict=True):
        text = given if isinstance(given, str) else given.decode(errors="replace")
        row = vocab.table.row_of(check_id(file, id, text))
        if row is not None and vocab.table.data[row].strip(b" ") != text.encode():
            raise two_keys(file, id, vocab.table.keys[row], text)
        listings.append(AddedToken(id, text, True, Origin.TOKENIZER_CONFIG, file.name))
    return vocab._replace(facts=FileFacts(path=file.path, listings=listings))
