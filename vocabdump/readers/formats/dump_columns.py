"""The columns of a dump, whatever its format. `bytes` is always among them."""

import json
import re
from contextlib import suppress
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


def is_records(file: File) -> bool:
    return (
        file.head.startswith(b"PAR1")
        or bool(_ARRAY.match(file.first_text))
        or _is_jsonl(file)
        or has_header(file)
    )


def _is_jsonl(file: File) -> bool:
    """A vocab.json may have the keys `id` and `token` too, but is one object, of numbers."""
    try:
        first, end = json.JSONDecoder().raw_decode(file.first_text)
    except (ValueError, RecursionError):
        return False
    if not isinstance(first, dict) or not first.keys() & _NAMES or "tokens" in first:
        return False
    return file.first_text[end:].lstrip().startswith("{") or str in map(type, first.values())


def columns_of(file: File) -> Columns:
    if file.head.startswith(b"PAR1"):
        columns = _parquet_columns(file)
    elif _ARRAY.match(file.first_text) or _is_jsonl(file):
        columns = _json_columns(file)
    else:
        columns = csv_columns(file)
    source = next((name for name in ("hex", "bytes", "display") if name in columns), None)
    if lacking := ["id"] * ("id" not in columns) + ["hex"] * (source is None):
        raise file.error(
            f"these records lack the column {' and the column '.join(lacking)}, so they are no vocabulary; "
            "dump again with all columns"
        )
    if source != "bytes":
        columns["bytes"] = [_bytes(file, str(source), value) for value in columns[str(source)]]
    return columns


def _bytes(file: File, name: str, value: Any) -> bytes:
    try:
        return bytes.fromhex(value) if name == "hex" else unescape(value)
    except (ValueError, TypeError, VocabdumpError):
        raise file.error(
            f"a record has {quote(str(value))} as its {name}; correct it, or dump again"
        ) from None


def _json_columns(file: File) -> Columns:
    check_count(file, file.utf8.count(b'"id"'))
    records = None
    is_array = file.first_text.startswith("[")
    with suppress(ValueError, RecursionError):
        records = (
            msgspec.json.decode(file.utf8)
            if is_array
            else msgspec.json.Decoder().decode_lines(file.utf8)
        )
    if records is None:  # this says where the mistake is
        lines = file.text().split("\n")
        records = (
            parse_carefully(file)
            if is_array
            else [_record(file, *each) for each in enumerate(lines, 1) if each[1].strip()]
        )
    if not all(isinstance(record, dict) for record in records):
        raise file.error("not all that it lists are records; correct it, or dump again")
    names = [name for name in _NAMES if not records or (name in records[0] and name != "bytes")]
    return {name: [record.get(name) for record in records] for name in names}


def _record(file: File, number: int, line: str) -> object:
    try:
        return msgspec.json.decode(line)
    except (ValueError, RecursionError):
        raise file.damaged(f"line {number:,} is not a whole record") from None


def _parquet_columns(file: File) -> Columns:
    from arro3.io import read_parquet

    if not file.content.endswith(b"PAR1"):
        raise file.damaged("the end of this Parquet file is missing")
    with guarded(file.path, "arro3", "read it", VocabdumpError):
        table = read_parquet(file.open()).read_all()
        version = table.schema.metadata.get(b"vocabdump.format_version", b"1").decode()
        columns = {
            name: list(table[name].to_pylist()) for name in _NAMES if name in table.column_names
        }
    if version != FORMAT_VERSION:
        raise file.error(
            f"it is a dump of format version {quote(version)}, which is newer than this; upgrade vocabdump"
        )
    return columns
