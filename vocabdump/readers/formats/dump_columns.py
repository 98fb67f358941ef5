"""The columns of a dump, whatever its format. `bytes` is always among them."""

import json
import re
from typing import Any

import msgspec

from vocabdump.errors import VocabdumpError
from vocabdump.guard import guarded
from vocabdump.readers.checks import check_count
from vocabdump.readers.formats.dump_csv import csv_columns, has_header
from vocabdump.readers.json_file import parse_carefully
from vocabdump.sources.file import File
from vocabdump.text.display import quote, unescape
from vocabdump.vocab.columns import FORMAT_VERSION, TOKEN_COLUMNS

Columns = dict[str, list[Any]]
_NAMES = [column.name for column in TOKEN_COLUMNS]
_ARRAY = re.compile(rf'\[\s*(?:\]\s*$|\{{[^{{]*?"(?:{"|".join(_NAMES)})"\s*:)')
# The start of a record, for one that is longer than the part of the file that we look at.
_LONG_RECORD = re.compile(r'\{\s*"id"\s*:\s*\d+\s*,\s*"(?:token|text|display|hex)"\s*:\s*"')


def is_records(file: File) -> bool:
    return (
        _is_parquet(file)
        or bool(_ARRAY.match(file.first_text))
        or _is_jsonl(file)
        or has_header(file)
    )


def _is_parquet(file: File) -> bool:
    return file.head.startswith(b"PAR1") and not file.is_text


def _is_jsonl(file: File) -> bool:
    """Tell JSON Lines from a vocab.json, which may also have the keys `id` and `token`."""
    try:
        first, end = json.JSONDecoder().raw_decode(file.first_text)
    except (ValueError, RecursionError):
        return bool(_LONG_RECORD.match(file.first_text))
    if not isinstance(first, dict) or not first.keys() & _NAMES or "tokens" in first:
        return False
    has_more_objects = file.first_text[end:].lstrip().startswith("{")
    return has_more_objects or str in map(type, first.values())


def columns_of(file: File) -> Columns:
    if _is_parquet(file):
        columns = _parquet_columns(file)
    elif _ARRAY.match(file.first_text) or _is_jsonl(file):
        columns = _json_columns(file)
    else:
        columns = csv_columns(file)
    with_bytes = [name for name in ("hex", "bytes", "display") if name in columns]
    lacking = []
    if "id" not in columns:
        lacking.append("id")
    if not with_bytes:
        lacking.append("hex")
    if lacking:
        raise file.error(
            f"these records lack the column {' and the column '.join(lacking)}, so they are not a "
            "vocabulary",
            "dump again with all columns",
        )
    best = with_bytes[0]
    if best != "bytes":
        columns["bytes"] = [_bytes(file, best, value) for value in columns[best]]
    return columns


def _bytes(file: File, name: str, value: Any) -> bytes:
    try:
        return bytes.fromhex(value) if name == "hex" else unescape(value)
    except (ValueError, TypeError, VocabdumpError):
        raise file.error(
            f"a record has {quote(str(value))} as its {name}", "correct it, or dump again"
        ) from None


def _json_columns(file: File) -> Columns:
    check_count(file, file.utf8.count(b'"id"'))
    records = _array(file) if file.first_text.startswith("[") else _lines(file)
    if not all(isinstance(record, dict) for record in records):
        raise file.error("some of its items are not records", "correct it, or dump again")
    names = _NAMES
    if records:
        names = [name for name in _NAMES if name in records[0] and name != "bytes"]
    return {name: [record.get(name) for record in records] for name in names}


def _array(file: File) -> Any:
    try:
        return msgspec.json.decode(file.utf8)
    except (ValueError, RecursionError):
        return parse_carefully(file)  # this says where the mistake is


def _lines(file: File) -> list[Any]:
    try:
        return msgspec.json.Decoder().decode_lines(file.utf8)
    except (ValueError, RecursionError):  # read it line by line, to say where the mistake is
        numbered = enumerate(file.text().split("\n"), 1)
        return [_record(file, number, line) for number, line in numbered if line.strip()]


def _record(file: File, number: int, line: str) -> object:
    try:
        return msgspec.json.decode(line)
    except (ValueError, RecursionError):
        raise file.damaged(f"line {number:,} is not a whole record") from None


def _parquet_columns(file: File) -> Columns:
    from pyarrow.parquet import ParquetFile

    if not file.content.endswith(b"PAR1"):
        raise file.damaged("the end of this Parquet file is missing")
    with guarded(file.path, "pyarrow", "read it", VocabdumpError):
        parquet = ParquetFile(file.open(), page_checksum_verification=True)
        table = parquet.read(use_threads=False)
        table.validate(full=True)
        metadata = parquet.metadata.metadata or {}
        version = metadata.get(b"vocabdump.format_version", b"1").decode()
        columns = {
            name: list(table[name].to_pylist()) for name in _NAMES if name in table.column_names
        }
    if version != FORMAT_VERSION:
        raise file.error(
            f"it is a dump of format version {quote(version)}, which is newer than this vocabdump",
            "upgrade vocabdump",
        )
    return columns
