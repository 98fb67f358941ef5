"""Notes: what a result says besides its data. To a user of the library, each is a plain string."""

from collections.abc import Callable, Sequence
from typing import Literal, Self, TypeVar

Level = Literal["error", "warning", "note"]
T = TypeVar("T")


class Note(str):
    """A note that knows its level. As a string it starts with that level, as in "warning: ..."."""

    level: Level
    text: str

    def __new__(cls, level: Level, text: str) -> Self:
        note = super().__new__(cls, f"{level}: {text}")
        note.level = level
        note.text = text
        return note

    def __getnewargs__(self) -> tuple[Level, str]:  # type: ignore[override]
        return self.level, self.text


LoudWarning = Note  # the name that some notes have in a pickled `Counts` of version 2


def warning(text: str) -> Note:
    return Note("warning", text)


def is_warning(note: str) -> bool:
    return isinstance(note, Note) and note.level == "warning"


def about(source: str, note: str) -> str:
    """Name the source that a note is about. One with a level is left alone, to keep that level."""
    return note if isinstance(note, Note) else f"{source}: {note}"


def and_more(total: int, shown: int) -> str:
    """Say how many items a shortened list leaves out.

    >>> "a, b" + and_more(5, 2), "a, b" + and_more(2, 2)
    ('a, b and 3 more', 'a, b')
    """
    return f" and {total - shown:,} more" if total > shown else ""


def first_few(items: Sequence[T], most: int, name: Callable[[T], str] = str) -> str:
    """Name the first items of a list, and say how many more it has.

    >>> first_few([10, 11, 12], 2, hex)
    '0xa, 0xb and 1 more'
    """
    return ", ".join(map(name, items[:most])) + and_more(len(items), most)


def plural(count: int, noun: str) -> str:
    """Write a number with its noun.

    >>> plural(1, "token"), plural(1200, "token")
    ('1 token', '1,200 tokens')
    """
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
