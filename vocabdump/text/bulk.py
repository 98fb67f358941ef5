"""Find the few interesting strings among many with one regex pass, not one call per string."""

import re
from collections.abc import Sequence
from itertools import accumulate, repeat

# A lone surrogate: it occurs neither in valid text nor in what `surrogateescape` makes of bad bytes.
SEPARATOR = "\ud800"


def rows_in(joined: str, pattern: re.Pattern[str], separator: str = SEPARATOR) -> list[int]:
    """In which of some joined strings `pattern` matches. It has no groups, and never matches a separator."""
    before_each_match = pattern.split(joined)[:-1]
    return list(dict.fromkeys(accumulate(map(str.count, before_each_match, repeat(separator)))))


def rows_matching(pattern: re.Pattern[str], strings: Sequence[str]) -> list[int]:
    """The positions of the strings in which `pattern` matches.

    >>> rows_matching(re.compile("b"), ["a", "bb", "cb"])
    [1, 2]
    """
    return rows_in(SEPARATOR.join(strings), pattern)
