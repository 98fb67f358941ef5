"""How far is each row of an embedding from an untrained row, and which added tokens have one?

The indicators are those of Land and Bartolo, "Fishing for Magikarp" (2024). They need reference
rows that were never trained. The authors list those for each model, and we find them.
"""

from typing import Literal, NamedTuple

import numpy

from vocabdump.notes import first_few, plural
from vocabdump.text.utf8 import NEVER_IN_TEXT
from vocabdump.tokenizer.templates.samples import Templates, roles_by_id
from vocabdump.vocab import Record, Token, Vocab
from vocabdump.vocab.records import column, token_text
from vocabdump.weights.embeddings import Embeddings
from vocabdump.weights.tensor import Floats, Matrix, Measures

FLAG_BELOW = 0.1  # for a token's indicator, and for the reference's own
_AT_THE_MEAN = 0.02  # a squared distance to the mean row; the typical row has 1
_FEWEST = 3  # reference rows; fewer would be close to their own mean whatever they are
_MOST = 1000
_CLUSTER = 16  # rows
_ROUNDS = 4
Method = Literal["cosine", "norm"]
ReferenceKind = Literal["bytes", "padding", "cluster"]

# Tuning moves a row only a little, so this is far below the limit for ordinary tokens.
UNTRAINED_BELOW = 0.01
_MOST_TWINS = 32  # rows with the same norm, which are compared with a row that may be a copy
_NAMED = 4


class Reference(NamedTuple):
    kind: ReferenceKind
    rows: list[int]


class Indicator(NamedTuple):
    method: Method
    matrix: Matrix
    reference: Reference
    values: Floats  # by id, relative to the median

    @property
    def tightness(self) -> float:
        """The reference's own indicator. If it is not low, those rows were trained too."""
        return float(numpy.median(self.values[self.reference.rows]))

    @property
    def is_trusted(self) -> bool:
        return self.tightness < FLAG_BELOW


class Side(NamedTuple):
    """One embedding, with the best indicator that was found for it."""

    name: str  # "input", "output", or "both" if they are tied
    measures: Measures
    indicator: Indicator


def indicators(vocab: Vocab, embeddings: Embeddings) -> list[Side]:
    """Measure each embedding that can be read. The input comes first."""
    ids = vocab.ordinary.ids
    inputs = Measures(embeddings.input, ids)
    outputs = inputs
    if embeddings.output not in (None, embeddings.input):
        outputs = Measures(embeddings.output, ids)
    known = _known_unused(vocab, min(inputs.matrix.rows, outputs.matrix.rows))

    by_cosine = _best_by_cosine(vocab, outputs, known)
    if embeddings.tied:
        return [Side("both", inputs, by_cosine)]
    by_norm = _best_by_norm(inputs, [*known, by_cosine.reference])
    if embeddings.output is None:
        return [Side("input", inputs, by_norm if by_norm.is_trusted else by_cosine)]
    return [Side("input", inputs, by_norm), Side("output", outputs, by_cosine)]


def main_indicator(sides: list[Side]) -> Indicator:
    """Choose the indicator for the ranking: the first that can be trusted, or else the last."""
    trusted = [side.indicator for side in sides if side.indicator.is_trusted]
    return trusted[0] if trusted else sides[-1].indicator


def _known_unused(vocab: Vocab, rows: int) -> list[Reference]:
    """List the groups of rows that no text can have trained."""
    table = vocab.table
    impossible = [
        id
        for id, data in zip(table.ids, table.data, strict=True)
        if len(data) == 1 and data in NEVER_IN_TEXT and id < rows
    ]
    placeholders = [table.ids[row] for row in table.rows_of_kind("unused") if table.ids[row] < rows]
    padding = [*placeholders, *range(table.ids[-1] + 1, rows)]
    groups = [Reference("bytes", impossible[:_MOST]), Reference("padding", padding[:_MOST])]
    return [reference for reference in groups if len(reference.rows) >= _FEWEST]


