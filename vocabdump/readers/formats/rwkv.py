"""RWKV's World vocabulary: on each line an id, a Python literal, and its length in bytes."""

import re

from vocabdump.readers.file_vocab import FileVocab, vocab_of_bytes
from vocabdump.readers.validation import text_lines
from vocabdump.sources.file import File
from vocabdump.text.display import LITERAL, literal_bytes, quote
from vocabdump.vocab.file_rules import LongestMatch

_LINE = re.compile(
    rf"\s*(?P<id>[0-9]{{1,19}})\s+(?P<literal>{LITERAL})\s+(?P<length>[0-9]{{1,9}})\s*"
)


def matches(file: File) -> bool:
    fitting = file.count_first_lines(_LINE)
    return fitting > 0 and fitting * 2 >= len(file.first_lines)


def read(file: File, spelling_override: str | None) -> FileVocab:
    ids = []
    data = []
    for number, line in enumerate(text_lines(file), 1):
        if not line.strip():
            continue
        match = _LINE.fullmatch(line)
        token = literal_bytes(match["literal"]) if match else None
        if not match or token is None or len(token) != int(match["length"]):
            raise file.damaged(
                f"line {number} is {quote(line)}, not an id, a literal and that literal's length"
            )
        ids.append(int(match["id"]))
        data.append(token)
    return vocab_of_bytes(file, "rwkv", data, spelling_override, LongestMatch(), ids=ids)
