"""`ungarble`: read stored keys such as `ä½łå¥½` without a vocabulary, and leave real text alone."""

import builtins
import re
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from vocabdump.arguments import check_choice, check_flags, option, strings
from vocabdump.bytelevel import bytes_to_key, key_to_bytes
from vocabdump.errors import VocabdumpError
from vocabdump.notes import warning
from vocabdump.paste.items import (
    Form,
    Item,
    Pasted,
    Piece,
    Unreadable,
    as_bytes,
    expand_unicode,
    separate_rows,
    unreadable,
)
from vocabdump.paste.llama_cpp import UNKNOWN_BYTE_NOTE, without_markers
from vocabdump.paste.parse import decimal_bytes, parse, unfenced
from vocabdump.paste.real_text import (
    RUN,
    WORD_END,
    Reading,
    is_plainly_keys,
    look_byte_level,
    read_text,
    repair_misread,
    spell,
    with_spaces,
)
from vocabdump.text.display import Readable, quote_bytes
from vocabdump.text.garbled import is_garbled
from vocabdump.text.spelling import BYTE_PIECE, Spelling
from vocabdump.text.utf8 import loose_bytes, loose_text, text_or_none
from vocabdump.vocab import Brief

UngarbleAs = Literal["keys", "bytes"]
_LOST = (
    "the input contains U+FFFD, and the bytes that it replaced are gone; get the token ids and "
    "decode those"
)
_HAS_IDS = "the input contains ids, which mean nothing without a vocabulary; use `decode SOURCE`"


@dataclass(frozen=True, repr=False)
class Ungarbled(Brief, Readable):
    """The bytes that the input stands for. `reading` says what the input was taken to be.

    >>> vocabdump.ungarble("Ġthe").reading
    'byte-level keys'
    """

    bytes: bytes
    notes: tuple[str, ...]
    reading: str
    # The id and the bytes of each line, if the input is lines of a vocab.json.
    vocab_entries: tuple[tuple[int, builtins.bytes], ...] = field(
        default=(), compare=False, repr=False
    )

    _brief = "display reading notes"


class _Read(NamedTuple):
    result: Ungarbled
    is_plain_text: bool = False  # nothing in the input looked like a key


def ungarble(
    text: str | list[str], *, reverse: bool = False, read_as: UngarbleAs | None = None
) -> Ungarbled:
    """Read pasted keys, bytes, or text with garbled keys in it. `reverse` spells text as a key.

    >>> ungarble("ä½łæĺ¯").text, ungarble("['Ġè', '¥¿', 'çĵľ']").text, ungarble("für").text
    ('你是', ' 西瓜', 'für')
    """
    if not isinstance(text, str):
        text = strings("text", text, "a string, or a list of keys")
    check_flags(reverse=reverse)
    if read_as is not None:
        check_choice("read_as", read_as, UngarbleAs)
    whole = text if isinstance(text, str) else "".join(text)
    if reverse:
        return _reversed(whole, read_as)
    if not whole:
        raise unreadable(whole, "is empty")
    if isinstance(text, str):
        misread = None if read_as else _read_misread(text)
        result = misread or _read_paste(text, read_as)
    else:
        result = _read_items(Pasted([list(map(Piece, text))], Form.LIST), read_as).result

    if "\ufffd" in loose_text(result.bytes) and _HAS_IDS not in result.notes:
        result = _with_note(result, _LOST)
    if result.text is None:
        result = _with_note(
            result, "some bytes are not part of a whole character; add the tokens before and after"
        )
    return result


def _with_note(result: Ungarbled, note: str) -> Ungarbled:
    return replace(result, notes=(*result.notes, note))


def _reversed(text: str, read_as: UngarbleAs | None) -> Ungarbled:
    key = bytes_to_key(loose_bytes(text))
    result = Ungarbled(key.encode(), (), "text, to be spelled as a byte-level key")
    if read_as:
        ignored = f"{option('read_as')} is ignored, because {option('reverse')} takes plain text"
        return _with_note(result, warning(ignored))
    return result


