"""RWKV's World vocabulary: on each line an id, a Python literal of the token, and its length in bytes."""

import re

from vocabdump.readers.checks import text_lines
from vocabdump.readers.draft import Draft, raw_table
from vocabdump.readers.rules.from_pipeline import longest_match_rules
from vocabdump.sources.file import File
from vocabdump.text.display import quote
from vocabdump.text.literals import literal
from vocabdump.text.spelling import Spelling
from vocabdump.vocab.facts import Metadata

_LINE = re.compile(r"""\s*([0-9]{1,19})\s+(b?(['"])((?:(?!\3)[^\\]|\\.)*+)\3)\s+([0-9]{1,9})\s*""")


def matches(file: File) -> bool:
    return (
        sum(bool(_LINE.fullmatch(line)) for line in file.first_lines) * 2
        >= len(file.first_lines)
        > 0
    )


def read(file: File, spelling_override: str | None) -> Draft:
    ids, data = [], []
    for number, line in enumerate(text_lines(file), 1):
        if line.strip():
            match = _LINE.fullmatch(line)
            value = match and (literal(match[2]) if "\\" in line else match[4])
            value = value.encode(errors="ignore") if isinstance(value, str) else value
            if not match or not isinstance(value, bytes) or len(value) != int(match[5]):
                raise file.damaged(
                    f"line {number} is {quote(line)}, not an id, a literal and that literal's length"
                )
            ids.append(int(match[1]))
            data.append(value)
    table = raw_table(file, ids, data, spelling_override)
    return Draft("rwkv", Spelling("byte-level"), table, Metadata(read_rules=longest_match_rules))
