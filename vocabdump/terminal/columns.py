"""Text in columns, aligned by its width on a terminal."""

import operator
import re
from collections.abc import Iterable, Sequence

from vocabdump.terminal.screen import Styled, current_screen, paint

GAP = 2
NARROWEST = 9  # a column is not cut below this
_WIDEST = 100
# Importing wcwidth takes a fifth of a search, so the most common characters do without it.
_NARROW = " -~¡-¬®-ſΑ-ωЁ-џ\u05d0-\u05ea\u0621-\u064a"
_NOT_NARROW = re.compile(f"[^{_NARROW}]")
_UNCOMMON = re.compile(f"[^{_NARROW}ぁ-ゖァ-ー一-鿿가-힣]")
_PIECE = re.compile(r"\\(?:x..|u.{4}|U.{8}|.)|.")


def width(cell: str) -> int:
    if cell.isascii():
        return len(cell)
    if not _UNCOMMON.search(cell):
        return len(cell) + len(_NOT_NARROW.findall(cell))
    from wcwidth import wcswidth

    return max(wcswidth(cell), 0)


def cut(cell: str, room: int) -> str:
    """A cell that is too wide ends in an ellipsis, which never comes inside an escape."""
    if len(cell) * 2 <= room or width(cell) <= room:
        return cell
    kept, left = "", room - 1
    for piece in _PIECE.findall(cell[: 2 * room]):
        if (left := left - width(piece)) < 0:
            break
        kept += piece
    return kept + "…"


def lines(
    columns: Sequence[Sequence[str]],
    widths: Sequence[int],
    right: Sequence[bool],
    painted: Sequence[Sequence[str]] | None = None,
) -> list[str]:
    """A cell that is too wide borrows from the padding of the cells after it. `painted` has the cells in colour."""
    padded = []
    spare = [0] * len(columns[0])  # negative after a cell that is too wide
    for column, shown, room, flush_right in zip(
        columns, painted or columns, widths, right, strict=True
    ):
        joined = "".join(column)
        sizes = map(len if joined.isascii() or not _NOT_NARROW.search(joined) else width, column)
        spare = [
            room - size + (last if last < 0 else 0) for size, last in zip(sizes, spare, strict=True)
        ]
        spaces = map(" ".__mul__, spare)
        padded.append(map(operator.add, *((spaces, shown) if flush_right else (shown, spaces))))
    return [(" " * GAP).join(row).rstrip(" ") for row in zip(*padded, strict=True)]


def widest(cells: Iterable[str]) -> int:
    return max(
        (
            min(size, _WIDEST)
            for size in map(width, cells)
            if size <= _WIDEST or current_screen().width
        ),
        default=0,
    )


def total(widths: Sequence[int]) -> int:
    return sum(widths) + GAP * (len(widths) - 1)


def narrowed(widths: Sequence[int], flexible: Sequence[bool], room: int) -> list[int]:
    """Take from the widest flexible columns until all fit, or none can give more."""
    result = list(widths)
    while total(result) > room:
        size, place = max(
            ((size, place) for place, size in enumerate(result) if flexible[place]), default=(0, 0)
        )
        if size <= NARROWEST:
            break
        result[place] -= 1
    return result


def aligned(rows: Sequence[Sequence[str]], right: Iterable[int] = (), indent: int = 0) -> list[str]:
    """A small table of cells that are already safe to show. `right` numbers the columns to set flush right."""
    columns: list[Sequence[str]] = list(zip(*rows, strict=True))
    widths, flush_right = (
        list(map(widest, columns)),
        [place in right for place in range(len(columns))],
    )
    shown = columns
    if room := current_screen().width:
        widths = narrowed(widths, [not each for each in flush_right], room - indent)
        shown = [
            [cut(cell, size) for cell in column]
            for column, size in zip(columns, widths, strict=True)
        ]
    painted = [
        [
            paint(text, cell.style if isinstance(cell, Styled) else None)
            for cell, text in zip(*pair, strict=True)
        ]
        for pair in zip(columns, shown, strict=True)
    ]
    return lines(shown, widths, flush_right, painted)


def wrapped(text: str, room: int, first: str, indent: int) -> list[str]:
    """Lines that break at spaces, with `first` before the first and `indent` spaces before the others."""
    result, is_empty = [first], True
    for word in re.findall(r" *\S+ *", text):
        if not is_empty and width(result[-1] + word.rstrip(" ")) > room:
            result.append(" " * indent)
        result[-1], is_empty = result[-1] + word, False
    return [] if is_empty else [line.rstrip(" ") for line in result]