def _read_paste(text: str, read_as: UngarbleAs | None) -> Ungarbled:
    """Read a text as a structure if it is one, and else as bare keys or running text."""
    try:
        pasted = parse(text)
    except Unreadable:
        is_list_of_strings = re.match(r"""\s*\[\s*b?["']""", unfenced(text))
        if is_list_of_strings and read_as is None:
            raise
        return _read_bare(text, read_as).result
    if pasted.form is Form.IDS and (read_as or pasted.labelled):
        return _read_numbers(text, pasted, read_as)
    has_numbers = any(map(_is_only_an_id, pasted.items))
    if pasted.labelled and (has_numbers or is_plainly_keys(text)):
        return _read_bare(text, read_as).result
    read = _read_items(pasted, read_as)
    if _is_prose(pasted, read.is_plain_text, read_as):
        return _read_bare(text, read_as).result
    # In a quoted string, the control characters of Latin-1 were written as escapes.
    if read.is_plain_text and read_as is None:
        return _read_misread(read.result.text or "") or read.result
    return read.result


def _read_misread(text: str) -> Ungarbled | None:
    repaired = repair_misread(text)
    if repaired is None:
        return None
    return Ungarbled(
        loose_bytes(repaired.text), (), f"UTF-8 that was misread as {repaired.encoding}"
    )


def _read_numbers(text: str, pasted: Pasted, read_as: UngarbleAs | None) -> Ungarbled:
    """Read a paste of numbers that need not be ids: byte values, keys, or part of a sentence."""
    if read_as == "bytes" and (items := decimal_bytes(pasted, text)):
        return _read_items(Pasted([items], Form.BYTES, pasted.notes), read_as).result
    read = _read_bare(text, read_as)
    looks_like_ids = read.is_plain_text and not pasted.bare and len(pasted.items) > 2
    return _with_note(read.result, _HAS_IDS) if looks_like_ids else read.result


def _is_prose(pasted: Pasted, is_plain_text: bool, read_as: UngarbleAs | None) -> bool:
    """Tell whether a paste is a sentence, which can look like a label and some quoted words."""
    is_quotation = pasted.labelled and pasted.bare and len(pasted.items) == 1
    if is_quotation and read_as is None:
        return True
    if pasted.form is Form.PAIRS and is_plain_text:
        return pasted.bare
    if pasted.form is not Form.LIST or not is_plain_text:
        return False
    return pasted.labelled or (pasted.bare and len(pasted.items) > 1)


def _read_bare(text: str, read_as: UngarbleAs | None) -> _Read:
    """Read a text that has no structure."""
    inner = unfenced(text)
    if read_as == "keys":
        key = "".join(expand_unicode(inner).split())
        return _Read(Ungarbled(key_to_bytes(key), (), Reading.KEYS.value))
    if read_as == "bytes":
        return _Read(Ungarbled(as_bytes(inner), (), Reading.BYTES.value))
    expanded = expand_unicode(inner)
    restored = without_markers(expanded)
    if restored != expanded:
        data = loose_bytes(with_spaces(restored))
        return _Read(Ungarbled(data, (UNKNOWN_BYTE_NOTE,), Reading.MARKERS.value))
    data, reading = read_text(expanded)
    if inner != text and reading in (Reading.PLAIN, Reading.REPAIRED):  # a fence is then text too
        data, reading = read_text(expand_unicode(text))
    result = Ungarbled(data, (), reading.value)
    if text_or_none(data) and not data.isascii() and RUN.fullmatch(text):
        result = _with_other_reading(result, key_to_bytes(text))
    return _Read(result, is_plain_text=reading is Reading.PLAIN)


def _with_other_reading(result: Ungarbled, as_key: bytes) -> Ungarbled:
    if as_key == result.bytes:
        return result
    return _with_note(
        result,
        f"as a key, it would be {quote_bytes(as_key)}; {option('read_as', 'keys')} reads it that "
        "way",
    )


