"""Pick the texts out of a record. A field is a path with dots, which may pass through lists."""

from collections.abc import Iterator, Mapping
from typing import Any

from vocabdump.arguments import option
from vocabdump.notes import first_few

_MOST_LISTED = 20
_DEEPEST = 6  # levels that are searched for the fields to suggest


class FieldError(Exception):
    """A field does not lead to text. The message continues a sentence about the record."""


def values_at(record: Mapping[str, Any], field: str) -> list[str | None]:
    """List the texts at a field. None stands for a value that is null, or is missing in a list."""
    value = record.get(field)
    if isinstance(value, str):  # the usual case
        return [value]
    values = _follow(record, field)
    if values is None:
        raise FieldError(f"has no field {field!r}")
    for value in values:
        if not isinstance(value, str | None):
            kind = "an object" if isinstance(value, Mapping) else f"a {type(value).__name__}"
            raise FieldError(f"has {kind} in {field!r}, not a string")
    return values


def _follow(value: Any, path: str) -> list[Any] | None:
    """List the values that a path leads to, or return None if it leads nowhere."""
    if _is_list(value):
        found = [_follow(item, path) for item in value]
        if found and all(values is None for values in found):
            return None
        return [each for values in found for each in ([None] if values is None else values)]
    if not path or value is None:
        return [value]
    if not isinstance(value, Mapping):
        return None
    if path in value:  # a name may itself contain a dot
        return _follow(value[path], "")
    name, _, rest = path.partition(".")
    return _follow(value[name], rest) if name in value else None


def _is_list(value: object) -> bool:
    """Tell whether a value is a list, or an array as pandas keeps one in a cell."""
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def field_advice(record: Mapping[str, Any]) -> str:
    """Advise the fields of a record that would work."""
    fields = list(dict.fromkeys(_text_fields(record, "", _DEEPEST)))
    if not fields:
        return "none of its fields contains text"
    listed = first_few(fields, _MOST_LISTED)
    return f"give {option('field')} one of: {listed}"


def _text_fields(value: Any, path: str, depth: int) -> Iterator[str]:
    if isinstance(value, str | None):
        yield path
    elif depth and isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _text_fields(inner, f"{path}.{name}" if path else str(name), depth - 1)
    elif depth and _is_list(value):
        for item in value:
            yield from _text_fields(item, path, depth - 1)
