"""What every reader makes sure of: that the file is the real one, and that its ids are sound."""

import operator
import re
from collections.abc import Sequence
from itertools import count, pairwise
from typing import Any

import msgspec

from vocabdump.errors import VocabdumpError
from vocabdump.limits import MAX_ID, MAX_TOKENS
from vocabdump.sources.file import AGAIN, File
from vocabdump.text.display import quote
from vocabdump.vocab.facts import AddedToken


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
    whole = file.text()
    text = whole.rstrip(" \t\r\n")
    text += re.split("[\r\n]", whole[len(text) :])[0]  # the last token may end in a space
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
