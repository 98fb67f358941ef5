"""CSV and TSV. All text is quoted, so a null (an empty field) differs from an empty text (`""`).

Python's `csv` cannot write that difference before 3.12, and is several times slower.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import msgspec

from vocabdump.arguments import option
from vocabdump.text.bulk import convert_joined
from vocabdump.vocab.columns import Column
from vocabdump.vocab.frame import Frame
from vocabdump.writers.output import Sink

_JOINT = "\ud800"  # half of a surrogate pair, which no text holds
# The start of a cell that a spreadsheet would run, or retype: as a boolean, or as a number, which includes
# amounts, percentages, dates and times. The first lookahead only passes over words quickly.
_RISKY = re.compile(
    rf"""{_JOINT}(?![ ]?[^\W\dTtFf])(?=
        [=+\-@'\t\r]
      | \s*+ (?: (?i:true|false) | [($€£¥￥]?+ \s*+ [+-]?+ [.,]?+ \d [\d.,:/\-]*+ (?:[eE][+-]?\d++)?+ \s*+ [%$€)]?+ )
        \s*+ (?:{_JOINT}|\Z)
    )""",
    re.VERBOSE,
)


def write_csv(frame: Frame, out: Sink, *, delimiter: str, raw: bool) -> str | None:
    guarded = 0
    null = '""' if len(frame.columns) == 1 else ""  # readers skip a blank line

    def escape_cells(joined: str) -> str:
        nonlocal guarded
        if not raw:
            joined, count = _RISKY.subn(_JOINT + "'", _JOINT + joined)
            joined, guarded = joined[1:], guarded + count
        return joined.replace('"', '""')

    def cells(column: Column, values: Sequence[Any]) -> tuple[str, Iterable[str]]:
        """The quote that is still to be put round each cell, and the cells."""
        if column.type == "bool":
            return "", map({True: "true", False: "false", None: null}.__getitem__, values)
        if column.type in ("int", "float"):
            return "", [null if value is None else repr(value) for value in values]
        if column.type in ("ints", "texts"):
            values = [msgspec.json.encode(value).decode() for value in values]
        texts = values if all(values) else [value or "" for value in values]
        escaped = (
            texts
            if column.type == "name"
            else convert_joined(escape_cells, texts, _JOINT, _JOINT) or []
        )
        if texts is values:
            return '"', escaped
        return "", [
            null if value is None else f'"{text}"'
            for value, text in zip(values, escaped, strict=True)
        ]

    header = delimiter.join(f'"{column.name}"' for column in frame.columns)
    out.write(f"{header}\r\n".encode("utf-8" if raw else "utf-8-sig"))
    for batch in frame.batches(frame.columns):
        quotes, columns = zip(*map(cells, frame.columns, batch), strict=True)
        # A line is its cells with what stands before, between and after them.
        between = [
            quotes[0],
            *(left + delimiter + right for left, right in pairwise(quotes)),
            quotes[-1] + "\r\n",
        ]
        parts = [""] * (2 * len(columns) + 1)
        parts[::2] = between
        lines = parts * len(batch[0])
        for place, column in enumerate(columns):
            lines[2 * place + 1 :: len(parts)] = column
        out.write("".join(lines).encode())
    if guarded:
        return (
            f"{guarded:,} cells got a leading apostrophe, so that a spreadsheet keeps them as "
            f"text; {option('raw', True)} writes exact cells for programs"
        )
    return None
