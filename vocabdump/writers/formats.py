"""Which format to write, and the one place that knows all writers of token lists."""

import os
from typing import TYPE_CHECKING

from vocabdump.errors import VocabdumpError, check_choice
from vocabdump.writers.output import Sink

if TYPE_CHECKING:
    from vocabdump.vocab.columns import Rows

REPORT_FORMATS = ("table", "json")
LIST_FORMATS = (*REPORT_FORMATS, "jsonl", "csv", "tsv", "parquet")
DUMP_FORMATS = (*LIST_FORMATS, "map")
_EXTENSIONS = {".txt": "table", ".ndjson": "jsonl"} | {f".{name}": name for name in LIST_FORMATS[1:]}


def choose_format(format: str | None, path: str | None, choices: tuple[str, ...]) -> str:
    """The format that was asked for, else the one of the file's extension; for stdout, a table."""
    if format is not None:
        check_choice("format", format, choices)
        return format
    if path is None:
        return "table"
    format = _EXTENSIONS.get(os.path.splitext(path)[1].lower())
    if format not in choices:
        known = ", ".join(extension for extension, name in _EXTENSIONS.items() if name in choices)
        raise VocabdumpError(f"{path}: no format for this extension; use one of {known}, or give -f")
    return format


def write_rows(rows: "Rows", out: Sink, format: str, raw: bool) -> str | None:
    """Write the records, and return what the user should know about the result, if anything."""
    if format == "map" and rows.picked:
        raise VocabdumpError("a map holds only text and id; leave out --columns, or choose another format")
    if format != "parquet":
        rows.refuse_bytes()
    match format:
        case "json" | "jsonl":
            from vocabdump.writers.json import write_json, write_jsonl

            (write_json if format == "json" else write_jsonl)(rows, out)
        case "csv" | "tsv":
            from vocabdump.writers.csv import write_csv

            return write_csv(rows, out, delimiter="," if format == "csv" else "\t", raw=raw)
        case "parquet":
            from vocabdump.writers.parquet import write_parquet

            write_parquet(rows, out)
        case "map":
            from vocabdump.writers.map import write_map

            return write_map(rows, out)
        case _:
            from vocabdump.writers.table import write_table

            write_table(rows, out)
    return None
