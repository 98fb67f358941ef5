"""Which characters a token that ends inside one can be the start of."""

from functools import cache
from typing import NamedTuple

from vocabdump.text.scripts import assigned, by_script, characters
from vocabdump.text.utf8 import escape, opens

_EXAMPLES = 8


class Opening(NamedTuple):
    points: range
    scripts: tuple[str, ...]  # the one with the most characters first
    examples: str

    @property
    def span(self) -> str:
        return f"U+{self.points[0]:04X}-{self.points[-1]:04X}"


@cache
def opening(tail: bytes) -> Opening:
    r"""Describe an `unfinished_tail`. If it lacks only one byte, `examples` has all it can become (up to 64).

    >>> found = opening(b"\xe6\x9d")
    >>> found.span, found.scripts, "東" in found.examples
    ('U+6740-677F', ('Han',), True)
    """
    points = opens(tail)
    known = assigned(characters(points))
    scripts = by_script(known)
    step = 1 if len(points) <= 64 else len(known) // _EXAMPLES + 1
    examples = "".join(character for character in known[step // 2 :: step] if escape(character) == character)
    return Opening(points, tuple(sorted(scripts, key=lambda name: -len(scripts[name]))), examples)
