"""How far has each row of the embedding moved from where an untrained row lies?

The indicators are those of Land and Bartolo, "Fishing for Magikarp" (2024). Their list of unused ids is replaced by
what the bytes tell us.
"""

from typing import Literal, NamedTuple

import numpy

from vocabdump.text.utf8 import NEVER_IN_TEXT
from vocabdump.vocab import Vocab
from vocabdump.weights.embeddings import Embeddings
from vocabdump.weights.tensor import Floats, Matrix

FLAG_BELOW = 0.1  # for a token's indicator, and for the reference's own
_FEWEST = 3  # reference rows; fewer would be close to their own mean whatever they are
_CLUSTER, _ROUNDS = 16, 4
Method = Literal["cosine", "norm"]
Kind = Literal["bytes", "padding", "cluster"]


class Reference(NamedTuple):
    kind: Kind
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


def indicator(vocab: Vocab, embeddings: Embeddings) -> Indicator:
    """By the first method and reference that can be trusted; failing all, by cosine to the first reference."""
    inputs, outputs = embeddings.input, embeddings.output
    ids = [id for id in vocab.ordinary.ids if id < outputs.rows]
    references = _known_unused(vocab, min(inputs.rows, outputs.rows))
    norms = None
    if inputs is not outputs:  # weight decay shrinks a row that is never looked up
        norms = _relative(_pass(inputs, None)[0], ids, inputs)
        for reference in references:
            if (found := Indicator("norm", inputs, reference, norms)).tightness < FLAG_BELOW:
                return found
    outputs.fetch()
    tried = [_by_cosine(outputs, each, ids) for each in references if outputs.take(each.rows).any()]
    if not tried:
        found = min(
            (_by_cosine(outputs, each, ids) for each in _clusters(outputs)),
            key=lambda each: each.tightness,
        )
        if norms is not None and max(found.reference.rows) < inputs.rows:
            by_norm = Indicator("norm", inputs, found.reference, norms)
            return by_norm if by_norm.tightness < FLAG_BELOW else found
        return found
    return next((found for found in tried if found.tightness < FLAG_BELOW), tried[0])


def _known_unused(vocab: Vocab, rows: int) -> list[Reference]:
    table = vocab.table
    impossible = [
        id
        for id, data in zip(table.ids, table.data, strict=True)
        if len(data) == 1 and data in NEVER_IN_TEXT
    ]
    padding = [
        *(table.ids[row] for row in table.rows_of_kind("unused")),
        *range(table.ids[-1] + 1, rows),
    ]
    found = [Reference("bytes", impossible), Reference("padding", padding)]
    found = [Reference(kind, [id for id in ids if id < rows][:1000]) for kind, ids in found]
    return [reference for reference in found if len(reference.rows) >= _FEWEST]


def _pass(matrix: Matrix, towards: Floats | None) -> tuple[Floats, Floats]:
    """Each row's norm, and its cosine distance to each row of `towards`; without those, the mean row instead."""
    norms, products = [], []
    for chunk in matrix.chunks():
        norms.append(numpy.sqrt(numpy.einsum("ij,ij->i", chunk, chunk)))
        products.append(chunk.sum(0, keepdims=True) if towards is None else chunk @ towards.T)
    norm, product = numpy.concatenate(norms), numpy.concatenate(products)
    if len(broken := numpy.flatnonzero(~numpy.isfinite(norm))):
        raise matrix.file.error(
            f"{matrix.name} has NaN or infinity in {len(broken):,} of its rows, first in row "
            f"{broken[0]}",
            "take a checkpoint from before that happened",
        )
    if towards is None:
        return norm, product.sum(0) / matrix.rows
    distances = 1 - product / norm[:, None] / numpy.linalg.norm(towards, axis=1)
    # A row of zeros has no direction, and was surely not trained.
    return norm, numpy.where(norm[:, None] == 0, 0, numpy.nan_to_num(distances, nan=1).clip(0, 2))


def _relative(values: Floats, ids: list[int], matrix: Matrix) -> Floats:
    median = numpy.median(values[ids]) if ids else 0
    if not median > 1e-12:
        raise matrix.file.error(
            f"most rows of {matrix.name} are alike or zero", "give the weights of a trained model"
        )
    return values / numpy.float32(median)


def _by_cosine(matrix: Matrix, reference: Reference, ids: list[int]) -> Indicator:
    distances = _pass(matrix, matrix.take(reference.rows).mean(0, keepdims=True))[1][:, 0]
    return Indicator("cosine", matrix, reference, _relative(distances, ids, matrix))


def _clusters(matrix: Matrix) -> list[Reference]:
    """Untrained rows lie close together. They are sought from the mean row, and from the shortest rows."""
    norms, mean = _pass(matrix, None)
    last = numpy.where(norms == 0, numpy.inf, 0)
    centres = numpy.stack(
        [mean, matrix.take(numpy.argsort(norms + last)[:_CLUSTER].tolist()).mean(0)]
    )
    for _ in range(_ROUNDS):
        nearest = numpy.argsort(_pass(matrix, centres)[1] + last[:, None], axis=0)[
            :_CLUSTER
        ].T.tolist()
        centres = numpy.stack([matrix.take(rows).mean(0) for rows in nearest])
    return [Reference("cluster", sorted(rows)) for rows in nearest]
