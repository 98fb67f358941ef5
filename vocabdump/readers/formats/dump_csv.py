"""The columns of a CSV or TSV dump, also after a spreadsheet has saved it."""

import csv
import io
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from vocabdump.errors import VocabdumpError
from vocabdump.limits import long_csv_fields
from vocabdump.readers.formats.dump_layout import find_header
from vocabdump.readers.validation import check_count
from vocabdump.sources.file import File
from vocabdump.text.display import display, quote, unescape

_BOOLEANS = {"true": True, "false": False, "": None, "1": True, "0": False}
_AGAIN = "read the dump as it was written, or have the spreadsheet import every column as text"


def csv_columns(file: File) -> dict[str, list[Any]]:
    header, *rows = _rows(file)
    names = [name.strip(' "').lower() for name in header]
    for row in rows:
        if len(row) != len(names):
            raise file.error(
                f"the row of {quote(row[0])} has {len(row)} cells, not {len(names)}", _AGAIN
            )
    cells = {name: [row[place] for row in rows] for place, name in enumerate(names)}
    return _typed(file, cells)


def _rows(file: File) -> list[list[str]]:
    """Read the rows that are not blank, from the header on."""
    header = find_header(file.first_text)
    assert header, "`layout_of` has found it"
    check_count(file, file.utf8.count(b"\n"))
    stream = io.StringIO(file.text().lstrip(" \t\r\n"), newline="")
    title_rows = header.string.count("\n", 0, header.start())
    for _ in range(title_rows):
        stream.readline()
    reader = csv.reader(stream, delimiter=header[1] or ",", strict=True)
    try:
        with long_csv_fields:
            return [row for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise file.damaged(f"line {reader.line_num:,} is not valid CSV ({error})") from None


def _typed(file: File, cells: dict[str, list[str]]) -> dict[str, list[Any]]:
    """Convert each column to its type. A wrong cell stays a string, for the caller to report."""
    columns: dict[str, list[Any]] = {}
    converters = {"kind": str, "id": int, "score": _number, "added": _boolean, "special": _boolean}
    for name, convert in converters.items():
        if name in cells:
            columns[name] = [_or_as_it_is(convert, cell) for cell in cells[name]]
    if "hex" not in cells:  # `display` alone cannot say whether its apostrophe is a guard
        return columns
    shown: Sequence[str | None] = cells.get("display") or [None for _ in cells["hex"]]
    data = [_confirmed_bytes(file, *pair) for pair in zip(cells["hex"], shown, strict=True)]
    columns["bytes"] = data
    if "token" in cells:
        columns["token"] = [_key(file, *pair) for pair in zip(cells["token"], data, strict=True)]
    return columns


def _or_as_it_is(convert: Any, cell: str) -> object:
    try:
        return convert(cell)
    except (ValueError, KeyError):
        return cell


def _boolean(cell: str) -> bool | None:
    return _BOOLEANS[cell.strip().lower()]


def _number(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if cell else None


def _confirmed_bytes(file: File, hex: str, shown: str | None) -> bytes:
    """Read a token's bytes from its `hex`, and confirm them by its `display`.

    A spreadsheet takes the hex `0909` for 909, and `2e20` for a power of ten. The bytes then come
    from `display`, if that gives the same number.
    """
    readings = [] if shown is None else [shown.removeprefix("'"), shown]
    with suppress(ValueError):
        data = bytes.fromhex(hex)
        if shown is None or display(data) in readings:
            return data
    for reading in readings:
        with suppress(ValueError, VocabdumpError):
            data = unescape(reading)
            if math.isclose(float(data.hex()), _number(hex) or 0, rel_tol=_precision(hex)):
                return data
    problem = "is not whole bytes" if shown is None else f"is not that of {quote(shown)}"
    raise file.error(
        f"the hex {quote(hex)} {problem}, so a spreadsheet or an editor has changed cells", _AGAIN
    )


def _precision(number: str) -> float:
    """Return a number's relative error. A spreadsheet keeps 15 digits, or fewer before an `e`."""
    mantissa, has_exponent, _ = number.lower().partition("e")
    if not has_exponent:
        return 1e-14
    digits = len(re.sub(r"\D", "", mantissa))
    return 10.0 ** (1 - digits)


def _key(file: File, cell: str, data: bytes) -> str:
    """Remove the guard from a key. Spellings keep apostrophes, so the guard is one too many."""
    own = data.lstrip(b" ")
    in_cell = len(cell) - len(cell.lstrip("'"))
    in_bytes = len(own) - len(own.lstrip(b"'"))
    key = cell[1:] if in_cell > in_bytes else cell
    line_ends = [key.count("\r"), key.count("\n")]
    has_other_line_ends = any(line_ends) and line_ends != [data.count(b"\r"), data.count(b"\n")]
    if (data and not key) or has_other_line_ends:
        raise file.error(
            f"the token of {quote(display(data))} was changed, as when line ends are converted",
            _AGAIN,
        )
    return key
