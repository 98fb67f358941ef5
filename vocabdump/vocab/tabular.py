"""A vocabulary or a list of records in a notebook: as a DataFrame, Arrow data or a table."""

from collections.abc import Sequence
from typing import Any

from vocabdump.errors import VocabdumpError
from vocabdump.text.display import escape
from vocabdump.vocab.columns import Column
from vocabdump.vocab.frame import ColumnNames, Frame

SHOWN_ROWS = 10
_CELL = 40  # characters
_DTYPES = {"int": "int64", "float": "float64", "bool": "boolean"}


class Tabular:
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
        return html_of(self.as_frame())


def _dtype(column: Column, values: Sequence[Any]) -> str | None:
    """Choose a column's type in pandas. Booleans get the nullable type only if one is None."""
    if column.type == "bool" and None not in values:
        return "bool"
    return _DTYPES.get(column.type)


def html_of(frame: Frame) -> str:
    """Show the first rows of a frame as an HTML table."""
    columns = [column for column in frame.columns if column.name not in ("text", "text_b")]
    columns.sort(key=lambda column: column.name not in ("id", "display"))
    rows = zip(*frame.values(columns, slice(SHOWN_ROWS)), strict=True)
    header = "".join(f"<th>{column.name}</th>" for column in columns)
    body = "".join(f"<tr>{''.join(map(_cell, columns, row))}</tr>" for row in rows)
    table = html_table(f"<thead><tr>{header}</tr></thead><tbody>{body}</tbody>")
    first = f"The first {SHOWN_ROWS} of " if frame.size > SHOWN_ROWS else ""
    return f"{table}<p>{first}{frame.size:,} rows</p>"


def html_table(inside: str) -> str:
    """Wrap rows in a table, in which MathJax does not take a token's `$` for a formula."""
    return f'<table class="tex2jax_ignore mathjax_ignore">{inside}</table>'


def html_text(text: str) -> str:
    """Write text that is already printable as HTML."""
    import html

    style = "white-space: pre-wrap; overflow-wrap: break-word; unicode-bidi: isolate"
    return f'<code style="{style}">{html.escape(text)}</code>'


def _cell(column: Column, value: Any) -> str:
    items = value if isinstance(value, list) else [value]
    text = " ".join(_item(column, item) for item in items[:_CELL] if item is not None)
    side = "right" if column.type in ("int", "float") else "left"
    return f'<td style="text-align: {side}">{html_text(text)}</td>'


def _item(column: Column, item: Any) -> str:
    if column.type not in ("text", "texts"):
        return str(item)[:_CELL]
    is_escaped = column.name in ("display", "display_b", "pieces")
    shown = item if is_escaped else escape(item)
    ellipsis = "…" if len(shown) > _CELL else ""
    return f'"{shown[:_CELL]}"{ellipsis}'
