"""Text for a terminal: width, colour, tables and wrapping."""

import operator
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, Self

from vocabdump.reporter import Screen, current_reporter
from vocabdump.text.display import escape
from vocabdump.vocab import Column
from vocabdump.vocab.columns import Look

Style = Literal[
    "heading", "faint", "undecodable", "special", "match", "cut", "good", "error", "warning", "note"
]
_CODES: dict[Style, str] = {
    "heading": "1",
    "faint": "2",
    "undecodable": "33",
    "special": "35",
    "match": "1;32",
    "cut": "36",
    "good": "32",
    "error": "1;31",
    "warning": "1;33",
    "note": "36",
}

GAP = 2
NARROWEST = 9  # a column is not cut below this
_WIDEST = 100
# Importing wcwidth takes a fifth of a search, so the most common characters do without it.
_NARROW = " -~¡-¬®-ſΑ-ωЁ-џ\u05d0-\u05ea\u0621-\u064a"
_NOT_NARROW = re.compile(f"[^{_NARROW}]")
_UNCOMMON = re.compile(f"[^{_NARROW}ぁ-ゖァ-ー一-鿿가-힣]")
_PIECE = re.compile(r"\\(?:x..|u.{4}|U.{8}|.)|.")
# A quoted token, perhaps after its id. A quote inside a token is not escaped, so the closing one is
# known by what follows it.
_QUOTED = r"""(?:\d+\ )? \(? " .{1,200}? " (?= [,.;:)] | \ (?!"(?:[\ ,.;:)]|$)) | $ )"""
_WORD = re.compile(rf"\ * (?: {_QUOTED} \S* | \S+ ) \ *", re.VERBOSE)

BOOLEANS = {True: "true", False: "false", None: "null"}
_MOST_SCRIPTS = 3
_ESCAPES = re.compile(r"(?P<bytes>(?:\\x..)+)|\\.")
_BY_TYPE: dict[str, Callable[[Any], str]] = {
    "bool": BOOLEANS.__getitem__,
    "hex": str,
    "ints": lambda numbers: " ".join(map(str, numbers)) or "-",
    "texts": lambda texts: " ".join(map(_quoted, texts)) or "-",
    "float": lambda number: "null" if number is None else f"{number:.7g}",
}


def current_screen() -> Screen:
    return current_reporter().screen


def coloured(text: str, style: Style) -> str:
    return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if text else text


def paint(text: str, style: Style | None) -> str:
    """Colour a text, if the screen shows colour."""
    if style and current_screen().colour:
        return coloured(text, style)
    return text


class Styled(str):
    """A cell that is painted once it has been aligned."""

    style: Style

    def __new__(cls, text: str, style: Style) -> Self:
        styled = super().__new__(cls, text)
        styled.style = style
        return styled


def width(cell: str) -> int:
    if cell.isascii():
        return len(cell)
    if not _UNCOMMON.search(cell):
        return len(cell) + len(_NOT_NARROW.findall(cell))
    from wcwidth import wcswidth

    return max(wcswidth(cell), 0)


def cut(cell: str, room: int) -> str:
    """Shorten a cell that is too wide, with an ellipsis. An escape is never cut apart."""
    if len(cell) * 2 <= room or width(cell) <= room:
        return cell
    kept = ""
    for piece in _PIECE.findall(cell[: 2 * room]):
        if width(f" {kept}{piece}") > room:  # a combining mark's width depends on what precedes it
            break
        kept += piece
    return kept + "…"


def lines(
    columns: Sequence[Sequence[str]],
    widths: Sequence[int],
    right: Sequence[bool],
    painted: Sequence[Sequence[str]] | None = None,
) -> list[str]:
    """Pad columns of cells, and join them into lines. `painted` has the same cells in colour.

    A cell that is too wide takes its room from the padding of the cells after it.
    """
    padded = []
    spare = [0] * len(columns[0])  # for each row; negative after a cell that is too wide
    for column, shown, room, is_right in zip(
        columns, painted or columns, widths, right, strict=True
    ):
        sizes = zip(_widths(column), spare, strict=True)
        spare = [room - size + (last if last < 0 else 0) for size, last in sizes]
        spaces = [" " * count for count in spare]
        if is_right:
            padded.append(map(operator.add, spaces, shown))
        else:
            padded.append(map(operator.add, shown, spaces))
    gap = " " * GAP
    return [gap.join(row).rstrip(" ") for row in zip(*padded, strict=True)]


