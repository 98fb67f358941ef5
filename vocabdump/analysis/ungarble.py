"""What does `ä½łå¥½` say? Reads stored keys without a vocabulary, and leaves real text alone."""

import builtins
import re
from dataclasses import dataclass, field, replace
from typing import Literal

from vocabdump.arguments import check_choice, check_flags, option, strings
from vocabdump.errors import VocabdumpError
from vocabdump.paste.escapes import as_bytes, expand_unicode
from vocabdump.paste.evidence import RUN, is_garbled, is_plainly_keys, look_byte_level
from vocabdump.paste.items import (
    ENTRIES,
    MERGES,
    Pasted,
    Piece,
    Unreadable,
    separate_rows,
    unreadable,
)
from vocabdump.paste.llama_cpp import UNKNOWN_BYTE_NOTE, without_markers
from vocabdump.paste.parse import decimal_bytes, parse, unfenced
from vocabdump.paste.running_text import KEYS, PLAIN, WORD_END, read_text, spell, with_spaces
from vocabdump.text.display import quote
from vocabdump.text.readable import Readable
from vocabdump.text.spelling import BYTE_PIECE, Spelling, bytes_to_key, key_to_bytes
from vocabdump.text.utf8 import loose_bytes, loose_text, text_or_none
from vocabdump.vocab.brief import Brief

ReadAs = Literal["keys", "bytes"]
_LOST = (
    "the input holds U+FFFD, and the bytes that it replaced are gone; get the token ids and decode "
    "those"
)
_HAS_IDS = "the input holds ids, which mean nothing without a vocabulary; use `decode SOURCE`"


@dataclass(frozen=True, repr=False)
class Ungarbled(Brief, Readable):
    """The bytes that the input stands for. `reading` says what the input was taken to be.

    >>> vocabdump.ungarble("Ġthe").reading
    'byte-level keys'
    """

    bytes: bytes
    notes: tuple[str, ...]
    reading: str
    _entries: tuple[tuple[int, builtins.bytes], ...] = field(
        default=(), compare=False
    )  # of vocab.json

    _brief = "display reading notes"


def ungarble(
    text: str | list[str], *, reverse: bool = False, read_as: ReadAs | None = None
) -> Ungarbled:
    """Read pasted keys, bytes or running text with stray keys. `reverse` spells text as a byte-level key.

    >>> ungarble("ä½łæĺ¯").text, ungarble("['Ġè', '¥¿', 'çĵľ']").text, ungarble("für").text
    ('你是', ' 西瓜', 'für')
    """
    if not isinstance(text, str):
        text = strings("text", text, "a string, or a list of keys")
    check_flags(reverse=reverse)
    if read_as is not None:
        check_choice("read_as", read_as, ReadAs)
    whole = text if isinstance(text, str) else "".join(text)
    if reverse:
        ignored = (
            f"warning: {option('read_as')} is ignored, because {option('reverse')} takes plain text"
        )
        return Ungarbled(
            bytes_to_key(loose_bytes(whole)).encode(),
            (ignored,) if read_as else (),
            "text, to be spelled as a byte-level key",
        )
    if not whole:
        raise unreadable(whole, "is empty")
    if isinstance(text, str):
        result = _read_paste(text, read_as)
    else:
        result = _read_items(Pasted([list(map(Piece, text))], "a list"), read_as)

    notes = []
    if "\ufffd" in loose_text(result.bytes) and _HAS_IDS not in result.notes:
        notes.append(_LOST)
    if result.text is None:
        notes.append(
            "some bytes are not part of a whole character; add the tokens before and after"
        )
    return replace(result, notes=(*result.notes, *notes))


def _read_paste(text: str, read_as: ReadAs | None) -> Ungarbled:
    try:
        pasted = parse(text)
    except Unreadable:
        if re.match(r"""\s*\[\s*b?["']""", unfenced(text)) and read_as is None:
            raise
        return _read_bare(text, read_as)
    if pasted.form == "ids" and read_as == "bytes" and (items := decimal_bytes(pasted, text)):
        return _read_items(Pasted([items], "bytes", pasted.notes), read_as)
    if pasted.form == "ids" and (read_as or pasted.labelled):
        result = _read_bare(text, read_as)
        looks_like_ids = not pasted.bare and len(pasted.items) > 2 and result.reading == PLAIN
        return replace(result, notes=(*result.notes, *[_HAS_IDS] * looks_like_ids))
    if pasted.labelled and (
        is_plainly_keys(text) or any(isinstance(item, int) for item in pasted.items)
    ):
        return _read_bare(text, read_as)
    result = _read_items(pasted, read_as)
    # A sentence can look like a label and some quoted words.
    may_be_prose = pasted.labelled or (
        pasted.bare and pasted.form == "a list" and len(pasted.items) > 1
    )
    shows_text = result.reading.startswith("plain text") and pasted.form == "a list"
    is_quotation = pasted.labelled and pasted.bare and len(pasted.items) == 1 and read_as is None
    return _read_bare(text, read_as) if is_quotation or (may_be_prose and shows_text) else result


