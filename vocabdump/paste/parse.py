"""Read a paste once, whatever its form, into rows of tokens."""

import re
from itertools import chain
from typing import cast

from vocabdump.bytelevel import is_byte_level
from vocabdump.errors import VocabdumpError
from vocabdump.paste.items import (
    Form,
    Item,
    ItemRow,
    Pasted,
    Piece,
    check_not_mixed,
    expand_unicode,
    skipped_note,
    spelled_bytes,
    unreadable,
)
from vocabdump.paste.lines import LineReader
from vocabdump.paste.llama_cpp import UNKNOWN_BYTE, UNKNOWN_BYTE_NOTE, arrow_lines, without_markers
from vocabdump.paste.real_text import MARKS
from vocabdump.paste.series import series
from vocabdump.paste.syntax import Line, lines_of
from vocabdump.text.garbled import is_garbled
from vocabdump.text.utf8 import UNDECODABLE_BYTE, loose_bytes

_FENCE = re.compile(r"^[ \t]*+(?:```|~~~)[\w+-]*+[ \t\r]*+$\n?", re.MULTILINE)
_INLINE_CODE = re.compile(r"`([^`\n]++)`")
_NUMBER = re.compile("[0-9]{1,19}")
_PAIR = re.compile(r"(\S++) (\S++)")
_AS_CHARACTERS = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}
# Python's repr escapes the other Latin-1 characters, but never these.
_SURELY_A_BYTE = re.compile("[\udca1-\udcac\udcae-\udcff]")


def parse(text: str) -> Pasted:
    """Read a paste. Raise Unreadable if it is damaged, or is bare words or running text."""
    if "\n" not in text:
        text = text.replace("\r", "\n")
    text = unfenced(text).strip()
    if pasted := arrow_lines(text) or series(text.splitlines()) or merges(text.splitlines()):
        return pasted
    reader = LineReader(text)
    lines, is_cut = lines_of(text)
    rows = _read_rows(reader, lines, text)
    notes = skipped_note(reader.skipped)
    if UNKNOWN_BYTE in text:
        notes += (UNKNOWN_BYTE_NOTE,)
    if is_cut:
        notes += ("the input ends inside brackets, so more may have followed",)

    if Piece not in set(map(type, chain.from_iterable(rows))):
        return Pasted(rows, Form.IDS, notes, reader.bare, reader.labelled)
    check_not_mixed(rows)
    rows = _one_reading(rows, reader.from_api)
    if not reader.from_api and (pairs := merges([_text(item) for row in rows for item in row])):
        return pairs._replace(notes=notes)
    return Pasted(rows, reader.form, notes, reader.bare, reader.labelled)


def _read_rows(reader: LineReader, lines: list[Line], text: str) -> list[ItemRow]:
    """Read the rows, and join those that are the steps of one reply."""
    try:
        rows = reader.read(lines)
    except RecursionError:
        raise unreadable(text, "is nested too deeply") from None
    if not rows:
        raise unreadable(text, "contains no tokens")
    one_token_each = reader.from_api and all(len(row) == 1 for row in rows)
    if reader.streamed or (one_token_each and reader.form is not Form.ENTRIES):
        return [list(chain.from_iterable(rows))]
    return rows


def _one_reading(rows: list[ItemRow], from_api: bool) -> list[ItemRow]:
    r"""Decide what the strings are. `\xa0` is a byte either in all items or in none."""
    are_bytes = _escapes_are_bytes(
        [item for row in rows for item in row if isinstance(item, Piece)]
    )
    return [[_settled(item, are_bytes, from_api) for item in row] for row in rows]


def _escapes_are_bytes(pieces: list[Piece]) -> bool:
    r"""Tell whether `\xe4` means a byte. Beside `\u0142` it is a character of a key."""
    texts = [piece.text for piece in pieces if piece.text]
    joined = "".join(texts)
    if re.search("[Ā-Ń]", joined) and is_byte_level(joined.translate(_AS_CHARACTERS)):
        return False
    if any(piece.data for piece in pieces) or _SURELY_A_BYTE.search(joined):
        return True
    return any(spelled_bytes(text) is not None for text in texts)


