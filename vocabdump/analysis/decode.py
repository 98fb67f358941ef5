"""`decode`: what do these ids or keys say?"""

import operator
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, Literal

from vocabdump.analysis.sequence import Decoded, decoded, shortest_split
from vocabdump.arguments import check_choice, check_flags, option, wrong_type
from vocabdump.errors import VocabdumpError
from vocabdump.paste.items import (
    ID,
    Arguments,
    Form,
    Item,
    Pasted,
    Piece,
    Unreadable,
    as_bytes,
    check_not_mixed,
    expand_unicode,
    skipped_note,
    unreadable,
    word,
)
from vocabdump.paste.llama_cpp import UNKNOWN_BYTE, UNKNOWN_BYTE_NOTE, without_markers
from vocabdump.paste.parse import decimal_bytes, merges, paired_words, parse, unfenced
from vocabdump.paste.real_text import look_byte_level
from vocabdump.text.display import quote, quote_bytes
from vocabdump.text.spelling import BYTE_PIECE
from vocabdump.text.utf8 import leading_continuation, loose_bytes, loose_text, unfinished_tail
from vocabdump.vocab import Token, Vocab, check_vocab
from vocabdump.vocab.token import token_at

DecodeAs = Literal["ids", "keys", "bytes"]

BytesLike = bytes | bytearray | memoryview
_LABEL = re.compile(r"(?:>>>|[^\W\d][\w ]{0,40}[:：])\s")
_STRUCTURE = re.compile(r"""[\[({]\s*+(?:[\[{'"0-9]|b['"])""")

_MOST_NOTES = 5  # of one kind


def decode(
    vocab: Vocab,
    tokens: str | bytes | Iterable[int | str | bytes],
    *,
    read_as: DecodeAs | None = None,
    skip_special: bool = False,
) -> Decoded:
    """Join the bytes of some tokens, then read them as text.

    `tokens` is a sequence of ids, stored keys and byte strings, or one string of pasted input.
    It may be a batch of one row, or a mapping with `input_ids`. `read_as` says what strings are.

    >>> vocabdump.decode(vocab, [280, 160]).text, vocabdump.decode(vocab, "['ä½', 'ł']").ids
    ('你', [280, 160])
    """

    check_vocab(vocab)
    check_flags(skip_special=skip_special)
    if read_as is not None:
        check_choice("read_as", read_as, DecodeAs)
    pasted = _read_given(vocab, tokens, read_as)
    notes = list(pasted.notes)
    if len(pasted.rows) > 1:
        notes.append(
            f"the input has {len(pasted.rows):,} rows, which were joined into one sequence"
        )
    rows, more_notes = _look_up(vocab, pasted)
    notes += more_notes
    if skip_special:
        skipped = vocab.facts.skipped_ids()
        rows = [[token for token in row if token.id not in skipped] for row in rows]
        if not skipped:
            notes.append(f"no file of {vocab.name} states special tokens, so nothing is skipped")
    if sum(map(len, rows)) > 1 and not vocab.has_spaces:
        notes.append(f"no token of {vocab.name} has a space, so the ids do not say where words end")
    return decoded(vocab, rows, notes)


def _read_given(vocab: Vocab, tokens: Any, read_as: str | None) -> Pasted:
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
    pairs = None if read_as in ("keys", "bytes") else paired_words(text)
    if pairs and not _has_unknown_keys(vocab, pairs):
        return pairs
    try:
        pasted = parse(text)
    except Unreadable:
        bare = pairs if pairs and len(words) > 2 else _bare(vocab, text, read_as)
        if _has_structure(text, bare) and _has_unknown_keys(vocab, bare):
            raise  # the error about the structure says more than one about its first word
        check_not_mixed(bare.rows)
        return bare
    if pasted.form is not Form.IDS or read_as not in ("keys", "bytes"):
        return pasted
    if read_as == "bytes" and (items := decimal_bytes(pasted, text)):
        return Pasted([items], Form.BYTES, pasted.notes)
    return _bare(vocab, text, read_as)


def _has_structure(text: str, bare: Pasted) -> bool:
    has_numbers = any(isinstance(item, int) for item in bare.items)
    return has_numbers or bool(_STRUCTURE.search(unfenced(text)))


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


def _look_up(vocab: Vocab, pasted: Pasted) -> tuple[list[list[Token]], list[str]]:
    """Return the tokens of each row, and notes on how they were found.

    An id counts before bytes, and bytes before a key or text.
    """
    pieces = [item for item in pasted.items if isinstance(item, Piece)]
    texts = [piece.text for piece in pieces if piece.text and not piece.data]
    shows_keys = vocab.spelling != "byte-level" or look_byte_level(texts)
    finder = _Finder(vocab, pasted.form, shows_keys)
    tokens_of = cache(finder.tokens)
    rows = [[token for item in row for token in tokens_of(item)] for row in pasted.rows]
    notes = []
    for alike in finder.notes.values():
        notes += alike[:_MOST_NOTES]
        if len(alike) > _MOST_NOTES:
            notes.append(f"the same is true of {len(alike) - _MOST_NOTES:,} more")
    return rows, notes


