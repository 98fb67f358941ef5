"""The characters that the unfinished end of a token can start."""

from functools import cache
from typing import NamedTuple

from vocabdump.text.display import escape
from vocabdump.text.scripts import assigned, by_script, characters
from vocabdump.text.utf8 import points_starting_with

_EXAMPLES = 8


class Completions(NamedTuple):
    points: range
    scripts: tuple[str, ...]  # the one with the most characters first
    examples: str

    @property
    def span(self) -> str:
        return f"U+{self.points[0]:04X}-{self.points[-1]:04X}"


@cache
def completions(tail: bytes) -> Completions:
    r"""Describe the characters that an `unfinished_tail` can start.

    If only one byte is missing, `examples` has all of them, which is at most 64.

    >>> found = completions(b"\xe6\x9d")
    >>> found.span, found.scripts, "東" in found.examples
    ('U+6740-677F', ('Han',), True)
    """
    points = points_starting_with(tail)
    known = assigned(characters(points))
    scripts = by_script(known)
    largest_first = sorted(scripts, key=lambda name: -len(scripts[name]))
    step = 1 if len(points) <= 64 else len(known) // _EXAMPLES + 1
    spread = known[step // 2 :: step]
    examples = "".join(character for character in spread if escape(character) == character)
    return Completions(points, tuple(largest_first), examples)
