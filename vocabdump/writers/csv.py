"""CSV and TSV. All text is quoted, so a null (an empty field) differs from an empty text (`""`).

Python's `csv` cannot write that difference before 3.12, and is several times slower.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import compress, count, pairwise
from typing import Any, NamedTuple

import msgspec

from vocabdump.arguments import option
from vocabdump.notes import plural
from vocabdump.text.utf8 import convert_joined
from vocabdump.vocab import Column, Frame
from vocabdump.writers.output import Sink

_JOINT = "\ud800"  # half of a surrogate pair, which no text contains
# The start of a cell that a spreadsheet would run, or read as a boolean or a number. Numbers
# include amounts, percentages, dates and times. The first lookahead only skips words quickly.
_RISKY = re.compile(
    rf"""{_JOINT}(?![ ]?[^\W\dTtFf])(?=
        [=+\-@'\t\r]
      | \s*+ (?: (?i:true|false)
               | [($€£¥￥]?+ \s*+ [+-]?+ [.,]?+ \d [\d.,:/\-]*+ (?:[eE][+-]?\d++)?+ \s*+ [%$€)]?+ )
        \s*+ (?:{_JOINT}|\Z)
    )""",
    re.VERBOSE,
)
# Hex digits that a spreadsheet would read as a number, or as a date such as 2dec84.
_RISKY_HEX = re.compile(r"\d++(?:e\d++)?|\d*+(?:feb|dec)\d*+")


class _Cells(NamedTuple):
    """One column of a batch."""

    texts: Iterable[str]
    quote: str = ""  # what must still be put around each of them


class _CellWriter:
    def __init__(self, raw: bool, null: str) -> None:
        self.guarded = 0  # cells that got an apostrophe
        self.guarded_hex = 0  # cells that got a tab
        self._raw = raw
        self._null = null

    def cells(self, column: Column, values: Sequence[Any]) -> _Cells:
        null = self._null
        if column.type == "bool":
            return _Cells(map({True: "true", False: "false", None: null}.__getitem__, values))
        if column.type in ("int", "float"):
            return _Cells([null if value is None else repr(value) for value in values])
        if column.type in ("ints", "texts"):
            values = [msgspec.json.encode(value).decode() for value in values]
        if all(values):
            return _Cells(self._escaped(column, values), quote='"')
        texts = self._escaped(column, [value or "" for value in values])
        pairs = zip(values, texts, strict=True)
        return _Cells([null if value is None else f'"{text}"' for value, text in pairs])

    def _escaped(self, column: Column, texts: Sequence[str]) -> Sequence[str]:
        if column.type == "name":
            return texts
        if column.type == "hex":
            return texts if self._raw else self._guard_hex(texts)
        return convert_joined(self._escape_joined, texts, _JOINT, _JOINT) or []

    def _guard_hex(self, texts: Sequence[str]) -> Sequence[str]:
        """End each risky cell with a tab. Unlike an apostrophe, `bytes.fromhex` skips that."""
        cells = list(texts)
        for row in compress(count(), map(_RISKY_HEX.fullmatch, texts)):
            cells[row] += "\t"
            self.guarded_hex += 1
        return cells

    def _escape_joined(self, joined: str) -> str:
        if not self._raw:
            guarded, changes = _RISKY.subn(_JOINT + "'", _JOINT + joined)
            joined = guarded.removeprefix(_JOINT)
            self.guarded += changes
        return joined.replace('"', '""')


def write_csv(frame: Frame, out: Sink, *, delimiter: str, raw: bool) -> str | None:
    """Write a frame, and return a note if any cells were guarded."""
    null = '""' if len(frame.columns) == 1 else ""  # readers would skip a blank line
    writer = _CellWriter(raw, null)
    header = delimiter.join(f'"{column.name}"' for column in frame.columns)
    out.write(f"{header}\r\n".encode("utf-8" if raw else "utf-8-sig"))
    for batch in frame.batches(frame.columns):
        columns = list(map(writer.cells, frame.columns, batch))
        out.write(_lines(columns, len(batch[0]), delimiter).encode())
    guards = []
    if writer.guarded:
        guards.append(f"{plural(writer.guarded, 'cell')} got a leading apostrophe")
    if writer.guarded_hex:
        guards.append(f"{plural(writer.guarded_hex, 'hex cell')} got a tab at the end")
    if not guards:
        return None
    return (
        f"{' and '.join(guards)}, so that a spreadsheet keeps them as text; "
        f"{option('raw', True)} writes exact cells for programs"
    )


def _lines(columns: list[_Cells], rows: int, delimiter: str) -> str:
    """Join the cells of a batch into lines.

    All lines have the same quotes and delimiters. So one line is repeated with its cells left
    empty, and then each column is filled in at once.
    """
    empty_line = [columns[0].quote, ""]
    for left, right in pairwise(columns):
        empty_line += [left.quote + delimiter + right.quote, ""]
    empty_line.append(columns[-1].quote + "\r\n")
    parts = empty_line * rows
    for place, column in enumerate(columns):
        parts[2 * place + 1 :: len(empty_line)] = column.texts
    return "".join(parts)
