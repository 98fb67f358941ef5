"""The columns of a dump in CSV or TSV: guarded or raw, and also after a spreadsheet has saved it again."""

import csv
import io
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from vocabdump.errors import VocabdumpError
from vocabdump.readers.checks import check_count
from vocabdump.sources.file import File
from vocabdump.text.display import display, quote, unescape
from vocabdump.vocab.columns import TOKEN_COLUMNS

_NAME = "|".join(column.name for column in TOKEN_COLUMNS)
_CELL, _OURS = r'[\w: "]*+', rf'[ "]*+(?:{_NAME})[ "]*+'
# Two of our names, or one that is quoted as we write it. Title rows may stand above it.
_HEADER = re.compile(
    rf'^(?:{_CELL}[,;\t])*?{_OURS}([,;\t])(?:{_CELL}\1)*?{_OURS}(?:\1|$)|\A"(?:{_NAME})"$',
    re.IGNORECASE | re.MULTILINE,
)
_BOOLEANS = {"true": True, "false": False, "": None, "1": True, "0": False}
_AGAIN = "read the dump as it was written, or have the spreadsheet import every column as text"


def _header(text: str) -> re.Match[str] | None:
    lines = re.split("\r\n|[\r\n]", text[:1000])[:6]
    return _HEADER.search("\n".join(line[:200] for line in lines)) if text[:1] not in "{[" else None


def has_header(file: File) -> bool:
    return _header(file.first_text) is not None


def csv_columns(file: File) -> dict[str, list[Any]]:
    header = _header(file.first_text)
    assert header, "`has_header` has found it"
    stream = io.StringIO(file.text().lstrip(" \t\r\n"), newline="")
    check_count(file, file.utf8.count(b"\n"))
    for _ in range(header.string.count("\n", 0, header.start())):
        stream.readline()
    reader = csv.reader(stream, delimiter=header[1] or ",", strict=True)
    try:
        names, *rows = [row for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise file.damaged(f"line {reader.line_num:,} is not valid CSV ({error})") from None
    names = [name.strip(' "').lower() for name in names]
    if odd := next((row for row in rows if len(row) != len(names)), None):
        raise file.error(
            f"the row of {quote(odd[0])} has {len(odd)} cells, not {len(names)}; {_AGAIN}"
        )
    cells = {name: [row[place] for row in rows] for place, name in enumerate(names)}
    return _typed(file, cells)


def _typed(file: File, cells: dict[str, list[str]]) -> dict[str, list[Any]]:
    """A cell that is not of its type stays as it is, for the caller to name."""
    columns: dict[str, list[Any]] = {name: cells[name] for name in ("kind",) if name in cells}
    for name, convert in {
        "id": int,
        "score": _number,
        "added": _boolean,
        "special": _boolean,
    }.items():
        if name in cells:
            columns[name] = [_or_as_it_is(convert, cell) for cell in cells[name]]
    if "hex" not in cells:  # `display` alone cannot say whether its apostrophe is a guard
        return columns
    shown: Sequence[str | None] = cells.get("display") or [None for _ in cells["hex"]]
    data = columns["bytes"] = [
        _bytes(file, *pair) for pair in zip(cells["hex"], shown, strict=True)
    ]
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


def _bytes(file: File, hex: str, shown: str | None) -> bytes:
    """`display` is the witness: a spreadsheet takes the hex `0909` for 909, and `2e20` for a power of ten."""
    with suppress(ValueError):
        data = bytes.fromhex(hex)
        if shown is None or display(data) in (shown, shown.removeprefix("'")):
            return data
    for reading in [] if shown is None else [shown.removeprefix("'"), shown]:
        with suppress(ValueError, VocabdumpError):
            if math.isclose(
                float(unescape(reading).hex()), _number(hex) or 0, rel_tol=_precision(hex)
            ):
                return unescape(reading)
    cells = f"the hex {quote(hex)}" + (
        " is not whole bytes" if shown is None else f" is not that of {quote(shown)}"
    )
    raise file.error(f"{cells}, so a spreadsheet or an editor has changed cells; {_AGAIN}")


def _precision(number: str) -> float:
    """A spreadsheet keeps 15 digits, and shows fewer when it writes an exponent."""
    digits = len(re.sub(r"\D", "", number.lower().partition("e")[0]))
    return 10.0 ** (1 - digits) if "e" in number.lower() else 1e-14


def _key(file: File, cell: str, data: bytes) -> str:
    """Every spelling keeps an apostrophe as it is, so one more than the bytes have is the guard."""
    own = data.lstrip(b" ")
    key = cell[1:] if len(cell) - len(cell.lstrip("'")) > len(own) - len(own.lstrip(b"'")) else cell
    line_ends = [key.count(end) for end in "\r\n"]
    if (data and not key) or (any(line_ends) and line_ends != [data.count(end) for end in b"\r\n"]):
        raise file.error(
            f"the token of {quote(display(data))} was changed, as when line ends are converted; {_AGAIN}"
        )
    return key
