"""tiktoken rank files: on each line a token's bytes in base64, a space, and its id."""

import binascii
import re
from functools import partial

from vocabdump.readers.checks import check_count
from vocabdump.readers.draft import Draft, raw_table
from vocabdump.readers.rules.from_keys import rank_rules
from vocabdump.sources.file import File
from vocabdump.text.display import quote
from vocabdump.text.spelling import Spelling
from vocabdump.text.utf8 import loose_text
from vocabdump.vocab.facts import Metadata

_LINE = re.compile(
    r"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}[A-Za-z0-9+/=]|=)\s+[0-9]+"
)


def matches(file: File) -> bool:
    lines = [line for line in file.first_lines if _LINE.fullmatch(line)]
    return len(lines) * 2 >= len(file.first_lines) > 0


def read(file: File, spelling_override: str | None) -> Draft:
    check_count(file, max(map(file.utf8.count, b"\r\n")))
    ids, data = [], []
    for number, line in enumerate(file.utf8.splitlines(), 1):
        if fields := line.split():
            try:
                encoded, rank = fields
                # A lone `=` is the empty token, which Whisper's file has.
                data.append(
                    b"" if encoded == b"=" else binascii.a2b_base64(encoded, strict_mode=True)
                )
                ids.append(int(rank))
            except ValueError:
                raise file.damaged(
                    f"line {number} is {quote(loose_text(line))}, not base64 and a rank"
                ) from None
    table = raw_table(file, ids, data, spelling_override)
    return Draft(
        "tiktoken",
        Spelling("byte-level"),
        table,
        Metadata(read_rules=partial(rank_rules, table.size, None)),
    )
