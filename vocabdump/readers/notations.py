"""The notations in which people's own scripts write bytes as strings, in any kind of file.

A vocabulary of bytes has the 256 single bytes. So a notation applies if it reads every entry, and
gives those. The byte-level alphabet is not here: it is a spelling, and its strings are the keys.
"""

import binascii
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from vocabdump.arguments import option
from vocabdump.bytelevel import ALPHABET
from vocabdump.sources.file import File
from vocabdump.text.display import bytes_of_escapes, bytes_of_repr, quote
from vocabdump.text.spelling import MARKER
from vocabdump.text.utf8 import loose_bytes, text_or_none

_HIGH_ESCAPE = re.compile(r"\\x([89a-f][0-9a-f])")
_ACCENTED_WORD = re.compile(rb"[A-Za-z]{2}[\xe0-\xff]|[\xc0-\xff][A-Za-z]")  # in Latin-1
_MOST_BYTES = 224  # some published vocabularies lack the bytes that their text did not have
_FEW = 20  # entries


class Notation(NamedTuple):
    name: str
    byte_80: str  # how it writes that byte; a file without this entry is not tried
    convert: Callable[[str], bytes | None]  # gives None, or raises ValueError, if it cannot

    def read(self, entry: str) -> bytes | None:
        """Return an entry's bytes, or None. A marker such as `<|endoftext|>` may be plain text."""
        try:
            data = self.convert(entry)
        except ValueError:
            data = None
        return entry.encode() if data is None and MARKER.fullmatch(entry) else data


def from_base64(encoded: str | bytes) -> bytes:
    is_empty_token = encoded in ("=", b"=")  # Whisper's rank file has one
    return b"" if is_empty_token else binascii.a2b_base64(encoded, strict_mode=True)


def _from_text_with_escapes(entry: str) -> bytes:
    """Undo `decode(errors="backslashreplace")`, which does not double a backslash."""
    if "\\x" not in entry:
        return entry.encode()
    data = loose_bytes(_HIGH_ESCAPE.sub(lambda match: chr(0xDC00 + int(match[1], 16)), entry))
    return data if data.decode(errors="backslashreplace") == entry else entry.encode()


HEX = Notation("hex", "80", bytes.fromhex)
BASE64 = Notation("base64", "gA==", from_base64)
REPR = Notation("Python's repr", r"b'\x80'", bytes_of_repr)
UNQUOTED_REPR = Notation("Python's repr without its quotes", r"\x80", bytes_of_escapes)
ESCAPES = Notation("text with escapes", r"\x80", _from_text_with_escapes)
LATIN_1 = Notation("Latin-1", "\x80", lambda entry: entry.encode("latin-1"))
_NOTATIONS = (HEX, BASE64, REPR, UNQUOTED_REPR, ESCAPES, LATIN_1)
TEXT = "text"  # the name for what `read_texts` finds, which need not have the single bytes


def read_notation(
    file: File, ids: Sequence[int], entries: Sequence[str]
) -> tuple[str, list[bytes]] | None:
    """Find the notation that applies to entries in id order. Return its name, and their bytes."""
    present = {notation.byte_80 for notation in _NOTATIONS}.intersection(entries)
    for notation in _NOTATIONS:
        if notation.byte_80 in present and (data := _read_all(file, notation, entries)):
            if notation is ESCAPES:
                _settle_escapes(file, ids, entries, data)
            return notation.name, data
    return None


def _read_all(file: File, notation: Notation, entries: Sequence[str]) -> list[bytes] | None:
    """Return the bytes of all entries, if the notation applies."""
    data = []
    unread: list[str] = []
    for entry in entries:
        if (each := notation.read(entry)) is not None:
            data.append(each)
        elif len(unread) < _FEW:
            unread.append(entry)
        else:
            return None
    if not has_single_bytes(notation, data):
        return None
    if unread and (notation is not LATIN_1 or _spell_a_character(data)):  # so they are no keys
        raise file.error(
            f"its entries are written as {notation.name}, but {quote(unread[0])} is not",
            f"correct that entry, or give {option('spelling', 'literal')} to see them as they are",
        )
    return None if unread else data


