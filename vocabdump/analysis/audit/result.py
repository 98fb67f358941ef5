"""The result of `audit`."""

from dataclasses import dataclass
from typing import Any

from vocabdump.analysis.reachability import Cause
from vocabdump.notes import as_strings
from vocabdump.vocab import Token
from vocabdump.vocab.records import Brief, Records

DEFINITIONS = {
    "ordinary": "neither added tokens nor placeholders",
    "utf8": "ordinary tokens by their UTF-8 class; all except `valid` are fragments",
    "fragments_longer_than_one_byte": "the count that is published as 'partial UTF-8 tokens'",
    "replacement_character": "valid tokens that really contain U+FFFD",
    "shown_as_replacement": (
        "tokens that decode([id]) shows with U+FFFD: all fragments, and the above"
    ),
    "missing_bytes": "bytes that have no token of their own",
    "needed_missing_bytes": "those of them that occur in valid text",
    "unreachable": "ordinary tokens that are not produced when their own text is encoded",
    "unreachable_by_script": "those of them that contain a character of the script",
    "duplicate_ids": "ids that have the same bytes as a lower id",
    "scripts": (
        "ordinary tokens that contain a character of the script; Common only if there is no other"
    ),
}


@dataclass(frozen=True, repr=False)
class Audit(Brief):
    """The figures of `vocabdump audit`. `to_dict` gives their definitions too.

    >>> vocabdump.audit(vocab).utf8
    {'valid': 282, 'cut_start': 65, 'cut_end': 99, 'cut_both': 1, 'invalid': 13}
    """

    tokens: int
    ordinary: int
    added: int
    special: int
    unused: int
    highest_id: int
    gaps: list[tuple[int, int]]  # the first and last id of each run without tokens
    duplicate_ids: int
    embedding_rows: int | None
    padding_rows: int | None  # negative: too few rows for the highest id
    utf8: dict[str, int]
    utf8_single_byte: dict[str, int]
    fragments: int
    fragments_longer_than_one_byte: int
    replacement_character: int
    shown_as_replacement: int
    missing_bytes: list[int]
    needed_missing_bytes: list[int]
    unreachable: dict[Cause, int] | None
    unreachable_not_checked: str | None  # why `unreachable` is None
    scripts: dict[str, int]
    longest: Records[Token]
    longest_by_script: dict[str, Records[Token]]
    unreachable_by_script: dict[str, int] | None
    notes: tuple[str, ...]
    embedding_measured: bool = False  # `embedding_rows` is from the tensor, and not from a config
    under_trained: dict[str, Any] | None = None  # as in the JSON; None if no weights were read

    _brief = "tokens added fragments unreachable needed_missing_bytes scripts"

    def to_dict(self) -> dict[str, Any]:
        """Return what `-f json` gives."""
        document = vars(self) | {
            "gaps": [list(gap) for gap in self.gaps],
            "longest": [token.to_dict() for token in self.longest],
            "longest_by_script": {
                name: [token.to_dict() for token in tokens]
                for name, tokens in self.longest_by_script.items()
            },
            "notes": as_strings(self.notes),
            "definitions": DEFINITIONS,
        }
        if self.under_trained is None:
            del document["under_trained"]
        return document
