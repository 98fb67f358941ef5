"""Recognise a file's format by its content, and read it."""

import os
import re
from typing import Protocol

from vocabdump.errors import VocabdumpError
from vocabdump.readers import gguf, ranks, sentencepiece, tekken, tokenizer_json, vocab_json, vocab_txt
from vocabdump.readers.checks import refuse_stand_ins
from vocabdump.readers.draft import Draft
from vocabdump.readers.json_file import parse_carefully
from vocabdump.sources.file import File
from vocabdump.sources.names import SIDECARS, only_one


class Reader(Protocol):
    """A module that reads one format. `read` is called only after `matches` has said yes."""

    def matches(self, file: File) -> bool: ...

    def read(self, file: File, spelling_override: str | None) -> Draft: ...


# In the order in which they are tried.
READERS: list[Reader] = [sentencepiece, tokenizer_json, tekken, vocab_json, gguf, ranks, vocab_txt]
_EXPECTED = (
    "give a model folder, tokenizer.json, vocab.json, vocab.txt, or a tiktoken, tekken, SentencePiece or GGUF file"
)
_OWN_RECORDS = re.compile(r'\[?\s*\{\s*"id"\s*:\s*\d+\s*,\s*"token"|"id"[,\t]"token"')
_WRAPPED_JSON = re.compile(r'(?:(?:```|//|/\*|# ).*+\s*+)++\{\s*"')
_JSON = re.compile(r'\{|\[\s*(?:[\[{"\]\d-]|$)')


def _reader_for(file: File, may_be_words: bool) -> Reader | None:
    """Almost any list of words passes for a vocab.txt, so that reader is not always tried."""
    return next((each for each in READERS if (may_be_words or each is not vocab_txt) and each.matches(file)), None)


def read_file(file: File, spelling_override: str | None) -> Draft:
    refuse_stand_ins(file)
    if _OWN_RECORDS.match(file.first_text):
        raise file.error(f"this is a list of records as `vocabdump dump` writes it, not a vocabulary; {_EXPECTED}")
    if _WRAPPED_JSON.match(file.first_text):
        raise file.error("a comment or a Markdown fence stands before its JSON; remove all but the JSON itself")
    is_json = _JSON.match(file.first_text)
    if reader := _reader_for(file, may_be_words=not is_json):
        return reader.read(file, spelling_override)
    if is_json:
        shape = "a JSON array" if isinstance(parse_carefully(file), list) else "a config or some other JSON"
        raise file.error(f"this is {shape}, not a vocabulary; {_EXPECTED}")
    if file.first_text.startswith("#version:"):
        raise file.error("this is a list of merges, which has no ids; give the vocab.json beside it")
    raise file.error(f"this is not a vocabulary in any known format, or its start is damaged; {_EXPECTED}")


def find_by_content(folder: dict[str, str], where: str) -> str:
    """The vocabulary of a folder in which no file has one of the usual names."""
    found = []
    for name, path in sorted(folder.items()):
        try:
            if name not in SIDECARS and os.path.isfile(path) and _reader_for(File(path), may_be_words=False):
                found.append(name)
        except VocabdumpError:
            continue  # unreadable, or broken JSON: nothing says that it was meant as the vocabulary
    if not found:
        raise VocabdumpError(f"{where}: this folder holds no vocabulary; {_EXPECTED}")
    return folder[only_one(found, where)]
