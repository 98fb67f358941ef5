"""The result of `explain`."""

from dataclasses import dataclass
from typing import Any

from vocabdump.analysis.merges import MergeTree
from vocabdump.analysis.reachability import Cause
from vocabdump.notes import as_strings
from vocabdump.vocab import Token
from vocabdump.vocab.records import Brief


@dataclass(frozen=True, repr=False)
class Explanation(Brief):
    """All about one token. For a text that is not one token, there is only `encodes_to`.

    >>> found = vocabdump.explain(vocab, 457)
    >>> found.token.text, found.reachable, found.cause, found.encodes_to
    ('10', False, 'pre_tokenizer', [49, 48])
    """

    token: Token | None
    tree: MergeTree | None  # None: no merges build it
    builds: list[int]  # the tokens of which it is one of the two parts
    reachable: bool | None  # None: it has no text of its own, or no encoder can be run
    cause: Cause | None
    encodes_to: list[int] | None
    notes: tuple[str, ...]

    _brief = "token tree builds reachable cause"

    def to_dict(self) -> dict[str, Any]:
        """Return what `-f json` gives."""
        return vars(self) | {
            "token": self.token.to_dict() if self.token else None,
            "tree": self.tree.to_dict() if self.tree else None,
            "notes": as_strings(self.notes),
        }
