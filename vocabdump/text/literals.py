"""Python's string and bytes literals, read without running anything."""

import re
import warnings

_BYTES = re.compile(r"""b(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")""")


def literal(source: str) -> object:
    """The value of a literal; None if it is not one."""
    import ast

    try:
        with warnings.catch_warnings(action="ignore"):  # of an escape that Python does not know
            return ast.literal_eval(source)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None


def bytes_of_repr(text: str) -> bytes | None:
    r"""The bytes of which this is the repr, if it is one.

    >>> bytes_of_repr("b'\\xe4a'"), bytes_of_repr("b'a' * 9")
    (b'\xe4a', None)
    """
    value = literal(text) if _BYTES.fullmatch(text) else None
    return value if isinstance(value, bytes) else None
