"""A table for people, with nothing of a token that could control a terminal.

By default it has the id, the text, what is unusual and a list's own columns, and fits the terminal. Columns that the
user names are given whole.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from vocabdump.arguments import option
from vocabdump.progress import batches
from vocabdump.terminal.columns import NARROWEST, cut, lines, narrowed, total, widest, width
from vocabdump.terminal.screen import current_screen, paint
from vocabdump.text.display import escape
from vocabdump.text.utf8 import loose_text
from vocabdump.vocab.columns import TOKEN_COLUMNS, Column
from vocabdump.vocab.frame import Frame
from vocabdump.writers.output import Sink, write_lines

BOOLEANS = {True: "true", False: "false", None: "null"}
_SAMPLE = 4000  # a longer table takes its widths from this many rows, so that the first screen comes at once
_WIDE = 110  # a window that has room for these too:
_FOR_A_WIDE_WINDOW = ("token", "hex", "token_b", "hex_b", "found_in_ids", "scripts", "ids")
_FLAGS = ("utf8", "added", "special", "kind")
_NOTES = Column("notes", "name", list)  # made of those
_HEADINGS = {"display": "text", "display_b": "text_b"}
_STRAY = re.compile(r"((?:\\x..)+)|\\.")


def _cells(column: Column, values: Sequence[Any]) -> list[str]:
    """One column as the table shows it. Text is in quotes, so that spaces at its ends can be seen."""
    match column.name.removesuffix("_b"), column.type:
        case "display", _:
            return [f'"{value}"' for value in values]
        case "token", _:
            return [
                f'"{key}"' if key.strip(" ") != key or not key else key
                for key in map(escape, values)
            ]
        case "text", _:
            return ["null" if value is None else f'"{escape(value)}"' for value in values]
        case "scripts", _:  # a lead byte can start characters of dozens
            names = [(value or "null").split("+") for value in values]
            return [
                "+".join(each if len(each) <= 3 else [*each[:2], f"{len(each) - 2} more"])
                for each in names
            ]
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


def _note(utf8: str, added: bool, special: bool | None, kind: str) -> str:
    if utf8 == "valid" and kind == "normal" and not added:
        return ""
    return ",".join(
        ["special" if special else "added"] * added
        + [utf8] * (utf8 != "valid")
        + [kind] * (kind != "normal")
    )


def _cell_columns(frame: Frame, columns: Sequence[Column], rows: slice) -> list[list[str]]:
    flags = [frame.known[name] for name in _FLAGS] if _NOTES in columns else []
    plain = [column for column in columns if column is not _NOTES]
    values = frame.values([*plain, *flags], rows)
    cells = dict(zip(plain, map(_cells, plain, values), strict=True))
    for column, each in zip(plain, values, strict=False):
        if not frame.picked and None in each:
            cells[column] = [
                "-" if value is None else cell
                for value, cell in zip(each, cells[column], strict=True)
            ]
    return [
        list(map(_note, *values[len(plain) :])) if column is _NOTES else cells[column]
        for column in columns
    ]


def _widths(frame: Frame, columns: Sequence[Column]) -> list[int]:
    step = frame.size // _SAMPLE + 1
    widths = []
    for column, cells in zip(
        columns, _cell_columns(frame, columns, slice(None, None, -step)), strict=True
    ):
        if step > 1 and column.name in ("token", "text", "display", "hex"):
            cells = sorted(cells, key=width)[: len(cells) * 99 // 100]  # a few giants may stick out
        cells += ["cut_start"] * (step > 1 and column.name in ("utf8", "notes"))
        widths.append(
            widest([_heading(frame, column), *cells]) if column is not _NOTES or any(cells) else 0
        )
    return widths


def _heading(frame: Frame, column: Column) -> str:
    return column.name if frame.picked else _HEADINGS.get(column.name, column.name)


def _is_flexible(column: Column) -> bool:
    return column.type in ("text", "texts", "ints") or column.name in ("hex", "hex_b", "scripts")


def _layout(frame: Frame) -> tuple[dict[Column, int], list[str]]:
    """The columns with their widths, and the names of those for which there is no room."""
    if frame.picked:
        return dict(zip(frame.columns, _widths(frame, frame.columns), strict=True)), []
    room = current_screen().width
    own = [
        column
        for column in frame.columns
        if column not in TOKEN_COLUMNS and column.name != "text_b"
    ]
    leading = [frame.known["id"], frame.known["display"], _NOTES] if frame.has_tokens else []
    columns = [*leading, *(column for column in own if column.name not in _FOR_A_WIDE_WINDOW)]
    more = [
        column
        for column in frame.columns
        if column.name in _FOR_A_WIDE_WINDOW and (room or 0) >= _WIDE
    ]
    widths = dict(zip([*columns, *more], _widths(frame, [*columns, *more]), strict=True))
    columns = [column for column in columns if widths[column]]
    if room is None:
        return {column: widths[column] for column in columns}, []
    for column in more:
        columns += [column] * (total([widths[each] for each in [*columns, column]]) <= room)
    dropped: list[str] = []
    while True:
        fitted = narrowed(
            [widths[column] for column in columns], list(map(_is_flexible, columns)), room
        )
        if total(fitted) <= room or len(columns) <= 2:
            return dict(zip(columns, fitted, strict=True)), dropped
        dropped.insert(0, columns.pop().name)


def write_table(frame: Frame, out: Sink) -> str | None:
    """Returns a note if something did not fit."""
    layout, dropped = _layout(frame)
    columns, widths = list(layout), list(layout.values())
    right = [column.type in ("int", "float") for column in columns]
    room = None if frame.picked else current_screen().width
    spare = max((room or 0) - total(widths), 0)  # which a long text may use
    limits = [size + spare * (column.name == "display") for column, size in layout.items()]
    was_cut = False

    (heading,) = lines([[_heading(frame, column)] for column in columns], widths, right)
    write_lines([paint(heading, "heading")], out)
    for rows in batches(frame.size, "writing", is_output=True):
        cells = whole = _cell_columns(frame, columns, rows)
        if room:
            cells = [
                [cut(cell, max(limit, NARROWEST)) for cell in each]
                if _is_flexible(column)
                else each
                for column, limit, each in zip(columns, limits, whole, strict=True)
            ]
            was_cut |= cells != whole
        painted = list(_painted(frame, columns, cells, rows)) if current_screen().colour else None
        write_lines(lines(cells, widths, right, painted), out)
    problems = ["… marks what was cut"] * was_cut + [
        f"there was no room for {', '.join(dropped)}"
    ] * bool(dropped)
    return (
        f"{' and '.join(problems)}; {option('columns')} gives columns whole" if problems else None
    )


def with_stray_bytes(shown: str) -> str:
    """Paint them in a `display`."""
    return (
        _STRAY.sub(lambda match: paint(match[0], "stray" if match[1] else None), shown)
        if "\\x" in shown
        else shown
    )


def _painted(
    frame: Frame, columns: Sequence[Column], cells: list[list[str]], rows: slice
) -> Iterator[list[str]]:
    def text(cell: str, data: bytes, special: bool | None) -> str:
        whole = loose_text(data)
        if span := frame.match and frame.match(whole):
            start, stop = (1 + len(escape(whole[:place])) for place in span)
            return (
                with_stray_bytes(cell[:start])
                + paint(cell[start:stop], "match")
                + with_stray_bytes(cell[stop:])
            )
        return paint(cell, "special") if special else with_stray_bytes(cell)

    for column, each in zip(columns, cells, strict=True):
        if column.name == "display":
            table = frame.table(rows)
            yield list(map(text, each, table.data, table.special))
        elif column is _NOTES or column.name in _FOR_A_WIDE_WINDOW:
            yield [paint(cell, "faint") for cell in each]
        else:
            yield (
                list(map(with_stray_bytes, each))
                if column.name in ("pieces", "display_b")
                else each
            )
