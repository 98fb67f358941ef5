"""Results that are a run of bytes, shown as the record shows a token's."""

import builtins
from dataclasses import dataclass
from typing import Any

from vocabdump.text.utf8 import Readable


@dataclass(frozen=True)
class Joined(Readable):
    bytes: builtins.bytes
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """What `-f json` gives."""
        return {"text": self.text, "display": self.display, "hex": self.hex}
