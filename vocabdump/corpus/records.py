"""Read the records of a data set: JSON Lines, a JSON array, CSV, Parquet, Arrow or a DataFrame."""

import csv
import json
import os
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, BinaryIO, NamedTuple, TextIO

from vocabdump.corpus.texts import NotText
from vocabdump.errors import VocabdumpError
from vocabdump.guard import guarded
from vocabdump.limits import MAX_JSON_DATA_CHARACTERS, long_csv_fields
from vocabdump.notes import plural
from vocabdump.sources.file import AGAIN

_BATCH = 256  # rows
_PARQUET_MARK = b"PAR1"


class Entry(NamedTuple):
    """One record, with its place for messages, such as "line" 3."""

    unit: str
    number: int
    record: Mapping[str, Any]


def json_lines(text: TextIO, name: str) -> Iterator[Entry]:
    for number, line in enumerate(text, 1):
        line = line.lstrip("\ufeff")  # files that were joined with `cat` keep their BOMs
        if not line or line.isspace():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise VocabdumpError(
                f"line {number:,} is not a JSON object",
                "write one whole record on each line",
                subject=name,
            )
        yield Entry("line", number, record)


def json_document(text: TextIO, name: str) -> Iterator[Entry]:
    """Read an array of records, or one record. The file is read whole."""
    content = text.read(MAX_JSON_DATA_CHARACTERS + 1)
    if len(content) > MAX_JSON_DATA_CHARACTERS:
        raise VocabdumpError(
            f"a JSON array is read whole, and this one is over {MAX_JSON_DATA_CHARACTERS:,} "
            "characters, the limit",
            "convert it to JSON Lines",
            subject=name,
        )
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise VocabdumpError(
            f"it is not valid JSON ({error})", "check that the file is complete", subject=name
        ) from None
    del content
    for number, record in enumerate(document if isinstance(document, list) else [document], 1):
        if not isinstance(record, dict):
            raise VocabdumpError(
                f"item {number:,} is not a JSON object, so it has no fields",
                "give an array of objects",
                subject=name,
            )
        yield Entry("item", number, record)


def csv_rows(text: TextIO, name: str, delimiter: str) -> Iterator[Entry]:
    """Read a table whose first line names the columns."""
    reader = csv.reader(text, delimiter=delimiter, strict=True)
    advice = "check its quotes and delimiters"
    try:
        with long_csv_fields():
            rows = (row for row in reader if any(map(str.strip, row)) or len(row) > 1)
            header = next(rows, [])
            if header and header[0].startswith("sep="):  # a hint for Excel
                header = next(rows, [])
            header = list(map(str.strip, header))
            for row in rows:
                if len(row) != len(header):
                    raise VocabdumpError(
                        f"line {reader.line_num:,} has {plural(len(row), 'column')}, but the "
                        f"header has {len(header):,}",
                        advice,
                        subject=name,
                    )
                yield Entry("line", reader.line_num, dict(zip(header, row, strict=True)))
    except csv.Error as error:
        raise VocabdumpError(
            f"line {reader.line_num:,} is not valid CSV ({error})", advice, subject=name
        ) from None


def parquet_rows(file: BinaryIO, name: str, field: str | None) -> Iterator[Entry]:
    from arro3.io import read_parquet

    _need_a_file(file, name, "Parquet")
    file.seek(-len(_PARQUET_MARK), os.SEEK_END)
    if file.read() != _PARQUET_MARK:
        raise NotText("this Parquet file is cut short", AGAIN, subject=name)
    return _arrow_rows(lambda: read_parquet(file, batch_size=_BATCH), name, "Parquet", field)


def arrow_file_rows(file: BinaryIO, name: str, field: str | None) -> Iterator[Entry]:
    """Read Arrow's file format, which is also called Feather."""
    from arro3.io import read_ipc

    _need_a_file(file, name, "An Arrow file")
    return _arrow_rows(lambda: read_ipc(file), name, "Arrow", field)


def arrow_stream_rows(file: BinaryIO, name: str, field: str | None) -> Iterator[Entry]:
    """Read Arrow's stream format, in which the datasets package saves."""
    from arro3.io import read_ipc_stream

    return _arrow_rows(lambda: read_ipc_stream(file), name, "Arrow", field)


def _need_a_file(file: BinaryIO, name: str, what: str) -> None:
    if not file.seekable():
        raise NotText(
            f"{what} cannot be read from a pipe or from gzip", "give the file itself", subject=name
        )


def is_data_frame(value: object) -> bool:
    """Tell whether a value is a table of pandas, polars or pyarrow. A single column is not."""
    has_columns = hasattr(value, "columns") or hasattr(value, "schema")
    return has_columns and (hasattr(value, "itertuples") or hasattr(value, "__arrow_c_stream__"))


def frame_rows(frame: Any, name: str, field: str | None) -> Iterator[Entry]:
    if hasattr(frame, "itertuples"):
        return _pandas_rows(frame)
    from arro3.core import RecordBatchReader

    return _arrow_rows(lambda: RecordBatchReader.from_stream(frame), name, "Arrow", field)


def _pandas_rows(frame: Any) -> Iterator[Entry]:
    """Read a DataFrame of pandas, which would need pyarrow to give Arrow."""
    for start in range(0, len(frame), _BATCH):
        part = frame.iloc[start : start + _BATCH].astype(object).rename(columns=str)
        records = part.where(part.notna(), None).to_dict("records")
        for number, record in enumerate(records, start + 1):
            yield Entry("row", number, record)


def _arrow_rows(
    open_reader: Callable[[], Any], name: str, what: str, field: str | None
) -> Iterator[Entry]:
    reading = partial(guarded, name, "arro3", f"read it as {what}", NotText)
    with reading():
        parts = _in_parts(open_reader(), field)
    number = 0
    while True:
        with reading():
            records = next(parts, None)
        if records is None:
            return
        for record in records:
            number += 1
            yield Entry("row", number, record)


def _in_parts(reader: Any, field: str | None) -> Iterator[list[dict[str, Any]]]:
    """Convert a few rows at a time, with only the column that the field needs.

    If there is no such column, all that could contain text are converted, for the error message.
    """
    schema = reader.schema
    candidates = [] if field is None else [field, field.partition(".")[0]]
    wanted = [name for name in candidates if name in schema.names]
    names = wanted[:1] or [each.name for each in schema if _may_have_text(each.type)]
    for batch in reader:
        for start in range(0, batch.num_rows, _BATCH):
            size = min(_BATCH, batch.num_rows - start)
            part = batch.slice(start, size)
            columns = {name: part[name].to_pylist() for name in names}
            yield [{name: columns[name][row] for name in names} for row in range(size)]


def _may_have_text(arrow_type: object) -> bool:
    return "Utf8" in str(arrow_type)
