"""`decode`: what do these ids or keys say?"""

import operator
import re
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import chain
from typing import Any, Literal

from vocabdump.analysis.sequence import Decoded, joined_bytes, shortest_split
from vocabdump.arguments import check_choice, check_flags, option, wrong_type
from vocabdump.errors import UnknownIdError, VocabdumpError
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
    separate_rows,
    skipped_note,
    unreadable,
    word,
)
from vocabdump.paste.llama_cpp import UNKNOWN_BYTE, UNKNOWN_BYTE_NOTE, without_markers
from vocabdump.paste.parse import decimal_bytes, merges, paired_words, parse, unfenced
from vocabdump.paste.real_text import look_byte_level
from vocabdump.text.display import quote, quote_bytes, read_all
from vocabdump.text.spelling import BYTE_PIECE
from vocabdump.text.utf8 import leading_continuation, loose_bytes, loose_text, unfinished_tail
from vocabdump.vocab import Token, Vocab, check_vocab
from vocabdump.vocab.token import token_at

DecodeAs = Literal["ids", "keys", "bytes"]

BytesLike = bytes | bytearray | memoryview
_LABEL = re.compile(r"(?:>>>|[^\W\d][\w ]{0,40}[:：])\s")
_STRUCTURE = re.compile(r"""[\[({]\s*+(?:[\[{'"0-9]|b['"])""")

_MOST_NOTES = 5  # of one kind
_TAKES = (
    "one sequence of ids, keys or bytes (of a larger batch, pass one row; for a label for each id, "
    "in any shape, use `labels`)"
)
_STAND_INS = {
    "label": "{} is not a token; in labels, a negative number marks a position that the loss "
    "ignores",
    "padding": "{} is a padding row of the embedding ({:,} rows): no file names a token for it, "
    "though a model's own code may",
}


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
    rows, notes = _ids_of(vocab, tokens, read_as)
    if skip_special:
        vocab.facts.need_flags(option("skip_special", True))
        skipped = vocab.facts.skipped_ids()
        rows = [[id for id in row if id not in skipped] for row in rows]
        if not skipped:
            notes.append(f"no file of {vocab.name} states special tokens, so nothing is skipped")
    ids = rows[0] if len(rows) == 1 else list(chain.from_iterable(rows))
    data = [_joined(vocab, row, notes) for row in rows]
    if len(ids) > 1 and not vocab.has_spaces:
        notes.append(f"no token of {vocab.name} has a space, so the ids do not say where words end")
    return Decoded(b"".join(data), tuple(dict.fromkeys(notes)), ids, vocab, separate_rows(data))


def labels(vocab: Vocab, ids: Any) -> Any:
    """Give each id a label of its own, in the shape of `ids`: one id, lists, an array or a tensor.

    A label is the token's `display`. An id without a token gets one in brackets.

    >>> vocabdump.labels(vocab, [[300, 280], [-100, 500]])
    [['你好', '\\\\xe4\\\\xbd'], ['(label -100)', '(padding 500)']]
    """
    check_vocab(vocab)
    flat: list[int] = []

    def shape_of(value: Any) -> Any:
        """Collect the ids, and return lists that say where in `flat` each part lies."""
        value = value.tolist() if hasattr(value, "tolist") else value
        start = len(flat)
        if type(value) is int:
            flat.append(value)
            return start
        if not isinstance(value, list | tuple | range):
            raise wrong_type("ids", value, "an id, or ids in lists, an array or a tensor")
        if set(map(type, value)) != {int}:
            return list(map(shape_of, value))
        flat.extend(value)
        return slice(start, len(flat))

    def filled(shape: Any) -> Any:
        return list(map(filled, shape)) if isinstance(shape, list) else found[shape]

    shape = shape_of(ids)
    distinct = list(set(flat))
    try:
        shown = read_all(vocab.bytes_of(distinct)).display
    except LookupError:
        shown = [_label(vocab, id) for id in distinct]
    found = list(map(dict(zip(distinct, shown, strict=True)).__getitem__, flat))
    return filled(shape)


def _label(vocab: Vocab, id: int) -> str:
    try:
        token = vocab.token_or_stand_in(id)
    except UnknownIdError:
        return f"(no token {id})"
    return token.display if id in vocab else f"({token.kind} {id})"


def _joined(vocab: Vocab, ids: list[int], notes: list[str]) -> bytes:
    """Join the bytes of some ids, with notes on the labels and padding rows among them."""
    try:
        return joined_bytes(vocab, ids)
    except LookupError:
        missing = [vocab.token_or_stand_in(id) for id in dict.fromkeys(ids) if id not in vocab]
    for kind, text in _STAND_INS.items():
        alike = [token.id for token in missing if token.kind == kind]
        notes += _first_notes([text.format(id, vocab.embedding_rows) for id in alike])
    left_out = {token.id for token in missing}
    return joined_bytes(vocab, [id for id in ids if id not in left_out])


