"""What do these ids or keys say?"""

import operator
import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from vocabdump.analysis.decode.look_up import look_up
from vocabdump.analysis.decode.result import Decoded, decoded
from vocabdump.arguments import check_choice, check_flags, wrong_type
from vocabdump.paste.escapes import ID, as_bytes, expand_unicode, word
from vocabdump.paste.items import (
    Arguments,
    Item,
    Pasted,
    Piece,
    Unreadable,
    skipped_note,
    unreadable,
)
from vocabdump.paste.llama_cpp import UNKNOWN_BYTE, UNKNOWN_BYTE_NOTE, without_markers
from vocabdump.paste.parse import decimal_bytes, merges, parse, unfenced
from vocabdump.text.utf8 import loose_text
from vocabdump.vocab import Vocab, check_vocab

ReadAs = Literal["ids", "keys", "bytes"]
BytesLike = bytes | bytearray | memoryview
_LABEL = re.compile(r"(?:>>>|[^\W\d][\w ]{0,40}[:：])\s")


def decode(
    vocab: Vocab,
    tokens: str | bytes | Iterable[int | str | bytes],
    *,
    read_as: ReadAs | None = None,
    skip_special: bool = False,
) -> Decoded:
    """Join the bytes of some tokens, then read them as text.

    `tokens` is a sequence of ids, stored keys and byte strings, or one string of pasted input. `read_as` says what
    strings are.

    >>> vocabdump.decode(vocab, [280, 160]).text, vocabdump.decode(vocab, "['ä½', 'ł']").ids
    ('你', [280, 160])
    """
    check_vocab(vocab)
    check_flags(skip_special=skip_special)
    if read_as is not None:
        check_choice("read_as", read_as, ReadAs)
    pasted = (
        _pasted(vocab, tokens, read_as)
        if isinstance(tokens, str)
        else Pasted([_given(tokens, read_as)], "")
    )
    rows, notes = pasted.rows, list(pasted.notes)
    if read_as in ("ids", "bytes"):
        rows = [list(map(_as_id if read_as == "ids" else _as_bytes, row)) for row in rows]
    if len(rows) > 1:
        notes.append(f"the input has {len(rows):,} rows, which were joined into one sequence")
    found = look_up(vocab, rows, pasted.form, notes)
    if skip_special:
        found = [[token for token in row if not token.special] for row in found]
        if not any(token.special for token in vocab.facts.added.values()):
            notes.append(f"no file of {vocab.name} states special tokens, so nothing is skipped")
    return decoded(vocab, found, notes)


def _given(tokens: Any, read_as: ReadAs | None) -> list[Item]:
    def item(value: Any) -> Item:
        if isinstance(value, str | BytesLike):
            return Piece(value) if isinstance(value, str) else Piece(data=bytes(value))
        if isinstance(value, bool):
            raise TypeError
        return Piece(data=bytes([value])) if read_as == "bytes" else operator.index(value)

    try:
        if isinstance(tokens, Mapping):
            raise TypeError
        values = (
            [tokens]
            if isinstance(tokens, BytesLike)
            else tokens.tolist()
            if hasattr(tokens, "tolist")
            else tokens
        )
        return list(map(item, values))
    except (TypeError, ValueError):
        takes = (
            "byte values from 0 to 255"
            if read_as == "bytes"
            else "ids, keys or bytes (of a batch, pass one row)"
        )
        raise wrong_type("tokens", tokens, f"a flat sequence of {takes}") from None


def _pasted(vocab: Vocab, text: str, read_as: ReadAs | None) -> Pasted:
    words = _words(vocab, text)
    if not words:
        raise unreadable(text.strip(), "is empty")
    # `[]` and `"a"` are keys in many vocabularies, and so is `12`; but bare integers are ids.
    has_ids = read_as != "keys" and any(map(ID.fullmatch, words))
    if (
        read_as in (None, "keys")
        and not has_ids
        and all(each in vocab.row_by_key for each in words)
    ):
        return merges(text.splitlines()) or Pasted([list(map(Piece, words))], "keys")
    try:
        pasted = parse(text)
    except Unreadable:
        bare = _bare(vocab, text, read_as)
        unknown = [
            each.text
            for each in bare.items
            if isinstance(each, Piece) and each.text not in vocab.row_by_key
        ]
        if re.search(r"""[\[({]\s*+(?:[\[{'"0-9]|b['"])""", unfenced(text)) and any(unknown):
            raise  # it is a structure, and that error says more than one about its first word
        return bare
    if pasted.form == "ids" and read_as == "bytes" and (items := decimal_bytes(pasted, text)):
        return Pasted([items], "bytes", pasted.notes)
    return (
        _bare(vocab, text, read_as)
        if pasted.form == "ids" and read_as in ("keys", "bytes")
        else pasted
    )


def _bare(vocab: Vocab, text: str, read_as: ReadAs | None) -> Pasted:
    """Words with white space between them, perhaps after a label."""
    notes: tuple[str, ...] = ()
    if (inner := unfenced(text)) != text:
        text = inner
    if UNKNOWN_BYTE in text:
        text, notes = without_markers(text, around=" "), (UNKNOWN_BYTE_NOTE,)
    label = _LABEL.match(text)
    if label and (label[0].startswith(">>>") or label[0].split()[-1] not in vocab.row_by_key):
        text, notes = text[label.end() :], notes + skipped_note([label[0].strip()])
    words = _words(vocab, text)
    if not words:
        raise unreadable(label[0] if label else text, "holds no tokens")
    if read_as in ("keys", "bytes"):
        return Pasted([[Piece(expand_unicode(each)) for each in words]], read_as, notes)
    return Pasted([[item for each in words for item in word(each)]], "words", notes)


def _words(vocab: Vocab, text: str) -> list[str]:
    def is_key(argument: str) -> bool:
        return (
            bool(argument.strip("\r\n"))
            and argument.split() != [argument]
            and argument in vocab.row_by_key
        )

    arguments = text.parts if isinstance(text, Arguments) else [text]
    return [
        each
        for argument in arguments
        for each in ([argument] if is_key(argument) else argument.split())
    ]


def _as_id(item: Item) -> Item:
    if isinstance(item, int) or item.id is not None:
        return item
    if match := ID.fullmatch(item.text or ""):
        return int(match[1])
    raise unreadable(item.text or loose_text(item.data or b""), "is not an id")


def _as_bytes(item: Item) -> Item:
    if isinstance(item, int) or item.text is None or item.may_be_text:
        return item
    return Piece(data=as_bytes(item.text))
