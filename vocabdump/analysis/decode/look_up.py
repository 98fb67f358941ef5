"""Turn pasted items into tokens. An id counts before bytes, and bytes before a key or text."""

from functools import cache

from vocabdump.analysis.shortest_split import shortest_split
from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError
from vocabdump.paste import Form, Item, Pasted, Piece, Unreadable, unreadable
from vocabdump.paste.running_text import look_byte_level
from vocabdump.text.display import quote, quote_bytes
from vocabdump.text.spelling import BYTE_PIECE
from vocabdump.text.utf8 import loose_bytes, loose_text
from vocabdump.vocab import Token, Vocab
from vocabdump.vocab.token import token_at

_MOST_NOTES = 5  # of one kind


def look_up(vocab: Vocab, pasted: Pasted) -> tuple[list[list[Token]], list[str]]:
    """Return the tokens of each row, and notes on how they were found."""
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
        # Servers trim spaces, and show a character at the last of the tokens that spell it.
        if token.text is None:
            could_be_it = not piece.data or token.bytes in piece.data
        else:
            could_be_it = "\ufffd" in text or text.strip() in ("", token.text.strip())
        if not could_be_it:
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


def _is_text_of(token: Token, text: str) -> bool:
    """Tell whether a text is what `decode([id])` or `dump -f map` gives for a token."""
    return text.strip() == token.bytes.decode(errors="replace").strip() or text == repr(token.bytes)