def _read_items(pasted: Pasted, read_as: UngarbleAs | None) -> _Read:
    """Read the tokens of a structure, all with one spelling."""
    rows = [list(map(_as_piece, row)) for row in pasted.rows]
    pieces = [piece for row in rows for piece in row]
    spelling, reading = _spelling(_keys_among(pieces), pasted.form, read_as)
    lines = separate_rows([_row_bytes(row, spelling, read_as) for row in rows])

    notes = list(pasted.notes)
    if len(rows) > 1:
        how = (
            "each is shown on its own line"
            if len(lines) > 1
            else "they were joined, because some characters are split between them"
        )
        notes.append(f"the input has {len(rows):,} rows; {how}")
    notes += _notes_on_lost_bytes(pieces)
    entries: tuple[tuple[int, bytes], ...] = ()
    if pasted.form is Form.ENTRIES and len(lines) > 1:
        entries = tuple(zip([row[0].id or 0 for row in rows], lines, strict=True))
    described = reading or f"plain text, in {pasted.form.value}"
    result = Ungarbled(b"\n".join(lines), tuple(notes), described, entries)
    return _Read(result, is_plain_text=reading is None)


def _as_piece(item: Item) -> Piece:
    """Refuse an item that gives only an id."""
    if isinstance(item, int) or _is_only_an_id(item):
        raise VocabdumpError(_HAS_IDS)
    return item


def _is_only_an_id(item: Item) -> bool:
    return isinstance(item, int) or (item.data is None and item.text is None)


def _keys_among(pieces: list[Piece]) -> list[str]:
    texts = [piece.text for piece in pieces if piece.text is not None and piece.data is None]
    return [text for text in texts if not BYTE_PIECE.fullmatch(text)]


def _row_bytes(row: list[Piece], spelling: Spelling, read_as: UngarbleAs | None) -> bytes:
    parts = []
    for piece in row:
        if piece.data is not None or piece.text is None:
            parts.append(piece.data or b"")
        elif read_as == "bytes" and not piece.may_be_text:
            parts.append(as_bytes(piece.text))
        else:
            parts.append(spell(spelling, piece.text))
    return b"".join(parts)


def _notes_on_lost_bytes(pieces: list[Piece]) -> list[str]:
    without_bytes = [piece for piece in pieces if piece.data is None]
    lost = [piece for piece in without_bytes if not piece.text or "\ufffd" in piece.text]
    if lost and all(piece.id is not None for piece in lost):
        return [_HAS_IDS]
    if any(not piece.text for piece in lost):
        return ["some tokens are empty; a server may show a part of a character that way"]
    return []


def _spelling(
    keys: list[str], form: Form, read_as: UngarbleAs | None
) -> tuple[Spelling, str | None]:
    """Choose one spelling for all the keys, and describe it. Plain text has no description."""
    where = f"in {form.value}"
    if not keys or read_as == "bytes":
        return Spelling("literal", byte_fallback=True), Reading.BYTES.value
    if any("▁" in key and not key.startswith("<") for key in keys):
        return Spelling("metaspace", byte_fallback=True), f"metaspace keys, {where}"
    ends_words = any(key.endswith(WORD_END) and key != WORD_END for key in keys)
    suffix = WORD_END if ends_words else ""
    if read_as == "keys" or _are_byte_level([key.removesuffix(suffix) for key in keys], form):
        spelling = Spelling("byte-level", suffix=suffix, byte_fallback=True)
        return spelling, f"{Reading.KEYS.value}, {where}"
    if ends_words:
        spelling = Spelling("literal", suffix=suffix, byte_fallback=True)
        return spelling, f"{Reading.WORD_ENDS.value}, {where}"
    if any(re.match(r"##\w", key) for key in keys):
        return Spelling("wordpiece", prefix="##"), f"wordpiece keys, {where}"
    return Spelling("literal", byte_fallback=True), None


def _are_byte_level(keys: list[str], form: Form) -> bool:
    """Tell whether keys are byte-level. Lines of a vocabulary file need less evidence."""
    fit_the_alphabet = all(map(RUN.fullmatch, keys)) and "##" not in "".join(keys)
    if form in (Form.ENTRIES, Form.MERGES) and fit_the_alphabet:
        return True
    return look_byte_level(keys) or (form is Form.ENTRIES and any(map(is_garbled, keys)))
