"""What the terminal can do: its width, and colour."""

import os
import sys
from typing import Literal, Self, TextIO

from vocabdump.reporter import Screen, current_reporter

Style = Literal[
    "heading", "faint", "undecodable", "special", "match", "cut", "good", "error", "warning", "note"
]
_CODES: dict[Style, str] = {
    "heading": "1",
    "faint": "2",
    "undecodable": "33",
    "special": "35",
    "match": "1;32",
    "cut": "36",
    "good": "32",
    "error": "1;31",
    "warning": "1;33",
    "note": "36",
}


def current_screen() -> Screen:
    return current_reporter().screen


def standard_screen() -> Screen:
    """Measure the terminal that standard output goes to."""
    import shutil

    width = shutil.get_terminal_size().columns
    if os.name == "nt":  # a Windows console wraps a line that reaches its last column
        width -= 1
    return Screen(width, shows_colour(sys.stdout))


def shows_colour(stream: TextIO) -> bool:
    """Tell whether a stream shows colour. On Windows, turn colour on."""
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not stream.isatty():
        return False
    if sys.platform == "win32":  # a console reads escape sequences only after it is asked to
        import ctypes
        import msvcrt

        handle = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
        mode = ctypes.c_ulong()
        console = ctypes.windll.kernel32
        if not console.GetConsoleMode(handle, ctypes.byref(mode)):
            return False
        virtual_terminal_processing = 4
        return bool(console.SetConsoleMode(handle, mode.value | virtual_terminal_processing))
    return True


def coloured(text: str, style: Style) -> str:
    return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if text else text


def paint(text: str, style: Style | None) -> str:
    """Colour a text, if the screen shows colour."""
    if style and current_screen().colour:
        return coloured(text, style)
    return text


class Styled(str):
    """A cell that is painted once it has been aligned."""

    style: Style

    def __new__(cls, text: str, style: Style) -> Self:
        styled = super().__new__(cls, text)
        styled.style = style
        return styled
