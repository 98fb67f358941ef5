"""A table for people: aligned by terminal width, with nothing of a token that could control a terminal."""

import operator
import re
from collections.abc import Iterable, Sequence
from typing import Any

from vocabdump.text.display import escape
from vocabdump.vocab.columns import Rows
from vocabdump.writers.output import Sink

_SAMPLE = 4000  # a longer table takes its widths from this many rows, so that `| head` is quick
_WIDEST = 100
BOOLEANS = {True: "true", False: "false", None: "null"}
# Importing wcwidth takes a fifth of a search, so the most common characters do without it.
_NARROW = " -~¡-¬®-ſΑ-ωЁ-џ\u05d0-\u05ea\u0621-\u064a"
_NOT_NARROW = re.compile(f"[^{_NARROW}]")
_UNCOMMON = re.compile(f"[^{_NARROW}ぁ-ゖァ-ー一-鿿가-힣]")


def width(cell: str) -> int:
    if cell.isascii():
        return len(cell)
    if not _UNCOMMON.search(cell):
        return len(cell) + len(_NOT_NARROW.findall(cell))
    from wcwidth import wcswidth

    return max(wcswidth(cell), 0)


def _lines(columns: Sequence[Sequence[str]], widths: Sequence[int], right: Sequence[bool]) -> list[str]:
    """Cells are never cut. One that is too wide borrows from the padding of the cells after it."""
    padded = []
    spare = [0] * len(columns[0])  # negative after a cell that is too wide
    for column, room, flush_right in zip(columns, widths, right, strict=True):
        joined = "".join(column)
        sizes = map(len if joined.isascii() or not _NOT_NARROW.search(joined) else width, column)
        spare = [room - size + (last if last < 0 else 0) for size, last in zip(sizes, spare, strict=True)]
        spaces = map(" ".__mul__, spare)
        padded.append(map(operator.add, *((spaces, column) if flush_right else (column, spaces))))
    return ["  ".join(row).rstrip(" ") for row in zip(*padded, strict=True)]


def _widest(cells: Iterable[str]) -> int:
    return max((size for size in map(width, cells) if size <= _WIDEST), default=0)


def aligned(rows: Sequence[Sequence[str]], right: Iterable[int] = ()) -> list[str]:
    """A small table of cells that are already safe to show. `right` numbers the columns to set flush right."""
    columns = list(zip(*rows, strict=True))
    return _lines(columns, list(map(_widest, columns)), [place in right for place in range(len(columns))])


def _cells(name: str, type: str, column: Sequence[Any]) -> list[str]:
    """One column as the table shows it. Text is in quotes, so that spaces at its ends can be seen."""
    if name == "display":
        return [f'"{value}"' for value in column]
    if name == "token":
        return [f'"{key}"' if key.strip(" ") != key or not key else key for key in map(escape, column)]
    if type == "bool":
        return [BOOLEANS[value] for value in column]
    if type == "ints":
        return [" ".join(map(str, values)) or "-" for values in column]
    if type == "texts":
        return [" ".join(f'"{escape(value)}"' for value in values) or "-" for values in column]
    if name == "text":
        return ["null" if value is None else f'"{escape(value)}"' for value in column]
    if type == "float":
        return ["null" if value is None else f"{value:.7g}" for value in column]
    return ["null" if value is None else escape(str(value)) for value in column]


def write_table(rows: Rows, out: Sink) -> None:
    # Escaped for a terminal, `text` would be a copy of `display`.
    names = rows.names if rows.picked else [name for name in rows.names if name != "text"]

    def shown(columns: list[Sequence[Any]]) -> list[list[str]]:
        return [_cells(name, rows.types[name], column) for name, column in zip(names, columns, strict=True)]

    size = rows.table.size
    step = size // _SAMPLE + 1
    widths = []
    for name, column in zip(names, shown(rows.columns(names, range(size - 1, -1, -step))), strict=True):
        if step > 1 and name in ("token", "text", "display", "hex"):
            column = sorted(column, key=width)[: len(column) * 99 // 100]  # a few giants may stick out
        widths.append(max(_widest([name, *column]), len("cut_start") if step > 1 and name == "utf8" else 0))
    right = [rows.types[name] in ("int", "float") for name in names]
    write_lines(_lines([[name] for name in names], widths, right), out)
    for columns in rows.batches(names):
        write_lines(_lines(shown(columns), widths, right), out)


def write_lines(text: Iterable[str], out: Sink) -> None:
    out.write("".join(f"{line}\n" for line in text).encode(errors="backslashreplace"))