def _first_notes(alike: list[str]) -> list[str]:
    more = len(alike) - _MOST_NOTES
    return [*alike[:_MOST_NOTES], f"the same is true of {more:,} more"] if more > 0 else alike


def _ids_of(vocab: Vocab, tokens: Any, read_as: str | None) -> tuple[list[list[int]], list[str]]:
    """Return the ids of each row of the input, and notes on how they were found."""
    if isinstance(tokens, str):
        pasted = _paste(vocab, tokens, read_as)
    else:
        try:
            values: Any = [tokens] if isinstance(tokens, BytesLike) else _only_row(tokens)
            if read_as != "bytes" and list(map(type, values)).count(int) == len(values):
                return [values], []
            pasted = Pasted([[_item(value, read_as) for value in values]], Form.LIST)
        except (TypeError, ValueError):
            takes = "a sequence of byte values from 0 to 255" if read_as == "bytes" else _TAKES
            raise wrong_type("tokens", tokens, takes) from None
    if read_as in ("ids", "bytes"):
        convert = _as_id if read_as == "ids" else _as_bytes
        pasted = pasted._replace(rows=[list(map(convert, row)) for row in pasted.rows])
    rows, notes = _look_up(vocab, pasted)
    if len(rows) > 1:
        notes.insert(0, f"the input has {len(rows):,} rows, which were joined into one sequence")
    return rows, [*pasted.notes, *notes]


def _only_row(tokens: Any) -> Any:
    """Unwrap what a tokenizer or `generate()` returns for one text. Raise TypeError if it fails."""
    if type(tokens) is list and len(tokens) > 1:
        return tokens[:]
    if isinstance(tokens, Mapping):
        tokens = tokens.get("input_ids", tokens.get("sequences"))
    tokens = getattr(tokens, "ids", tokens)  # an Encoding of tokenizers
    values = list(tokens.tolist() if hasattr(tokens, "tolist") else tokens)
    if len(values) == 1 and hasattr(values[0], "tolist"):
        values = [values[0].tolist()]
    return list(values[0]) if len(values) == 1 and isinstance(values[0], list | tuple) else values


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


def _look_up(vocab: Vocab, pasted: Pasted) -> tuple[list[list[int]], list[str]]:
    """Return the ids of each row, and notes on how they were found.

    An id counts before bytes, and bytes before a key or text.
    """
    pieces = [item for item in pasted.items if isinstance(item, Piece)]
    texts = [piece.text for piece in pieces if piece.text and not piece.data]
    shows_keys = vocab.spelling != "byte-level" or look_byte_level(texts)
    finder = _Finder(vocab, pasted.form, shows_keys)
    ids_of = cache(finder.ids)
    rows = [[id for item in row for id in ids_of(item)] for row in pasted.rows]
    return rows, [note for alike in finder.notes.values() for note in _first_notes(alike)]


class _Finder:
    def __init__(self, vocab: Vocab, form: Form, shows_keys: bool) -> None:
        self._vocab = vocab
        self._form = form
        self._shows_keys = shows_keys  # the strings of the paste are stored keys, not text
        self.notes: dict[str, list[str]] = {}  # by their kind

    def ids(self, item: Item) -> list[int]:
        if isinstance(item, int):
            return [item]
        if item.id is not None:
            self._compare(self._vocab.token_or_stand_in(item.id), item)
            return [item.id]
        if item.data:
            return self._by_bytes(item.data)
        return self._by_text(item.text or "", item.may_be_text or item.text is None)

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

    def _by_text(self, text: str, may_be_text: bool) -> list[int]:
        row = self._vocab.row_by_key.get(text)
        if row is not None:
            token = token_at(self._vocab.table, row)
            # From an API that shows text, `é` is the letter and not byte E9, and `č` is not a CR.
            if self._shows_keys or not may_be_text or token.text == text or token.added:
                return [token.id]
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

    def _by_bytes(self, data: bytes) -> list[int]:
        tokens = shortest_split(self._vocab, data)
        shown = quote(loose_text(data))
        if tokens is None:
            name = self._vocab.name
            raise VocabdumpError(
                f"no tokens of {name} spell {shown}", "ungarble reads bytes without a vocabulary"
            )
        if len(tokens) > 1:
            self.notes.setdefault("split", []).append(
                f"{shown} is not one token; these are the fewest that spell it, not the "
                "tokenizer's split"
            )
        return [token.id for token in tokens]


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
