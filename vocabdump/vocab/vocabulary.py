"""A vocabulary: a table from id to bytes."""

import operator
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from vocabdump.arguments import check_type
from vocabdump.errors import UnknownIdError
from vocabdump.text.spelling import Spelling
from vocabdump.vocab.facts import Metadata
from vocabdump.vocab.frame import ColumnNames, Frame
from vocabdump.vocab.rules import Rules
from vocabdump.vocab.table import Table
from vocabdump.vocab.tabular import Tabular
from vocabdump.vocab.token import Token, token_at, tokens_of


class Vocab(Tabular):
    """The tokens of one model, in id order. Get one from `vocabdump.load`.

    >>> len(vocab), 300 in vocab, vocab[300].text, [token.text for token in vocab][-1]
    (465, True, '你好', '</think>')
    """

    def __init__(
        self, name: str, format: str, spelling: Spelling, table: Table, meta: Metadata
    ) -> None:
        self.name = name
        self.format = format
        self.spelling = spelling.name
        self.files = tuple(meta.files)
        self.warnings = tuple(meta.warnings)
        self.key_spelling = spelling
        self.table = table
        self.facts = meta

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restore a pickle. In those of release 71698b3, some attributes have other names."""
        if "_meta" in state:
            parts = ("name", "format", "_spelling", "_table", "_meta")
            state = vars(Vocab(*(state[part] for part in parts)))
        vars(self).update(state)

    def __repr__(self) -> str:
        return f"<Vocab {self.name!r}: {len(self):,} tokens, {self.key_spelling}>"

    def __len__(self) -> int:
        return self.table.size

    def __iter__(self) -> Iterator[Token]:
        return tokens_of(self.table)

    def __reversed__(self) -> Iterator[Token]:
        return tokens_of(self.table.take(slice(None, None, -1)))

    def __contains__(self, id: object) -> bool:
        return (self.id_of(id) if isinstance(id, str | bytes) else self.row_of(id)) is not None

    def id_of(self, text: str | bytes) -> int | None:
        """The id of the token that is exactly this text or these bytes; of several, the one that a tokenizer emits.

        Where the spelling marks words, as in BERT, a text means the whole word first.

        >>> vocab.id_of("你好"), vocab.id_of(b"\\xe4\\xbd"), vocab.id_of("你好世界")
        (300, 280, None)
        """
        check_type("text", text, str | bytes, "a string or bytes")
        data = text if isinstance(text, bytes) else text.encode(errors="surrogatepass")
        for form in [self.key_spelling.word_form(data)] * isinstance(text, str) + [data]:
            row = self.row_by_bytes.get(form)
            if row is not None and self.table.kinds[row] != "unused":
                return self.table.ids[row]
        return None

    def as_frame(self, columns: ColumnNames = None) -> Frame:
        return Frame(self.name, len(self), self.table.take, columns)

    def __getitem__(self, id: int) -> Token:
        row = self.row_of(id)
        if row is None:
            first, last = self.table.ids[0], self.table.ids[-1]
            gaps = "" if last - first + 1 == len(self) else ", with gaps"
            advice = self.facts.other_numbering or "check that the id comes from this model"
            advice = (
                "to find a token by its text, use `id_of`"
                if isinstance(id, str | bytes)
                else advice
            )
            raise UnknownIdError(
                f"{self.name} has no id {id!r} (its ids run from {first} to {last}{gaps}); {advice}"
            )
        return token_at(self.table, row)

    def row_of(self, id: Any) -> int | None:
        try:
            return self.table.row_of(operator.index(id))
        except TypeError:
            return None

    @cached_property
    def rules(self) -> Rules:
        assert self.facts.read_rules, "`load` sets it"
        rules: Rules = self.facts.read_rules(self)
        return rules

    @cached_property
    def ordinary(self) -> Table:
        """The tokens that are neither added nor filler."""
        added = [bisect_left(self.table.ids, id) for id in self.facts.added]
        return self.table.without({*added, *self.table.rows_of_kind("unused")})

    @cached_property
    def row_by_key(self) -> dict[str, int]:
        return dict(zip(self.table.keys, range(len(self)), strict=True))

    @cached_property
    def row_by_bytes(self) -> dict[bytes, int]:
        """For each byte string, the token that a tokenizer would emit."""
        return self.table.preferred_rows(self.table.data)

    @cached_property
    def token_lengths(self) -> list[int]:
        """The lengths in bytes that tokens have."""
        return sorted(set(map(len, self.table.data)))


def check_vocab(value: object, name: str = "vocab") -> None:
    check_type(name, value, Vocab, "a Vocab, which `vocabdump.load` gives")
