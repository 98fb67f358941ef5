"""Results as lists of records, and how they look in a notebook or a DataFrame."""

from collections.abc import Iterable, Sequence
from dataclasses import MISSING, dataclass, field, fields
from itertools import chain, islice
from operator import attrgetter
from typing import Any, ClassVar, Literal, SupportsIndex, TypeVar, dataclass_transform, overload

from vocabdump.arguments import wrong_type
from vocabdump.errors import VocabdumpError
from vocabdump.text.display import escape, printable, short
from vocabdump.vocab.columns import Column, ColumnNames, ColumnType, Frame, extra
from vocabdump.vocab.token import Token, table_of

T = TypeVar("T")
_TAKES = "a Vocab, a list of tokens, or a list of results such as those of `fragments`"

_SHOWN_ROWS = 10
_CELL = 40  # characters
_DTYPES = {"int": "int64", "float": "float64", "bool": "boolean"}


def column(type: ColumnType, *, default: Any = MISSING, **settings: Any) -> Any:
    """Declare a field of a Record as a column. The settings are those of `extra`."""
    return field(default=default, metadata={"type": type, **settings})


def token_text(*, init: Literal[False] = False) -> Any:  # a type checker reads `init` from here
    """Declare the text of a Record's token as a field, so that `DataFrame(a_list)` shows it."""
    return field(default=property(attrgetter("token.text")), init=init, repr=False, compare=False)


@dataclass_transform(frozen_default=True, field_specifiers=(column, token_text))
class Record:
    """One row of a result: a frozen dataclass, whose fields declare their columns with `column`.

    If it has a `token`, that token's columns come first. A class whose columns are computed, or
    come in another order than its fields, lists them in `extra_columns` itself.
    """

    extra_columns: ClassVar[tuple[Column, ...]] = ()

    def __init_subclass__(cls) -> None:
        declared = fields(dataclass(frozen=True, repr=not issubclass(cls, Brief))(cls))  # type: ignore[arg-type]
        cls.extra_columns += tuple(
            extra(each.name, **each.metadata) for each in declared if each.metadata
        )

    def to_dict(self) -> dict[str, Any]:
        """Return what `-f json` gives."""
        own = {each.name: each.values([self])[0] for each in self.extra_columns}
        return self.token.to_dict() | own if hasattr(self, "token") else own


class Tabular:
    """Turns a Vocab or a Records into a DataFrame, an Arrow table, or a table in Jupyter."""

    def as_frame(self, columns: ColumnNames = None) -> Frame:
        """Prepare the rows for a writer. This is not part of the public API."""
        raise NotImplementedError

    def to_pandas(self, columns: ColumnNames = None) -> Any:
        """Return a DataFrame with the columns of a Parquet dump, or with those that you name."""
        try:
            import pandas
        except ImportError:
            raise VocabdumpError("to_pandas needs pandas", "run `pip install pandas`") from None
        frame = self.as_frame(columns)
        all_values = frame.values(frame.typed_columns, slice(None))
        series = {}
        for column, values in zip(frame.typed_columns, all_values, strict=True):
            series[column.name] = pandas.Series(values, dtype=_dtype(column, values))
        return pandas.DataFrame(series)

    def to_arrow(self, columns: ColumnNames = None) -> Any:
        """Return an Arrow table, for the libraries that take a `Records` for a plain list."""
        from vocabdump.vocab.arrow import arrow_table

        return arrow_table(self.as_frame(columns))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def _repr_html_(self) -> str:
        return _html_of(self.as_frame())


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
        own = self._extra_columns() if kind is self._kind else getattr(kind, "extra_columns", ())
        tokens, results = _rows(self, kind)
        return Frame(
            self._source,
            len(results),
            lambda rows: table_of((tokens or [])[rows]),
            columns,
            own,
            results,
            has_tokens=tokens is not None,
            has_pairs=issubclass(kind, tuple),
        )

    def _kind_of_items(self) -> type:
        """Find the one type that all items have. The user may have put others into the list."""
        kinds = {Token if issubclass(kind, Token) else kind for kind in set(map(type, self))}
        kind = kinds.pop() if kinds else self._kind
        is_known = kind is Token or hasattr(kind, "extra_columns")
        if kinds or not is_known:
            raise wrong_type("tokens", list(self), _TAKES + ", all of one kind")
        return kind

    def __repr__(self) -> str:
        items = [short(item) for item in islice(self, _SHOWN_ROWS)]
        if len(self) > _SHOWN_ROWS:
            items.append(f"… {len(self) - _SHOWN_ROWS:,} more")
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


