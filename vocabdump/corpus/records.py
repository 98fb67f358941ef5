"""Recognise a data set, and read its records: JSON Lines, JSON, CSV, Parquet, Arrow, DataFrames."""

import csv
import io
import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from enum import Enum
from functools import partial
from itertools import islice
from typing import Any, BinaryIO, NamedTuple, TextIO

import msgspec

from vocabdump.corpus.chats import CHAT_KEYS
from vocabdump.corpus.compressed import BLOCK
from vocabdump.corpus.fields import Fields
from vocabdump.corpus.texts import blocks_of
from vocabdump.errors import VocabdumpError
from vocabdump.limits import MAX_JSON_DATA_CHARACTERS, long_csv_fields
from vocabdump.notes import plural
from vocabdump.sources.file import AGAIN, PARQUET_MARK

_BATCH = 256  # rows
_BATCH_BYTES = 2**20
_TITLE_ROWS = 100  # a header is looked for this far down
_TWO_OBJECTS = re.compile(r'\{ *"[^\r\n]*\}[ \t]*[\r\n][\s\ufeff]*\{')
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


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
BINARY_KINDS = {
    PARQUET_MARK + b"\x15": DataKind.PARQUET,
    b"ARROW1\0": DataKind.ARROW_FILE,
    b"\xff\xff\xff\xff": DataKind.ARROW_STREAM,
}


class Rows(NamedTuple):
    """Some records, each with its place for messages, such as "line" 3."""

    unit: str
    numbers: Sequence[int]
    records: Sequence[Fields]
    are_valid_unicode: bool = False  # the parser has refused halves of surrogate pairs

    def place(self, index: int) -> str:
        return f"{self.unit} {self.numbers[index]:,}"


def extension(name: str) -> str:
    """Return a file's extension, without that of its compression."""
    return os.path.splitext(re.sub(r"\.(gz|zstd?|xz|bz2)$", "", name.lower()))[1]


def kind_by_name(name: str) -> DataKind:
    return _BY_EXTENSION.get(extension(name), DataKind.TEXT)


def binary_kind(head: bytes) -> DataKind | None:
    return next((kind for start, kind in BINARY_KINDS.items() if head.startswith(start)), None)


def text_kind(start: str, name: str, fields: Sequence[str]) -> DataKind:
    """Recognise a text file. One JSON object is a record only if fields are asked for."""
    start = start.lstrip("\ufeff \t\r\n")
    by_name = kind_by_name(name)
    if by_name is DataKind.CSV:
        return DataKind.CSV
    if re.match(r'\[\s*\{\s*"', start):
        return DataKind.JSON
    # Many files that are named .json are really JSON Lines.
    if by_name is DataKind.JSON_LINES or _TWO_OBJECTS.match(start):
        return DataKind.JSON_LINES
    if not fields:
        return DataKind.TEXT
    if by_name is DataKind.JSON or re.match(r'\{\s*["}]', start):
        is_in_one_line = start.startswith("{") and "\n" not in start.rstrip()
        return DataKind.JSON_LINES if is_in_one_line or not start else DataKind.JSON
    header = _find_header(start, name, fields)
    is_first = header.row <= start.startswith("sep=")
    is_table = is_first and len(header.names) > 1 and _has_any(header.names, fields)
    return DataKind.CSV if is_table else DataKind.TEXT


def json_lines(text: TextIO, name: str) -> Iterator[Rows]:
    decoder = msgspec.json.Decoder(dict)
    first = 1
    # The first record comes alone, and shows whether the file is wanted.
    while block := text.read(BLOCK if first > 1 else 0) + text.readline():
        numbers = range(first, first + block.count("\n") + (not block.endswith("\n")))
        try:
            rows = Rows("line", numbers, decoder.decode_lines(block), are_valid_unicode=True)
        except (ValueError, RecursionError):
            rows = Rows("line", numbers, [])
        if len(rows.records) != len(numbers):
            lines = io.StringIO(block, newline="").readlines()
            numbers = range(first, first + len(lines))
            rows = _lines_one_by_one(numbers, lines, name)
        first = numbers.stop
        yield rows


