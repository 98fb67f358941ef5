"""What a token and a run of tokens have in common."""

import builtins
from typing import TYPE_CHECKING, Any

from vocabdump.text.display import display
from vocabdump.text.utf8 import text_or_none


class Readable:
    """Bytes, with the three ways in which the record spells them."""

    __slots__ = ()
    if TYPE_CHECKING:  # at run time, polars would take it for a subclass's first field
        bytes: builtins.bytes

    @property
    def text(self) -> str | None:
        return text_or_none(self.bytes)

    @property
    def display(self) -> str:
        return display(self.bytes)

    @property
    def hex(self) -> str:
        return self.bytes.hex()

    def to_dict(self) -> dict[str, Any]:
        """Return what `-f json` gives."""
        return {"text": self.text, "display": self.display, "hex": self.hex}
