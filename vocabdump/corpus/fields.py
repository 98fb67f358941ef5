"""Pick the texts or the chat out of a record.

A field is a path with dots, which may pass through lists.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from vocabdump.arguments import option
from vocabdump.notes import first_few, with_article

Record = Mapping[str, Any]
_MOST_LISTED = 20
_DEEPEST = 6  # levels that are searched for the fields to suggest
_MEDIA = ("image", "audio", "video", "file")  # in the type of a part that has no text
_SHAREGPT_ROLES = {
    **dict.fromkeys(["human", "user"], "user"),
    **dict.fromkeys(["gpt", "chatgpt", "assistant", "model"], "assistant"),
    **dict.fromkeys(["observation", "tool"], "tool"),
    "system": "system",
}


class FieldError(Exception):
    """A field does not lead to text. The message continues a sentence about the record."""


class Conversation(NamedTuple):
    messages: list[Record]
    tools: list[Record] | None


def has_field(record: Record, field: str) -> bool:
    return _follow(record, field) is not None


def texts_at(record: Record, field: str) -> list[str | None]:
    """List the texts at a field. None stands for null, media, or what is missing in a list."""
    values = _follow(record, field)
    if values is None:
        raise FieldError(f"has no field {field!r}")
    return [_text(value, field) for value in values]


def _text(value: object, field: str) -> str | None:
    match value:
        case str() | None:
            return value
        # These two are the parts of a message's content.
        case {"type": str(), "text": str(text)}:
            return text
        case {"type": str(type)} if field.endswith("content") and any(map(type.count, _MEDIA)):
            return None
    kind = "an object" if isinstance(value, Mapping) else with_article(value.__class__.__name__)
    raise FieldError(f"has {kind} in {field!r}, not a string")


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
    if path == "content.text" and isinstance(value.get("content"), str):  # in place of its parts
        return [value["content"]]
    name, _, rest = path.partition(".")
    return _follow(value[name], rest) if name in value else None


def _is_list(value: object) -> bool:
    """Tell whether a value is a list, or an array as pandas keeps one in a cell."""
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def conversation_at(record: Record, field: str) -> Conversation | None:
    """Return the chat at a field, with the record's tools, or None if the field is null."""
    values = _follow(record, field)
    if values is None:
        raise FieldError(f"has no field {field!r}")
    if len(values) == 1 and values[0] is None:
        return None
    messages = _objects(values, f"messages in {field!r}")
    if not messages:
        raise FieldError(f"has no messages in {field!r}")
    tools = record.get("tools")
    if tools is None or (isinstance(tools, str) and not tools.strip()):
        return Conversation(list(map(_message, messages)), None)
    tools = _objects(list(tools) if _is_list(tools) else [tools], "objects in 'tools'")
    return Conversation(list(map(_message, messages)), tools)


def _objects(values: list[Any], what: str) -> list[Record]:
    """Check a list of objects. Tables often store such a list as one string of JSON."""
    objects: Any = values
    if len(values) == 1 and isinstance(values[0], str):
        try:
            objects = json.loads(values[0])
        except (ValueError, RecursionError):
            objects = None
    if not isinstance(objects, list) or not all(isinstance(each, Mapping) for each in objects):
        raise FieldError(f"does not have a list of {what}")
    return objects


def _message(message: Record) -> Record:
    """Turn a message of ShareGPT into the usual form."""
    if message.get("role") is not None:
        return message
    if "from" not in message or "value" not in message:
        raise FieldError("has a message with neither 'role' nor 'from' and 'value'")
    role = _SHAREGPT_ROLES.get(str(message["from"]).lower())
    if role is None:
        raise FieldError(f"has a message from {message['from']!r}, whose role is not known")
    return {"role": role, "content": message["value"]}


def field_advice(record: Record, chat: bool = False) -> str:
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
    elif depth and _is_list(value):
        for item in value:
            yield from _text_fields(item, path, depth - 1)
