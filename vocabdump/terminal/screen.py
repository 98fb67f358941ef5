"""The terminal that output for people is laid out for: its width, and whether it shows colour."""

from contextvars import ContextVar
from typing import Literal, NamedTuple, Self

Style = Literal[
    "heading", "faint", "stray", "special", "match", "cut", "good", "error", "warning", "note"
]
_CODES: dict[Style, str] = {
    "heading": "1",
    "faint": "2",
    "stray": "33",
    "special": "35",
    "match": "1;32",
    "cut": "36",
    "good": "32",
    "error": "1;31",
    "warning": "1;33",
    "note": "36",
}


class Screen(NamedTuple):
    width: int | None = None  # None: a file or a pipe, for which nothing is cut
    colour: bool = False


screen: ContextVar[Screen] = ContextVar("screen")


def current() -> Screen:
    return screen.get(Screen())


def coloured(text: str, style: Style) -> str:
    return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if text else text


def paint(text: str, style: Style | None) -> str:
    return coloured(text, style) if style and current().colour else text


class Styled(str):
    """A cell that is painted once it has been aligned."""

    style: Style

    def __new__(cls, text: str, style: Style) -> Self:
        styled = super().__new__(cls, text)
        styled.style = style
        return styled
