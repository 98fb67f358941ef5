"""What a check of `special` gives: findings, or the reason why it could not be run."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from vocabdump.notes import Level
from vocabdump.vocab.records import Brief

LEVELS: tuple[Level, ...] = ("error", "warning", "note")


@dataclass(frozen=True, repr=False)
class Finding(Brief):
    """One thing that `special` found wrong.

    >>> gaps = vocabdump.Finding("id-gaps", "warning", "No token has 3-5.", (3, 5), ("vocab.json",))
    >>> gaps.to_dict()["ids"]
    [3, 5]
    """

    code: str
    level: Level
    message: str  # what is wrong, then what to do
    ids: tuple[int, ...]
    files: tuple[str, ...]

    _brief = "level code ids message"

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"ids": list(self.ids), "files": list(self.files)}


def finding(level: Level, message: str, ids: Iterable[int], files: Iterable[str]) -> Finding:
    """Make a finding. Its code is filled in from the list of checks."""
    return Finding("", level, message, tuple(dict.fromkeys(ids)), tuple(dict.fromkeys(files)))


class NotChecked(Exception):
    """A check was not run. Either it lacks an optional file or package, or it was stopped."""

    def __init__(self, reason: str, is_stopped: bool = False) -> None:
        super().__init__(reason)
        self.is_stopped = is_stopped  # by a limit or a failure