def _best_by_norm(measures: Measures, references: list[Reference]) -> Indicator:
    """Measure by norm. In an input embedding, weight decay shrinks a row that is never used."""
    values = measures.relative(measures.norms)
    usable = [each for each in references if max(each.rows) < len(values)]
    shortest = Reference("cluster", sorted(numpy.argsort(values)[:_CLUSTER].tolist()))
    tried = [Indicator("norm", measures.matrix, each, values) for each in [*usable, shortest]]
    return next((found for found in tried if found.is_trusted), tried[0])


def _best_by_cosine(vocab: Vocab, measures: Measures, known: list[Reference]) -> Indicator:
    """Measure by cosine, to the first known reference that can be trusted, or else to a cluster."""
    untrusted = []
    for reference in known:
        if measures.matrix.take(reference.rows).any():  # zeros have no direction
            (found,) = _by_cosine(measures, [reference])
            if found.is_trusted:
                return found
            untrusted.append(found)
    if untrusted and not _added_rows_lie_together(vocab, measures):
        return untrusted[0]  # the search takes five passes, and nothing suggests that it will help
    tightest = min(
        _by_cosine(measures, _clusters(vocab, measures)), key=lambda each: each.tightness
    )
    return tightest if tightest.is_trusted or not untrusted else untrusted[0]


def _added_rows_lie_together(vocab: Vocab, measures: Measures) -> bool:
    """Tell whether some added tokens have nearly the same row. This reads only a few rows."""
    added = measures.matrix.having_rows(vocab.facts.added)[-_MOST:]
    rows = _unit_rows(measures.matrix.take(added))
    if len(rows) < _FEWEST:
        return False
    typical = numpy.median(1 - rows @ _unit_rows(measures.sample).T)
    neighbours = (1 - rows @ rows.T < FLAG_BELOW * typical).sum(axis=1)
    return bool(neighbours.max() >= _FEWEST)


def _unit_rows(rows: Floats) -> Floats:
    """Scale rows to length 1, and drop those that are zero."""
    norms = numpy.linalg.norm(rows, axis=1)
    scaled: Floats = rows[norms > 0] / norms[norms > 0, None]
    return scaled


def _by_cosine(measures: Measures, references: list[Reference]) -> list[Indicator]:
    centres = numpy.stack([measures.mean_of(each.rows) for each in references])
    distances = measures.cosine_distances(centres)
    return [
        Indicator("cosine", measures.matrix, reference, measures.relative(distances[:, column]))
        for column, reference in enumerate(references)
    ]


def _clusters(vocab: Vocab, measures: Measures) -> list[Reference]:
    """Search for untrained rows, which lie close together.

    The search starts from the mean row, from the shortest rows, and from the added tokens.
    """
    added = measures.matrix.having_rows(vocab.facts.added)
    # Rows of zeros, and rows that were appended after training and set to the mean, lie close
    # together too. But they do not show where training leaves an unused row.
    left_out = measures.norms == 0
    left_out[added] |= measures.distances_to_mean(added) < _AT_THE_MEAN
    penalty = numpy.where(left_out, numpy.inf, 0)

    shortest = numpy.argsort(measures.norms + penalty)[:_CLUSTER].tolist()
    centres = [measures.sample.mean(0), measures.mean_of(shortest)]
    if kept := [id for id in added if not left_out[id]][-_MOST:]:
        centres.append(numpy.median(measures.matrix.take(kept), axis=0))
    for _ in range(_ROUNDS):
        distances = measures.cosine_distances(numpy.stack(centres)) + penalty[:, None]
        nearest = numpy.argsort(distances, axis=0)[:_CLUSTER].T.tolist()
        centres = list(map(measures.mean_of, nearest))
    return [Reference("cluster", sorted(rows)) for rows in nearest]


class _Verdict(NamedTuple):
    side: str
    evidence: str  # "zeros", "copy", "mean" or "reference"
    indicator: float


class UntrainedAdded(Record):
    token: Token
    text: str | None = token_text()
    indicator: float = column("float")
    roles: list[str] = column("texts")
    untrained_in: str = column("text")  # "input", "output" or "both"
    evidence: str = column("text")
    in_use: bool = column("bool")  # the template or a role needs the row that is untrained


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
        elif to_mean < _AT_THE_MEAN:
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
