"""What do these ids or keys say?"""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from vocabdump.analysis.shortest_split import shortest_split
from vocabdump.errors import VocabdumpError, check_choice
from vocabdump.paste import forms as paste
from vocabdump.paste.forms import Item, Key
from vocabdump.text.display import quote
from vocabdump.text.readable import Readable
from vocabdump.text.spelling import BYTE_PIECE
from vocabdump.text.utf8 import CONTINUATION_BYTES, loose_bytes, loose_text
from vocabdump.vocab import Token, Vocab

READINGS = ("ids", "keys", "bytes")


@dataclass(frozen=True)
class Decoded(Readable):
    """A sequence of tokens, and their bytes joined."""

    bytes: bytes
    notes: tuple[str, ...]
    tokens: list[Token]

    @staticmethod
    def of(tokens: list[Token], notes: Iterable[str] = ()) -> "Decoded":
        return Decoded(b"".join(token.bytes for token in tokens), tuple(dict.fromkeys(notes)), tokens)

    @property
    def ids(self) -> list[int]:
        return [token.id for token in self.tokens]

    @property
    def shared(self) -> list[str]:
        """For each token, the characters that it shares with its neighbours."""
        shared = []
        start = 0
        for token in self.tokens:
            end = start + len(token.bytes)
            cut = dict(filter(None, map(self._character_across, (start, end)))) if token.bytes else {}
            shared.append("".join(cut.values()))
            start = end
        return shared

    def _character_across(self, boundary: int) -> tuple[int, str] | None:
        """The whole character that a boundary cuts, with its offset."""
        if boundary < len(self.bytes) and self.bytes[boundary] in CONTINUATION_BYTES:
            for start in range(boundary - 1, max(boundary - 4, -1), -1):
                character = loose_text(self.bytes[start : start + 4])[0]
                if start + len(loose_bytes(character)) > boundary:
                    return start, character
        return None

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"tokens": [token.to_dict() for token in self.tokens]}


def decode(
    vocab: Vocab,
    tokens: str | Iterable[int | str | bytes],
    *,
    read_as: str | None = None,
    skip_special: bool = False,
) -> Decoded:
    """Join the bytes of some tokens, then read them as text.

    `tokens` is a sequence of ids, stored keys and byte strings, or one string of pasted input, for which
    `read_as` ("ids", "keys" or "bytes") overrides the guess. With GPT-2, `[30266, 109]` is `東`.
    """
    if isinstance(tokens, str):
        return decode_arguments(vocab, [tokens], read_as, skip_special)
    values: Any = tokens.tolist() if hasattr(tokens, "tolist") else [tokens] if isinstance(tokens, bytes) else tokens
    try:
        items = [Key(v) if isinstance(v, str) else v if isinstance(v, bytes) else operator.index(v) for v in values]
    except TypeError:
        raise VocabdumpError("decode takes a flat sequence of ids, keys or bytes; pass one row of a batch") from None
    return _decode(vocab, items, [], skip_special)


def decode_arguments(vocab: Vocab, arguments: list[str], read_as: str | None, skip_special: bool) -> Decoded:
    """Decode a paste, which a shell may have cut into several arguments."""
    if read_as is not None:
        check_choice("reading", read_as, READINGS)
    text = " ".join(arguments).strip()
    words = [word for argument in arguments for word in _words(vocab, argument)]
    if not words:
        raise paste.unknown_form(text, "is empty")
    # `[]` and `"a"` are keys in many vocabularies, and so is `12`; but bare integers are ids.
    has_ids = read_as != "keys" and any(isinstance(item, int) for word in words for item in paste.word(word))
    if read_as in (None, "keys") and not has_ids and all(word in vocab.row_by_key for word in words):
        return _decode(vocab, list(map(Key, words)), [], skip_special)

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
    if read_as == "ids":
        items = [_as_id(item, text) for item in items]
    elif read_as == "bytes":
        items = [
            paste.as_bytes(item.text) if isinstance(item, Key) and not item.may_be_text else item for item in items
        ]
    return _decode(vocab, items, list(pasted.notes if pasted else ()), skip_special)


def _words(vocab: Vocab, argument: str) -> list[str]:
    return [argument] if argument.strip("\r\n") and argument in vocab.row_by_key else argument.split()


def _as_id(item: Item, text: str) -> int:
    read = paste.word(item.text)[0] if isinstance(item, Key) else item
    if not isinstance(read, int):
        raise paste.unknown_form(text, "is not all ids")
    return read


def _decode(vocab: Vocab, items: Sequence[Item], notes: list[str], skip_special: bool) -> Decoded:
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
    return Decoded.of([token for token in tokens if not (skip_special and token.special)], notes)


def _is_plainly_a_key(vocab: Vocab, text: str) -> bool:
    return len(text) > 1 and text in vocab.row_by_key and vocab.table.token(vocab.row_by_key[text]).text != text


def _by_id(vocab: Vocab, id: int, notes: list[str]) -> Token:
    if -(2**63) <= id < 0:
        notes.append(f"{id} is a label (such as the one for 'no loss here'), not a token; it has no bytes")
        return Token(id, "", b"", kind="label")
    if id not in vocab and 0 <= id < (vocab.meta.embedding_rows or 0):
        notes.append(f"{id} is a padding row of the embedding ({vocab.meta.embedding_rows:,} rows), not a token")
        return Token(id, "", b"", kind="padding")
    return vocab[id]


def _by_key(vocab: Vocab, key: Key, shows_keys: bool, notes: list[str]) -> list[Token]:
    if key.text in vocab.row_by_key:
        token = vocab.table.token(vocab.row_by_key[key.text])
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
        shortest_split(vocab, data) if data not in vocab.row_by_bytes else [vocab.table.token(vocab.row_by_bytes[data])]
    )
    shown = quote(loose_text(data))
    if tokens is None:
        raise VocabdumpError(f"no tokens of {vocab.name} spell {shown}; ungarble reads bytes without a vocabulary")
    if len(tokens) > 1:
        notes.append(f"{shown} is not one token; these are the fewest that spell it, not the tokenizer's split")
    return tokens
