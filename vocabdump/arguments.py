"""Check the arguments of the public calls, and name them as the caller knows them."""

import operator
import os
import reprlib
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, get_args

from vocabdump.errors import ArgumentTypeError, VocabdumpError
from vocabdump.reporter import current_reporter


def option(name: str, value: object = None) -> str:
    """Write an argument for a message: as a keyword in Python, as a flag on the command line.

    >>> option("script"), option("sidecars", False)
    ('`script`', 'sidecars=False')
    """
    return current_reporter().option(name, value)


def wrong_type(name: str, value: object, takes: str) -> ArgumentTypeError:
    return ArgumentTypeError(
        f"`{name}` takes {takes}, not the {type(value).__name__} {reprlib.repr(value)}"
    )


def check_type(name: str, value: object, types: Any, takes: str) -> None:
    if not isinstance(value, types):
        raise wrong_type(name, value, takes)


def check_flags(**flags: object) -> None:
    """Refuse a flag that is given as a string or a list."""
    for name, value in flags.items():
        if isinstance(value, Iterable):  # such as "no", which would count as true
            raise wrong_type(name, value, "True or False")


def check_choice(name: str, value: object, choices: Any) -> None:
    """Refuse a value that is not among the choices, which are a tuple or a Literal."""
    choices = get_args(choices) or choices
    if value not in choices:
        raise VocabdumpError(
            f"{option(name)} cannot be {reprlib.repr(value)}", f"choose from {', '.join(choices)}"
        )


def checked_path(path: str | os.PathLike[str]) -> str:
    """Return a path as a string, and refuse one that no file can have."""
    name = os.fsdecode(path)
    with suppress(UnicodeEncodeError):
        if b"\0" not in os.fsencode(name):
            return name
    raise VocabdumpError(
        "a path cannot contain a NUL or half of a surrogate pair",
        "check the path",
        subject=repr(name),
    )


def listed(name: str, values: str | Iterable[str]) -> list[str]:
    """Split an argument that takes several names, given as a list or with commas.

    >>> listed("script", ["Han, Latin", "Thai"])
    ['Han', 'Latin', 'Thai']
    """
    names = []
    for value in strings(name, values, "a string, or a list of strings"):
        parts = value.replace("，", ",").split(",")
        names += [part.strip() for part in parts]
    return names


def strings(name: str, values: str | Iterable[str], takes: str) -> list[str]:
    """Return one string, or several, as a list."""
    if isinstance(values, str):
        return [values]
    if isinstance(values, Iterable):
        given = list(values)
        if all(isinstance(value, str) for value in given):
            return given
    raise wrong_type(name, values, takes)


def whole_numbers(name: str, values: Any, takes: str) -> list[int]:
    """Return the integers of a list, an array or a tensor. Booleans and bytes are refused."""
    is_bytes = isinstance(values, bytes | bytearray | memoryview)
    with suppress(TypeError):
        given = list(values.tolist() if hasattr(values, "tolist") else values)
        if not is_bytes and bool not in set(map(type, given)):
            return list(map(operator.index, given))
    raise wrong_type(name, values, takes)
