"""Small pieces that the reports share."""

import os
from collections.abc import Iterable, Sequence

from vocabdump.terminal.columns import aligned, width, wrapped
from vocabdump.terminal.screen import current_screen, paint
from vocabdump.text.display import escape, printable
from vocabdump.text.utf8 import loose_text
from vocabdump.vocab import Token

_LABEL = 13
_LONGEST_NAME = 24


def paragraph(text: str, first: str = "", indent: int | None = None) -> list[str]:
    """Wrapped text, with `first` before its first line. Lines are for 80 columns, or for the terminal up to 100."""
    room = min(current_screen().width or 80, 100)
    return wrapped(printable(text), room, first, len(first) if indent is None else indent)


def section(label: str, text: str) -> list[str]:
    return labelled(label, paragraph(text, " " * _LABEL))


def labelled(label: str, lines: list[str]) -> list[str]:
    return [paint(label, "heading") + line[len(label) :] for line in lines[:1]] + lines[1:]


def indented(rows: list[list[str]], right: tuple[int, ...], label: str = "") -> list[str]:
    """A small table inside a section."""
    return labelled(label, [" " * _LABEL + line for line in aligned(rows, right, _LABEL)])


def by_reason(title: str, reasons: dict[str, str]) -> list[str]:
    """What was not checked, with each reason given once."""
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names.setdefault(reason, []).append(name)
    lines = [
        line
        for reason, each in names.items()
        for line in paragraph(f"{', '.join(each)}: {reason}", "  ", 4)
    ]
    return [paint(title, "heading"), *lines] if lines else []


def shown(token: Token, room: int = 40) -> str:
    """A token's id and text, cut to fit."""
    parts: list[str] = []
    for character in loose_text(token.bytes[: 4 * room]):
        room -= width(escape(character))
        if room < 0:
            return f'{token.id} "{"".join(parts)}"...'
        parts.append(escape(character))
    return f'{token.id} "{"".join(parts)}"'


def spans(pairs: Iterable[tuple[int, int]], style: str = "d", most: int = 8) -> str:
    texts = [
        f"{first:{style}}" + (f"-{last:{style}}" if last > first else "") for first, last in pairs
    ]
    return " ".join(texts[:most]) + (" ..." if len(texts) > most else "")


def runs(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """Rising numbers as the first and last of each unbroken run."""
    found: list[tuple[int, int]] = []
    for number in numbers:
        first = found.pop()[0] if found and found[-1][1] == number - 1 else number
        found.append((first, number))
    return found


def short_names(names: Sequence[str]) -> list[str]:
    """The last part of each path, where that tells them apart."""
    last = [os.path.basename(name.rstrip("/\\")) or name for name in names]
    chosen = last if len(set(last)) == len(set(names)) else names
    return [
        printable(name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :])
        for name in chosen
    ]