def _settled(item: Item, are_bytes: bool, from_api: bool) -> Item:
    """Give a piece its final text and bytes."""
    if isinstance(item, int) or item.text is None:
        return item
    text = item.text
    data = item.data
    if UNKNOWN_BYTE in text:
        text = without_markers(text)
        data = None
    if are_bytes and UNDECODABLE_BYTE.search(text):
        data = data or loose_bytes(text.removeprefix("bytes:"))
    text = text.translate(_AS_CHARACTERS)
    if data and _only_repeats(data, text):
        data = None
    elif data is None:
        data = spelled_bytes(text)
    return Piece(text, data, item.id, may_be_text=from_api or are_bytes)


def _only_repeats(data: bytes, text: str) -> bool:
    """Tell whether bytes were only made from the text shown, which may be garbled or U+FFFD."""
    encoded = loose_bytes(text)
    return (
        data == encoded
        or "\ufffd".encode() in data
        or (is_garbled(text) and encoded.startswith(data))
    )


def _text(item: Item) -> str:
    return "" if isinstance(item, int) else item.text or ""


def unfenced(text: str) -> str:
    """Remove a Markdown fence from around a text."""
    if inline := _INLINE_CODE.fullmatch(text.strip()):
        return inline[1]
    return _FENCE.sub("", text).strip() if len(_FENCE.findall(text)) > 1 else text


def merges(lines: list[str]) -> Pasted | None:
    """Read the lines of a merges.txt, or return None if they are something else."""
    header = [line for line in lines[:1] if line.startswith("#version")]
    rows: list[ItemRow] = []
    for line in filter(None, map(str.strip, lines[len(header) :])):
        pair = _PAIR.fullmatch(line)
        if not pair:
            return None
        rows.append([Piece(pair[1]), Piece(pair[2])])
    if not rows or not (header or _look_like_merges(lines, rows)):
        return None
    return Pasted(rows, Form.MERGES, skipped_note(header), bare=True)


def _look_like_merges(lines: list[str], rows: list[ItemRow]) -> bool:
    """Tell whether lines of two words are merges, where no header says so."""
    are_json = all(
        line.rstrip(",\r ").endswith(('"', "'", "]", "}")) or ": " in line for line in lines[:2]
    )
    if len(rows) < 2 or are_json:
        return False
    if _id_column([list(map(_text, row)) for row in rows]) is not None:
        return False
    keys = "".join(_text(item) for row in rows for item in row)
    if "▁" in keys or "</w>" in keys:
        return True
    return is_byte_level(keys) and bool(MARKS.search(keys) or is_garbled(keys))


def _id_column(lines: list[list[str]]) -> int | None:
    """Find which of two columns of words has only numbers, if just one has."""
    if set(map(len, lines)) != {2}:
        return None
    first, second = (all(map(_NUMBER.fullmatch, column)) for column in zip(*lines, strict=True))
    return None if first == second else int(second)


def paired_words(text: str) -> Pasted | None:
    """Read lines such as `270 ▁ea`, each one token. Return None if they are something else."""
    lines = [line.split() for line in unfenced(text).splitlines() if line.strip()]
    column = _id_column(lines)
    if column is None:
        return None
    row: ItemRow = []
    for words in lines:
        piece = words[1 - column]
        row.append(Piece(expand_unicode(piece), spelled_bytes(piece), int(words[column])))
    return Pasted([row], Form.PAIRS, bare=True)


def decimal_bytes(pasted: Pasted, text: str) -> list[Item] | None:
    """Read numbers as bytes, one token to a row. Return None if they are hex, as in `10 20`."""
    are_pairs = all(len(number) % 2 == 0 for number in re.findall("[0-9]+", text))
    if pasted.bare and not pasted.labelled and are_pairs:
        return None
    for item in pasted.items:
        if not isinstance(item, int) or not 0 <= item < 256:
            raise VocabdumpError(
                f"{item} is not a byte", "the numbers in a list of bytes run from 0 to 255"
            )
    return [Piece(data=bytes(cast(list[int], row))) for row in pasted.rows]