class _Finder:
    def __init__(self, vocab: Vocab, form: Form, shows_keys: bool) -> None:
        self._vocab = vocab
        self._form = form
        self._shows_keys = shows_keys  # the strings of the paste are stored keys, not text
        self.notes: dict[str, list[str]] = {}  # by their kind

    def _note(self, kind: str, note: str) -> None:
        self.notes.setdefault(kind, []).append(note)

    def tokens(self, item: Item) -> list[Token]:
        if isinstance(item, int):
            return [self._by_id(item)]
        if item.id is not None:
            token = self._by_id(item.id)
            self._compare(token, item)
            return [token]
        if item.data:
            return self._by_bytes(item.data)
        return self._by_text(item.text or "", item.may_be_text or item.text is None)

    def _by_id(self, id: int) -> Token:
        vocab = self._vocab
        if -(2**63) <= id < 0:
            self._note(
                "label",
                f"{id} is not a token; in labels, a negative number marks a position that the "
                "loss ignores",
            )
            return Token(id, "", b"", kind="label")
        if id not in vocab and 0 <= id < (vocab.facts.embedding_rows or 0):
            self._note(
                "padding",
                f"{id} is a padding row of the embedding ({vocab.facts.embedding_rows:,} rows): "
                "no file names a token for it, though a model's own code may",
            )
            return Token(id, "", b"", kind="padding")
        return vocab[id]

    def _compare(self, token: Token, piece: Piece) -> None:
        """Refuse a paste that shows another token beside an id. The vocabulary may be wrong."""
        text = piece.text or ""
        if text == token.token or piece.data == token.bytes or not token.bytes:
            return
        if self._form is Form.ENTRIES:
            if _is_text_of(token, text):  # a {text: id} dict
                return
            if text not in self._vocab.row_by_key:  # a dict of something else
                raise self._no_key(text)
        if not _could_be(token, piece, is_exact=self._form is Form.PAIRS):
            shown = quote_bytes(piece.data) if piece.data else quote(text)
            raise VocabdumpError(
                f"the input shows {shown} for id {token.id}, which is {quote_bytes(token.bytes)} "
                f"in {self._vocab.name}",
                f"check the SOURCE, or use only the ids with {option('read_as', 'ids')}",
            )

    def _by_text(self, text: str, may_be_text: bool) -> list[Token]:
        row = self._vocab.row_by_key.get(text)
        if row is not None:
            token = token_at(self._vocab.table, row)
            # From an API that shows text, `é` is the letter and not byte E9, and `č` is not a CR.
            if self._shows_keys or not may_be_text or token.text == text or token.added:
                return [token]
        if "\ufffd" in text:
            raise VocabdumpError(
                f"{quote(text)} contains U+FFFD: the bytes that it replaced are gone",
                "decode the ids",
            )
        if match := BYTE_PIECE.fullmatch(text):
            return self._by_bytes(bytes.fromhex(match[1]))
        if not may_be_text:
            raise self._no_key(text)
        if not text:
            raise VocabdumpError(
                "the input has an empty token with no id and no bytes, as servers show a part of "
                "a character or a special token",
                "ask the server for the ids or the bytes, or remove that token",
            )
        self.notes["text"] = ["some tokens were read as plain text, not as stored keys"]
        return self._by_bytes(loose_bytes(text))

    def _no_key(self, text: str) -> Unreadable:
        return unreadable(
            text, f"is not an id or a key of {self._vocab.name} (for text, use encode or ungarble)"
        )

    def _by_bytes(self, data: bytes) -> list[Token]:
        tokens = shortest_split(self._vocab, data)
        shown = quote(loose_text(data))
        if tokens is None:
            name = self._vocab.name
            raise VocabdumpError(
                f"no tokens of {name} spell {shown}", "ungarble reads bytes without a vocabulary"
            )
        if len(tokens) > 1:
            self._note(
                "split",
                f"{shown} is not one token; these are the fewest that spell it, not the "
                "tokenizer's split",
            )
        return tokens


def _could_be(token: Token, piece: Piece, is_exact: bool) -> bool:
    """Tell whether a program could show this piece for a token.

    Servers trim spaces, and show a character at only one of the tokens that spell it.
    """
    if piece.data and (is_exact or piece.text is None or token.text is None):
        return not is_exact and token.bytes.strip() in piece.data
    text = (piece.text or "").strip()
    has_lost_characters = "\ufffd" in text or ("?" in text and not token.bytes.isascii())
    if has_lost_characters or text in ("", token.bytes.decode(errors="ignore").strip()):
        return True
    cut_ends = filter(None, [leading_continuation(token.bytes), unfinished_tail(token.bytes)])
    shown = loose_bytes(text)
    return piece.text == token.bytes.decode("latin-1") or any(end in shown for end in cut_ends)


def _is_text_of(token: Token, text: str) -> bool:
    """Tell whether a text is what `decode([id])` or `dump -f map` gives for a token."""
    return text.strip() == token.bytes.decode(errors="replace").strip() or text == repr(token.bytes)
