"""List results: tokens, or results that each add typed columns to a token's record."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, SupportsIndex, TypeVar, overload

from vocabdump.vocab.columns import Column
from vocabdump.vocab.token import Token

T = TypeVar("T")


class Record:
    """A result about one token."""

    token: Token
    _columns: ClassVar[tuple[Column, ...]]

    def to_dict(self) -> dict[str, Any]:
        """The token's record with this result's columns, as `-f json` gives it."""
        return self.token.to_dict() | {column.name: column.values([self])[0] for column in self._columns}


class Row:
    """A result that is about no one token. It has only columns of its own."""

    _columns: ClassVar[tuple[Column, ...]]

    def to_dict(self) -> dict[str, Any]:
        """What `-f json` gives."""
        return {column.name: column.values([self])[0] for column in self._columns}


class Records(list[T]):
    """A list of tokens, or of results about tokens, that knows its columns. `dump` writes it in any format.

    >>> found = vocabdump.unreachable(vocab)
    >>> len(found), found[0].to_dict()["cause"], vocabdump.dump(found, "unreachable.csv").tokens
    (2, 'pre_tokenizer', 2)
    """

    def __init__(
        self, items: Iterable[T] = (), source: str = "", kind: type = Token, notes: Iterable[str] = ()
    ) -> None:
        super().__init__(items)
        self._source, self._notes = source, tuple(notes)
        self._kind = kind  # of the items, so that an empty list has its columns too

    @property
    def notes(self) -> tuple[str, ...]:
        """What the command says about this list, such as which rules were assumed."""
        return self._notes

    def _extra_columns(self) -> Sequence[Column]:
        return getattr(self._kind, "_columns", ())

    @overload
    def __getitem__(self, index: SupportsIndex) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> "Records[T]": ...
    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Records(found, self._source, self._kind) if isinstance(index, slice) else found
