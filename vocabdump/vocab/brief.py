"""Short reprs for results, as text and as HTML."""

from itertools import islice
from typing import Any, ClassVar

from vocabdump.text.display import printable
from vocabdump.vocab.tabular import Tabular, html_table, html_text

_ITEMS = 6
_CHARACTERS = 80


def short(value: Any, items: int = _ITEMS, characters: int = _CHARACTERS) -> str:
    """A repr that is cut, and says how much is left out."""
    if isinstance(value, str | bytes):
        return repr(value[:characters]) + "…" * (len(value) > characters)
    if not isinstance(value, dict | list | tuple):
        return repr(value)
    if isinstance(value, dict):
        parts = [
            f"{key!r}: {short(each, 3, 12 if isinstance(each, str) and not each.isascii() else characters)}"
            for key, each in islice(value.items(), items)
        ]
    else:
        parts = [short(each, 3, characters) for each in islice(value, items)]
    inside = ", ".join(parts + [f"… {len(value) - items:,} more"] * (len(value) > items))
    return (
        f"{{{inside}}}"
        if isinstance(value, dict)
        else f"({inside})"
        if isinstance(value, tuple)
        else f"[{inside}]"
    )


class Brief:
    """The repr has the attributes of `_brief`. The HTML has those, and then the other fields."""

    _brief: ClassVar[str]

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={short(getattr(self, name))}" for name in self._brief.split())
        return f"{type(self).__name__}({fields})"

    def _repr_html_(self) -> str:
        names = dict.fromkeys(
            [*self._brief.split(), *(name for name in vars(self) if not name.startswith("_"))]
        )
        left = 'style="text-align: left; vertical-align: top"'
        rows = (
            f"<tr><th {left}>{name}</th><td {left}>{_html(getattr(self, name))}</td></tr>"
            for name in names
        )
        return html_table(f"<caption>{type(self).__name__}</caption>{''.join(rows)}")


def _html(value: Any) -> str:
    if isinstance(value, Tabular) and value:
        return value._repr_html_()
    if (
        isinstance(value, list) and value and hasattr(value[0], "to_dict")
    ):  # findings, and rules that differ
        return "<br>".join(
            html_text(printable(", ".join(map(str, each.to_dict().values()))[:1000]))
            for each in value[:50]
        )
    return html_text(printable(short(value, 12, 200)))
