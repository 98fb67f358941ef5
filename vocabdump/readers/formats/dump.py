"""Our own dumps: a list of records as JSON, JSON Lines, CSV, TSV or Parquet."""

import csv
import io
import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec

from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError
from vocabdump.guard import guarded
from vocabdump.limits import long_csv_fields
from vocabdump.readers.draft import Draft
from vocabdump.readers.validation import check_count, check_id, parse_carefully
from vocabdump.sources.file import PARQUET_MARK, File
from vocabdump.text.display import display, quote, unescape
from vocabdump.text.spelling import Spelling, all_to_keys
from vocabdump.vocab.columns import FORMAT_VERSION, TOKEN_COLUMNS
from vocabdump.vocab.facts import AddedToken, FileFacts, Origin
from vocabdump.vocab.file_rules import OnlyTokens
from vocabdump.vocab.table import Kind, Table

_TABLE = re.compile(r"id  +(token|display|text)\b")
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
_NAMES = [column.name for column in TOKEN_COLUMNS]
_ARRAY = re.compile(rf'\[\s*(?:\]\s*$|\{{[^{{]*?"(?:{"|".join(_NAMES)})"\s*:)')
# The start of a record, for one that is longer than the part of the file that we look at.
_LONG_RECORD = re.compile(r'\{\s*"id"\s*:\s*\d+\s*,\s*"(?:token|text|display|hex)"\s*:\s*"')

_NAME = "|".join(column.name for column in TOKEN_COLUMNS)
_CELL = r'[\w: "]*+'
_OURS = rf'[ "]*+(?:{_NAME})[ "]*+'
# Two of our names, or one that is quoted as we write it. Title rows may stand above it.
_HEADER = re.compile(
    rf'^(?:{_CELL}[,;\t])*?{_OURS}([,;\t])(?:{_CELL}\1)*?{_OURS}(?:\1|$)|\A"(?:{_NAME})"$',
    re.IGNORECASE | re.MULTILINE,
)
_BOOLEANS = {"true": True, "false": False, "": None, "1": True, "0": False}
_AGAIN = "read the dump as it was written, or have the spreadsheet import every column as text"


def is_table(file: File) -> bool:
    return bool(_TABLE.match(file.first_text))


def matches(file: File) -> bool:
    return _is_records(file) or is_table(file)


def read(file: File, spelling_override: str | None) -> Draft:
    if is_table(file):
        raise file.error(
            "this is a table for people, which is not read back",
            "dump again as JSON, CSV or Parquet",
        )
    if spelling_override:
        raise file.error(
            "a dump states its bytes, so it has no spelling to choose",
            f"leave out {option('spelling')}",
        )
    table = _in_id_order(file, _table(file, _columns_of(file)))
    listings = [
        AddedToken(id, key, special, Origin.TOKENIZER_CONFIG, file.name)
        for id, key, added, special in zip(
            table.ids, table.keys, table.added, table.special, strict=True
        )
        if added
    ]
    facts = FileFacts(path=file.path, listings=listings)
    return Draft("dump", _spelling(table), table, facts, OnlyTokens("a dump"))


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


