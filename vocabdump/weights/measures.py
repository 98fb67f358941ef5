"""Measure the rows of an embedding. Each measure reads the matrix once, a few rows at a time."""

from collections.abc import Sequence
from functools import cached_property

import numpy

from vocabdump.weights.tensor import Floats, Matrix

_SAMPLE = 256  # rows, from which the mean row is estimated


class Measures:
    """The measures of one matrix. `ids` are the ordinary tokens, whose median is the unit."""

    def __init__(self, matrix: Matrix, ids: Sequence[int]) -> None:
        self.matrix = matrix
        self._ids = numpy.array(matrix.having_rows(ids), int)
        self._norms: Floats | None = None
        matrix.fetch()

    @property
    def norms(self) -> Floats:
        if self._norms is None:
            self._norms = self._checked([_norms_of(chunk) for chunk in self.matrix.chunks()])
        return self._norms

    def cosine_distances(self, centres: Floats) -> Floats:
        """Return each row's cosine distance to each centre, as one column for each."""
        norms = []
        products = []
        for chunk in self.matrix.chunks():
            norms.append(_norms_of(chunk))
            products.append(chunk @ centres.T)
        self._norms = self._checked(norms)
        column = self._norms[:, None]
        distances = 1 - numpy.concatenate(products) / column / numpy.linalg.norm(centres, axis=1)
        # A row of zeros has no direction, and was surely not trained.
        return numpy.where(column == 0, 0, numpy.nan_to_num(distances, nan=1).clip(0, 2))

    def mean_of(self, rows: Sequence[int]) -> Floats:
        mean: Floats = self.matrix.take(rows).mean(0)
        return mean

    @cached_property
    def sample(self) -> Floats:
        """Some rows of ordinary tokens, spread evenly over the ids."""
        return self.matrix.take(self._ids[:: len(self._ids) // _SAMPLE + 1].tolist())

    def distances_to_mean(self, rows: Sequence[int]) -> Floats:
        """Return the squared distance of some rows to the mean row, relative to the typical one."""
        mean = self.sample.mean(0)
        typical = numpy.median(_norms_of(self.sample - mean))
        distances = [
            _norms_of(self.matrix.take(rows[start : start + _SAMPLE]) - mean)
            for start in range(0, len(rows), _SAMPLE)
        ]
        relative: Floats = (numpy.concatenate([numpy.zeros(0), *distances]) / typical) ** 2
        return relative

    def relative(self, values: Floats) -> Floats:
        """Divide one value for each row by the median of the ordinary tokens."""
        median = numpy.median(values[self._ids]) if len(self._ids) else 0
        if not median > 1e-12:
            raise self.matrix.file.error(
                f"most rows of {self.matrix.name} are equal or zero",
                "give the weights of a trained model",
            )
        return values / numpy.float32(median)

    def _checked(self, parts: list[Floats]) -> Floats:
        norms = numpy.concatenate(parts)
        broken = numpy.flatnonzero(~numpy.isfinite(norms))
        if len(broken):
            raise self.matrix.file.error(
                f"{self.matrix.name} has NaN or infinity in {len(broken):,} of its rows, first in "
                f"row {broken[0]}",
                "take a checkpoint from before that happened",
            )
        return norms


def _norms_of(rows: Floats) -> Floats:
    norms: Floats = numpy.sqrt(numpy.einsum("ij,ij->i", rows, rows))
    return norms
