"""A vocabulary: a table from id to bytes."""

import operator
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

from vocabdump.arguments import check_type
from vocabdump.errors import ArgumentTypeError, UnknownIdError
from vocabdump.notes import first_few
from vocabdump.text.display import quote_bytes
from vocabdump.text.spelling import Spelling
from vocabdump.text.utf8 import loose_texts, text_or_none
from vocabdump.vocab.columns import ColumnNames, Frame
from vocabdump.vocab.facts import ModelFacts
from vocabdump.vocab.file_rules import FileRules, UserSplit
from vocabdump.vocab.records import Tabular
from vocabdump.vocab.table import Table
from vocabdump.vocab.token import Token, token_at, tokens_of

_PUBLIC = (
    "name",
    "format",
    "spelling",
    "files",
    "warnings",
    "notes",
    "embedding_rows",
    "id_of",
    "to_pandas",
    "to_arrow",
)


class Vocab(Tabular):
    """The tokens of one model, in id order. Get one from `vocabdump.load`.

    >>> len(vocab), 300 in vocab, vocab[300].text, [token.text for token in vocab][-1]
    (465, True, '你好', '</think>')
    """

    def __init__(
        self,
        name: str,
        format: str,
        key_spelling: Spelling,
        table: Table,
        facts: ModelFacts,
        file_rules: FileRules,
        user_split: UserSplit | None = None,
    ) -> None:
        self.name = name
        self.format = format
        self.spelling = key_spelling.name
        self.files = tuple(facts.files)
        self.warnings = tuple(facts.warnings)
        self.notes = tuple(facts.notes)
        self.embedding_rows = facts.embedding_rows  # as the config states them, or None
        # These are for the rest of the package. They are not part of the public API.
        self.key_spelling = key_spelling
        self.table = table
        self.facts = facts
        self.file_rules = file_rules
        self.user_split = user_split
        self.live_tokenizer: Any = None  # an object of transformers that encodes in its own code

    def __dir__(self) -> list[str]:
        """Keep the internal attributes out of tab completion."""
        return [name for name in super().__dir__() if name in _PUBLIC or name.startswith("_")]

    def __repr__(self) -> str:
        return f"<Vocab {self.name!r}: {len(self):,} tokens, {self.key_spelling}>"

    def __len__(self) -> int:
        return self.table.size

    def __iter__(self) -> Iterator[Token]:
        return tokens_of(self.table)

    def __reversed__(self) -> Iterator[Token]:
        return tokens_of(self.table.take(slice(None, None, -1)))

    def __contains__(self, id: object) -> bool:
        if isinstance(id, Token):
            return id.id in self and self[id.id] == id
        if isinstance(id, str | bytes):
            return self.id_of(id) is not None
        return self.row_of(id) is not None

    def __getitem__(self, id: int) -> Token:
        if isinstance(id, slice):
            raise ArgumentTypeError(
                "a Vocab cannot be sliced, because its ids may have gaps",
                "use `vocabdump.select(vocab, ids=range(start, stop))`",
            )
        row = self.row_of(id)
        if row is None:
            raise self._unknown_id(id)
        return token_at(self.table, row)

    def _unknown_id(self, id: object) -> UnknownIdError:
        first = self.table.ids[0]
        last = self.table.ids[-1]
        gaps = "" if last - first + 1 == len(self) else ", with gaps"
        if isinstance(id, str | bytes):
            advice = "to find a token by its text, use `id_of`"
        else:
            advice = "check that the id comes from this model"
        problem = f"{self.name} has no id {id!r} (its ids run from {first} to {last}{gaps})"
        return UnknownIdError(problem, advice)

    def id_of(self, text: str | bytes) -> int | None:
        r"""Look up the id of the token that is exactly this text or these bytes.

        Of several such tokens, it gives the one that a tokenizer emits. Where the spelling marks
        words, as in BERT, a text is first looked up as a whole word.

        >>> vocab.id_of("你好"), vocab.id_of(b"\xe4\xbd"), vocab.id_of("你好世界")
        (300, 280, None)
        """
        check_type("text", text, str | bytes, "a string or bytes")
        if isinstance(text, bytes):
            forms = [text]
        else:
            data = text.encode(errors="surrogatepass")
            forms = [self.key_spelling.word_form(data), data]
        for form in forms:
            row = self.row_by_bytes.get(form)
            if row is not None and self.table.kinds[row] != "unused":
                return self.table.ids[row]
        return None

    # Everything below is for the rest of the package, and is not part of the public API.

    def as_frame(self, columns: ColumnNames = None) -> Frame:
        return Frame(self.name, len(self), self.table.take, columns)

    def changed(self, facts: ModelFacts, user_split: UserSplit | None = None) -> "Vocab":
        """Return the same tokens with other facts, and perhaps with split rules of the user's."""
        split = user_split or self.user_split
        vocab = Vocab(
            self.name, self.format, self.key_spelling, self.table, facts, self.file_rules, split
        )
        vocab.live_tokenizer = self.live_tokenizer
        return vocab

    def row_of(self, id: Any) -> int | None:
        """Find the row of an id in `table`. Anything that is not an integer has none."""
        try:
            return self.table.row_of(operator.index(id))
        except TypeError:
            return None

    def bytes_of(self, ids: Sequence[int]) -> Sequence[bytes]:
        """Look up the bytes of many ids. Raise LookupError if one has no token."""
        if min(ids, default=0) < 0:
            raise KeyError(min(ids))
        if len(ids) < 2:
            return [self._bytes_by_id[id] for id in ids]
        found: Sequence[bytes] = operator.itemgetter(*ids)(self._bytes_by_id)  # twice as fast
        return found

    @cached_property
    def _bytes_by_id(self) -> list[bytes] | dict[int, bytes]:
        if self.table.ids[-1] == len(self) - 1:  # so each row is its id
            return self.table.data
        return dict(zip(self.table.ids, self.table.data, strict=True))

    def token_or_stand_in(self, id: int) -> Token:
        """Return an id's token, or an empty one for a negative label or a padding row."""
        if -(2**63) <= id < 0:
            return Token(id, "", b"", kind="label")
        if 0 <= id < (self.embedding_rows or 0) and id not in self:
            return Token(id, "", b"", kind="padding")
        return self[id]

    def id_of_key(self, key: str) -> int | None:
        row = self.row_by_key.get(key)
        return None if row is None else self.table.ids[row]

    @cached_property
    def ordinary(self) -> Table:
        """The tokens that are neither added nor placeholders."""
        added = [bisect_left(self.table.ids, id) for id in self.facts.added]
        return self.table.without({*added, *self.table.rows_of_kind("unused")})

    @cached_property
    def row_by_key(self) -> dict[str, int]:
        return dict(zip(self.table.keys, range(len(self)), strict=True))

    @cached_property
    def row_by_bytes(self) -> dict[bytes, int]:
        """For each byte string, the row of the token that a tokenizer would emit."""
        return self.table.preferred(self.table.data, range(len(self)))

    @cached_property
    def character_ids(self) -> dict[str, int]:
        """For each character that an ordinary token is, that token's id.

        A space that marks a word does not count against it. A byte piece is no such token, and nor
        is `##s`, which needs a word before it.
        """
        has_marks = self.key_spelling.marks_words or self.spelling == "metaspace"
        rows = [
            row
            for row, text in enumerate(loose_texts(self.ordinary.data))
            if len(text) == 1 or (has_marks and len(text) == 2 and " " in text)
        ]
        short = self.ordinary.take(rows)
        ids = {}
        for data, row in short.preferred(short.data, range(short.size)).items():
            text = text_or_none(data) or ""
            character = text.strip(" ") if len(text) == 2 else text
            is_new = character == text or character not in ids
            if self.key_spelling.marks_words:
                is_new = data == self.key_spelling.word_form(character.encode())
            if len(character) == 1 and is_new and short.kinds[row] == "normal":
                ids[character] = short.ids[row]
        return ids

    @cached_property
    def byte_pairs(self) -> set[tuple[int, ...]]:
        """The pairs of bytes that are adjacent in some ordinary token."""
        return set(pairwise(b"\xff".join(self.ordinary.data)))

    @cached_property
    def has_spaces(self) -> bool:
        """Whether any token has a space, or a mark that stands for one."""
        return any(b" " in data for data in self.table.data)

    @cached_property
    def token_lengths(self) -> list[int]:
        """The lengths in bytes that tokens have, in rising order."""
        return sorted(set(map(len, self.table.data)))


def check_vocab(value: object, name: str = "vocab") -> None:
    check_type(name, value, Vocab, "a Vocab, which `vocabdump.load` gives")


def named(vocab: Vocab, ids: Iterable[int]) -> str:
    """List the first few of some ids, each with its text."""

    def name(id: int) -> str:
        return f"{id} {quote_bytes(vocab[id].bytes, 30)}" if id in vocab else str(id)

    return first_few(list(ids), 8, name) or "nothing"
