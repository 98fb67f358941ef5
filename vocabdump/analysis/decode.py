"""What do these ids or keys say?"""

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from vocabdump.analysis.decoded import Decoded, decoded
from vocabdump.analysis.shortest_split import shortest_split
from vocabdump.arguments import check_choice, check_flags, wrong_type
from vocabdump.errors import VocabdumpError
from vocabdump.paste import forms as paste
from vocabdump.paste.forms import Item, Key
from vocabdump.text.display import quote
from vocabdump.text.spelling import BYTE_PIECE
from vocabdump.text.utf8 import loose_bytes, loose_text
from vocabdump.vocab import Token, Vocab, check_vocab
from vocabdump.vocab.token import token_at

ReadAs = Literal["ids", "keys", "bytes"]
BytesLike = bytes | bytearray | memoryview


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
    items, notes = _pasted(vocab, tokens, read_as) if isinstance(tokens, str) else (_given(tokens, read_as), [])
    if read_as == "ids":
        items = list(map(_as_id, items))
    elif read_as == "bytes":
        items = [
            paste.as_bytes(item.text) if isinstance(item, Key) and not item.may_be_text else item for item in items
        ]
    found = _look_up(vocab, items, notes)
    if skip_special and not any(token.special for token in vocab._meta.added.values()):
        notes.append(f"no file of {vocab.name} states special tokens, so nothing is skipped")
    return decoded(vocab, [token for token in found if not (skip_special and token.special)], notes)


def _given(tokens: Any, read_as: ReadAs | None) -> list[Item]:
    def item(value: Any) -> Item:
        if isinstance(value, str | BytesLike):
            return Key(value) if isinstance(value, str) else bytes(value)
        if isinstance(value, bool):
            raise TypeError
        return bytes([value]) if read_as == "bytes" else operator.index(value)

    try:
        if isinstance(tokens, Mapping):
            raise TypeError
        values = [tokens] if isinstance(tokens, BytesLike) else tokens.tolist() if hasattr(tokens, "tolist") else tokens
        return list(map(item, values))
    except (TypeError, ValueError):
        takes = "byte values from 0 to 255" if read_as == "bytes" else "ids, keys or bytes (of a batch, pass one row)"
        raise wrong_type("tokens", tokens, f"a flat sequence of {takes}") from None


def _pasted(vocab: Vocab, pasted_text: str, read_as: ReadAs | None) -> tuple[list[Item], list[str]]:
    arguments = pasted_text.parts if isinstance(pasted_text, paste.Arguments) else [pasted_text]
    text = " ".join(arguments).strip()
    words = [word for argument in arguments for word in _words(vocab, argument)]
    if not words:
        raise paste.unknown_form(text, "is empty")
    # `[]` and `"a"` are keys in many vocabularies, and so is `12`; but bare integers are ids.
    has_ids = read_as != "keys" and any(isinstance(item, int) for word in words for item in paste.word(word))
    if read_as in (None, "keys") and not has_ids and all(word in vocab._row_by_key for word in words):
        return list(map(Key, words)), []

    pasted = paste.parse(text)
    items: list[Item]
    if pasted and (read_as in (None, "ids") or pasted.form != "ids"):
        items = pasted.items
    elif read_as == "keys":
        items = [Key(paste.expand_unicode(word)) for word in words]
    elif read_as == "bytes":
        items = list(map(paste.as_bytes, words))
    else:
        items = [item for word in words for item in paste.word(word)]
    return items, list(pasted.notes if pasted else ())


def _words(vocab: Vocab, argument: str) -> list[str]:
    return [argument] if argument.strip("\r\n") and argument in vocab._row_by_key else argument.split()


def _as_id(item: Item) -> int:
    read = paste.word(item.text)[0] if isinstance(item, Key) else item
    if not isinstance(read, int):
        raise paste.unknown_form(read.text if isinstance(read, Key) else loose_text(read), "is not an id")
    return read


def _look_up(vocab: Vocab, items: Sequence[Item], notes: list[str]) -> list[Token]:
    shows_keys = any(isinstance(item, Key) and _is_plainly_a_key(vocab, item.text) for item in items)
    tokens = []
    for item in items:
        if isinstance(item, int):
            tokens.append(_by_id(vocab, item, notes))
        elif isinstance(item, bytes):
            tokens += _by_bytes(vocab, item, notes)
        elif item.id is not None:
            tokens.append(_by_id(vocab, item.id, notes))
        else:
            tokens += _by_key(vocab, item, shows_keys, notes)
    return tokens


def _is_plainly_a_key(vocab: Vocab, text: str) -> bool:
    return len(text) > 1 and text in vocab._row_by_key and token_at(vocab._table, vocab._row_by_key[text]).text != text


def _by_id(vocab: Vocab, id: int, notes: list[str]) -> Token:
    if -(2**63) <= id < 0:
        notes.append(f"{id} is a label (such as the one for 'no loss here'), not a token; it has no bytes")
        return Token(id, "", b"", kind="label")
    if id not in vocab and 0 <= id < (vocab._meta.embedding_rows or 0):
        notes.append(
            f"{id} is a padding row of the embedding ({vocab._meta.embedding_rows:,} rows): no file names a token for "
            "it, though a model's own code may"
        )
        return Token(id, "", b"", kind="padding")
    return vocab[id]


def _by_key(vocab: Vocab, key: Key, shows_keys: bool, notes: list[str]) -> list[Token]:
    if key.text in vocab._row_by_key:
        token = token_at(vocab._table, vocab._row_by_key[key.text])
        # From an API that shows text, a lone `é` is the letter and not byte E9, and `č` is not a CR.
        is_letter = len(key.text) == 1 and token.text != key.text and key.text not in "ĠĊ▁"
        if shows_keys or not (key.may_be_text and is_letter):
            return [token]
    if "\ufffd" in key.text:
        raise VocabdumpError(f"{quote(key.text)} holds U+FFFD: the bytes that it replaced are gone; decode the ids")
    if match := BYTE_PIECE.fullmatch(key.text):
        return _by_bytes(vocab, bytes.fromhex(match[1]), notes)
    if key.may_be_text:
        notes.append("some tokens were read as plain text, not as stored keys")
        return _by_bytes(vocab, loose_bytes(key.text), notes)
    raise paste.unknown_form(key.text, f"is no id or key of {vocab.name} (for text, use encode or ungarble)")


def _by_bytes(vocab: Vocab, data: bytes, notes: list[str]) -> list[Token]:
    tokens = (
        shortest_split(vocab, data)
        if data not in vocab._row_by_bytes
        else [token_at(vocab._table, vocab._row_by_bytes[data])]
    )
    shown = quote(loose_text(data))
    if tokens is None:
        raise VocabdumpError(f"no tokens of {vocab.name} spell {shown}; ungarble reads bytes without a vocabulary")
    if len(tokens) > 1:
        notes.append(f"{shown} is not one token; these are the fewest that spell it, not the tokenizer's split")
    return tokens
