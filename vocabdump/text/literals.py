"""Python's string and bytes literals, read without running anything."""

import re
import warnings

_BYTES = re.compile(r"""b(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")""")


def literal(source: str) -> object:
    """Return the value of a Python literal, or None if it is not one."""
    import ast

    try:
        with warnings.catch_warnings(action="ignore"):  # Python warns of unknown escapes
            return ast.literal_eval(source)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None


def bytes_of_repr(text: str) -> bytes | None:
    r"""Return the bytes that have this repr, or None if it is not a repr of bytes.

    >>> bytes_of_repr("b'\\xe4a'"), bytes_of_repr("b'a' * 9")
    (b'\xe4a', None)
    """
    value = literal(text) if _BYTES.fullmatch(text) else None
    return value if isinstance(value, bytes) else None
