"""A JSON array of keys, such as CTranslate2's vocabulary.json. A key's index is its id."""

import re

from vocabdump.readers.checks import in_id_order, parse_carefully, typed
from vocabdump.readers.draft import Draft, spelled_table
from vocabdump.readers.rules.by_format import NoRules
from vocabdump.readers.spelling import detect_spelling
from vocabdump.sources.file import File
from vocabdump.vocab.facts import FileFacts

FORMAT = "vocabulary.json"
_START = re.compile(r'\[\s*"')


def matches(file: File) -> bool:
    return bool(_START.match(file.first_text))


def read(file: File, spelling_override: str | None) -> Draft:
    keys = typed(file, parse_carefully(file), list[str], "the array of keys")
    ids, keys = in_id_order(file, list(range(len(keys))), keys)
    spelling = detect_spelling(file, keys, spelling_override)
    table = spelled_table(ids, keys, spelling)
    return Draft(FORMAT, spelling, table, FileFacts(path=file.path), NoRules("an array of keys"))
