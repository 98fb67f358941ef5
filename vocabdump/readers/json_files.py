"""Parse a file's JSON, and say where it is wrong."""

import codecs
import json
import re
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from vocabdump.errors import VocabdumpError
from vocabdump.limits import MAX_JSON_NESTING, MAX_TOKENS
from vocabdump.readers.validation import check_count, refuse_stand_ins
from vocabdump.sources.file import AGAIN, File
from vocabdump.text.display import quote
from vocabdump.vocab.facts import Json

T = TypeVar("T")
_CHUNK = 2**16


def parse_object(file: File, shape: type[T]) -> T | None:
    """Parse a large file's JSON object. Return None if the file does not start with one.

    What a Struct leaves out is checked, but not built.
    """
    if not file.first_text.startswith("{"):
        return None
    if len(file.utf8) > 5 * MAX_TOKENS:  # the entries could fill the memory before they are counted
        check_count(file, file.utf8.count(b":"))
    try:
        document = msgspec.json.decode(file.utf8, type=shape)
        _check_utf8(file.utf8)
    except (ValueError, RecursionError):
        return typed(file, parse_carefully(file), shape)
    return document


def parse_settings(file: File) -> Json:
    """Parse a config file, and warn of a key that it gives twice."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> Json:
        entries: Json = {}
        for key, value in pairs:
            if key in entries and entries[key] != value:
                _report_repeat(file, key, value)
            entries[key] = value
        return entries

    refuse_stand_ins(file)
    document = parse_carefully(file, without_repeats)
    if not isinstance(document, dict):
        raise file.error("it is not a JSON object", AGAIN)
    return document


def _report_repeat(file: File, key: str, value: object) -> None:
    is_added_token = key.isdecimal() and isinstance(value, dict) and "content" in value
    if is_added_token:
        raise file.error(f"id {key} is listed twice, with different tokens", "give each its own id")
    file.warnings.append(f"{file.name} has {quote(key)} twice; the later value counts")


def _check_utf8(content: bytes) -> None:
    """Raise UnicodeDecodeError for invalid UTF-8. msgspec does not check strings that it skips."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    for start in range(0, len(content), _CHUNK):
        decoder.decode(content[start : start + _CHUNK])


def typed(file: File, value: object, shape: type[T], name: str = "") -> T:
    """Convert a part of a document to the type that it should have. `name` is its key."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at ")  # msgspec gives these only as text
        steps = [
            f"entry {step}" if step.isdigit() else f'"{step}"'
            for step in re.findall(r"\w+", f"{name} {path}")
        ]
        where = " of ".join(reversed(steps)) or "its JSON"
        raise file.error(f"{where} is wrong ({problem})", f"correct it, or {AGAIN}") from None


def parse_carefully(
    file: File, on_object: Callable[[list[tuple[str, Any]]], object] | None = None
) -> Any:
    """Parse JSON with the standard library.

    It is slower than msgspec. But it reads NaN, says where a mistake is, and shows repeated keys
    to `on_object`.
    """
    text = file.text()
    try:
        document = json.loads(text, object_pairs_hook=on_object)
    except json.JSONDecodeError as error:
        raise _syntax_error(file, error) from None
    except RecursionError:
        raise _too_deep(file) from None
    except ValueError:
        raise file.damaged("it contains a number with thousands of digits") from None
    check_nesting(file, document)
    if re.search(r"\\u[dD][89a-fA-F]", text):
        _check_surrogates(file, document)
    return document


def _syntax_error(file: File, error: json.JSONDecodeError) -> VocabdumpError:
    where = f"line {error.lineno}, column {error.colno}"
    if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
        return file.damaged(f"the JSON stops in the middle, at {where}")
    mistake = error.msg.removesuffix(" at")
    return file.error(f"it is not valid JSON at {where} ({mistake})", f"correct that, or {AGAIN}")


def _check_surrogates(file: File, document: object) -> None:
    try:
        json.dumps(document, ensure_ascii=False).encode()
    except UnicodeEncodeError as error:
        half = ord(error.object[error.start])
        raise file.error(f"it contains \\u{half:04x}, half of a surrogate pair", AGAIN) from None


def check_nesting(file: File, document: object) -> None:
    """Refuse a document that is nested too deeply for the code that walks it."""
    level = [document]
    for _ in range(MAX_JSON_NESTING + 1):
        containers = [value for value in level if isinstance(value, dict | list | tuple)]
        if not containers:
            return
        level = []
        for container in containers:
            level += container.values() if isinstance(container, dict) else container
    raise _too_deep(file)


def _too_deep(file: File) -> VocabdumpError:
    return file.over_limit(f"its JSON is nested more than {MAX_JSON_NESTING} deep")