def has_single_bytes(notation: Notation, data: list[bytes]) -> bool:
    """Tell whether a notation has given a vocabulary of bytes, and not one of characters."""
    singles = len({each for each in data if len(each) == 1})
    if notation is not LATIN_1 or _spell_a_character(data):
        return singles >= _MOST_BYTES
    return singles == 256 and not any(map(_ACCENTED_WORD.search, data))


def _spell_a_character(data: list[bytes]) -> bool:
    return any(not each.isascii() and text_or_none(each) for each in data)


def _settle_escapes(
    file: File, ids: Sequence[int], entries: Sequence[str], data: list[bytes]
) -> None:
    r"""Tell the byte FF from a token whose text is `\xff`, as in models trained on code.

    Both are written alike. The byte is the one whose id lies among those of the other single bytes.
    """
    rows = [row for row, each in enumerate(data) if len(each) == 1]
    first = {data[row]: row for row in reversed(rows)}
    repeated = [row for row in rows if first[data[row]] != row and len(entries[row]) > 1]
    block = [ids[row] for row in first.values()]
    is_one_lost = ids[-1] - ids[0] >= len(ids)  # a map keeps only one of two equal keys
    if (repeated or is_one_lost) and max(block) - min(block) > 255:
        raise file.error(
            r"an entry such as \xff may be that byte or those four characters, which this file "
            "writes alike",
            "save the bytes as hex",
        )
    for row in repeated:
        data[row] = entries[row].encode()


def read_texts(file: File, ids: Sequence[int], entries: Sequence[str]) -> list[bytes] | None:
    r"""Return the bytes of entries that are the tokens' texts, or None if they are stored keys.

    Keys never spell bytes as `b'\xe4'`, and seldom have a real space before or after a word.
    """
    joined = "\n" + "\n".join(entries)
    has_reprs = "\nb'\\x" in joined or joined.count("\nb'") * 2 > len(entries)
    lost = []
    if "\ufffd" in joined and not has_reprs:
        lost = [entry for entry in entries if "\ufffd" in entry]
    _refuse_lost_bytes(file, entries, lost, missing_ids=ids[-1] + 1 - len(ids))
    with_outer_space = 0
    if " " in joined:
        with_outer_space = sum(entry.strip(" ") not in ("", entry) for entry in entries)
    elif has_reprs and set(ALPHABET).issubset(entries):
        return None
    if not has_reprs and with_outer_space * 10 <= len(entries):
        return None
    if lost:
        file.warnings.append(
            f"{len(lost):,} entries of {file.name} contain U+FFFD; if decode([id]) made them, "
            "their bytes are lost, and only the model's own files have them"
        )
    return _bytes_of_texts(entries)


def _bytes_of_texts(texts: Sequence[str]) -> list[bytes]:
    """Return the bytes of each text.

    A repr of valid UTF-8, such as `b''`, is a token's own text, unless most of the texts are reprs.
    """
    from_reprs = list(map(bytes_of_repr, texts))
    mostly_reprs = from_reprs.count(None) * 2 < len(texts)
    result = []
    for text, data in zip(texts, from_reprs, strict=True):
        if data is not None and (mostly_reprs or text_or_none(data) is None):
            result.append(data)
        else:
            result.append(text.encode())
    return result


def _refuse_lost_bytes(file: File, texts: Sequence[str], lost: list[str], missing_ids: int) -> None:
    """Refuse what `decode` made of a vocabulary of bytes: its fragments became U+FFFD, or nothing.

    Those texts then repeat or, in a map, leave their ids out. `lost` has those with U+FFFD.
    """
    lacks_high_bytes = missing_ids >= 100 and set(map(chr, range(128))) <= set(texts)
    empty = texts.count("")
    if empty >= _FEW or (empty and lacks_high_bytes):
        sign = f"{empty + missing_ids:,} of its entries are empty or missing, as when "
        sign += 'decode(errors="ignore")'
    elif lost and (lacks_high_bytes or len(set(lost)) < len(lost)):
        sign = f"{len(lost):,} of its entries contain U+FFFD, as when decode([id])"
    else:
        return
    raise file.error(
        f"{sign} made them, so the bytes of its fragments are lost",
        "save the bytes as hex, or give the model's own files; for real keys, give "
        + option("spelling", "literal"),
    )
