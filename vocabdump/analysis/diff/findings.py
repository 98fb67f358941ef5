"""What a comparison of one rule gives."""

from collections.abc import Iterable
from dataclasses import dataclass

from vocabdump.text.display import quote
from vocabdump.text.utf8 import loose_text
from vocabdump.vocab import Vocab

_NAMED = 8


@dataclass(frozen=True)
class RuleChange:
    """A rule that differs. `a` and `b` say in words what each side has.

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
    """The argument says why."""


def need(a: object, b: object, what: str = "it") -> None:
    """Raise NotCompared if a side is None."""
    if a is None or b is None:
        side = (
            "neither side states"
            if a is b
            else "A does not state"
            if a is None
            else "B does not state"
        )
        raise NotCompared(f"{side} {what}")


def named(vocab: Vocab, ids: Iterable[int]) -> str:
    ids = list(ids)
    names = [
        f"{id} {quote(loose_text(vocab[id].bytes), 30)}" if id in vocab else str(id)
        for id in ids[:_NAMED]
    ]
    return ", ".join(names) + f" and {len(ids) - _NAMED:,} more" * (len(ids) > _NAMED) or "nothing"
