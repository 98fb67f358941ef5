"""Short reprs for results, as text and as HTML."""

from dataclasses import fields
from itertools import islice
from typing import Any, ClassVar

from vocabdump.text.display import printable
from vocabdump.vocab.tabular import Tabular, html_of, html_table, html_text

_ITEMS = 6
_CHARACTERS = 80


def short(value: Any, items: int = _ITEMS, characters: int = _CHARACTERS) -> str:
    """Return a shortened repr, which says how much it leaves out."""
    if isinstance(value, str | bytes):
        ellipsis = "…" if len(value) > characters else ""
        return repr(value[:characters]) + ellipsis
    if isinstance(value, dict):
        opener, closer = "{}"
        parts = [_short_entry(*entry, characters) for entry in islice(value.items(), items)]
    elif isinstance(value, list | tuple):
        opener, closer = "()" if isinstance(value, tuple) else "[]"
        parts = [short(each, 3, characters) for each in islice(value, items)]
    else:
        return repr(value)
    if len(value) > items:
        parts.append(f"… {len(value) - items:,} more")
    return opener + ", ".join(parts) + closer


def _short_entry(key: object, value: object, characters: int) -> str:
    is_wide_text = isinstance(value, str) and not value.isascii()
    return f"{key!r}: {short(value, 3, 12 if is_wide_text else characters)}"


class Brief:
    """Gives a result a short repr, and a table in Jupyter.

    The repr has the attributes that `_brief` names. The table has those, then the other fields,
    except those with `repr=False`, which are only for the reports.
    """

    _brief: ClassVar[str]

    def __repr__(self) -> str:
        parts = [f"{name}={short(getattr(self, name))}" for name in self._brief.split()]
        return f"{type(self).__name__}({', '.join(parts)})"

    def _repr_html_(self) -> str:
        shown = [each.name for each in fields(self) if each.repr]  # type: ignore[arg-type]
        public = [name for name in shown if not name.startswith("_")]
        left = 'style="text-align: left; vertical-align: top"'
        rows = [
            f"<tr><th {left}>{name}</th><td {left}>{_html(getattr(self, name))}</td></tr>"
            for name in dict.fromkeys([*self._brief.split(), *public])
        ]
        return html_table(f"<caption>{type(self).__name__}</caption>{''.join(rows)}")


def _html(value: Any) -> str:
    if isinstance(value, Tabular) and value:
        return html_of(value.as_frame())
    # Findings, and the rules that differ.
    if isinstance(value, list) and value and hasattr(value[0], "to_dict"):
        lines = [", ".join(map(str, each.to_dict().values())) for each in value[:50]]
        return "<br>".join(html_text(printable(line[:1000])) for line in lines)
    return html_text(printable(short(value, 12, 200)))
