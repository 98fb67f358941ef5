"""CSV and TSV. All text is quoted, so a null (an empty field) differs from an empty text (`""`).

Python's `csv` cannot write that difference before 3.12, and is several times slower.
"""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import orjson

from vocabdump.vocab.columns import Rows
from vocabdump.writers.lines import lines
from vocabdump.writers.output import Sink

_GUARDED_COLUMNS = ("token", "text", "display", "examples")
_SEPARATOR = "\udcff"  # it stands for byte FF, which is in no text
# The start of a cell that a spreadsheet would run, or retype: as a boolean, or as a number, which includes
# amounts, percentages, dates and times. The first lookahead only passes over words quickly.
_RISKY = re.compile(
    rf"""{_SEPARATOR}(?![ ]?[A-EG-SU-Za-eg-su-zĠä-é])(?=
        [=+\-@'\t\r]
      | \s*+ (?: (?i:true|false) | [($€£¥￥]?+ \s*+ [+-]?+ [.,]?+ \d [\d.,:/\-]*+ (?:[eE][+-]?\d++)?+ \s*+ [%$€)]?+ )
        \s*+ {_SEPARATOR}
    )""",
    re.VERBOSE,
)


def _risky_rows(data: Sequence[bytes]) -> list[int]:
    joined = b"\xff".join([b"", *data, b""])
    if joined.count(0xFF) > len(data) + 1:  # a token holds the separator
        return list(range(len(data)))
    before_each = _RISKY.split(joined.decode(errors="surrogateescape"))[:-1]
    return [count - 1 for count in accumulate(part.count(_SEPARATOR) + 1 for part in before_each)]


def write_csv(rows: Rows, out: Sink, *, delimiter: str, raw: bool) -> str | None:
    guarded = 0
    null = b'""' if len(rows.names) == 1 else b""  # readers skip a blank line

    def cells(name: str, column: Sequence[Any]) -> list[bytes]:
        nonlocal guarded
        if rows.types[name] in ("int", "float", "bool"):
            return [null if value is None else str(value).lower().encode() for value in column]
        if rows.types[name] != "text":
            column = [orjson.dumps(value).decode() for value in column]
        has_null = None in column
        joined = _SEPARATOR.join(["", *([value or "" for value in column] if has_null else column), ""])
        if not raw and name in _GUARDED_COLUMNS:
            joined, count = _RISKY.subn(_SEPARATOR + "'", joined)
            guarded += count
        encoded = joined.encode(errors="surrogateescape").replace(b'"', b'""').replace(b"\xff", b'"\xff"')
        quoted = encoded.split(b"\xff")[1:-1]
        return [null if v is None else cell for v, cell in zip(column, quoted, strict=True)] if has_null else quoted

    def line(cells: list[bytes]) -> bytes:
        return delimiter.encode().join(cells) + b"\r\n"

    out.write("".encode("utf-8" if raw else "utf-8-sig") + line(cells("token", rows.names)))
    for batch in lines(rows, line, cells) if raw else lines(rows, line, cells, _risky_rows):
        out.write(batch)
    if guarded:
        return (
            f"{guarded:,} cells got a leading apostrophe, so that a spreadsheet keeps them as text; "
            "--raw writes exact cells for programs"
        )
    return None
