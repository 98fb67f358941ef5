"""List results: tokens, or results that each add typed columns to a token's record."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from operator import attrgetter
from typing import Any, ClassVar, SupportsIndex, TypeVar, overload

from vocabdump.arguments import wrong_type
from vocabdump.vocab.brief import short
from vocabdump.vocab.columns import Column
from vocabdump.vocab.frame import ColumnNames, Frame
from vocabdump.vocab.tabular import SHOWN_ROWS, Tabular
from vocabdump.vocab.token import Token, table_of

T = TypeVar("T")
_TAKES = "a Vocab, a list of tokens, or a list of results such as those of `fragments`"


@dataclass(frozen=True)
class Record:
    """A result about one token."""

    token: Token
    # This property is a field too, as in Token.
    text: str | None = field(
        default=property(attrgetter("token.text")),
        init=False,
        repr=False,
        compare=False,  # type: ignore[assignment]
    )
    extra_columns: ClassVar[tuple[Column, ...]]

    def to_dict(self) -> dict[str, Any]:
        """Return the token's record with this result's columns, as `-f json` gives it."""
        return self.token.to_dict() | _extra_fields(self)


class PlainRecord:
    """A result that is not about one token. It has only its own columns."""

    extra_columns: ClassVar[tuple[Column, ...]]

    def to_dict(self) -> dict[str, Any]:
        """Return what `-f json` gives."""
        return _extra_fields(self)


def _extra_fields(result: Record | PlainRecord) -> dict[str, Any]:
    return {column.name: column.values([result])[0] for column in result.extra_columns}


class Records(Tabular, list[T]):
    """A list of tokens, or of results, that knows its columns. `dump` writes it in any format.

    >>> found = vocabdump.unreachable(vocab)
    >>> len(found), found[0].cause, vocabdump.dump(found, "unreachable.csv").tokens
    (2, 'pre_tokenizer', 2)
    """

    def __init__(
        self,
        items: Iterable[T] = (),
        source: str = "",
        kind: type = Token,
        notes: Iterable[str] = (),
    ) -> None:
        super().__init__(items)
        self._source = source
        self._notes = tuple(notes)
        self._kind = kind  # the type of the items, so that an empty list has its columns too

    @property
    def notes(self) -> tuple[str, ...]:
        """What the command says about this list, such as which rules were assumed."""
        return self._notes

    def to_dict(self) -> list[dict[str, Any]]:
        """Return what `-f json` gives, which for a list is one dict for each row."""
        frame = self.as_frame()
        names = [column.name for column in frame.columns]
        rows = zip(*frame.values(frame.columns, slice(None)), strict=True)
        return [dict(zip(names, row, strict=True)) for row in rows]

    def _extra_columns(self) -> Sequence[Column]:
        return getattr(self._kind, "extra_columns", ())

    def as_frame(self, columns: ColumnNames = None) -> Frame:
        kind = self._kind_of_items()
        extra = self._extra_columns() if kind is self._kind else getattr(kind, "extra_columns", ())
        tokens, results = _rows(self, kind)
        frame = Frame(
            self._source,
            len(results),
            lambda rows: table_of(tokens[rows]),
            columns,
            extra,
            results,
            has_tokens=not issubclass(kind, PlainRecord),
        )
        frame.has_pairs = issubclass(kind, tuple)
        return frame

    def _kind_of_items(self) -> type:
        """Find the one type that all items have. The user may have put others into the list."""
        kinds = {Token if issubclass(kind, Token) else kind for kind in set(map(type, self))}
        kind = kinds.pop() if kinds else self._kind
        is_known = kind is Token or hasattr(kind, "extra_columns")
        if kinds or not is_known:
            raise wrong_type("tokens", list(self), _TAKES + ", all of one kind")
        return kind

    def __repr__(self) -> str:
        items = [short(item) for item in islice(self, SHOWN_ROWS)]
        if len(self) > SHOWN_ROWS:
            items.append(f"… {len(self) - SHOWN_ROWS:,} more")
        return "[" + ",\n ".join(items) + "]"

    def _part(self, index: slice) -> "Records[T]":
        """Return a slice that still has this list's columns."""
        return Records(list.__getitem__(self, index), self._source, self._kind)

    @overload
    def __getitem__(self, index: SupportsIndex) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> "Records[T]": ...
    def __getitem__(self, index: Any) -> Any:
        return self._part(index) if isinstance(index, slice) else super().__getitem__(index)


def _rows(records: Sequence[Any], kind: type) -> tuple[Sequence[Token], Sequence[Any]]:
    """Return the token and the result of each row.

    A pair of tokens has one row, that of its first token. A group has a row for each of its tokens.
    """
    if issubclass(kind, PlainRecord):
        return [], records
    if issubclass(kind, Record):
        return [result.token for result in records], records
    if issubclass(kind, tuple):
        return [first for first, _ in records], records
    if issubclass(kind, list):
        return list(chain.from_iterable(records)), [group for group in records for _ in group]
    return list(records), records  # a slice of a plain list is quicker


def frame_of(tokens: Frame | Tabular | Iterable[Any], columns: ColumnNames = None) -> Frame:
    """Prepare a vocabulary, or any list of tokens or results, for a writer."""
    if isinstance(tokens, Frame):
        return tokens
    if isinstance(tokens, Tabular):
        return tokens.as_frame(columns)
    if not isinstance(tokens, Iterable) or isinstance(tokens, str | bytes):
        raise wrong_type("tokens", tokens, _TAKES)
    return Records(tokens).as_frame(columns)
