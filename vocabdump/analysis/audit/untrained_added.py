"""Find the added tokens whose rows were never trained, such as the chat markers of a base model."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy

from vocabdump.analysis.audit.indicator import AT_THE_MEAN, Side
from vocabdump.analysis.templates import Templates, roles_by_id
from vocabdump.notes import first_few, plural
from vocabdump.vocab import Vocab
from vocabdump.vocab.columns import extra
from vocabdump.vocab.records import Record
from vocabdump.vocab.token import Token
from vocabdump.weights.tensor import Measures

# Tuning moves a row only a little, so this is far below the limit for ordinary tokens.
UNTRAINED_BELOW = 0.01
_MOST_TWINS = 32  # rows with the same norm, which are compared with a row that may be a copy
_NAMED = 4


class _Verdict(NamedTuple):
    side: str
    evidence: str  # "zeros", "copy", "mean" or "reference"
    indicator: float


@dataclass(frozen=True)
class UntrainedAdded(Record):
    token: Token
    indicator: float
    roles: list[str]
    untrained_in: str  # "input", "output" or "both"
    evidence: str
    in_use: bool  # the template or a role needs the row that is untrained

    extra_columns = (
        extra("indicator", "float"),
        extra("roles", "texts"),
        extra("untrained_in", "text"),
        extra("evidence", "text"),
        extra("in_use", "bool"),
    )


def untrained_added(vocab: Vocab, sides: list[Side]) -> list[UntrainedAdded]:
    """List the untrained added tokens. Those that are in use come first."""
    verdicts = [_verdicts(vocab, side) for side in sides]
    ids = sorted({id for by_id in verdicts for id in by_id})
    roles = roles_by_id(vocab, Templates(vocab.facts)) if ids else {}
    found = []
    for id in ids:
        own = [by_id[id] for by_id in verdicts if id in by_id]
        where = own[0].side if len(own) == 1 else "both"
        names = list(roles.get(id, ()))
        in_use = _is_in_use(names, where, input_is_judged=sides[0].indicator.is_trusted)
        indicator = float(f"{own[0].indicator:.6g}")
        found.append(UntrainedAdded(vocab[id], indicator, names, where, own[0].evidence, in_use))
    return sorted(found, key=lambda each: (not each.in_use, not each.roles))


def _is_in_use(roles: list[str], where: str, input_is_judged: bool) -> bool:
    needs = set(roles) - {"pad"}  # padding is masked, so its row does not matter
    if where != "output":
        return bool(needs)
    # A token that stands only in prompts is never predicted, so its output row does not matter.
    return bool(needs & {"eos", "stop"}) or ("template" in needs and not input_is_judged)


def _verdicts(vocab: Vocab, side: Side) -> dict[int, _Verdict]:
    """Judge the rows of the added tokens in one embedding."""
    measures = side.measures
    indicator = side.indicator
    ids = measures.matrix.having_rows(vocab.facts.added)
    # An untrained row is not expected to score better than the reference itself.
    limit = max(UNTRAINED_BELOW, 1.5 * indicator.tightness) if indicator.is_trusted else 0
    found = {}
    for id, to_mean in zip(ids, measures.distances_to_mean(ids), strict=True):
        value = float(indicator.values[id])
        if measures.norms[id] == 0:
            evidence = "zeros"
        elif value < limit:
            evidence = "reference"
        elif to_mean < AT_THE_MEAN:
            evidence = "mean"
        elif _is_a_copy(measures, id):
            evidence = "copy"
        else:
            continue
        found[id] = _Verdict(side.name, evidence, value)
    return found


def _is_a_copy(measures: Measures, id: int) -> bool:
    """Tell whether a row equals an earlier one. Training would have made them differ."""
    twins = numpy.flatnonzero(measures.norms == measures.norms[id])[:_MOST_TWINS].tolist()
    earlier = [twin for twin in twins if twin < id]
    if not earlier:
        return False
    are_equal = (measures.matrix.take(earlier) == measures.matrix.take([id])).all(axis=1)
    return bool(are_equal.any())


def in_use_sentence(found: list[UntrainedAdded]) -> str | None:
    """Name the untrained tokens that are in use, if there are any."""
    used = [each.token for each in found if each.in_use]
    if not used:
        return None
    names = first_few(used, _NAMED, lambda token: f'{token.id} "{token.display}"')
    return (
        f"the chat template or a role uses {plural(len(used), 'token')} that the model was never "
        f"trained on: {names}; before fine-tuning, make the embedding and the head trainable"
    )
