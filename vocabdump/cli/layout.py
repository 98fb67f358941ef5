"""The layout that all reports share, in lines that are safe on a terminal."""

import os
from collections.abc import Iterable, Sequence

from vocabdump.terminal import Styled, aligned, current_screen, paint, width, wrapped
from vocabdump.text.display import escape, printable
from vocabdump.text.utf8 import loose_text
from vocabdump.vocab import Token

_LABEL = 13  # the width of a section's label
_LONGEST_NAME = 24


def text_width() -> int:
    """Return the width of running text: 80 columns, or the terminal's up to 100."""
    return min(current_screen().width or 80, 100)


def paragraph(text: str, first: str = "", indent: int | None = None) -> list[str]:
    """Wrap a text, with `first` before its first line."""
    return wrapped(printable(text), text_width(), first, len(first) if indent is None else indent)


def separated(blocks: Iterable[list[str]]) -> list[str]:
    """Join blocks of lines with a blank line between them, and skip those that are empty."""
    lines: list[str] = []
    for block in filter(None, blocks):
        if lines:
            lines.append("")
        lines += block
    return lines


def headings(names: Iterable[str]) -> list[str]:
    return [Styled(name, "heading") for name in names]


def section(label: str, text: str) -> list[str]:
    return labelled(label, paragraph(text, " " * _LABEL))


def unwrapped(label: str, text: str) -> list[str]:
    """Write a section whose text must stay on one line."""
    return labelled(label, [" " * _LABEL + text])


def labelled(label: str, lines: list[str]) -> list[str]:
    """Write a label into the indent of the first line."""
    if not lines:
        return []
    return [paint(label, "heading") + lines[0][len(label) :], *lines[1:]]


def indented(rows: list[list[str]], right: tuple[int, ...], label: str = "") -> list[str]:
    """Lay out a small table inside a section."""
    return labelled(label, [" " * _LABEL + line for line in aligned(rows, right, _LABEL)])


def by_reason(title: str, reasons: dict[str, str], most: int | None = None) -> list[str]:
    """List what was not checked, with each reason given once. Over `most` names are counted."""
    if not reasons:
        return []
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names.setdefault(reason, []).append(name)
    lines = [paint(title, "heading")]
    for reason, alike in names.items():
        which = f"{len(alike)} checks" if most and len(alike) > most else ", ".join(alike)
        lines += paragraph(f"{which}: {reason}", "  ", 4)
    return lines


def quoted_text(token: Token, room: int = 40) -> str:
    """Quote a token's text, cut to fit this many columns."""
    text = ""
    for character in map(escape, loose_text(token.bytes[: 4 * room])):
        room -= width(character)
        if room < 0:
            return f'"{text}"...'
        text += character
    return f'"{text}"'


def shown(token: Token, room: int = 40) -> str:
    """Write a token's id and its text."""
    return f"{token.id} {quoted_text(token, room)}"


def spans(pairs: Iterable[tuple[int, int]], style: str = "d", most: int = 8) -> str:
    """Write ranges of numbers, such as `1-5 9`."""
    texts = [
        f"{first:{style}}" if first == last else f"{first:{style}}-{last:{style}}"
        for first, last in pairs
    ]
    if len(texts) > most:
        texts[most:] = ["..."]
    return " ".join(texts)


def runs(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """Group rising numbers into unbroken runs, each given by its first and last number."""
    found: list[tuple[int, int]] = []
    for number in numbers:
        if found and found[-1][1] == number - 1:
            found[-1] = found[-1][0], number
        else:
            found.append((number, number))
    return found


def short_names(names: Sequence[str]) -> list[str]:
    """Shorten paths to their last part, if that still tells them apart."""
    last_parts = [os.path.basename(name.rstrip("/\\")) or name for name in names]
    chosen = last_parts if len(set(last_parts)) == len(set(names)) else names
    return [
        printable(name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :])
        for name in chosen
    ]
