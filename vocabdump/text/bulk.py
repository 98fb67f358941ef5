"""Convert many short strings in one call. It is used only where that is several times as fast as a call for each."""

from collections.abc import Callable, Sequence
from typing import TypeVar

From = TypeVar("From", str, bytes)
To = TypeVar("To", str, bytes)


def convert_joined(
    convert: Callable[[From], To], items: Sequence[From], joint: From, cut: To
) -> list[To] | None:
    """Join the items, convert them together, and split the result at `cut`, which is what `joint` becomes.

    None means that they must be converted one by one: an item holds the joint, or cannot be converted.

    >>> convert_joined(str.encode, ["a", "b"], ",", b","), convert_joined(str.encode, ["a", ","], ",", b",")
    ([b'a', b'b'], None)
    """
    try:
        converted = convert(joint.join(items)).split(cut)
    except UnicodeError:
        return None
    return converted if len(converted) == len(items) else None
