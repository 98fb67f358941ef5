"""Recognise what kind of data a file contains, by its first bytes and its name."""

import csv
import os
import re
from contextlib import suppress
from enum import Enum


class DataKind(Enum):
    TEXT = "text"
    JSON_LINES = "JSON Lines"
    JSON = "JSON"
    CSV = "CSV"
    PARQUET = "Parquet"
    ARROW_FILE = "Arrow"
    ARROW_STREAM = "an Arrow stream"


_BY_EXTENSION = {
    ".jsonl": DataKind.JSON_LINES,
    ".ndjson": DataKind.JSON_LINES,
    ".json": DataKind.JSON,
    ".csv": DataKind.CSV,
    ".tsv": DataKind.CSV,
    ".parquet": DataKind.PARQUET,
    ".arrow": DataKind.ARROW_FILE,
    ".feather": DataKind.ARROW_FILE,
}
_BY_START = {
    b"PAR1\x15": DataKind.PARQUET,
    b"ARROW1\0": DataKind.ARROW_FILE,
    b"\xff\xff\xff\xff": DataKind.ARROW_STREAM,
}
_ARRAY_OF_RECORDS = re.compile(r'\[\s*\{\s*"')


def _extension(name: str) -> str:
    return os.path.splitext(name.lower().removesuffix(".gz"))[1]


def kind_by_name(name: str) -> DataKind:
    return _BY_EXTENSION.get(_extension(name), DataKind.TEXT)


def binary_kind(head: bytes) -> DataKind | None:
    return next((kind for start, kind in _BY_START.items() if head.startswith(start)), None)


def text_kind(start: str, name: str, field: str | None) -> DataKind:
    """Recognise a text file. It is a table if its name says so, or if its header has `field`."""
    start = start.lstrip("\ufeff \t\r\n")
    by_name = kind_by_name(name)
    if by_name is DataKind.CSV:
        return DataKind.CSV
    if _ARRAY_OF_RECORDS.match(start):
        return DataKind.JSON
    if by_name is DataKind.JSON_LINES:
        return DataKind.JSON_LINES
    # Many files that are named .json are really JSON Lines.
    if by_name is DataKind.JSON or start.startswith("{" if field else '{"'):
        return DataKind.JSON_LINES if _is_a_record(start) else DataKind.JSON
    return DataKind.CSV if _delimiter_around(field, start) else DataKind.TEXT


def _is_a_record(start: str) -> bool:
    """Tell whether the first line is a whole JSON object, as far as it has been read."""
    line, newline, _ = start.partition("\n")
    return not line or (line.startswith("{") and (not newline or line.rstrip().endswith("}")))


def delimiter_of(start: str, name: str, field: str | None) -> str:
    """Choose the delimiter with which the header has the field, or else the name's."""
    return _delimiter_around(field, start) or ("\t" if _extension(name) == ".tsv" else ",")


def _delimiter_around(field: str | None, start: str) -> str | None:
    lines = start.lstrip("\ufeff\r\n").splitlines()[:2]
    header = [line for line in lines if not line.startswith("sep=")][:1]
    for delimiter in ",\t;":  # in much of Europe, Excel saves with semicolons
        with suppress(csv.Error):
            names = next(csv.reader(header, delimiter=delimiter), [])
            if field in [name.strip() for name in names] and len(names) > 1:
                return delimiter
    return None
