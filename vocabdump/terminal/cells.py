"""Write the values of a record as the cells of a table. Nothing in them can control a terminal."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from vocabdump.terminal.screen import paint
from vocabdump.text.display import escape
from vocabdump.vocab.columns import Column

BOOLEANS = {True: "true", False: "false", None: "null"}
_MOST_SCRIPTS = 3
_ESCAPES = re.compile(r"(?P<bytes>(?:\\x..)+)|\\.")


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


def _plain(value: object) -> str:
    return "null" if value is None else escape(str(value))


_BY_NAME: dict[str, Callable[[Any], str]] = {
    "display": '"{}"'.format,  # this and the pieces are already escaped
    "pieces": lambda pieces: '"' + "|".join(pieces) + '"',
    "token": _key,
    "text": _quoted,
    "word": _quoted,
    "character": _quoted,
    "scripts": _scripts,
}
_BY_TYPE: dict[str, Callable[[Any], str]] = {
    "bool": BOOLEANS.__getitem__,
    "hex": str,
    "ints": lambda numbers: " ".join(map(str, numbers)) or "-",
    "texts": lambda texts: " ".join(map(_quoted, texts)) or "-",
    "float": lambda number: "null" if number is None else f"{number:.7g}",
}


def cells_of(column: Column, values: Sequence[Any]) -> list[str]:
    write = _BY_NAME.get(column.name.removesuffix("_b")) or _BY_TYPE.get(column.type, _plain)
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
