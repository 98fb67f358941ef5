"""What a reader returns, and the steps that readers share to build it."""

import operator
from itertools import count, pairwise
from typing import Any, NamedTuple

from vocabdump.limits import MAX_ID
from vocabdump.sources.file import AGAIN, File
from vocabdump.text.display import quote
from vocabdump.text.spelling import Spelling, all_to_keys
from vocabdump.vocab import Table
from vocabdump.vocab.metadata import MATCH_FLAGS, AddedToken, Metadata, Origin


class Draft(NamedTuple):
    """One file's vocabulary, before its added tokens and sidecars are merged in."""

    format: str
    spelling: Spelling
    table: Table  # the model's own entries, in id order
    meta: Metadata


def in_id_order(file: File, ids: list[Any], keys: list[str]) -> tuple[list[int], list[str]]:
    """Check the ids that a file states, and sort by them."""
    file.check_count(len(ids))
    if not ids:
        raise file.error(f"it holds no tokens; {AGAIN}")
    # The usual case, checked cheaply. `true` and `2.0` are equal to ids, but are none.
    if all(map(operator.eq, ids, count())) and set(map(type, [*ids[:2], sum(ids)])) == {int}:
        return ids, keys
    if set(map(type, ids)) != {int} or min(ids) < 0 or max(ids) > MAX_ID:
        for id, key in zip(ids, keys, strict=True):
            file.check_id(id, key)
    key_of = dict(zip(ids, keys, strict=True))
    if len(key_of) < len(ids):
        for id, key in zip(ids, keys, strict=True):
            if key_of[id] != key:
                raise file.two_keys(id, key, key_of[id])
    ordered = sorted(key_of)
    return ordered, [key_of[id] for id in ordered]


def mapping_in_id_order(file: File, *path: str) -> tuple[list[int], list[str]]:
    """The entries of the `{key: id}` object at `path` in a JSON file."""
    mapping = file.json
    for step in path:
        mapping = mapping[step]
    ids, keys = in_id_order(file, list(mapping.values()), list(mapping))
    if ids[-1] == len(ids) - 1:
        return ids, keys
    # A gap may be a key that is listed twice, whose first id the JSON parser dropped.
    pairs = file.careful_json(tuple)
    for step in path:
        pairs = dict(pairs)[step]
    repeated = [key for key, id in pairs if mapping[key] != id]
    if repeated:
        file.warnings.append(
            f"{file.name} lists {quote(repeated[0])} under two ids; both are shown, but tokenizers keeps only "
            f"the later one ({len(repeated)} such keys in all)"
        )
    return in_id_order(file, [id for _, id in pairs], [key for key, _ in pairs])


def spelled_table(ids: list[int], keys: list[str], spelling: Spelling) -> Table:
    table = Table.ordinary(ids, keys, spelling.all_to_bytes(keys))
    if spelling.byte_fallback:
        for row, key in enumerate(keys):
            if len(key) == 6 and (byte := spelling.byte_piece(key)):
                table.data[row], table.kinds[row] = byte, "byte"
    return table


def raw_table(file: File, ids: list[Any], data: list[bytes], spelling_override: str | None) -> Table:
    """The table of a format that stores bytes, not keys."""
    if spelling_override not in (None, "byte-level"):
        raise file.error("it stores raw bytes, so it has no spelling to choose; leave out --spelling")
    ordered, keys = in_id_order(file, ids, all_to_keys(data))
    if ordered is not ids:
        data = Spelling("byte-level").all_to_bytes(keys)
    return Table.ordinary(ordered, keys, data)


def listed_token(file: File, id: object, entry: object, origin: Origin) -> AddedToken:
    """One entry of `added_tokens` or `added_tokens_decoder`."""
    if not isinstance(entry, dict) or not isinstance(entry.get("content"), str):
        raise file.error(f'the added token with id {repr(id)[:40]} has no "content" text; correct it, or {AGAIN}')
    content = entry["content"]
    for flag in ("special", *MATCH_FLAGS):
        if not isinstance(entry.get(flag), bool | None):
            raise file.error(f'"{flag}" of {quote(content)} is {repr(entry[flag])[:40]}; write true or false')
    flags = tuple(flag for flag in MATCH_FLAGS if entry.get(flag))
    return AddedToken(file.check_id(id, content), content, entry.get("special"), origin, file.name, flags)


def check_one_key_per_id(file: File, tokens: list[AddedToken]) -> None:
    for first, second in pairwise(sorted(tokens, key=lambda token: token.id)):
        if first.id == second.id and first.content != second.content:
            raise file.two_keys(first.id, first.content, second.content)
