"""What a comparison of one rule gives."""

from collections.abc import Iterable
from dataclasses import dataclass

from vocabdump.notes import first_few
from vocabdump.text.display import quote_bytes
from vocabdump.vocab import Vocab

_NAMED = 8


@dataclass(frozen=True)
class RuleChange:
    """A rule that differs. `a` and `b` describe in words what each side has.

    >>> vocabdump.RuleChange("eos", '2 "</s>"', '0 "<unk>"').to_dict()["what"]
    'eos'
    """

    what: str
    a: str
    b: str

    def to_dict(self) -> dict[str, str]:
        return dict(vars(self))


Sides = tuple[str, str] | None  # None: they do not differ


class NotCompared(Exception):
    """A rule could not be compared. The argument says why."""


def need(a: object, b: object) -> None:
    """Raise NotCompared if a side is None."""
    if a is None and b is None:
        raise NotCompared("neither side states it")
    if a is None or b is None:
        raise NotCompared(f"{'A' if a is None else 'B'} does not state it")


def named(vocab: Vocab, ids: Iterable[int]) -> str:
    """List the first few of some ids, each with its text."""

    def name(id: int) -> str:
        return f"{id} {quote_bytes(vocab[id].bytes, 30)}" if id in vocab else str(id)

    return first_few(list(ids), _NAMED, name) or "nothing"
