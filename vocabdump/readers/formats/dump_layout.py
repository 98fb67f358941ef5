"""Tell our own dumps from other files, by their start."""

import json
import re
from typing import Literal

from vocabdump.sources.file import PARQUET_MARK, File
from vocabdump.vocab.columns import TOKEN_COLUMNS

_TABLE = re.compile(r"id  +(token|display|text)\b")
NAMES = [column.name for column in TOKEN_COLUMNS]
_NAME = "|".join(NAMES)
_ARRAY = re.compile(rf'\[\s*(?:\]\s*$|\{{[^{{]*?"(?:{_NAME})"\s*:)')
# The start of a record, for one that is longer than the part of the file that we look at.
_LONG_RECORD = re.compile(r'\{\s*"id"\s*:\s*\d+\s*,\s*"(?:token|text|display|hex)"\s*:\s*"')

_CELL = r'[\w: "]*+'
_OURS = rf'[ "]*+(?:{_NAME})[ "]*+'
# Two of our names, or one that is quoted as we write it. Title rows may stand above it.
_HEADER = re.compile(
    rf'^(?:{_CELL}[,;\t])*?{_OURS}([,;\t])(?:{_CELL}\1)*?{_OURS}(?:\1|$)|\A"(?:{_NAME})"$',
    re.IGNORECASE | re.MULTILINE,
)

Layout = Literal["table", "parquet", "json", "csv"]


def layout_of(file: File) -> Layout | None:
    """Say how a dump is written. None: the file is no dump."""
    if _TABLE.match(file.first_text):
        return "table"
    if file.head.startswith(PARQUET_MARK) and not file.is_text:
        return "parquet"
    if _ARRAY.match(file.first_text) or _is_jsonl(file):
        return "json"
    return "csv" if find_header(file.first_text) else None


def _is_jsonl(file: File) -> bool:
    """Tell JSON Lines from a vocab.json, which may also have the keys `id` and `token`."""
    try:
        first, end = json.JSONDecoder().raw_decode(file.first_text)
    except (ValueError, RecursionError):
        return bool(_LONG_RECORD.match(file.first_text))
    if not isinstance(first, dict) or not first.keys() & NAMES or "tokens" in first:
        return False
    has_more_objects = file.first_text[end:].lstrip().startswith("{")
    return has_more_objects or str in map(type, first.values())


def find_header(text: str) -> re.Match[str] | None:
    """Find the header row among the first lines."""
    if text[:1] in "{[":
        return None
    lines = re.split("\r\n|[\r\n]", text[:1000])[:6]
    return _HEADER.search("\n".join(line[:200] for line in lines))