def _rows(records: Sequence[Any], kind: type) -> tuple[Sequence[Token] | None, Sequence[Any]]:
    """Return the token and the result of each row.

    A pair of tokens has one row, that of its first token. A group has a row for each of its tokens.
    """
    if issubclass(kind, Record) and "token" not in kind.__annotations__:
        return None, records
    if issubclass(kind, Record):
        return [result.token for result in records], records
    if issubclass(kind, tuple):
        return [first for first, _ in records], records
    if issubclass(kind, list):
        return list(chain.from_iterable(records)), [group for group in records for _ in group]
    return list(records), records  # a slice of a plain list is quicker


def frame_of(tokens: Tabular | Iterable[Any], columns: ColumnNames = None) -> Frame:
    """Prepare a vocabulary, or any list of tokens or results, for a writer."""
    if isinstance(tokens, Tabular):
        return tokens.as_frame(columns)
    if not isinstance(tokens, Iterable) or isinstance(tokens, str | bytes):
        raise wrong_type("tokens", tokens, _TAKES)
    return Records(tokens).as_frame(columns)


def _dtype(column: Column, values: Sequence[Any]) -> str | None:
    """Choose a column's type in pandas. Booleans get the nullable type only if one is None."""
    if column.type == "bool" and None not in values:
        return "bool"
    return _DTYPES.get(column.type)


def _html_of(frame: Frame) -> str:
    """Show the first rows of a frame as an HTML table."""
    columns = [column for column in frame.columns if column.shown != "never"]
    columns.sort(key=lambda column: column.name not in ("id", "display"))
    rows = zip(*frame.values(columns, slice(_SHOWN_ROWS)), strict=True)
    header = "".join(f"<th>{column.name}</th>" for column in columns)
    body = "".join(f"<tr>{''.join(map(_cell, columns, row))}</tr>" for row in rows)
    table = _html_table(f"<thead><tr>{header}</tr></thead><tbody>{body}</tbody>")
    first = f"The first {_SHOWN_ROWS} of " if frame.size > _SHOWN_ROWS else ""
    return f"{table}<p>{first}{frame.size:,} rows</p>"


def _html_table(inside: str) -> str:
    """Wrap rows in a table, in which MathJax does not take a token's `$` for a formula."""
    return f'<table class="tex2jax_ignore mathjax_ignore">{inside}</table>'


def _html_text(text: str) -> str:
    """Write text that is already printable as HTML."""
    import html

    style = "white-space: pre-wrap; overflow-wrap: break-word; unicode-bidi: isolate"
    return f'<code style="{style}">{html.escape(text)}</code>'


def _cell(column: Column, value: Any) -> str:
    items = value if isinstance(value, list) else [value]
    text = " ".join(_item(column, item) for item in items[:_CELL] if item is not None)
    side = "right" if column.type in ("int", "float") else "left"
    return f'<td style="text-align: {side}">{_html_text(text)}</td>'


def _item(column: Column, item: Any) -> str:
    if column.type not in ("text", "texts"):
        return str(item)[:_CELL]
    shown = item if column.look == "escaped" else escape(item)
    ellipsis = "…" if len(shown) > _CELL else ""
    return f'"{shown[:_CELL]}"{ellipsis}'


class Brief:
    """Gives a result a short repr, and a table in Jupyter.

    The repr has the attributes that `_brief` names. The table has those, then the other fields,
    except those with `repr=False`, which are only for the reports.
    """

    _brief: ClassVar[str]
    _more: ClassVar[str] = ""  # properties for the table

    def __repr__(self) -> str:
        parts = [f"{name}={short(getattr(self, name))}" for name in self._brief.split()]
        return f"{type(self).__name__}({', '.join(parts)})"

    def _repr_html_(self) -> str:
        left = 'style="text-align: left; vertical-align: top"'
        rows = [
            f"<tr><th {left}>{name}</th><td {left}>{_html(getattr(self, name))}</td></tr>"
            for name in dict.fromkeys(
                [*self._brief.split(), *_public_fields(self), *self._more.split()]
            )
        ]
        return _html_table(f"<caption>{type(self).__name__}</caption>{''.join(rows)}")


def _html(value: Any) -> str:
    if isinstance(value, Tabular) and value:
        return _html_of(value.as_frame())
    # Findings, and the rules that differ.
    if isinstance(value, list) and value and hasattr(value[0], "to_dict"):
        lines = [", ".join(map(str, each.to_dict().values())) for each in value[:50]]
        return "<br>".join(_html_text(printable(line[:1000])) for line in lines)
    return _html_text(printable(short(value, 12, 200)))


def _public_fields(result: Any) -> list[str]:
    return [each.name for each in fields(result) if each.repr and not each.name.startswith("_")]


def as_json(result: Any) -> dict[str, Any]:
    """Return what `-f json` gives: the public fields, as plain dicts and lists."""
    return {name: _plain(getattr(result, name)) for name in _public_fields(result)}


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, str):
        return str(value)  # not every serializer takes a Note
    return value.to_dict() if hasattr(value, "to_dict") else value
