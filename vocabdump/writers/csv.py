"""CSV and TSV. All text is quoted, so a null (an empty field) differs from an empty text (`""`).

Python's `csv` cannot write that difference before 3.12, and is several times slower.
"""

import re
from collections.abc import Sequence
from typing import Any

import orjson

from vocabdump.rows import Rows
from vocabdump.scan import SEPARATOR
from vocabdump.writers.output import Sink

_GUARDED_COLUMNS = ("token", "text", "display", "examples")
# The start of a cell that a spreadsheet would run, or retype: as a boolean, or as a number, which
# includes amounts, percentages, dates and times.
_RISKY = re.compile(
    rf"""{SEPARATOR}(?=
        [=+\-@'\t\r]
      | \s*+ (?: (?i:true|false) | [($€£¥￥]?+ \s*+ [+-]?+ [.,]?+ \d [\d.,:/\-]*+ (?:[eE][+-]?\d++)?+ \s*+ [%$€)]?+ )
        \s*+ {SEPARATOR}
    )""",
    re.VERBOSE,
)
_BOOLEANS = {True: "true", False: "false", None: ""}


def _text_cells(column: Sequence[str | None], guard: bool) -> tuple[list[str], int]:
    """Quoted cells, and how many of them got an apostrophe."""
    nulls = [row for row, value in enumerate(column) if value is None] if None in column else []
    texts: Any = [value or "" for value in column] if nulls else column
    joined = SEPARATOR + SEPARATOR.join(texts) + SEPARATOR
    guarded = 0
    if guard:
        joined, guarded = _RISKY.subn(SEPARATOR + "'", joined)
    cells = joined.replace('"', '""').replace(SEPARATOR, f'"{SEPARATOR}"').split(SEPARATOR)[1:-1]
    for row in nulls:
        cells[row] = ""
    return cells, guarded


def _cells(column: Sequence[Any], type: str, guard: bool) -> tuple[list[str], int]:
    if len(column) > 1 and not guard and column[0] is column[-1] and column.count(column[0]) == len(column):
        return _cells(column[:1], type, guard)[0] * len(column), 0
    if type == "text":
        return _text_cells(column, guard)
    if type in ("ints", "texts"):
        return _text_cells([orjson.dumps(value).decode() for value in column], False)
    if type == "bool":
        return list(map(_BOOLEANS.__getitem__, column)), 0
    return ["" if value is None else str(value) for value in column], 0


def write_csv(rows: Rows, out: Sink, *, delimiter: str, raw: bool) -> str | None:
    header = delimiter.join(f'"{name}"' for name in rows.names)
    out.write(f"{header}\r\n".encode("utf-8" if raw else "utf-8-sig"))
    guarded = 0
    for columns in rows.batches(rows.names):
        cells, counts = zip(
            *(
                _cells(column, rows.types[name], not raw and name in _GUARDED_COLUMNS)
                for name, column in zip(rows.names, columns, strict=True)
            ),
            strict=True,
        )
        guarded += sum(counts)
        if len(cells) == 1:  # readers skip a blank line, so a lone null is written as an empty text
            lines = [cell or '""' for cell in cells[0]]
        else:
            lines = list(map(delimiter.join, zip(*cells, strict=True)))
        out.write("\r\n".join([*lines, ""]).encode())
    if guarded:
        return (
            f"{guarded:,} cells got a leading apostrophe, so that a spreadsheet keeps them as text; "
            "--raw writes exact cells for programs"
        )
    return None
