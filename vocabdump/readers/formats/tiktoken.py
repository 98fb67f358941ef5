"""tiktoken rank files: on each line a token's bytes in base64, a space, and its id."""

import binascii
import re

from vocabdump.readers.checks import check_count
from vocabdump.readers.draft import Draft, raw_table
from vocabdump.readers.rules.from_ranks import RankRules
from vocabdump.sources.file import File
from vocabdump.text.display import quote_bytes
from vocabdump.text.spelling import Spelling
from vocabdump.vocab.facts import FileFacts

_LINE = re.compile(
    r"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}[A-Za-z0-9+/=]|=)\s+[0-9]+"
)


def matches(file: File) -> bool:
    fitting = file.count_first_lines(_LINE)
    return fitting > 0 and fitting * 2 >= len(file.first_lines)


def read(file: File, spelling_override: str | None) -> Draft:
    check_count(file, max(file.utf8.count(b"\r"), file.utf8.count(b"\n")))
    ids = []
    data = []
    for number, line in enumerate(file.utf8.splitlines(), 1):
        fields = line.split()
        if not fields:
            continue
        try:
            encoded, rank = fields
            is_empty_token = encoded == b"="  # Whisper's file has one
            data.append(b"" if is_empty_token else binascii.a2b_base64(encoded, strict_mode=True))
            ids.append(int(rank))
        except ValueError:
            raise file.damaged(
                f"line {number} is {quote_bytes(line)}, not base64 and a rank"
            ) from None
    table = raw_table(file, ids, data, spelling_override)
    rule_source = RankRules(table.size, pattern=None)
    return Draft("tiktoken", Spelling("byte-level"), table, FileFacts(path=file.path), rule_source)