def _widths(column: Sequence[str]) -> Iterable[int]:
    joined = "".join(column)
    is_narrow = joined.isascii() or not _NOT_NARROW.search(joined)
    return map(len if is_narrow else width, column)


def widest(cells: Iterable[str]) -> int:
    """Choose a column's width. A giant cell is cut on a terminal, and elsewhere sticks out."""
    sizes = list(map(width, cells))
    if current_screen().width:
        return min(max(sizes, default=0), _WIDEST)
    return max((size for size in sizes if size <= _WIDEST), default=0)


def total(widths: Sequence[int]) -> int:
    return sum(widths) + GAP * (len(widths) - 1)


def narrowed(widths: Sequence[int], flexible: Sequence[bool], room: int) -> list[int]:
    """Take from the widest flexible columns until all fit, or none can give more."""
    result = list(widths)
    while total(result) > room:
        candidates = [(size, place) for place, size in enumerate(result) if flexible[place]]
        size, place = max(candidates, default=(0, 0))
        if size <= NARROWEST:
            break
        result[place] -= 1
    return result


def aligned(rows: Sequence[Sequence[str]], right: Iterable[int] = (), indent: int = 0) -> list[str]:
    """Lay out a small table of cells that are safe to show. `right` lists the numeric columns."""
    columns: list[Sequence[str]] = list(zip(*rows, strict=True))
    widths = list(map(widest, columns))
    is_right = [place in right for place in range(len(columns))]
    shown = columns
    if room := current_screen().width:
        widths = narrowed(widths, [not each for each in is_right], room - indent)
        shown = [
            [cut(cell, size) for cell in column]
            for column, size in zip(columns, widths, strict=True)
        ]
    painted = [
        list(map(_in_style_of, column, texts)) for column, texts in zip(columns, shown, strict=True)
    ]
    return lines(shown, widths, is_right, painted)


def _in_style_of(cell: str, text: str) -> str:
    return paint(text, cell.style) if isinstance(cell, Styled) else text


def wrapped(text: str, room: int, first: str, indent: int) -> list[str]:
    """Break a text at spaces, but never inside a quoted token, whose spaces would then be lost.

    `first` comes before the first line, and `indent` spaces before the others.
    """
    words = _WORD.findall(text)
    if not words:
        return []
    result = [first + words[0]]
    for word in words[1:]:
        if width(result[-1] + word.rstrip(" ")) > room:
            result.append(" " * indent)
        result[-1] += word
    return [line.rstrip(" ") for line in result]


def _quoted(text: str | None) -> str:
    """Put text in quotes, so that spaces at its ends can be seen."""
    return "null" if text is None else f'"{escape(text)}"'


def _key(key: str) -> str:
    return escape(key) if key and key.strip(" ") == key else _quoted(key)


def _scripts(joined: str | None) -> str:
    """Shorten a list of scripts. A lead byte can start characters of dozens."""
    names = (joined or "null").split("+")
    if len(names) > _MOST_SCRIPTS:
        names[2:] = [f"{len(names) - 2} more"]
    return "+".join(names)


def _escaped(value: str | list[str]) -> str:
    return '"' + (value if isinstance(value, str) else "|".join(value)) + '"'


def _plain(value: object) -> str:
    return "null" if value is None else escape(str(value))


_BY_LOOK: dict[Look, Callable[[Any], str]] = {
    "quoted": _quoted,
    "key": _key,
    "escaped": _escaped,
    "scripts": _scripts,
}


def cells_of(column: Column, values: Sequence[Any]) -> list[str]:
    """Write values as the cells of a table. Nothing in them can control a terminal."""
    write = _BY_LOOK.get(column.look) or _BY_TYPE.get(column.type, _plain)
    return list(map(write, values))


def notes_cell(utf8: str, added: bool, special: bool | None, kind: str) -> str:
    """Name what is unusual about a token."""
    notes = []
    if added:
        notes.append("special" if special else "added")
    if utf8 != "valid":
        notes.append(utf8)
    if kind != "normal":
        notes.append(kind)
    return ",".join(notes)


def paint_undecodable(display: str) -> str:
    """Colour the undecodable bytes in a record's `display`."""

    def painted(match: re.Match[str]) -> str:
        return paint(match[0], "undecodable") if match["bytes"] else match[0]

    return _ESCAPES.sub(painted, display) if "\\x" in display else display
