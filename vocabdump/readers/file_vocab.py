"""What a reader returns, and the steps that readers share to build it."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from vocabdump.arguments import option
from vocabdump.readers.json_files import parse_carefully
from vocabdump.readers.notations import TEXT, read_notation, read_texts
from vocabdump.readers.spelling import detect_spelling
from vocabdump.readers.validation import check_id, in_id_order
from vocabdump.sources.file import File
from vocabdump.text.display import quote
from vocabdump.text.spelling import BYTE_PIECE, Spelling, all_to_keys
from vocabdump.vocab import Table
from vocabdump.vocab.facts import MATCH_FLAGS, AddedToken, FileFacts, Origin, Pipeline
from vocabdump.vocab.file_rules import FileRules, OnlyTokens

UNDEFINED, NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(7)


class FileVocab(NamedTuple):
    """One file's vocabulary, before its added tokens and sidecars are merged in."""

    format: str
    spelling: Spelling
    table: Table  # the model's own entries, in id order
    facts: FileFacts
    file_rules: FileRules | None = None  # None: only keys, or the pipeline
    pipeline: Pipeline | None = None
    typed_pieces: bool = False  # these three are described in ModelFacts
    byte_level_decoder: bool = False
    notation: str | None = None


def mapping_in_id_order(
    file: File, mapping: dict[str, Any], *path: str
) -> tuple[list[int], list[str]]:
    """Sort the entries of a `{key: id}` object, which lies at `path` in a JSON file."""
    ids, keys = in_id_order(file, list(mapping.values()), list(mapping))
    if ids[-1] == len(ids) - 1 and not _is_a_value(file, len(ids)):
        return ids, keys
    # A gap, or an id above the highest, may come from a key that is listed twice. The JSON parser
    # has then dropped its first id.
    pairs = parse_carefully(file, tuple)
    for step in path:
        pairs = dict(pairs)[step]
    repeated = [key for key, id in pairs if mapping[key] != id]
    if repeated:
        file.warnings.append(
            f"{file.name} lists {quote(repeated[0])} under two ids; both are shown, but "
            f"tokenizers keeps only the later one ({len(repeated)} such keys in all)"
        )
    return in_id_order(file, [id for _, id in pairs], [key for key, _ in pairs])


def _is_a_value(file: File, number: int) -> bool:
    """Tell whether the JSON has this number as a value, other than as an added token's "id"."""
    for match in re.finditer(rb"%d\s*[,}]" % number, file.utf8):
        before = file.utf8[max(match.start() - 40, 0) : match.start()]
        if re.search(rb'(?<!"id)"\s*:\s*\Z', before):
            return True
    return False


def spelled_table(ids: list[int], keys: list[str], spelling: Spelling) -> Table:
    """Make the table of a format that stores keys."""
    table = Table.ordinary(ids, keys, spelling.all_to_bytes(keys))
    if spelling.byte_fallback:
        for row in [row for row, key in enumerate(keys) if "<0x" in key]:
            if byte := spelling.byte_piece(keys[row]):
                table.data[row] = byte
                table.kinds[row] = "byte"
    return table


def vocab_of_strings(
    file: File,
    format: str,
    strings: list[str],
    spelling_override: str | None,
    *,
    ids: list[Any] | None = None,
    may_be_texts: bool = True,
) -> FileVocab:
    """Read a file that has only strings. Without `ids`, a string's place is its id.

    They are bytes in some notation, or else the tokens' texts, or else stored keys.
    """
    ids, strings = in_id_order(file, list(range(len(strings))) if ids is None else ids, strings)
    notation = data = None
    if spelling_override in (None, "byte-level"):
        notation, data = read_notation(file, ids, strings) or (None, None)
    if may_be_texts and not data and not spelling_override:
        notation, data = TEXT, read_texts(file, ids, strings)
    if data:
        vocab = vocab_of_bytes(file, format, data, None, OnlyTokens("this file"), ids=ids)
        return vocab._replace(notation=notation)
    spelling = detect_spelling(file, strings, spelling_override)
    return FileVocab(
        format, spelling, spelled_table(ids, strings, spelling), FileFacts(path=file.path)
    )


def vocab_of_bytes(
    file: File,
    format: str,
    data: list[bytes],
    spelling_override: str | None,
    file_rules: FileRules,
    *,
    ids: list[Any] | None = None,
) -> FileVocab:
    """Read a file that stores bytes. Without `ids`, a token's place is its id."""
    if spelling_override not in (None, "byte-level"):
        raise file.error(
            "it stores raw bytes, so it has no spelling to choose",
            f"leave out {option('spelling')}",
        )
    spelling = Spelling("byte-level")
    stated = list(range(len(data))) if ids is None else ids
    ordered, keys = in_id_order(file, stated, all_to_keys(data))
    if ordered is not stated:
        data = spelling.all_to_bytes(keys)
    table = Table.ordinary(ordered, keys, data)
    return FileVocab(format, spelling, table, FileFacts(path=file.path), file_rules)


class Listed(msgspec.Struct):
    """One entry of `added_tokens` or `added_tokens_decoder`."""

    content: str
    id: Any = None
    special: bool | None = None
    lstrip: bool | None = None
    rstrip: bool | None = None
    normalized: bool | None = None
    single_word: bool | None = None

    def as_added(self, file: File, id: object, origin: Origin) -> AddedToken:
        flags = tuple(flag for flag in MATCH_FLAGS if getattr(self, flag))
        checked_id = check_id(file, id, self.content)
        return AddedToken(checked_id, self.content, self.special, origin, file.name, flags)


def piece_keys(file: File, pieces: Sequence[bytes]) -> list[str]:
    try:
        return list(map(bytes.decode, pieces))
    except UnicodeDecodeError as error:
        raise file.damaged(f"token {pieces.index(error.object)} is not valid UTF-8") from None


def typed_table(
    file: File, keys: list[str], types: Sequence[int], spelling: Spelling
) -> tuple[Table, list[AddedToken]]:
    """Make the table of typed pieces, and list those that count as added tokens."""
    ids, keys = in_id_order(file, list(range(len(keys))), keys)
    table = Table.ordinary(ids, keys, spelling.all_to_bytes(keys))
    listings = []
    for id, piece_type in enumerate(types):
        if piece_type in (NORMAL, UNDEFINED):
            continue
        key = keys[id]
        if piece_type == BYTE:
            match = BYTE_PIECE.fullmatch(key)
            if not match:
                raise file.damaged(f"token {id} is typed as a byte but reads {quote(key)}")
            table.data[id] = bytes.fromhex(match[1])
            table.kinds[id] = "byte"
        elif piece_type == UNUSED:
            table.kinds[id] = "unused"
        elif piece_type in (UNKNOWN, CONTROL, USER_DEFINED):
            special = piece_type != USER_DEFINED
            listings.append(AddedToken(id, key, special, Origin.PIECE_TYPE, file.name))
            if special or spelling.name != "metaspace":
                table.data[id] = key.encode()
        else:
            raise file.damaged(f"token {id} has type {piece_type}, and the types are 0 to 6")
    return table, listings