def _lines_one_by_one(numbers: range, lines: list[str], name: str) -> Rows:
    """Read lines among which some are blank or wrong, or have NaN, which only Python writes."""
    records = {}
    for number, line in zip(numbers, lines, strict=True):
        line = line.lstrip("\ufeff")  # files that were joined with `cat` keep their BOMs
        if not line.strip():
            continue
        with suppress(ValueError, RecursionError):
            records[number] = json.loads(line)
        if not isinstance(records.get(number), dict):
            raise VocabdumpError(
                f"line {number:,} is not a JSON object",
                "write one whole record on each line, and check that the file is not cut short",
                subject=name,
            )
    return Rows("line", list(records), list(records.values()))


def _whole_json(text: TextIO, name: str) -> Any:
    content = text.read(MAX_JSON_DATA_CHARACTERS + 1)
    if len(content) > MAX_JSON_DATA_CHARACTERS:
        raise VocabdumpError(
            f"a JSON array is read whole, and this one is over {MAX_JSON_DATA_CHARACTERS:,} "
            "characters, the limit",
            "convert it to JSON Lines",
            subject=name,
        )
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise VocabdumpError(
            f"it is not valid JSON ({error})", "check that the file is complete", subject=name
        ) from None


def json_strings(text: TextIO, name: str) -> list[str]:
    try:
        return msgspec.json.decode(msgspec.json.encode(_whole_json(text, name)), type=list[str])
    except ValueError:
        problem = "not all of its items are strings of whole characters"
        raise VocabdumpError(problem, "give an array of only those", subject=name) from None


def json_document(text: TextIO, name: str) -> Iterator[Rows]:
    """Read an array of records, or one record. The file is read whole."""
    document = _whole_json(text, name)
    records = document if isinstance(document, list) else [document]
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise VocabdumpError(
                f"item {number:,} is not a JSON object, so it has no fields",
                "give an array of objects",
                subject=name,
            )
    numbers = range(1, len(records) + 1)
    for start in range(0, len(records), _BATCH):
        yield Rows("item", numbers[start : start + _BATCH], records[start : start + _BATCH])


class _Header(NamedTuple):
    row: int  # the rows above it
    names: list[str]
    delimiter: str
    fitting: int  # the first rows that have as many cells, if there are several columns


def _find_header(start: str, name: str, fields: Sequence[str]) -> _Header:
    """Find the header, with the delimiter that makes most of the first rows fit it."""
    # In much of Europe, Excel saves with semicolons. Among equals, the first delimiter counts.
    delimiters = "\t,;" if extension(name) == ".tsv" else ",\t;"
    headers = [_header_with(delimiter, start, fields) for delimiter in delimiters]
    if _has_any(headers[0].names, fields) and len(headers[0].names) == 1:
        return min(headers, key=lambda header: (header.row, -len(header.names)))
    return max(headers, key=lambda header: (header.fitting, len(header.names)))


def _header_with(delimiter: str, start: str, fields: Sequence[str]) -> _Header:
    """Find the first row that is neither blank nor a title, which has one filled cell.

    Over one column, titles end with a blank row. `,text`, as pandas writes for an index, is none.
    """
    rows: list[list[str]] = []
    reader = csv.reader(io.StringIO(start, newline=""), delimiter=delimiter, skipinitialspace=True)
    with suppress(csv.Error):
        rows += islice(reader, _TITLE_ROWS)
    filled = {
        place: row
        for place, row in enumerate(rows)
        if "".join(row).strip() and not (place == 0 and row[0].startswith("sep="))
    }
    first = min(filled, default=0)
    after_titles = next((place for place in list(filled)[1:4] if place - 1 not in filled), first)
    for place, row in filled.items():
        cells = sum(bool(cell.strip()) for cell in row)
        is_only_column = place in (first, after_titles) and _has_any(row, fields)
        if cells > 1 or is_only_column or (len(row) == 2 and not row[0]):
            fitting = sum(len(each) == len(row) > 1 for each in rows[place:])
            return _Header(place, row, delimiter, fitting)
    return _Header(first, filled.get(first, []), delimiter, 0)


