"""Find the few interesting strings among many with one regex pass, not one call per string."""

import re
from collections.abc import Sequence

# A lone surrogate: it occurs neither in valid text nor in what `surrogateescape` makes of bad bytes.
SEPARATOR = "\ud800"


def rows_matching(pattern: re.Pattern[str], strings: Sequence[str]) -> list[int]:
    """The positions of the strings in which `pattern` matches. It must not match across a SEPARATOR.

    >>> rows_matching(re.compile("b"), ["a", "bb", "cb"])
    [1, 2]
    """
    joined = SEPARATOR.join(strings) + SEPARATOR
    rows = []
    row = start = 0
    while match := pattern.search(joined, start):
        row += joined.count(SEPARATOR, start, match.start())
        rows.append(row)
        start = joined.index(SEPARATOR, match.start()) + 1
        row += 1
    return rows
