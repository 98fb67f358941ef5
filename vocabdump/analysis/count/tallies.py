"""What is counted in each batch of ids: tokens, characters that lie across tokens, and words of several tokens."""

from collections import Counter
from functools import cache
from itertools import compress

import numpy
from numpy.typing import NDArray

from vocabdump.analysis.count.sizes import code_points
from vocabdump.encoders.stream import Encoded
from vocabdump.text.utf8 import CONTINUATION_BYTES, sequence_length, stray_head, unfinished_tail
from vocabdump.vocab import Vocab

Runs = Counter[tuple[int, ...]]  # of ids
MOST_WORDS = 200_000  # distinct ones; beyond that the rarer half is forgotten
_LONGEST_WORD = 32  # tokens


class Rows:
    """From ids to the rows of a vocabulary's table, by which arrays can be indexed."""

    def __init__(self, vocab: Vocab) -> None:
        self.ids = numpy.array(vocab.table.ids)
        self._has_gaps = bool(vocab.table.gaps())

    def of(self, ids: NDArray[numpy.int64]) -> NDArray[numpy.int64]:
        return numpy.searchsorted(self.ids, ids) if self._has_gaps else ids


class BrokenCharacters:
    """Counts, for each character that lies across tokens, those tokens."""

    def __init__(self, vocab: Vocab) -> None:
        self.runs: Runs = Counter()
        tails = map(unfinished_tail, vocab.table.data)
        self._missing = numpy.array(
            [sequence_length(tail[0]) - len(tail) if tail else 0 for tail in tails]
        )
        self._supplies = numpy.array([len(stray_head(data)) for data in vocab.table.data])

    def add(self, batch: Encoded, rows: NDArray[numpy.int64]) -> None:
        places = numpy.flatnonzero(self._missing[rows])
        missing = self._missing[rows[places]]
        for more in (1, 2, 3):
            inside = places + more < len(rows)
            places = places[inside]
            missing = missing[inside] - self._supplies[rows[places + more]]
            done = places[missing <= 0]
            self.runs.update(
                zip(*(batch.ids[done + step].tolist() for step in range(more + 1)), strict=True)
            )
            places, missing = places[missing > 0], missing[missing > 0]


@cache
def _letters() -> NDArray[numpy.bool_]:
    import regex

    from vocabdump.text.scripts import characters

    is_letter = numpy.zeros(0x110000, bool)
    for match in regex.finditer(r"[\p{L}\p{M}]+", characters(range(0x110000))):
        is_letter[match.start() : match.end()] = True
    return is_letter


class SplitWords:
    """Counts each run of tokens whose cuts lie between letters, inside a character, or after a lone space."""

    def __init__(self, vocab: Vocab) -> None:
        self.runs: Runs = Counter()
        self.forgot = False
        table = vocab.table
        self._data = table.data
        self._starts = numpy.array(
            [len(data.translate(None, CONTINUATION_BYTES)) for data in table.data]
        )
        self._goes_on = numpy.array([bool(stray_head(data)) for data in table.data])
        self._is_space = numpy.array([data == b" " for data in table.data])
        self._apart = numpy.array(table.added) | (numpy.array(table.ids) == vocab.rules.unknown)

    def add(self, batch: Encoded, rows: NDArray[numpy.int64]) -> None:
        text = b"".join(map(self._data.__getitem__, rows.tolist())).decode(errors="replace")
        is_letter = _letters()[code_points(text + " ")]
        cuts = numpy.cumsum(self._starts[rows[:-1]])  # in characters
        may_lead = is_letter.take(cuts - 1, mode="clip") | self._is_space[rows[:-1]]
        joined = may_lead & is_letter.take(cuts, mode="clip") | self._goes_on[rows[1:]]
        joined &= ~(self._apart[rows[:-1]] | self._apart[rows[1:]])
        joined[batch.starts[(batch.starts > 0) & (batch.starts < len(rows))] - 1] = False
        edges = numpy.flatnonzero(numpy.diff(joined, prepend=False, append=False))
        firsts, stops = edges[::2], edges[1::2] + 1
        ids, spans = batch.ids.tolist(), map(slice, firsts.tolist(), stops.tolist())
        self.runs.update(
            tuple(ids[span]) for span in compress(spans, (stops - firsts <= _LONGEST_WORD).tolist())
        )
        if len(self.runs) > MOST_WORDS:
            self.runs, self.forgot = Counter(dict(self.runs.most_common(MOST_WORDS // 2))), True
