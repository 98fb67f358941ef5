"""Results that are a run of bytes, shown as the record shows a token's."""

import builtins
from dataclasses import dataclass
from typing import Any

from vocabdump import utf8


@dataclass(frozen=True)
class Joined:
    bytes: builtins.bytes
    notes: tuple[str, ...]

    @property
    def text(self) -> str | None:
        return utf8.text_or_none(self.bytes)

    @property
    def display(self) -> str:
        return utf8.display(self.bytes)

    @property
    def hex(self) -> str:
        return self.bytes.hex()

    def to_dict(self) -> dict[str, Any]:
        """What `-f json` gives."""
        return {"text": self.text, "display": self.display, "hex": self.hex}
