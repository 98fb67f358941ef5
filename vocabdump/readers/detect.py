"""Recognise a file's format by its content, and read it."""

import re
from importlib import import_module
from typing import Any

from vocabdump.errors import VocabdumpError
from vocabdump.readers.draft import Draft
from vocabdump.sources.file import File
from vocabdump.sources.names import SIDECARS, only_one

# Modules of this package, in the order in which they are imported and tried. Each has `matches(file)` and
# `read(file, spelling_override)`.
_READERS = ("sentencepiece", "tokenizer_json", "tekken", "vocab_json", "gguf", "ranks")
_EXPECTED = (
    "give a model folder, tokenizer.json, vocab.json, vocab.txt, or a tiktoken, tekken, SentencePiece or GGUF file"
)
_OWN_RECORDS = re.compile(r'\[?\s*\{\s*"id"\s*:\s*\d+\s*,\s*"token"|"id"[,\t]"token"')
_WRAPPED_JSON = re.compile(r'(?:(?:```|//|/\*|# ).*+\s*+)++\{\s*"')
_JSON = re.compile(r'\{|\[\s*(?:[\[{"\]\d-]|$)')


def _reader_for(file: File, names: tuple[str, ...]) -> Any:
    readers = (import_module(f"vocabdump.readers.{name}") for name in names)
    return next((reader for reader in readers if reader.matches(file)), None)


def read_file(file: File, spelling_override: str | None) -> Draft:
    file.refuse_stand_ins()
    if _OWN_RECORDS.match(file.opening):
        raise file.error(f"this is a list of records as `vocabdump dump` writes it, not a vocabulary; {_EXPECTED}")
    if _WRAPPED_JSON.match(file.opening):
        raise file.error("a comment or a Markdown fence stands before its JSON; remove all but the JSON itself")
    is_json = _JSON.match(file.opening)
    if reader := _reader_for(file, _READERS if is_json else (*_READERS, "vocab_txt")):
        draft: Draft = reader.read(file, spelling_override)
        return draft
    if is_json:
        shape = "a JSON array" if isinstance(file.json, list) else "a config or some other JSON"
        raise file.error(f"this is {shape}, not a vocabulary; {_EXPECTED}")
    if file.opening.startswith("#version:"):
        raise file.error("this is a list of merges, which has no ids; give the vocab.json beside it")
    raise file.error(f"this is not a vocabulary in any known format, or its start is damaged; {_EXPECTED}")


def find_by_content(folder: dict[str, str], where: str) -> str:
    """The vocabulary of a folder in which no file has one of the usual names."""
    found = []
    for name, path in sorted(folder.items()):
        file = File(path)
        try:
            # Not as a vocab.txt, which almost any list of words would pass for.
            if name not in SIDECARS and file.is_regular() and _reader_for(file, _READERS):
                found.append(name)
        except VocabdumpError:
            continue  # unreadable, or broken JSON: nothing says that it was meant as the vocabulary
    if not found:
        raise VocabdumpError(f"{where}: this folder holds no vocabulary; {_EXPECTED}")
    return folder[only_one(found, where)]