def _has_any(names: Sequence[str], fields: Sequence[str]) -> bool:
    return any(name.strip().casefold() == field.casefold() for name in names for field in fields)


def csv_rows(text: TextIO, start: str, name: str, fields: Sequence[str]) -> Iterator[Rows]:
    header = _find_header(start, name, fields)
    table = _Table(text, name, header.delimiter)
    with long_csv_fields:
        names = table.read_header(header.row, fields)
        batch: dict[int, Fields] = {}  # by line
        size = _BATCH_BYTES  # the first record comes alone, and shows whether the file is wanted
        for number, record in table.records(names):
            batch[number] = record
            size += sum(map(len, record.values()))
            if size >= _BATCH_BYTES or len(batch) >= _BATCH:
                yield Rows("line", list(batch), list(batch.values()))
                batch = {}
                size = 0
        yield Rows("line", list(batch), list(batch.values()))


class _Table:
    def __init__(self, text: TextIO, name: str, delimiter: str) -> None:
        self._text = text
        self._name = name
        self._delimiter = delimiter
        self._lines: list[str] = []  # those of the present row
        self._done = 0  # the lines before it

    def _rows(self, **options: bool) -> Iterator[list[str]]:
        def lines() -> Iterator[str]:
            while line := self._text.readline():
                self._lines.append(line)
                yield line

        self._next_row()
        try:
            for row in csv.reader(lines(), delimiter=self._delimiter, **options):  # type: ignore[arg-type]
                yield row
                self._next_row()
        except csv.Error as error:
            raise self._error(f"is not valid CSV ({error})") from None

    def _next_row(self) -> None:
        self._done += len(self._lines)
        self._lines.clear()

    def _error(self, problem: str, advice: str = "check its quotes and delimiters") -> Exception:
        return VocabdumpError(f"line {self._done + 1:,} {problem}", advice, subject=self._name)

    def _is_blank(self) -> bool:
        """Tell whether a row has only delimiters and white space. A quoted blank is a text."""
        return not self._lines[0].lstrip(self._delimiter + " \t\r\n")

    def read_header(self, title_rows: int, fields: Sequence[str]) -> list[str]:
        """Read the names of the columns, and spell those of the fields as the user does."""
        rows = islice(self._rows(skipinitialspace=True), title_rows, None)
        names = [cell.strip() for cell in next(rows, [])]
        for field in fields:
            same = [place for place, name in enumerate(names) if name == field]
            alike = [
                place for place, name in enumerate(names) if name.casefold() == field.casefold()
            ]
            places = same or alike
            if len(places) > 1:
                raise self._error(
                    f"has two columns named {field!r}, numbers {places[0] + 1} and {places[1] + 1}",
                    "rename one of them",
                )
            if places:
                names[places[0]] = field
        return names

    def records(self, names: list[str]) -> Iterator[tuple[int, Fields]]:
        # A header such as `id, text` shows that the space belongs to the delimiter.
        is_spaced = "".join(self._lines).count(self._delimiter + " ") == len(names) - 1 > 0
        for row in self._rows(strict=True, skipinitialspace=is_spaced):
            if self._is_blank():
                continue
            if len(self._lines) > 1 and self._delimiter == "\t":
                self._refuse_joined_rows(len(names))
            if len(row) != len(names):
                raise self._error(
                    f"has {plural(len(row), 'column')}, but the header has {len(names):,}"
                )
            yield self._done + 1, dict(zip(names, row, strict=True))

    def _refuse_joined_rows(self, columns: int) -> None:
        """Many TSV files quote nothing, so there a quote may be part of the text."""
        if all(line.count("\t") == columns - 1 for line in self._lines if line.strip()):
            raise self._error(
                f"has a quote that joins {len(self._lines):,} lines, each of which could be a row",
                "if the quote is part of the text, quote that cell; or convert it to JSON Lines",
            )


