"""Read a pandas Series of ids."""

import re

from vocabdump.errors import VocabdumpError
from vocabdump.paste.items import Form, ItemRow, Pasted, Unreadable

_FOOTER = re.compile(r"(?:Name: (?P<name>.*?), )?(?P<cut>Length: \d+, )?dtype: (?P<type>\w+)")
_ROW = re.compile(r"(?P<index>\S++(?: \S++)*+) {2,}+(?P<value>-?\d{1,19})")
_ADVICE = "print it with .tolist()"


def series(lines: list[str]) -> Pasted | None:
    """Read a Series of ids, or return None if the lines are something else."""
    lines = [line.strip() for line in lines if line.strip() and not line.startswith(">>>")]
    footer = _FOOTER.fullmatch(lines[-1]) if lines else None
    if footer is None:
        _refuse_bare_index(lines)
        return None
    _check_footer(footer)
    note = "read as a pandas Series; its index was left out"
    return Pasted([_values(lines[:-1])], Form.IDS, (note,), labelled=True)


def _refuse_bare_index(lines: list[str]) -> None:
    """Refuse two aligned columns of numbers, of which the first counts up from 0."""
    for number, line in enumerate(lines):
        row = _ROW.fullmatch(line)
        if row is None or row["index"] != str(number):
            return
    if len(lines) > 1:
        raise VocabdumpError(
            "the first column of the input counts up from 0, so it may be an index and not ids",
            f"{_ADVICE}, or put the ids on one line",
        )


def _check_footer(footer: re.Match[str]) -> None:
    if "int" not in footer["type"].lower():
        raise Unreadable(f"the input is a pandas Series of {footer['type']}, not of ids", _ADVICE)
    if footer["cut"]:
        raise VocabdumpError("the input is a pandas Series that was shortened", _ADVICE)
    if footer["name"] == "count":
        raise VocabdumpError("the input is a pandas Series of counts", "print its .index.tolist()")


def _values(lines: list[str]) -> ItemRow:
    rows = list(map(_ROW.fullmatch, lines))
    if len(rows) > 1 and rows[0] is None:  # the name of the index
        del rows[0]
    ids: ItemRow = [int(row["value"]) for row in rows if row]
    if not ids or len(ids) < len(rows):
        raise VocabdumpError("the input ends like a pandas Series, but has other lines", _ADVICE)
    return ids
