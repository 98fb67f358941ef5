"""Pick the texts out of a record.

A field is a path with dots, which may pass through lists.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError
from vocabdump.limits import MAX_JSON_NESTING
from vocabdump.notes import first_few

Fields = Mapping[str, Any]  # one record of a data set
_MOST_LISTED = 20
_DEEPEST = 6  # levels that are searched for the fields to suggest
_MEDIA = ("image", "audio", "video", "file")  # in the type of a part that has no text


class FieldError(VocabdumpError):
    """A record cannot be used. The problem continues a sentence about that record."""


def has_field(record: Fields, field: str) -> bool:
    try:
        return _follow(record, field) is not None
    except FieldError:  # picking its texts reports that
        return True


def texts_at(record: Fields, field: str) -> list[str | None]:
    """List the texts at a field. None stands for null, media, or what is missing in a list."""
    return [_text(value, field) for value in values_at(record, field)]


def values_at(record: Fields, field: str) -> list[Any]:
    values = _follow(record, field)
    if values is None:
        raise FieldError(f"has no field {field!r}")
    return values


def _text(value: object, field: str) -> str | None:
    match value:
        case str() | None:
            return value
        # These two are the parts of a message's content.
        case {"type": str(), "text": str(text)}:
            return text
        case {"type": str(type)} if field.endswith("content") and any(map(type.count, _MEDIA)):
            return None
    kind = "object" if isinstance(value, Mapping) else value.__class__.__name__
    kind = f"an {kind}" if kind[0].lower() in "aeiou" else f"a {kind}"
    raise FieldError(f"has {kind} in {field!r}, not a string")


def _follow(value: Any, path: str, depth: int = 0) -> list[Any] | None:
    """List the values that a path leads to, or return None if it leads nowhere."""
    if depth > MAX_JSON_NESTING:
        raise FieldError(
            f"has lists that are nested more than {MAX_JSON_NESTING} deep", "flatten them"
        )
    if is_list(value):
        found = [_follow(item, path, depth + 1) for item in value]
        if found and all(values is None for values in found):
            return None
        return [each for values in found for each in ([None] if values is None else values)]
    if not path or value is None:
        return [value]
    if not isinstance(value, Mapping):
        return None
    if path in value:  # a name may itself contain a dot
        return _follow(value[path], "", depth)
    if path == "content.text" and isinstance(value.get("content"), str):  # in place of its parts
        return [value["content"]]
    name, _, rest = path.partition(".")
    return _follow(value[name], rest, depth) if name in value else None


def is_list(value: object) -> bool:
    """Tell whether a value is a list, or an array as pandas keeps one in a cell."""
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def field_advice(record: Fields, chat: bool = False) -> str:
    """Advise the fields of a record that would work."""
    fields = list(dict.fromkeys(_text_fields(record, "", _DEEPEST)))
    if chat:
        fields = [name[:-5] for name in fields if name.endswith((".role", ".from"))]
    if not fields:
        return f"none of its fields contains {'messages' if chat else 'text'}"
    return f"give {option('field')} one of: {first_few(fields, _MOST_LISTED)}"


def _text_fields(value: Any, path: str, depth: int) -> Iterator[str]:
    if isinstance(value, str | None):
        yield path
    elif depth and isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _text_fields(inner, f"{path}.{name}" if path else str(name), depth - 1)
    elif depth and is_list(value):
        for item in value:
            yield from _text_fields(item, path, depth - 1)
