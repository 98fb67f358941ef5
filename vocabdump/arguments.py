"""Check the arguments of the public calls, and name them as the caller knows them."""

import operator
import os
import reprlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, get_args

from vocabdump.errors import ArgumentTypeError, VocabdumpError

option_namer: ContextVar[Callable[[str, object], str] | None] = ContextVar(
    "option_namer", default=None
)


def option(name: str, value: object = None) -> str:
    """An argument as a message shows it. On the command line it is shown as a flag instead.

    >>> option("script"), option("sidecars", False)
    ('`script`', 'sidecars=False')
    """
    if namer := option_namer.get():
        return namer(name, value)
    return f"`{name}`" if value is None else f"{name}={value!r}"


def wrong_type(name: str, value: object, takes: str) -> ArgumentTypeError:
    return ArgumentTypeError(
        f"`{name}` takes {takes}, not the {type(value).__name__} {reprlib.repr(value)}"
    )


def check_type(name: str, value: object, types: Any, takes: str) -> None:
    if not isinstance(value, types):
        raise wrong_type(name, value, takes)


def check_flags(**flags: object) -> None:
    for name, value in flags.items():
        if isinstance(value, Iterable):  # such as "no", which would count as true
            raise wrong_type(name, value, "True or False")


def check_choice(name: str, value: object, choices: Any) -> None:
    """`choices` is a tuple or a Literal."""
    choices = get_args(choices) or choices
    if value not in choices:
        raise VocabdumpError(
            f"{option(name)} cannot be {reprlib.repr(value)}; choose from {', '.join(choices)}"
        )


def checked_path(path: str | os.PathLike[str]) -> str:
    name = os.fsdecode(path)
    with suppress(UnicodeEncodeError):
        if b"\0" not in os.fsencode(name):
            return name
    raise VocabdumpError(
        f"{name!r}: a path cannot hold a NUL or half of a surrogate pair; check the path"
    )


def listed(name: str, values: str | Iterable[str]) -> list[str]:
    """The names in an argument that takes several, given as a list or with commas.

    >>> listed("script", ["Han, Latin", "Thai"])
    ['Han', 'Latin', 'Thai']
    """
    given = strings(name, values, "a string, or a list of strings")
    return [part.strip() for value in given for part in value.replace("，", ",").split(",")]


def strings(name: str, values: str | Iterable[str], takes: str) -> list[str]:
    given = (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )
    if not all(isinstance(value, str) for value in given):
        raise wrong_type(name, values, takes)
    return given


def whole_numbers(name: str, values: Any, takes: str) -> list[int]:
    """Also from an array or a tensor. A mask of booleans is refused, and so are bytes."""
    try:
        given = list(values.tolist() if hasattr(values, "tolist") else values)
        if not isinstance(values, bytes | bytearray | memoryview) and bool not in set(
            map(type, given)
        ):
            return list(map(operator.index, given))
    except TypeError:
        pass
    raise wrong_type(name, values, takes)
