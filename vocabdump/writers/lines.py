"""Records as lines of text, for JSON and CSV: one format string for each batch, twice as fast as a call for each.

Most tokens are plain: ordinary, and with bytes that need no escape, and so are their own `text` and `display`.
"""

from binascii import hexlify
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from vocabdump.progress import batches
from vocabdump.text.utf8 import read_all, rows_not_plain
from vocabdump.vocab.columns import Rows

_FLAGS = ("utf8", "added", "special", "kind")  # they take few values, so each set has a format of its own
_SLOTS = {"id": b"%d", "hex": b'"%s"'}
_PLAIN_SLOTS = _SLOTS | {"text": b'"%s"', "display": b'"%s"'}


def lines(
    rows: Rows,
    line: Callable[[list[bytes]], bytes],
    cells: Callable[[str, Sequence[Any]], list[bytes]],
    also_not_plain: Callable[[Sequence[bytes]], list[int]] = lambda data: [],
) -> Iterator[bytes]:
    """Batches of lines. `cells` encodes the values of a named column, and `line` joins the cells of one record."""

    @cache
    def format_for(plain: bool, *flags: object) -> bytes:
        slots = {name: cells(name, [value])[0] for name, value in zip(_FLAGS, flags, strict=True)}
        slots |= _PLAIN_SLOTS if plain else _SLOTS
        return line([slots.get(name, b"%s") for name in rows.names])

    varying = [name for name in rows.names if name not in _FLAGS]
    for part in batches(rows.table.size, "writing", size=1024):
        table = rows.table.take(part)
        odd = list({*rows_not_plain(table.data), *table.rows_with_flags(), *also_not_plain(table.data)})
        read = read_all([table.data[row] for row in odd])
        formats = [format_for(True, "valid", False, False, "normal")] * table.size
        for row, utf8 in zip(odd, read.utf8, strict=True):
            formats[row] = format_for(False, utf8, table.added[row], table.special[row], table.kinds[row])

        values: list[Any] = [None] * (len(varying) * table.size)
        for place, name in enumerate(varying):
            column: Any
            match name:
                case "id":
                    column = table.ids
                case "hex":
                    column = map(hexlify, table.data)
                case "token":
                    column = cells(name, table.keys)
                case "text" | "display":
                    column = list(table.data)
                    for row, cell in zip(odd, cells(name, getattr(read, name)) if odd else [], strict=True):
                        column[row] = cell
                case _:
                    column = cells(name, rows.columns([name], part)[0])
            values[place :: len(varying)] = column
        yield b"".join(formats) % tuple(values)