def _read_bare(text: str, read_as: ReadAs | None) -> Ungarbled:
    inner = unfenced(text)
    if read_as == "keys":
        return Ungarbled(key_to_bytes("".join(expand_unicode(inner).split())), (), KEYS)
    if read_as == "bytes":
        return Ungarbled(as_bytes(inner), (), "bytes")
    expanded = expand_unicode(inner)
    if (restored := without_markers(expanded)) != expanded:
        reading = "running text, in which llama.cpp's markers were mended"
        return Ungarbled(loose_bytes(with_spaces(restored)), (UNKNOWN_BYTE_NOTE,), reading)
    data, reading = read_text(expanded)
    if inner != text and not reading.startswith(
        (KEYS, "keys", "bytes")
    ):  # in running text a fence is text too
        data, reading = read_text(expand_unicode(text))
    notes = []
    if (
        text_or_none(data)
        and not data.isascii()
        and RUN.fullmatch(text)
        and data != key_to_bytes(text)
    ):
        as_key = quote(loose_text(key_to_bytes(text)))
        notes.append(
            f"as a key, it would be {as_key}; {option('read_as', 'keys')} reads it that way"
        )
    return Ungarbled(data, tuple(notes), reading)


def _read_items(pasted: Pasted, read_as: ReadAs | None) -> Ungarbled:
    rows = [[item for item in row if isinstance(item, Piece)] for row in pasted.rows]
    pieces = [
        piece for row in rows for piece in row if piece.data is not None or piece.text is not None
    ]
    if len(pieces) < len(pasted.items):
        raise VocabdumpError(_HAS_IDS)
    texts = [piece.text for piece in pieces if piece.text is not None and piece.data is None]
    spelling, reading = _spelling(
        [text for text in texts if not BYTE_PIECE.fullmatch(text)], pasted.form, read_as
    )

    def bytes_of(piece: Piece) -> bytes:
        if piece.data is not None or piece.text is None:
            return piece.data or b""
        return (
            as_bytes(piece.text)
            if read_as == "bytes" and not piece.may_be_text
            else spell(spelling, piece.text)
        )

    lines = separate_rows([b"".join(map(bytes_of, row)) for row in rows])
    notes = list(pasted.notes)
    if len(rows) > 1:
        given = (
            "each is a line"
            if len(lines) > 1
            else "they were joined, since characters lie across them"
        )
        notes.append(f"the input has {len(rows):,} rows; {given}")
    lost = [
        piece
        for piece in pieces
        if piece.data is None and (not piece.text or "\ufffd" in piece.text)
    ]
    if lost and all(piece.id is not None for piece in lost):
        notes.append(_HAS_IDS)
    elif any(not piece.text for piece in lost):
        notes.append("some tokens are empty; a server may show a part of a character that way")
    entries = [
        (row[0].id or 0, line)
        for row, line in zip(rows, lines, strict=False)
        if pasted.form == ENTRIES
    ]
    return Ungarbled(
        b"\n".join(lines), tuple(notes), reading, tuple(entries) if len(lines) > 1 else ()
    )


def _spelling(keys: list[str], form: str, read_as: ReadAs | None) -> tuple[Spelling, str]:
    """One spelling for all the items."""
    suffix = WORD_END * any(key.endswith(WORD_END) and key != WORD_END for key in keys)
    if not keys or read_as == "bytes":
        return Spelling("literal", byte_fallback=True), "bytes"
    if any("▁" in key and not key.startswith("<") for key in keys):
        return Spelling("metaspace", byte_fallback=True), f"metaspace keys, in {form}"
    stems = [key.removesuffix(suffix) for key in keys]
    are_entries = (
        form in (ENTRIES, MERGES) and all(map(RUN.fullmatch, stems)) and "##" not in "".join(stems)
    )
    if (
        read_as == "keys"
        or are_entries
        or look_byte_level(stems)
        or (form == ENTRIES and any(map(is_garbled, stems)))
    ):
        return Spelling("byte-level", suffix=suffix, byte_fallback=True), f"{KEYS}, in {form}"
    if suffix:
        return Spelling(
            "literal", suffix=suffix, byte_fallback=True
        ), f"keys that end words with {suffix}, in {form}"
    if any(re.match(r"##\w", key) for key in keys):
        return Spelling("wordpiece", prefix="##"), f"wordpiece keys, in {form}"
    return Spelling("literal", byte_fallback=True), f"plain text, in {form}"
