"""Tokens that a model hardly saw in training: a ranking of candidates, from its embedding alone."""

import math
import os
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from vocabdump.analysis.reachability import unreachable_among
from vocabdump.arguments import check_type, checked_path
from vocabdump.errors import NoEncoderError, VocabdumpError
from vocabdump.text.utf8 import text_or_none
from vocabdump.vocab import Token, Vocab, check_vocab
from vocabdump.vocab.columns import extra
from vocabdump.vocab.records import Record, Records
from vocabdump.vocab.token import tokens_of

Weights = str | os.PathLike[str]
_SHARE = 0.02
_FIRST = 8
_BINS = (0, 0.1, 0.2, 0.4, 0.6, 0.8, math.inf)
CAVEAT = (
    "this is a ranking of candidates: flagged tokens were nearly all confirmed in the models "
    "tried, but many under-trained ones go unflagged"
)


@dataclass(frozen=True)
class UnderTrained(Record):
    """A candidate. The median token's `indicator` is 1, and that of an untrained row is near 0.

    >>> first = vocabdump.under_trained(vocab, "samples/tiny.safetensors")[0]
    >>> first.indicator < 0.1, first.flagged
    (True, True)
    """

    token: Token
    indicator: float
    flagged: bool
    reachable: bool | None  # None: no encoder was run

    extra_columns = (
        extra("indicator", "float"),
        extra("flagged", "bool"),
        extra("reachable", "bool"),
    )


def under_trained(vocab: Vocab, weights: Weights | None = None) -> Records[UnderTrained]:
    """The lowest 2% of the ordinary whole tokens of more than one byte, lowest first.

    `weights` is a file, a folder or a Hub id. By default they are taken from beside the vocabulary.

    >>> sorted(each.token.text for each in vocabdump.under_trained(vocab, "samples/tiny.safetensors") if each.flagged)
    [' assistant', '10', '天气很']
    """
    check_vocab(vocab)
    return ranking(vocab, weights, test_reach=True).candidates


class Ranking(NamedTuple):
    candidates: Records[UnderTrained]
    section: dict[str, Any]  # of the audit
    notes: tuple[str, ...]  # for the audit, whose section has the caveat already


def ranking(vocab: Vocab, weights: Weights | None, test_reach: bool) -> Ranking:
    """The list, and the audit's section about it."""
    import numpy

    from vocabdump.analysis.audit.indicator import FLAG_BELOW, indicator
    from vocabdump.weights.embeddings import Embeddings

    check_type("weights", weights, str | os.PathLike | None, "a path or a Hub id")
    if vocab.facts.other_numbering:
        raise VocabdumpError(
            "its ids are not the rows of the model", vocab.facts.other_numbering, subject=vocab.name
        )
    with ExitStack() as stack, numpy.errstate(all="ignore"):  # NaN is looked for, and gets one line
        embeddings = Embeddings(vocab, None if weights is None else checked_path(weights), stack)
        found = indicator(vocab, embeddings)

    table = vocab.ordinary
    rows = numpy.array(
        [row for row, data in enumerate(table.data) if len(data) > 1 and text_or_none(data)], int
    )
    values = found.values[numpy.array(table.ids, int)[rows]]
    is_trusted = found.tightness < FLAG_BELOW
    flagged = int((values < FLAG_BELOW).sum()) if is_trusted else 0
    lowest = numpy.argsort(values, kind="stable")[: max(math.ceil(_SHARE * len(rows)), flagged)]
    listed = table.take(rows[lowest].tolist())
    lost: set[int] | None = None
    with suppress(NoEncoderError):
        lost = {each.token.id for each in unreachable_among(vocab, listed)} if test_reach else None
    candidates = [
        UnderTrained(
            token,
            float(f"{value:.6g}"),
            place < flagged,
            None if lost is None else token.id not in lost,
        )
        for place, (token, value) in enumerate(
            zip(tokens_of(listed), values[lowest].tolist(), strict=True)
        )
    ]

    why_none = None
    if not is_trusted:
        why_none = (
            "no rows were found that are surely untrained: the reference rows lie at "
            f"{found.tightness:.2f} themselves, and should lie below {FLAG_BELOW}"
        )
    notes = [] if is_trusted else [f"nothing is flagged, because {why_none}"]
    if weights is not None:
        notes.append(f"only the number of rows shows that these weights belong to {vocab.name}")
    counts = numpy.histogram(values, _BINS)[0].tolist()
    section = {
        "file": found.matrix.file.path,
        "tensor": found.matrix.name,
        "tied": embeddings.input is embeddings.output,
        "method": found.method,
        "reference": found.reference.kind,
        "reference_ids": found.reference.rows,
        "reference_indicator": float(f"{found.tightness:.6g}"),
        "ranked": len(rows),
        "flagged": flagged,
        "flagged_unreachable": None
        if lost is None
        else sum(not each.reachable for each in candidates[:flagged]),
        "not_flagged_because": why_none,
        "histogram": [
            {"from": low, "below": None if high == math.inf else high, "tokens": count}
            for (low, high), count in zip(pairwise(_BINS), counts, strict=True)
        ],
        "first": [each.to_dict() for each in candidates if each.reachable is not False][:_FIRST],
        "caveat": CAVEAT,
    }
    return Ranking(
        Records(candidates, vocab.name, UnderTrained, [CAVEAT, *notes]), section, tuple(notes)
    )