def _spelling(table: Table) -> Spelling:
    """Find the spelling by which most keys give their bytes."""
    sample = table.take(slice(None, None, table.size // 1000 + 1))

    def fitting(spelling: Spelling) -> int:
        return sum(
            spelling.to_bytes(key) == data
            for key, data in zip(sample.keys, sample.data, strict=True)
        )

    return max(_SPELLINGS, key=fitting)._replace(byte_fallback="byte" in table.kinds)


def _is_records(file: File) -> bool:
    return (
        _is_parquet(file)
        or bool(_ARRAY.match(file.first_text))
        or _is_jsonl(file)
        or _header(file.first_text) is not None
    )


def _is_parquet(file: File) -> bool:
    return file.head.startswith(PARQUET_MARK) and not file.is_text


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


def _columns_of(file: File) -> Columns:
    if _is_parquet(file):
        columns = _parquet_columns(file)
    elif _ARRAY.match(file.first_text) or _is_jsonl(file):
        columns = _json_columns(file)
    else:
        columns = _csv_columns(file)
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

    if not file.content.endswith(PARQUET_MARK):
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


def _header(text: str) -> re.Match[str] | None:
    """Find the header row among the first lines."""
    if text[:1] in "{[":
        return None
    lines = re.split("\r\n|[\r\n]", text[:1000])[:6]
    return _HEADER.search("\n".join(line[:200] for line in lines))


def _csv_columns(file: File) -> dict[str, list[Any]]:
    header, *rows = _rows(file)
    names = [name.strip(' "').lower() for name in header]
    for row in rows:
        if len(row) != len(names):
            raise file.error(
                f"the row of {quote(row[0])} has {len(row)} cells, not {len(names)}", _AGAIN
            )
    cells = {name: [row[place] for row in rows] for place, name in enumerate(names)}
    return _typed(file, cells)


def _rows(file: File) -> list[list[str]]:
    """Read the rows that are not blank, from the header on."""
    header = _header(file.first_text)
    assert header, "`has_header` has found it"
    check_count(file, file.utf8.count(b"\n"))
    stream = io.StringIO(file.text().lstrip(" \t\r\n"), newline="")
    title_rows = header.string.count("\n", 0, header.start())
    for _ in range(title_rows):
        stream.readline()
    reader = csv.reader(stream, delimiter=header[1] or ",", strict=True)
    try:
        with long_csv_fields:
            return [row for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise file.damaged(f"line {reader.line_num:,} is not valid CSV ({error})") from None


def _typed(file: File, cells: dict[str, list[str]]) -> dict[str, list[Any]]:
    """Convert each column to its type. A wrong cell stays a string, for the caller to report."""
    columns: dict[str, list[Any]] = {}
    converters = {"kind": str, "id": int, "score": _number, "added": _boolean, "special": _boolean}
    for name, convert in converters.items():
        if name in cells:
            columns[name] = [_or_as_it_is(convert, cell) for cell in cells[name]]
    if "hex" not in cells:  # `display` alone cannot say whether its apostrophe is a guard
        return columns
    shown: Sequence[str | None] = cells.get("display") or [None for _ in cells["hex"]]
    data = [_confirmed_bytes(file, *pair) for pair in zip(cells["hex"], shown, strict=True)]
    columns["bytes"] = data
    if "token" in cells:
        columns["token"] = [_key(file, *pair) for pair in zip(cells["token"], data, strict=True)]
    return columns


def _or_as_it_is(convert: Any, cell: str) -> object:
    try:
        return convert(cell)
    except (ValueError, KeyError):
        return cell


def _boolean(cell: str) -> bool | None:
    return _BOOLEANS[cell.strip().lower()]


def _number(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if cell else None


def _confirmed_bytes(file: File, hex: str, shown: str | None) -> bytes:
    """Read a token's bytes from its `hex`, and confirm them by its `display`.

    A spreadsheet takes the hex `0909` for 909, and `2e20` for a power of ten. The bytes then come
    from `display`, if that gives the same number.
    """
    readings = [] if shown is None else [shown.removeprefix("'"), shown]
    with suppress(ValueError):
        data = bytes.fromhex(hex)
        if shown is None or display(data) in readings:
            return data
    for reading in readings:
        with suppress(ValueError, VocabdumpError):
            data = unescape(reading)
            if math.isclose(float(data.hex()), _number(hex) or 0, rel_tol=_precision(hex)):
                return data
    problem = "is not whole bytes" if shown is None else f"is not that of {quote(shown)}"
    raise file.error(
        f"the hex {quote(hex)} {problem}, so a spreadsheet or an editor has changed cells", _AGAIN
    )


def _precision(number: str) -> float:
    """Return a number's relative error. A spreadsheet keeps 15 digits, or fewer before an `e`."""
    mantissa, has_exponent, _ = number.lower().partition("e")
    if not has_exponent:
        return 1e-14
    digits = len(re.sub(r"\D", "", mantissa))
    return 10.0 ** (1 - digits)


def _key(file: File, cell: str, data: bytes) -> str:
    """Remove the guard from a key. Spellings keep apostrophes, so the guard is one too many."""
    own = data.lstrip(b" ")
    in_cell = len(cell) - len(cell.lstrip("'"))
    in_bytes = len(own) - len(own.lstrip(b"'"))
    key = cell[1:] if in_cell > in_bytes else cell
    line_ends = [key.count("\r"), key.count("\n")]
    has_other_line_ends = any(line_ends) and line_ends != [data.count(b"\r"), data.count(b"\n")]
    if (data and not key) or has_other_line_ends:
        raise file.error(
            f"the token of {quote(display(data))} was changed, as when line ends are converted",
            _AGAIN,
        )
    return key
