"""Convert many short strings in one call, where that is several times as fast as a call each."""

from collections.abc import Callable, Sequence
from typing import TypeVar

From = TypeVar("From", str, bytes)
To = TypeVar("To", str, bytes)


def convert_joined(
    convert: Callable[[From], To], items: Sequence[From], joint: From, cut: To
) -> list[To] | None:
    """Join the items, convert them together, and split the result again.

    `cut` is what `joint` is converted to. None means that the items must be converted one by one,
    because one of them contains the joint or cannot be converted.

    >>> convert_joined(str.encode, ["a", "b"], ",", b",")
    [b'a', b'b']
    >>> convert_joined(str.encode, ["a", ","], ",", b",") is None
    True
    """
    try:
        converted = convert(joint.join(items)).split(cut)
    except UnicodeError:
        return None
    return converted if len(converted) == len(items) else None
