"""CSV and TSV. All text is quoted, so a null (an empty field) differs from an empty text (`""`).

Python's `csv` cannot write that difference before 3.12, and is several times slower.
"""

import re
from collections.abc import Sequence
from typing import Any

import msgspec

from vocabdump.text.bulk import convert_joined
from vocabdump.vocab.columns import Rows
from vocabdump.writers.output import Sink

_GUARDED_COLUMNS = ("token", "text", "display", "examples")
_JOINT = "\ud800"  # half of a surrogate pair, which no text holds
# The start of a cell that a spreadsheet would run, or retype: as a boolean, or as a number, which includes
# amounts, percentages, dates and times. The first lookahead only passes over words quickly.
_RISKY = re.compile(
    rf"""{_JOINT}(?![ ]?[A-EG-SU-Za-eg-su-zĠä-é])(?=
        [=+\-@'\t\r]
      | \s*+ (?: (?i:true|false) | [($€£¥￥]?+ \s*+ [+-]?+ [.,]?+ \d [\d.,:/\-]*+ (?:[eE][+-]?\d++)?+ \s*+ [%$€)]?+ )
        \s*+ (?:{_JOINT}|\Z)
    )""",
    re.VERBOSE,
)


def write_csv(rows: Rows, out: Sink, *, delimiter: str, raw: bool) -> str | None:
    guarded = 0
    null = '""' if len(rows.names) == 1 else ""  # readers skip a blank line

    def guard(joined: str) -> str:
        nonlocal guarded
        joined, count = _RISKY.subn(_JOINT + "'", _JOINT + joined)
        guarded += count
        return joined[1:]

    def cells(name: str, values: Sequence[Any]) -> list[str]:
        if rows.types[name] == "bool":
            return list(map({True: "true", False: "false", None: null}.__getitem__, values))
        if rows.types[name] in ("int", "float"):
            return [null if value is None else str(value) for value in values]
        if rows.types[name] != "text":
            values = [msgspec.json.encode(value).decode() for value in values]
        texts: Any = values
        if not raw and name in _GUARDED_COLUMNS:
            texts = convert_joined(guard, [value or "" for value in values], _JOINT, _JOINT)
        pairs = zip(values, texts, strict=True)
        return [null if value is None else '"' + text.replace('"', '""') + '"' for value, text in pairs]

    out.write(f"{delimiter.join(cells('token', rows.names))}\r\n".encode("utf-8" if raw else "utf-8-sig"))
    for columns in rows.batches(rows.names):
        lines = map(delimiter.join, zip(*map(cells, rows.names, columns), strict=True))
        out.write("\r\n".join([*lines, ""]).encode())
    if guarded:
        return (
            f"{guarded:,} cells got a leading apostrophe, so that a spreadsheet keeps them as text; "
            "--raw writes exact cells for programs"
        )
    return None
