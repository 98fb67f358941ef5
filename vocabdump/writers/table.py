"""A table for people: aligned by terminal width, with nothing of a token that could control a terminal."""

import operator
import re
from collections.abc import Iterable, Sequence
from typing import Any

from vocabdump.text.display import escape
from vocabdump.vocab.columns import Column
from vocabdump.vocab.frame import Frame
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


def _cells(column: Column, values: Sequence[Any]) -> list[str]:
    """One column as the table shows it. Text is in quotes, so that spaces at its ends can be seen."""
    match column.name.removesuffix("_b"), column.type:
        case "display", _:
            return [f'"{value}"' for value in values]
        case "token", _:
            return [f'"{key}"' if key.strip(" ") != key or not key else key for key in map(escape, values)]
        case "text", _:
            return ["null" if value is None else f'"{escape(value)}"' for value in values]
        case "scripts", _:  # a lead byte can start characters of dozens
            names = [(value or "null").split("+") for value in values]
            return ["+".join(each if len(each) <= 3 else [*each[:2], f"{len(each) - 2} more"]) for each in names]
        case _, "bool":
            return [BOOLEANS[value] for value in values]
        case _, "ints":
            return [" ".join(map(str, each)) or "-" for each in values]
        case "pieces", _:  # already escaped
            return ['"' + "|".join(each) + '"' for each in values]
        case "word" | "character", _:
            return [f'"{escape(value)}"' for value in values]
        case _, "texts":
            return [" ".join(f'"{escape(value)}"' for value in each) or "-" for each in values]
        case _, "float":
            return ["null" if value is None else f"{value:.7g}" for value in values]
    return ["null" if value is None else escape(str(value)) for value in values]


def write_table(frame: Frame, out: Sink) -> None:
    # Escaped for a terminal, `text` would be a copy of `display`.
    columns = [column for column in frame.columns if frame.picked or column.name not in ("text", "text_b")]
    step = frame.size // _SAMPLE + 1
    widths = []
    for column, values in zip(columns, frame.values(columns, slice(None, None, -step)), strict=True):
        cells = _cells(column, values)
        if step > 1 and column.name in ("token", "text", "display", "hex"):
            cells = sorted(cells, key=width)[: len(cells) * 99 // 100]  # a few giants may stick out
        widths.append(_widest([column.name, *cells, "cut_start" if step > 1 and column.name == "utf8" else ""]))
    right = [column.type in ("int", "float") for column in columns]
    write_lines(_lines([[column.name] for column in columns], widths, right), out)
    for batch in frame.batches(columns):
        write_lines(_lines(list(map(_cells, columns, batch)), widths, right), out)


def write_lines(text: Iterable[str], out: Sink) -> None:
    out.write("".join(f"{line}\n" for line in text).encode(errors="backslashreplace"))
