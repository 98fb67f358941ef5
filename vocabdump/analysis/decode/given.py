"""Read what `decode` is given, a sequence or a paste, as rows of items."""

import operator
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from vocabdump.arguments import wrong_type
from vocabdump.paste import (
    ID,
    Arguments,
    Form,
    Item,
    Pasted,
    Piece,
    Unreadable,
    as_bytes,
    expand_unicode,
    skipped_note,
    unreadable,
    word,
)
from vocabdump.paste.parse import (
    UNKNOWN_BYTE,
    UNKNOWN_BYTE_NOTE,
    decimal_bytes,
    merges,
    parse,
    unfenced,
    without_markers,
)
from vocabdump.text.utf8 import loose_text
from vocabdump.vocab import Vocab

BytesLike = bytes | bytearray | memoryview
_LABEL = re.compile(r"(?:>>>|[^\W\d][\w ]{0,40}[:：])\s")
_STRUCTURE = re.compile(r"""[\[({]\s*+(?:[\[{'"0-9]|b['"])""")


def read_given(vocab: Vocab, tokens: Any, read_as: str | None) -> Pasted:
    if isinstance(tokens, str):
        pasted = _paste(vocab, tokens, read_as)
    else:
        pasted = Pasted([_sequence(tokens, read_as)], Form.LIST)
    if read_as == "ids":
        return pasted._replace(rows=[list(map(_as_id, row)) for row in pasted.rows])
    if read_as == "bytes":
        return pasted._replace(rows=[list(map(_as_bytes, row)) for row in pasted.rows])
    return pasted


def _sequence(tokens: Any, read_as: str | None) -> list[Item]:
    if isinstance(tokens, BytesLike):
        return [Piece(data=bytes(tokens))]
    with suppress(TypeError, ValueError):
        return [_item(value, read_as) for value in _only_row(tokens)]
    if read_as == "bytes":
        takes = "a sequence of byte values from 0 to 255"
    else:
        takes = "one sequence of ids, keys or bytes (of a larger batch, pass one row)"
    raise wrong_type("tokens", tokens, takes)


def _only_row(tokens: Any) -> Any:
    """Unwrap what a tokenizer or `generate()` returns for one text. Raise TypeError if it fails."""
    if isinstance(tokens, Mapping):
        tokens = tokens.get("input_ids", tokens.get("sequences"))
    tokens = getattr(tokens, "ids", tokens)  # an Encoding of tokenizers
    values = list(tokens.tolist() if hasattr(tokens, "tolist") else tokens)
    if len(values) == 1 and hasattr(values[0], "tolist"):
        values = [values[0].tolist()]
    return values[0] if len(values) == 1 and isinstance(values[0], list | tuple) else values


def _item(value: Any, read_as: str | None) -> Item:
    """Convert one value of a sequence. Raise TypeError or ValueError if it is not a token."""
    if isinstance(value, str):
        return Piece(value)
    if isinstance(value, BytesLike):
        return Piece(data=bytes(value))
    if isinstance(value, bool):
        raise TypeError
    return Piece(data=bytes([value])) if read_as == "bytes" else operator.index(value)


def _paste(vocab: Vocab, text: str, read_as: str | None) -> Pasted:
    words = _words(vocab, text)
    if not words:
        raise unreadable(text.strip(), "is empty")
    if _are_keys(vocab, words, read_as):
        return merges(text.splitlines()) or Pasted([list(map(Piece, words))], Form.KEYS)
    try:
        pasted = parse(text)
    except Unreadable:
        bare = _bare(vocab, text, read_as)
        if _STRUCTURE.search(unfenced(text)) and _has_unknown_keys(vocab, bare):
            raise  # the error about the structure says more than one about its first word
        return bare
    if pasted.form is not Form.IDS or read_as not in ("keys", "bytes"):
        return pasted
    if read_as == "bytes" and (items := decimal_bytes(pasted, text)):
        return Pasted([items], Form.BYTES, pasted.notes)
    return _bare(vocab, text, read_as)


def _are_keys(vocab: Vocab, words: list[str], read_as: str | None) -> bool:
    """Tell whether every word is meant as a key.

    `[]` and `"a"` are keys in many vocabularies. So is `12`, but a bare integer means an id.
    """
    may_be_keys = read_as == "keys" or (read_as is None and not any(map(ID.fullmatch, words)))
    return may_be_keys and all(each in vocab.row_by_key for each in words)


def _has_unknown_keys(vocab: Vocab, pasted: Pasted) -> bool:
    texts = [item.text for item in pasted.items if isinstance(item, Piece)]
    return any(text and text not in vocab.row_by_key for text in texts)


def _bare(vocab: Vocab, text: str, read_as: str | None) -> Pasted:
    """Read words with white space between them, perhaps after a label."""
    notes: tuple[str, ...] = ()
    text = unfenced(text)
    if UNKNOWN_BYTE in text:
        text = without_markers(text, around=" ")
        notes = (UNKNOWN_BYTE_NOTE,)
    label = _LABEL.match(text)
    if label and (label[0].startswith(">>>") or label[0].split()[-1] not in vocab.row_by_key):
        text = text[label.end() :]
        notes += skipped_note([label[0].strip()])
    words = _words(vocab, text)
    if not words:
        raise unreadable(label[0] if label else text, "contains no tokens")
    if read_as in ("keys", "bytes"):
        return Pasted([[Piece(expand_unicode(each)) for each in words]], Form(read_as), notes)
    return Pasted([[item for each in words for item in word(each)]], Form.WORDS, notes)


def _words(vocab: Vocab, text: str) -> list[str]:
    """Split a text at white space. An argument that is a key with white space stays whole."""
    arguments = text.parts if isinstance(text, Arguments) else [text]
    words = []
    for argument in arguments:
        parts = argument.split()
        if parts != [argument] and argument.strip("\r\n") and argument in vocab.row_by_key:
            words.append(argument)
        else:
            words += parts
    return words


def _as_id(item: Item) -> Item:
    if isinstance(item, int):
        return item
    if item.id is not None:
        return item.id
    if match := ID.fullmatch(item.text or ""):
        return int(match[1])
    raise unreadable(item.text or loose_text(item.data or b""), "is not an id")


def _as_bytes(item: Item) -> Item:
    if isinstance(item, int) or item.text is None or item.may_be_text:
        return item
    return Piece(data=as_bytes(item.text))
