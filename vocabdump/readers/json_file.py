"""A file's content as JSON, or a message that says what is wrong with it."""

import codecs
import json
import re
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from vocabdump.errors import VocabdumpError
from vocabdump.limits import MAX_JSON_NESTING, MAX_TOKENS
from vocabdump.readers.checks import check_count
from vocabdump.sources.file import AGAIN, File

T = TypeVar("T")
_CHUNK = 2**16


def parse_object(file: File, shape: type[T]) -> T | None:
    """A large file's JSON object, or None if it holds none. What a Struct leaves out is checked, but not built."""
    if shape not in file.parsed and file.first_text.startswith("{"):
        if (
            len(file.utf8) > 5 * MAX_TOKENS
        ):  # so many entries could take all the memory before they are counted
            check_count(file, file.utf8.count(b":"))
        try:
            file.parsed[shape] = msgspec.json.decode(file.utf8, type=shape)
            _check_utf8(file.utf8)
        except (ValueError, RecursionError):
            file.parsed[shape] = typed(file, parse_carefully(file), shape)
    return file.parsed.get(shape)


def _check_utf8(content: bytes) -> None:
    """msgspec does not check the strings that it passes over."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    for start in range(0, len(content), _CHUNK):
        decoder.decode(content[start : start + _CHUNK])


def typed(file: File, value: object, shape: type[T], name: str = "") -> T:
    """A part of a document as the type that it should have. `name` is its key."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at ")
        steps = [
            f"entry {step}" if step.isdigit() else f'"{step}"'
            for step in re.findall(r"\w+", f"{name} {path}")
        ]
        where = " of ".join(reversed(steps)) or "its JSON"
        raise file.error(f"{where} is wrong ({problem}); correct it, or {AGAIN}") from None


def parse_carefully(
    file: File, on_object: Callable[[list[tuple[str, Any]]], object] | None = None
) -> Any:
    """The standard library is slower, but reads NaN, says where a mistake is, and shows `on_object` repeated keys."""
    text = file.text()
    try:
        document = json.loads(text, object_pairs_hook=on_object)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        if error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
            raise file.damaged(f"the JSON stops in the middle, at {where}") from None
        raise file.error(
            f"it is not valid JSON at {where} ({error.msg.removesuffix(' at')}); correct that, or {AGAIN}"
        ) from None
    except RecursionError:
        raise _too_deep(file) from None
    except ValueError:
        raise file.damaged("it holds a number with thousands of digits") from None
    check_nesting(file, document)
    if re.search(r"\\u[dD][89a-fA-F]", text):
        try:
            json.dumps(document, ensure_ascii=False).encode()
        except UnicodeEncodeError as error:
            half = ord(error.object[error.start])
            raise file.error(f"it holds \\u{half:04x}, half of a surrogate pair; {AGAIN}") from None
    return document


def check_nesting(file: File, document: object) -> None:
    level = [document]
    for _ in range(MAX_JSON_NESTING + 1):
        containers = [value for value in level if isinstance(value, dict | list | tuple)]
        if not containers:
            return
        level = [
            child
            for value in containers
            for child in (value.values() if isinstance(value, dict) else value)
        ]
    raise _too_deep(file)


def _too_deep(file: File) -> VocabdumpError:
    return file.over_limit(f"its JSON is nested more than {MAX_JSON_NESTING} deep")
