"""What every reader checks: that the file is the real one, its JSON, and its counts and ids."""

import codecs
import json
import operator
import re
from collections.abc import Callable, Sequence
from itertools import count, pairwise
from typing import Any, TypeVar

import msgspec

from vocabdump.errors import VocabdumpError
from vocabdump.limits import MAX_ID, MAX_JSON_NESTING, MAX_TOKENS
from vocabdump.sources.file import AGAIN, File
from vocabdump.text.display import quote
from vocabdump.vocab.facts import AddedToken, Json

T = TypeVar("T")
_CHUNK = 2**16


def refuse_stand_ins(file: File, may_be_html: bool = False) -> None:
    """Refuse what a failed download leaves in a file's place, and say what it is."""
    if not file.first_text and file.head == file.content:
        raise file.error("the file is empty", AGAIN)
    if file.is_lfs_pointer:
        raise file.error("this is a Git LFS pointer, not the file itself", "run `git lfs pull`")
    if not may_be_html and re.match(
        r"(?i)<(!doctype\s|html\b|head\b|body\b|\?xml\s|!--\s)", file.first_text
    ):
        raise file.error(
            "this is an HTML page", "download the raw file (on the Hub: /resolve/, not /blob/)"
        )


def check_count(file: File, tokens: int) -> None:
    if tokens > MAX_TOKENS:
        raise file.over_limit(f"it has more than {MAX_TOKENS:,} tokens")


def text_lines(file: File) -> list[str]:
    """Split a file into lines, as tokenizers does.

    `splitlines` would also cut at U+2028 and U+0085, which are tokens in real files. A CR ends a
    line only in a file that has no other line ends. Elsewhere it is part of a token.
    """
    text = file.text().rstrip(" \t\r\n")
    check_count(file, max(text.count("\r"), text.count("\n")) + 1)
    line_end = "\n" if "\n" in text else "\r"
    return text.replace("\r\n", "\n").split(line_end)


def check_id(file: File, id: object, key: str) -> int:
    if type(id) is not int or not 0 <= id <= MAX_ID:
        raise file.error(
            f"the id of {quote(key)} is {repr(id)[:40]}, but ids are whole numbers from 0 to "
            f"{MAX_ID:,}",
            f"correct it, or {AGAIN}",
        )
    return id


def two_keys(file: File, id: int, first: str, second: str) -> VocabdumpError:
    return file.error(
        f"id {id} has two keys, {quote(first)} and {quote(second)}", "give each its own id"
    )


def check_one_key_per_id(file: File, tokens: Sequence[AddedToken]) -> None:
    for first, second in pairwise(sorted(tokens, key=lambda token: token.id)):
        if first.id == second.id and first.content != second.content:
            raise two_keys(file, first.id, first.content, second.content)


def _are_integers(values: list[Any]) -> bool:
    try:
        msgspec.convert(values, list[int])
    except msgspec.ValidationError:
        return False
    return True


def in_id_order(file: File, ids: list[Any], keys: list[str]) -> tuple[list[int], list[str]]:
    """Check the ids that a file states, and sort the keys by them."""
    check_count(file, len(ids))
    if not ids:
        raise file.error("it contains no tokens", AGAIN)
    are_integers = _are_integers(ids)
    if are_integers and all(map(operator.eq, ids, count())):  # 0, 1, 2 ..., as in most files
        return ids, keys
    if not are_integers or min(ids) < 0 or max(ids) > MAX_ID:
        for id, key in zip(ids, keys, strict=True):
            check_id(file, id, key)
    key_of = dict(zip(ids, keys, strict=True))
    if len(key_of) < len(ids):
        for id, key in zip(ids, keys, strict=True):
            if key_of[id] != key:
                raise two_keys(file, id, key, key_of[id])
    ordered = sorted(key_of)
    return ordered, [key_of[id] for id in ordered]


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
