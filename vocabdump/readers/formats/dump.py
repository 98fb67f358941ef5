"""Our own dumps: a list of records as JSON, JSON Lines, CSV, TSV or Parquet."""

import re
from typing import Any

import msgspec

from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError
from vocabdump.guard import guarded
from vocabdump.readers.file_vocab import FileVocab
from vocabdump.readers.formats.dump_csv import csv_columns
from vocabdump.readers.formats.dump_layout import NAMES, Layout, layout_of
from vocabdump.readers.json_files import parse_carefully
from vocabdump.readers.validation import check_count, check_id
from vocabdump.sources.file import PARQUET_MARK, File
from vocabdump.text.display import quote, unescape
from vocabdump.text.spelling import Spelling, all_to_keys
from vocabdump.vocab import Table
from vocabdump.vocab.columns import FORMAT_VERSION
from vocabdump.vocab.facts import AddedToken, FileFacts, Origin
from vocabdump.vocab.file_rules import OnlyTokens
from vocabdump.vocab.table import Kind

_SPELLINGS = [
    Spelling("literal"),
    Spelling("byte-level"),
    Spelling("byte-level", suffix="</w>"),
    Spelling("metaspace"),
    Spelling("wordpiece", prefix="##"),
    Spelling("literal", suffix="</w>"),
    Spelling("literal", joiner="@@"),
    Spelling("literal", whole_words=True),
]

Columns = dict[str, list[Any]]


def read(file: File, spelling_override: str | None) -> FileVocab:
    layout = layout_of(file)
    if layout == "table":
        raise file.error(
            "this is a table for people, which is not read back",
            "dump again as JSON, CSV or Parquet",
        )
    if spelling_override:
        raise file.error(
            "a dump states its bytes, so it has no spelling to choose",
            f"leave out {option('spelling')}",
        )
    columns = _columns_of(file, layout)
    table = _in_id_order(file, _table(file, columns))
    listings = [
        AddedToken(id, key, special, Origin.TOKENIZER_CONFIG, file.name)
        for id, key, added, special in zip(
            table.ids, table.keys, table.added, table.special, strict=True
        )
        if added
    ]
    has_lost_flags = not {"added", "special"} <= columns.keys()
    facts = FileFacts(path=file.path, listings=listings, has_lost_flags=has_lost_flags)
    return FileVocab("dump", _spelling(table), table, facts, OnlyTokens("a dump"))


def _in_id_order(file: File, table: Table) -> Table:
    """Sort the records by id. The lists of `search`, `decode` and `encode` may repeat a token."""
    rows: dict[int, int] = {}
    for row, (id, kind) in enumerate(zip(table.ids, table.kinds, strict=True)):
        if kind not in ("label", "padding"):
            first = rows.setdefault(check_id(file, id, table.keys[row]), row)
            if first != row and table.take([first]) != table.take([row]):
                raise file.error(
                    f"id {id} has two different records, for {quote(table.keys[row])}",
                    "keep one of them",
                )
    if not rows:
        raise file.error("this dump contains no tokens", "dump again, with fewer filters")
    return table.take([rows[id] for id in sorted(rows)])


def _table(file: File, columns: Columns) -> Table:
    """Check the type of each column, and fill in those that are missing."""
    size = len(columns["id"])
    check_count(file, size)
    lacking = [name for name in ("token", "added", "special", "kind") if name not in columns]
    if lacking:
        file.warnings.append(
            f"{file.name} lacks the columns {', '.join(lacking)}; without them, keys are spelled "
            "byte-level and tokens are shown as ordinary, with no flags"
        )

    def column(name: str, kind: Any, default: object = None) -> Any:
        try:
            return msgspec.convert(columns.get(name, [default] * size), list[kind])
        except msgspec.ValidationError as error:
            place = int(re.findall(r"\[(\d+)\]`$", str(error))[0])  # msgspec gives it only as text
            value = repr(columns[name][place])[:40]
            raise file.error(
                f"record {place + 1:,} has {value} as its {name}", "correct it, or dump again"
            ) from None

    data = column("bytes", bytes)
    return Table(
        keys=column("token", str) if "token" in columns else all_to_keys(data),
        data=data,
        added=column("added", bool, False),
        special=column("special", bool | None, False),
        ids=column("id", int),
        kinds=column("kind", Kind, "normal"),
        scores=column("score", float | None),
    )


def _columns_of(file: File, layout: Layout | None) -> Columns:
    if layout == "parquet":
        columns = _parquet_columns(file)
    elif layout == "json":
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


def _parquet_columns(file: File) -> Columns:
    from pyarrow.parquet import ParquetFile

    if not file.content.endswith(PARQUET_MARK):
        raise file.damaged("the end of this Parquet file is missing")
    with guarded(file.path, "pyarrow", "read it", VocabdumpError):
        parquet = ParquetFile(file.open(), page_checksum_verification=True)
        table = parquet.read(use_threads=False)
        table.validate(full=True)
        metadata = parquet.metadata.metadata or {}
        version = metadata.get(b"vocabdump.format_version", b"1").decode()
        columns = {
            name: list(table[name].to_pylist()) for name in NAMES if name in table.column_names
        }
    if version != FORMAT_VERSION:
        raise file.error(
            f"it is a dump of format version {quote(version)}, which is newer than this vocabdump",
            "upgrade vocabdump",
        )
    return columns


def _json_columns(file: File) -> Columns:
    check_count(file, file.utf8.count(b'"id"'))
    records = _array(file) if file.first_text.startswith("[") else _lines(file)
    if not all(isinstance(record, dict) for record in records):
        raise file.error("some of its items are not records", "correct it, or dump again")
    names = NAMES
    if records:
        names = [name for name in NAMES if name in records[0] and name != "bytes"]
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


def _bytes(file: File, name: str, value: Any) -> bytes:
    try:
        return bytes.fromhex(value) if name == "hex" else unescape(value)
    except (ValueError, TypeError, VocabdumpError):
        raise file.error(
            f"a record has {quote(str(value))} as its {name}", "correct it, or dump again"
        ) from None


def _spelling(table: Table) -> Spelling:
    """Find the spelling by which most keys give their bytes."""
    sample = table.take(slice(None, None, table.size // 1000 + 1))

    def fitting(spelling: Spelling) -> int:
        return sum(
            spelling.to_bytes(key) == data
            for key, data in zip(sample.keys, sample.data, strict=True)
        )

    return max(_SPELLINGS, key=fitting)._replace(byte_fallback="byte" in table.kinds)
