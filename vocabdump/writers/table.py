"""A table for people.

By default it has the id, the text, the stored key, what is unusual, a list's own columns and the
hex. On a terminal it fits the window. Columns that the user names are never cut.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from vocabdump import terminal
from vocabdump.arguments import option
from vocabdump.reporter import batches
from vocabdump.text.display import escape
from vocabdump.text.utf8 import loose_text
from vocabdump.vocab import Column, Frame, Table
from vocabdump.vocab.columns import DISPLAY, TOKEN_COLUMNS
from vocabdump.writers.output import Match, Sink, write_lines

_SAMPLE = 4000  # rows that give the widths, so that the first screen of a long table comes at once
_FLAGS = ("utf8", "added", "special", "kind")
_NOTES = Column("notes", "name", list)  # it is made from the flags


class _Layout(NamedTuple):
    widths: dict[Column, int]
    dropped: list[str]  # the columns for which there is no room


def write_table(
    frame: Frame, out: Sink, most: int | None = None, match: Match = None
) -> str | None:
    """Write a table of at `most` this width, and return a note if something did not fit."""
    room = (
        None
        if frame.picked
        else min(filter(None, [terminal.current_screen().width, most]), default=None)
    )
    layout = _layout(frame, room)
    columns = list(layout.widths)
    widths = list(layout.widths.values())
    right = [column.type in ("int", "float") for column in columns]
    (heading,) = terminal.lines([[_heading(frame, column)] for column in columns], widths, right)
    write_lines([terminal.paint(heading, "heading")], out)

    was_cut = False
    for rows in batches(frame.size, "writing", is_output=True):
        whole = _cells(frame, columns, rows)
        cells = _cut_to_fit(layout.widths, whole, room) if room else whole
        was_cut = was_cut or cells != whole
        painted = None
        if terminal.current_screen().colour:
            table = frame.table(rows)
            painted = [_painted(*pair, table, match) for pair in zip(columns, cells, strict=True)]
        write_lines(terminal.lines(cells, widths, right, painted), out)

    problems = []
    if was_cut:
        problems.append("text that ends in … was cut")
    if layout.dropped:
        problems.append(f"there was no room for {', '.join(layout.dropped)}")
    if not problems:
        return None
    return f"{' and '.join(problems)}; columns that you name with {option('columns')} are never cut"


def _heading(frame: Frame, column: Column) -> str:
    return column.name if frame.picked else column.heading or column.name


def _is_flexible(column: Column) -> bool:
    return column.type in ("text", "texts", "ints", "hex") or column.look == "scripts"


def _default_columns(frame: Frame) -> list[Column]:
    own = [each for each in frame.columns if each not in TOKEN_COLUMNS and each.shown != "never"]
    if not frame.has_tokens:
        return own
    known = frame.known
    own_hex = [column for column in own if column.type == "hex"]
    others = [column for column in own if column not in own_hex]
    return [known["id"], DISPLAY, known["token"], _NOTES, *others, known["hex"], *own_hex]


def _layout(frame: Frame, room: int | None) -> _Layout:
    """Choose the columns and their widths."""
    if frame.picked:
        return _Layout(_widths(frame, frame.columns), [])
    widths = _widths(frame, _default_columns(frame))
    if room is None:
        return _Layout({each: size for each, size in widths.items() if each.shown != "detail"}, [])

    kept = {column: size for column, size in widths.items() if column.shown == "always"}
    optional = [column for column in widths if column not in kept]
    # Keys come before hex, and ids before other details.
    optional.sort(key=lambda each: (each.shown == "detail", each.type not in ("text", "ints")))
    for column in optional:
        if terminal.total([*kept.values(), widths[column]]) > room:
            break
        kept[column] = widths[column]
    return _narrowed_to_fit(
        {column: size for column, size in widths.items() if column in kept}, room
    )


def _narrowed_to_fit(widths: dict[Column, int], room: int) -> _Layout:
    """Narrow the flexible columns. If that is not enough, drop columns from the right."""
    columns = list(widths)
    dropped: list[str] = []
    while True:
        wanted = [widths[column] for column in columns]
        fitted = terminal.narrowed(wanted, list(map(_is_flexible, columns)), room)
        if terminal.total(fitted) <= room or len(columns) <= 2:
            return _Layout(dict(zip(columns, fitted, strict=True)), dropped)
        dropped.insert(0, columns.pop().name)


def _widths(frame: Frame, columns: Sequence[Column]) -> dict[Column, int]:
    """Measure the columns. The notes are left out if there are none."""
    step = frame.size // _SAMPLE + 1
    is_sampled = step > 1
    widths = {}
    sample = slice((frame.size - 1) % step, frame.size, step)  # it has the last row
    for column, cells in zip(columns, _cells(frame, columns, sample), strict=True):
        if is_sampled and column in TOKEN_COLUMNS and _is_flexible(column):
            cells = sorted(cells, key=terminal.width)[
                : len(cells) * 99 // 100
            ]  # a few giants may stick out
        if is_sampled and column in (_NOTES, frame.known.get("utf8")):
            cells.append("cut_start")  # the sample may have missed the fragments
        if column is not _NOTES or any(cells):
            widths[column] = terminal.widest([_heading(frame, column), *cells])
    return widths


def _cells(frame: Frame, columns: Sequence[Column], rows: slice) -> list[list[str]]:
    """Write some rows, as one list of cells for each column."""
    needed = [column for column in columns if column is not _NOTES]
    flags = [frame.known[name] for name in _FLAGS] if _NOTES in columns else []
    values = dict(zip([*needed, *flags], frame.values([*needed, *flags], rows), strict=True))
    result = []
    for column in columns:
        if column is _NOTES:
            result.append(list(map(terminal.notes_cell, *(values[flag] for flag in flags))))
            continue
        cells = terminal.cells_of(column, values[column])
        if not frame.picked and None in values[column]:
            pairs = zip(values[column], cells, strict=True)
            cells = ["-" if value is None else cell for value, cell in pairs]
        result.append(cells)
    return result


def _cut_to_fit(widths: dict[Column, int], cells: list[list[str]], room: int) -> list[list[str]]:
    """Cut the cells that are too wide. A long text may use the room that the table leaves."""
    spare = max(room - terminal.total(list(widths.values())), 0)
    result = []
    for (column, limit), whole in zip(widths.items(), cells, strict=True):
        if column is DISPLAY:
            limit += spare
        if _is_flexible(column):
            result.append([terminal.cut(cell, max(limit, terminal.NARROWEST)) for cell in whole])
        else:
            result.append(whole)
    return result


def _painted(column: Column, cells: list[str], table: Table, match: Match) -> list[str]:
    if column is DISPLAY:
        return list(map(partial(_painted_text, match), cells, table.data, table.special))
    if column is _NOTES or column.type == "hex" or column.shown == "detail":
        return [terminal.paint(cell, "faint") for cell in cells]
    if column.look == "escaped":
        return list(map(terminal.paint_undecodable, cells))
    return cells


def _painted_text(match: Match, cell: str, data: bytes, special: bool | None) -> str:
    """Colour a token's text: the match of a search, a special token, or undecodable bytes."""
    text = loose_text(data)
    span = match(text) if match else None
    if span is None:
        return terminal.paint(cell, "special") if special else terminal.paint_undecodable(cell)
    start, stop = (len('"' + escape(text[:place])) for place in span)
    return (
        terminal.paint_undecodable(cell[:start])
        + terminal.paint(cell[start:stop], "match")
        + terminal.paint_undecodable(cell[stop:])
    )
