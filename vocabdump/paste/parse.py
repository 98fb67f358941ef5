"""Read a paste once, whatever its form, into rows of tokens."""

import re
from itertools import chain

from vocabdump.errors import VocabdumpError
from vocabdump.paste.escapes import spelled_bytes
from vocabdump.paste.evidence import MARKS, is_garbled
from vocabdump.paste.items import (
    ENTRIES,
    MERGES,
    Item,
    Pasted,
    Piece,
    Row,
    skipped_note,
    unreadable,
)
from vocabdump.paste.lines import LineReader
from vocabdump.paste.llama_cpp import UNKNOWN_BYTE, UNKNOWN_BYTE_NOTE, arrow_lines, without_markers
from vocabdump.paste.syntax import lines_of
from vocabdump.text.spelling import is_byte_level
from vocabdump.text.utf8 import STRAY_BYTE, loose_bytes

_FENCE = re.compile(r"^[ \t]*+(?:```|~~~)[\w+-]*+[ \t\r]*+$\n?", re.MULTILINE)
_INLINE_CODE = re.compile(r"`([^`\n]++)`")
_PAIR = re.compile(r"(\S++) (\S++)")
_AS_CHARACTERS = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}
_SURELY_A_BYTE = re.compile(
    "[\udca1-\udcac\udcae-\udcff]"
)  # Python escapes the other characters, but not these


def unfenced(text: str) -> str:
    """The text without a Markdown fence round it."""
    if inline := _INLINE_CODE.fullmatch(text.strip()):
        return inline[1]
    return _FENCE.sub("", text).strip() if len(_FENCE.findall(text)) > 1 else text


def parse(text: str) -> Pasted:
    """Raises Unreadable for a paste that is damaged, and for bare words and running text."""
    text = unfenced(text if "\n" in text else text.replace("\r", "\n")).strip()
    if pasted := arrow_lines(text) or merges(text.splitlines()):
        return pasted
    reader, (lines, is_cut) = LineReader(text), lines_of(text)
    try:
        rows = reader.read(lines)
    except RecursionError:
        raise unreadable(text, "is nested too deeply") from None
    if not rows:
        raise unreadable(text, "holds no tokens")
    if reader.streamed or (
        reader.from_api and reader.form != ENTRIES and all(len(row) == 1 for row in rows)
    ):
        rows = [list(chain.from_iterable(rows))]
    notes = skipped_note(reader.skipped) + (UNKNOWN_BYTE_NOTE,) * (UNKNOWN_BYTE in text)
    notes += ("the input ends inside brackets, so more may have followed",) * is_cut
    if Piece not in set(map(type, chain.from_iterable(rows))):
        return Pasted(rows, "ids", notes, reader.bare, reader.labelled)
    rows = _one_reading(rows, reader.from_api)
    if not reader.from_api and (pairs := merges([_text(item) for row in rows for item in row])):
        return pairs._replace(notes=notes)
    return Pasted(rows, reader.form or "a list", notes, reader.bare, reader.labelled)


def merges(lines: list[str]) -> Pasted | None:
    """Lines of two keys each."""
    header = [line for line in lines[:1] if line.startswith("#version")]
    pairs = [_PAIR.fullmatch(line.strip()) for line in lines[len(header) :] if line.strip()]
    if len(pairs) + len(header) < 2 or not pairs or not all(pairs):
        return None
    rows: list[Row] = [[Piece(key) for key in pair.groups()] for pair in pairs if pair]
    keys = "".join(_text(item) for row in rows for item in row)
    if (
        all(
            line.rstrip(",\r ").endswith(('"', "'", "]", "}")) or ": " in line for line in lines[:2]
        )
        and not header
    ):
        return None
    are_keys = (
        "▁" in keys
        or "</w>" in keys
        or (is_byte_level(keys) and (MARKS.search(keys) or is_garbled(keys)))
    )
    return Pasted(rows, MERGES, skipped_note(header), bare=True) if header or are_keys else None


def _text(item: Item) -> str:
    return "" if isinstance(item, int) else item.text or ""


def _one_reading(rows: list[Row], from_api: bool) -> list[Row]:
    r"""Settle what the strings are. `\xa0` is a byte in all items or in none, as is `\xe4` beside `\u0142`."""
    pieces = [item for row in rows for item in row if isinstance(item, Piece)]
    texts = [piece.text for piece in pieces if piece.text]
    joined = "".join(texts)
    are_keys = bool(re.search("[Ā-Ń]", joined)) and is_byte_level(joined.translate(_AS_CHARACTERS))
    has_bytes = any(piece.data for piece in pieces) or any(
        spelled_bytes(text) is not None for text in texts
    )
    are_bytes = not are_keys and (has_bytes or bool(_SURELY_A_BYTE.search(joined)))

    def settled(piece: Piece) -> Piece:
        if piece.text is None:
            return piece
        text, data = piece.text, piece.data
        if UNKNOWN_BYTE in text:
            text, data = without_markers(text), None
        if are_bytes and STRAY_BYTE.search(text):
            data = data or loose_bytes(text.removeprefix("bytes:"))
        text = text.translate(_AS_CHARACTERS)
        if data and _only_repeats(data, text):
            data = None
        elif data is None:
            data = spelled_bytes(text)
        return Piece(text, data, piece.id, from_api or are_bytes)

    return [[settled(item) if isinstance(item, Piece) else item for item in row] for row in rows]


def _only_repeats(data: bytes, text: str) -> bool:
    """Whether bytes were made from the text that is shown, which may be mojibake or U+FFFD, and so add nothing."""
    encoded = loose_bytes(text)
    return (
        data == encoded
        or "\ufffd".encode() in data
        or (is_garbled(text) and encoded.startswith(data))
    )


def decimal_bytes(pasted: Pasted, text: str) -> list[Item] | None:
    """Numbers as bytes, a row for each token. None if they are pairs of hex digits, as in `10 20`."""
    if (
        pasted.bare
        and not pasted.labelled
        and all(len(number) % 2 == 0 for number in re.findall("[0-9]+", text))
    ):
        return None
    if wrong := [item for item in pasted.items if not isinstance(item, int) or not 0 <= item < 256]:
        raise VocabdumpError(
            f"{wrong[0]} is not a byte", "the numbers in a list of bytes run from 0 to 255"
        )
    return [Piece(data=bytes(item for item in row if isinstance(item, int))) for row in pasted.rows]
