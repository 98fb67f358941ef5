"""Small pieces that the reports share."""

import textwrap
from collections.abc import Iterable

from vocabdump.text.display import escape, printable
from vocabdump.text.utf8 import loose_text
from vocabdump.vocab import Token
from vocabdump.writers.table import aligned, width

WIDTH = 100
_LABEL = 13


def paragraph(text: str, first: str = "", indent: int | None = None) -> list[str]:
    """Wrapped text, with `first` before its first line."""
    rest = " " * (len(first) if indent is None else indent)
    return textwrap.wrap(
        printable(text),
        WIDTH,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def section(label: str, text: str) -> list[str]:
    return paragraph(text, label.ljust(_LABEL))


def indented(rows: list[list[str]], right: tuple[int, ...], label: str = "") -> list[str]:
    """A small table inside a section."""
    return [("" if number else label).ljust(_LABEL) + line for number, line in enumerate(aligned(rows, right))]


def by_reason(title: str, reasons: dict[str, str]) -> list[str]:
    """What was not checked, with each reason given once."""
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names.setdefault(reason, []).append(name)
    lines = [line for reason, each in names.items() for line in paragraph(f"{', '.join(each)}: {reason}", "  ", 4)]
    return [title, *lines] if lines else []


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
    texts = [f"{first:{style}}" + (f"-{last:{style}}" if last > first else "") for first, last in pairs]
    return " ".join(texts[:most]) + (" ..." if len(texts) > most else "")


def runs(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """Rising numbers as the first and last of each unbroken run."""
    found: list[tuple[int, int]] = []
    for number in numbers:
        first = found.pop()[0] if found and found[-1][1] == number - 1 else number
        found.append((first, number))
    return found
