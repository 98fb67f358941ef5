"""What a vocabulary and every list of records can do in a notebook: be a DataFrame, an Arrow stream and a table."""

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
        raise NotImplementedError

    def to_pandas(self, columns: ColumnNames = None) -> Any:
        """A DataFrame with the columns of a Parquet dump, or with those that you name."""
        try:
            import pandas
        except ImportError:
            raise VocabdumpError("to_pandas needs pandas; run `pip install pandas`") from None
        frame = self.as_frame(columns)
        values = frame.values(frame.typed_columns, slice(None))
        return pandas.DataFrame(
            {
                # Only a column that can lack a flag gets pandas' nullable type.
                column.name: pandas.Series(
                    each,
                    dtype=bool
                    if column.type == "bool" and None not in each
                    else _DTYPES.get(column.type),
                )
                for column, each in zip(frame.typed_columns, values, strict=True)
            }
        )

    def to_arrow(self, columns: ColumnNames = None) -> Any:
        """An Arrow table. Some libraries see that a `Records` is a list, and look no further; they all take this."""
        from vocabdump.vocab.arrow import arrow_table

        return arrow_table(self.as_frame(columns))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def _repr_html_(self) -> str:
        frame = self.as_frame()
        columns = [column for column in frame.columns if column.name not in ("text", "text_b")]
        columns.sort(key=lambda column: column.name not in ("id", "display"))
        rows = zip(*frame.values(columns, slice(SHOWN_ROWS)), strict=True)
        header = "".join(f"<th>{column.name}</th>" for column in columns)
        body = "".join(f"<tr>{''.join(map(_cell, columns, row))}</tr>" for row in rows)
        more = f"The first {SHOWN_ROWS} of " * (frame.size > SHOWN_ROWS)
        return (
            html_table(f"<thead><tr>{header}</tr></thead><tbody>{body}</tbody>")
            + f"<p>{more}{frame.size:,} rows</p>"
        )


def html_table(inside: str) -> str:
    """The classes keep MathJax from reading a token's `$` as the start of a formula."""
    return f'<table class="tex2jax_ignore mathjax_ignore">{inside}</table>'


def html_text(text: str) -> str:
    """For text that is already printable."""
    import html

    style = "white-space: pre-wrap; overflow-wrap: break-word; unicode-bidi: isolate"
    return f'<code style="{style}">{html.escape(text)}</code>'


def _cell(column: Column, value: Any) -> str:
    def quoted(text: str) -> str:
        shown = text if column.name in ("display", "display_b", "pieces") else escape(text)
        return f'"{shown[:_CELL]}"' + "…" * (len(shown) > _CELL)

    items: Sequence[Any] = value if isinstance(value, list) else [] if value is None else [value]
    text = " ".join(
        quoted(item) if column.type in ("text", "texts") else str(item)[:_CELL]
        for item in items[:_CELL]
    )
    return f'<td style="text-align: {"right" if column.type in ("int", "float") else "left"}">{html_text(text)}</td>'
