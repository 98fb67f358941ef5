"""Pasted items to tokens, by one rule: an id beats bytes, and bytes beat a key or text."""

from functools import cache

from vocabdump.analysis.shortest_split import shortest_split
from vocabdump.errors import VocabdumpError
from vocabdump.paste.evidence import look_byte_level
from vocabdump.paste.items import ENTRIES, Item, Piece, Row, Unreadable, unreadable
from vocabdump.text.display import quote
from vocabdump.text.spelling import BYTE_PIECE
from vocabdump.text.utf8 import loose_bytes, loose_text
from vocabdump.vocab import Token, Vocab
from vocabdump.vocab.token import token_at

_MOST_NOTES = 5  # of one kind


def look_up(vocab: Vocab, rows: list[Row], form: str, notes: list[str]) -> list[list[Token]]:
    texts = [
        item.text
        for row in rows
        for item in row
        if isinstance(item, Piece) and item.text and not item.data
    ]
    finder = _Finder(
        vocab, form, shows_keys=vocab.spelling != "byte-level" or look_byte_level(texts)
    )
    tokens_of = cache(finder.tokens)
    found = [[token for item in row for token in tokens_of(item)] for row in rows]
    for kind in finder.notes.values():
        notes += [
            *kind[:_MOST_NOTES],
            *[f"the same holds for {len(kind) - _MOST_NOTES:,} more"] * (len(kind) > _MOST_NOTES),
        ]
    return found


class _Finder:
    def __init__(self, vocab: Vocab, form: str, shows_keys: bool) -> None:
        self._vocab, self._form, self._shows_keys = vocab, form, shows_keys
        self.notes: dict[str, list[str]] = {}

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
                f"{id} is a label (such as the one for 'no loss here'), not a token; it has no "
                "bytes",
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
        """The id stands; but if the paste shows another token beside it, the vocabulary may be the wrong one."""
        text = piece.text or ""
        if text == token.token or piece.data == token.bytes or not token.bytes:
            return
        if self._form == ENTRIES and text not in self._vocab.row_by_key:
            raise self._no_key(text)
        # Servers trim spaces, and show a character at the last of the tokens that spell it.
        is_lossy = (
            "\ufffd" in text or token.text is None or text.strip() in ("", token.text.strip())
        )
        if not is_lossy or (piece.data and token.text is None and token.bytes not in piece.data):
            self._note(
                "mismatch",
                "warning: the input shows "
                f"{quote(loose_text(piece.data) if piece.data else text)} for id {token.id}, "
                f"which is {quote(loose_text(token.bytes))} in {self._vocab.name}; the id was "
                "used; check the SOURCE",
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
                f"{quote(text)} holds U+FFFD: the bytes that it replaced are gone", "decode the ids"
            )
        if match := BYTE_PIECE.fullmatch(text):
            return self._by_bytes(bytes.fromhex(match[1]))
        if not may_be_text:
            raise self._no_key(text)
        if not text:
            self._note(
                "empty",
                "warning: the input has empty tokens, with no id and no bytes; they are left out",
            )
            return []
        self.notes["text"] = ["some tokens were read as plain text, not as stored keys"]
        return self._by_bytes(loose_bytes(text))

    def _no_key(self, text: str) -> Unreadable:
        return unreadable(
            text, f"is no id or key of {self._vocab.name} (for text, use encode or ungarble)"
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
