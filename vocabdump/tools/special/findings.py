"""What a check gives: findings, or the reason why it was not run."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from vocabdump.notes import Level
from vocabdump.vocab import Brief
from vocabdump.vocab.records import as_json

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
    to_dict = as_json


def finding(level: Level, files: Iterable[str], message: str, ids: Iterable[int] = ()) -> Finding:
    """Make a finding. Its code is filled in from the list of checks."""
    return Finding("", level, message, tuple(dict.fromkeys(ids)), tuple(dict.fromkeys(files)))


error_in = partial(finding, "error")
warning_in = partial(finding, "warning")
note_in = partial(finding, "note")


class NotChecked(Exception):
    """A check was not run. Either it lacks an optional file or package, or it was stopped."""

    def __init__(self, reason: str, is_stopped: bool = False) -> None:
        super().__init__(reason)
        self.is_stopped = is_stopped  # by a limit or a failure
