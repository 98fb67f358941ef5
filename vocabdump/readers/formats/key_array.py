"""A JSON array of keys, such as CTranslate2's vocabulary.json. A key's index is its id."""

import re

from vocabdump.readers.file_vocab import FileVocab, vocab_of_strings
from vocabdump.readers.json_files import parse_carefully, typed
from vocabdump.sources.file import File

FORMAT = "vocabulary.json"
_START = re.compile(r'\[\s*"')


def matches(file: File) -> bool:
    return bool(_START.match(file.first_text))


def read(file: File, spelling_override: str | None) -> FileVocab:
    keys = typed(file, parse_carefully(file), list[str], "the array of keys")
    return vocab_of_strings(file, FORMAT, keys, spelling_override)