def arrow_rows(file: BinaryIO, kind: DataKind, name: str, fields: Sequence[str]) -> Iterator[Rows]:
    """Read Parquet, Arrow's file format (Feather), or its stream format, as `datasets` saves."""
    import pyarrow.ipc
    import pyarrow.parquet

    if not file.seekable() and kind is not DataKind.ARROW_STREAM:
        raise VocabdumpError(
            f"{kind.value} cannot be read from a pipe or a compressed file",
            "give the file itself",
            subject=name,
        )
    ending = {DataKind.PARQUET: PARQUET_MARK, DataKind.ARROW_FILE: b"ARROW1"}.get(kind)
    if ending:
        start = file.tell()
        file.seek(max(file.seek(0, os.SEEK_END) - len(ending), 0))
        if file.read() != ending:
            raise VocabdumpError(
                f"it starts as {kind.value}, but is cut short", AGAIN, subject=name
            )
        file.seek(start)

    def batches() -> Iterator[Any]:
        if kind is DataKind.ARROW_STREAM:
            yield from _stream_batches(file)
        elif kind is DataKind.ARROW_FILE:
            options = pyarrow.ipc.IpcReadOptions(use_threads=False)
            reader = pyarrow.ipc.open_file(file, options=options)
            yield from map(reader.get_batch, range(reader.num_record_batches))
            _refuse_joined_files(file, name, b"ARROW1ARROW1\0", start=0)
        else:
            yield from _parquet_batches(file, name, fields)

    return _rows_of_batches(batches, name, fields)


def _refuse_joined_files(file: BinaryIO, name: str, joint: bytes, start: int) -> None:
    """Refuse files that were joined with `cat`. If they have one shape, pyarrow reads the first."""
    file.seek(start)
    before = b""
    for block in blocks_of(file):
        if joint in before + block:
            raise VocabdumpError(
                "it is several files that were joined into one, which this format does not allow",
                "give the files themselves, or their folder",
                subject=name,
            )
        before = block[-len(joint) :]


