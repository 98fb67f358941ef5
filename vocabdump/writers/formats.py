"""The formats, and which of them to write."""

import os
from typing import Literal, get_args

from vocabdump.arguments import check_choice, option
from vocabdump.errors import VocabdumpError

Format = Literal["table", "json", "jsonl", "csv", "tsv", "parquet", "map", "ids"]
DUMP_FORMATS: tuple[Format, ...] = get_args(Format)
LIST_FORMATS = tuple(name for name in DUMP_FORMATS if name != "map")
REPORT_FORMATS: tuple[Format, ...] = ("table", "json")
_EXTENSIONS: dict[str, Format] = {
    ".txt": "table",
    ".ndjson": "jsonl",
    ".json": "json",
    ".jsonl": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
}


def choose_format(format: Format | None, path: str | None, choices: tuple[Format, ...]) -> Format:
    """Return the format asked for, or else that of the extension. A stream gets a table."""
    if format is not None:
        check_choice("format", format, choices)
        return format
    if path is None:
        return "table"
    format = _EXTENSIONS.get(os.path.splitext(path)[1].lower())
    if format is None or format not in choices:
        known = ", ".join(extension for extension, name in _EXTENSIONS.items() if name in choices)
        raise VocabdumpError(
            "no format for this extension",
            f"use one of {known}, or give {option('format')}",
            subject=path,
        )
    return format
