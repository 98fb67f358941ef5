"""One token, and tokens to and from a table."""

import builtins
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any

from vocabdump.text.display import Readable, short
from vocabdump.text.utf8 import Utf8Class, classify
from vocabdump.vocab.columns import TOKEN_COLUMNS, scripts_of
from vocabdump.vocab.table import Kind, Table


@dataclass(frozen=True, repr=False)
class Token(Readable):
    """One id of a vocabulary. Every field of the record is an attribute.

    >>> vocab[300]
    Token(id=300, text='你好')
    >>> vocab[300].token, vocab[300].text, vocab[280].text, vocab[280].hex
    ('ä½łå¥½', '你好', None, 'e4bd')
    """

    id: int
    token: str
    # This property is a field too, since `DataFrame(a_list)` has a column for each field.
    text: str | None = field(default=Readable.text, init=False, compare=False)  # type: ignore[assignment]
    bytes: builtins.bytes
    added: bool = False
    special: bool | None = False
    kind: Kind = "normal"
    score: float | None = None

    def __repr__(self) -> str:
        parts = [f"id={self.id}"]
        if self.text is None:
            parts.append(f"bytes={short(self.bytes)}")
        else:
            parts.append(f"text={short(self.text)}")
        if self.added:
            parts += ["added=True", f"special={self.special}"]
        if self.kind != "normal":
            parts.append(f"kind={self.kind!r}")
        return f"Token({', '.join(parts)})"

    @property
    def utf8(self) -> Utf8Class:
        return classify(self.bytes)

    @property
    def length(self) -> int:
        return len(self.bytes)

    @property
    def script(self) -> str | None:
        return scripts_of([self.bytes])[0]

    def to_dict(self) -> dict[str, Any]:
        """Return the record, as `-f json` gives it."""
        return {
            column.name: getattr(self, column.name) for column in TOKEN_COLUMNS if column.default
        }


def token_at(table: Table, row: int) -> Token:
    values: list[Any] = [column[row] for column in table]
    return Token(*values)


def tokens_of(table: Table) -> Iterator[Token]:
    return map(Token, *table)


def table_of(tokens: Sequence[Token]) -> Table:
    stored = [each.name for each in fields(Token) if each.init]
    return Table._make(list(map(attrgetter(name), tokens)) for name in stored)