class _Tail(io.RawIOBase):
    """Reads a file, and keeps its last bytes."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.last = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        self.last = (self.last + data[-len(_END_OF_STREAM) :])[-len(_END_OF_STREAM) :]
        buffer[: len(data)] = data
        return len(data)


def _stream_batches(file: BinaryIO) -> Iterator[Any]:
    """Read every Arrow stream in a file. pyarrow stops after one, and does not miss its end."""
    from pyarrow.ipc import open_stream

    tail = _Tail(file)
    stream = io.BufferedReader(tail)
    while stream.peek(1):
        yield from open_stream(stream)
    if tail.last != _END_OF_STREAM:
        raise ValueError("it is cut short")


def _parquet_batches(file: BinaryIO, name: str, fields: Sequence[str]) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    parquet = ParquetFile(
        file, buffer_size=2**20, pre_buffer=False, page_checksum_verification=True
    )
    columns = _wanted_columns(parquet.schema_arrow, fields)
    rows = 0
    start = 0  # of the last row group; all before it has been read as this file's
    for place in range(parquet.num_row_groups):
        read = partial(parquet.iter_batches, row_groups=[place], columns=columns, use_threads=False)
        group = parquet.metadata.row_group(place)
        start = group.column(0).data_page_offset if group.num_columns else 0
        size = group.total_byte_size // max(group.num_rows, 1)
        if size < _BATCH_BYTES // 16:  # that misses the long rows which a dictionary repeats
            size = max([size, *(batch.nbytes for batch in islice(read(1), 1))])
        for batch in read(_rows_at_once(size)):
            rows += batch.num_rows
            yield batch
    if columns and rows != parquet.metadata.num_rows:
        raise ValueError(f"it has {rows:,} rows, but states {parquet.metadata.num_rows:,}")
    _refuse_joined_files(file, name, PARQUET_MARK * 2 + b"\x15", start)


def _rows_at_once(row_bytes: int) -> int:
    return max(min(_BATCH_BYTES // max(row_bytes, 1), _BATCH), 1)


def is_data_frame(value: object) -> bool:
    """Tell whether a value is a table of pandas, polars or pyarrow. A single column is not."""
    has_columns = hasattr(value, "columns") or hasattr(value, "schema")
    return has_columns and (hasattr(value, "itertuples") or hasattr(value, "__arrow_c_stream__"))


def frame_rows(frame: Any, name: str, fields: Sequence[str]) -> Iterator[Rows]:
    if hasattr(frame, "itertuples"):
        return _pandas_rows(frame)
    from pyarrow import RecordBatchReader

    return _rows_of_batches(partial(RecordBatchReader.from_stream, frame), name, fields)


def _pandas_rows(frame: Any) -> Iterator[Rows]:
    """Read a DataFrame of pandas, whose cells may have values that Arrow cannot mix."""
    for start in range(0, len(frame), _BATCH):
        part = frame.iloc[start : start + _BATCH].astype(object).rename(columns=str)
        records = part.where(part.notna(), None).to_dict("records")
        yield Rows("row", range(start + 1, start + 1 + len(records)), records)


def _rows_of_batches(
    open_batches: Callable[[], Iterator[Any]], name: str, fields: Sequence[str]
) -> Iterator[Rows]:
    """Convert a few rows at a time, and only the columns that the fields need."""
    from pyarrow import ArrowException

    first = 1
    try:
        for whole in open_batches():
            whole.validate(full=True)  # or a wrong offset would read outside its buffer
            batch = whole.select(_wanted_columns(whole.schema, fields))
            has_json = "arrow.json" in str(batch.schema.types)
            step = _rows_at_once(batch.nbytes // max(batch.num_rows, 1))
            for start in range(0, batch.num_rows, step):
                records = batch.slice(start, step).to_pylist()
                if has_json:
                    records = [_fields_parsed(record, batch.schema) for record in records]
                yield Rows("row", range(first, first + len(records)), records, not has_json)
                first += len(records)
    except MemoryError:
        raise VocabdumpError(
            "it is damaged, or one of its batches does not fit into memory", AGAIN, subject=name
        ) from None
    except (ArrowException, OSError, ValueError, OverflowError, RecursionError) as error:
        reason = " ".join(str(error).split())[:200]
        raise VocabdumpError(f"it is damaged ({reason})", AGAIN, subject=name) from None


def _wanted_columns(schema: Any, fields: Sequence[str]) -> list[str]:
    """Name the columns of the fields. If one has none, name all with text, for the message."""
    starts = [{field, field.partition(".")[0]} for field in fields]
    needed = [each for each in starts if each.isdisjoint(CHAT_KEYS)]
    found = [name for name in schema.names if any(name in each for each in starts)]
    if found and all(each.intersection(schema.names) for each in needed):
        return found
    return [column.name for column in schema if re.search("string|json", str(column.type))]


def _fields_parsed(record: Fields, arrow_fields: Any) -> Fields:
    return {each.name: _parsed(record[each.name], each.type) for each in arrow_fields}


def _parsed(value: Any, arrow_type: Any) -> Any:
    """Parse the strings that have Arrow's JSON type, at any depth."""
    if value is not None and getattr(arrow_type, "extension_name", None) == "arrow.json":
        return json.loads(value)
    if isinstance(value, dict):
        return _fields_parsed(value, arrow_type)
    if isinstance(value, list) and hasattr(arrow_type, "value_type"):
        return [_parsed(item, arrow_type.value_type) for item in value]
    return value
