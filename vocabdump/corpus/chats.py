"""Pick the chats out of a record, with all that the record gives to the chat template."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from vocabdump.corpus.fields import FieldError, Fields, is_list, values_at

_VARIABLES = ("documents", "add_generation_prompt")
_NOT_RENDERED = ("functions", "continue_final_message", "chat_template")
# What a record may say about its chats, besides their messages.
CHAT_KEYS = ("system", "tools", "chat_template_kwargs", *_VARIABLES, *_NOT_RENDERED)
_SHAREGPT_ROLES = {
    **dict.fromkeys(["human", "user"], "user"),
    **dict.fromkeys(["gpt", "chatgpt", "assistant", "model"], "assistant"),
    **dict.fromkeys(["observation", "tool"], "tool"),
    "system": "system",
}
_CONVERT = "convert it to the form of transformers, with 'tools' and 'tool_calls'"


class Conversation(NamedTuple):
    """The arguments of one call of `apply_chat_template`."""

    messages: Sequence[Fields]
    tools: Sequence[Fields] | None = None
    variables: Fields = {}  # noqa: RUF012 (the others, such as `add_generation_prompt`)
    template: str | None = None  # its name; None chooses as transformers does


def conversations_in(record: Fields, fields: Sequence[str]) -> list[Conversation]:
    """List a record's chats, one for each field that is not null.

    A field that starts with the assistant's turn continues the chat of the first field.
    """
    first, *others = (_messages_at(record, field) for field in fields)
    answers = [each for each in others if each and each[0]["role"] == "assistant"]
    chats = [first + answer for answer in answers] or [first]
    chats += [each for each in others if each not in answers]
    variables = _variables(record)
    tools = _objects(variables.pop("tools", record.get("tools")), "objects in 'tools'")
    found = [Conversation(_with_system(chat, record), tools, variables) for chat in chats if chat]
    _check_plain_data(found)
    return found


def _messages_at(record: Fields, field: str) -> list[Fields]:
    values = values_at(record, field)
    if len(values) == 1 and values[0] is None:
        return []
    messages = _objects(values, f"messages in {field!r}")
    if not messages:
        raise FieldError(f"has no messages in {field!r}")
    return list(map(_message, messages))


def _parsed(value: Any) -> Any:
    """Parse a string of JSON, in which tables often store a nested value. A blank one is null."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value.strip() or "null")
    return value


def _objects(value: Any, what: str) -> list[Fields] | None:
    """Read a list of objects, or null. The list, or each object, may be a string of JSON."""
    value = _parsed(value)
    if value is None:
        return None
    objects = list(value) if is_list(value) else [value]
    if set(map(type, objects)) == {dict}:  # the usual case
        return objects
    objects = list(map(_parsed, objects))
    if len(objects) == 1 and isinstance(objects[0], list):
        objects = objects[0]
    if not all(isinstance(each, Mapping) for each in objects):
        raise FieldError(f"does not have a list of {what}")
    return objects


def _message(message: Fields) -> Fields:
    """Check a message, and turn one of ShareGPT into the usual form."""
    if message.get("function_call") is not None:
        raise FieldError("has a message with 'function_call', which is not rendered", _CONVERT)
    if message.get("role") is not None:
        return message
    if "from" not in message or "value" not in message:
        raise FieldError("has a message with neither 'role' nor 'from' and 'value'")
    role = _SHAREGPT_ROLES.get(str(message["from"]).lower())
    if role is None:
        raise FieldError(f"has a message from {message['from']!r}, which is not rendered", _CONVERT)
    rest = {key: value for key, value in message.items() if key not in ("from", "value")}
    return rest | {"role": role, "content": message["value"]}


def _with_system(messages: list[Fields], record: Fields) -> list[Fields]:
    system = record.get("system")
    if system is None or len(system if is_list(system) else str(system)) == 0:
        return messages
    if messages[0]["role"] != "system":
        return [{"role": "system", "content": system}, *messages]
    if messages[0].get("content") != system:
        raise FieldError("has a 'system' and another system message", "keep one of them")
    return messages


def _variables(record: Fields) -> dict[str, Any]:
    """Collect what the template gets besides the messages. A null is as if it were not there."""
    if not any(key in record for key in CHAT_KEYS):
        return {}
    kwargs = _parsed(record.get("chat_template_kwargs"))
    if not isinstance(kwargs, Mapping | None):
        raise FieldError("has a 'chat_template_kwargs' that is not an object", "correct it")
    given = {key: _parsed(record.get(key)) for key in (*_VARIABLES, *_NOT_RENDERED)}
    given |= kwargs or {}
    for key in (*_NOT_RENDERED, "messages"):
        value = given.pop(key, None)
        if len(value) if is_list(value) else value:
            raise FieldError(
                f"has {key!r}, which is not rendered",
                _CONVERT if key == "functions" else "remove it",
            )
    return {key: value for key, value in given.items() if value is not None}


def _check_plain_data(chats: list[Conversation]) -> None:
    try:
        msgspec.json.encode(chats, enc_hook=lambda array: array.tolist())
    except UnicodeEncodeError:
        raise FieldError("contains half of a surrogate pair", "repair or remove it") from None
    except (AttributeError, TypeError, ValueError, RecursionError) as error:
        raise FieldError(
            f"has a chat that is not plain data ({error})",
            "use only strings, numbers, lists and dicts",
        ) from None
