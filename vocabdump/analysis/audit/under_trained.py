"""Rank the tokens that a model hardly saw in training, from its embedding alone."""

import math
import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from itertools import pairwise
from typing import NamedTuple, TypedDict

from vocabdump.analysis.select import of_script
from vocabdump.arguments import check_type, checked_path
from vocabdump.errors import NoEncoderError, VocabdumpError
from vocabdump.notes import warning
from vocabdump.text.utf8 import text_or_none
from vocabdump.tokenizer.reachability import unreachable_among
from vocabdump.vocab import Record, Records, Table, Token, Vocab, check_vocab, table_of, tokens_of
from vocabdump.vocab.facts import Json
from vocabdump.vocab.records import column, token_text

Weights = str | os.PathLike[str]
Bin = TypedDict("Bin", {"from": float, "below": float | None, "tokens": int})
_SHARE = 0.02
_FIRST = 8
_BINS = (0, 0.1, 0.2, 0.4, 0.6, 0.8, math.inf)
CAVEAT = (
    "this is a ranking of candidates: in the models that were tried, nearly all flagged tokens "
    "were confirmed, but many under-trained tokens were not flagged"
)


class UnderTrained(Record):
    """A candidate. The median token's `indicator` is 1, and that of an untrained row is near 0.

    >>> first = vocabdump.under_trained(vocab, "samples/tiny.safetensors")[0]
    >>> first.indicator < 0.1, first.flagged
    (True, True)
    """

    token: Token
    text: str | None = token_text()
    indicator: float = column("float")
    flagged: bool = column("bool")
    reachable: bool | None = column("bool")  # None: no encoder was run


def under_trained(
    vocab: Vocab, weights: Weights | None = None, *, script: str | Sequence[str] = ()
) -> Records[UnderTrained]:
    """List the lowest 2% of the ordinary tokens that are valid text of more than one byte.

    `weights` is a file, a folder or a Hub id. By default they are taken from beside the vocabulary.
    Without rows that are surely untrained, an order would mean nothing, so that is an error.

    >>> found = vocabdump.under_trained(vocab, "samples/tiny.safetensors")
    >>> sorted(each.token.text for each in found if each.flagged)
    [' assistant', '10', '天气很']
    """
    check_vocab(vocab)
    found = ranking(vocab, weights, test_reach=True)
    if reason := found.section["not_flagged_because"]:
        raise VocabdumpError(
            f"its tokens cannot be ranked, because {reason}",
            "the audit's report still lists the added tokens that are surely untrained",
            subject=vocab.name,
        )
    candidates = found.candidates
    kept = set(of_script(table_of([each.token for each in candidates]), script).ids)
    candidates[:] = [each for each in candidates if each.token.id in kept]
    return candidates


class WeightsSection(TypedDict):
    """The audit's `under_trained`, as it stands in the JSON."""

    file: str
    tensor: str
    tied: bool | None
    head_not_read: str | None
    method: str
    reference: str
    reference_ids: list[int]
    reference_indicator: float
    ranked: int
    flagged: int
    flagged_unreachable: int | None
    not_flagged_because: str | None
    histogram: list[Bin]
    first: list[Json]  # of UnderTrained
    untrained_added: list[Json]  # of UntrainedAdded
    caveat: str


class Ranking(NamedTuple):
    candidates: Records[UnderTrained]
    section: WeightsSection
    notes: tuple[str, ...]  # for the audit, whose section has the caveat already


def ranking(vocab: Vocab, weights: Weights | None, test_reach: bool) -> Ranking:
    """Read the weights, and make the list of candidates and the audit's section."""
    # These import numpy, which an audit without weights does not need.
    import numpy

    from vocabdump.analysis.audit.indicator import (
        FLAG_BELOW,
        in_use_sentence,
        indicators,
        main_indicator,
        untrained_added,
    )
    from vocabdump.weights.embeddings import find_embeddings

    check_type("weights", weights, str | os.PathLike | None, "a path or a Hub id")
    source = None if weights is None else checked_path(weights)
    with ExitStack() as stack, numpy.errstate(all="ignore"):  # NaN is looked for, and is an error
        embeddings = find_embeddings(vocab, source, stack)
        sides = indicators(vocab, embeddings)
        added = untrained_added(vocab, sides)
    found = main_indicator(sides)

    table = vocab.ordinary if found.is_trusted else vocab.ordinary.take([])
    rows = numpy.array(
        [row for row, data in enumerate(table.data) if len(data) > 1 and text_or_none(data)], int
    )
    values = found.values[numpy.array(table.ids, int)[rows]]
    flagged = int((values < FLAG_BELOW).sum())
    lowest = numpy.argsort(values, kind="stable")[: max(math.ceil(_SHARE * len(rows)), flagged)]
    listed = table.take(rows[lowest].tolist())
    candidates = _candidates(vocab, listed, values[lowest].tolist(), flagged, test_reach)

    distrust = None
    if not found.is_trusted:
        distrust = (
            "no rows were found that are surely untrained (the best reference scores "
            f"{found.tightness:.2f}, and must be below {FLAG_BELOW})"
        )
    head_problem = _head_problem(embeddings.tied, embeddings.why_no_output)
    in_use = in_use_sentence(added)
    notes: list[str] = [warning(text) for text in (in_use, head_problem) if text]
    if distrust:
        notes.append(warning(f"the ordinary tokens are not ranked, because {distrust}"))
    if weights is not None:
        notes.append(f"only the number of rows shows that these weights belong to {vocab.name}")

    section: WeightsSection = {
        "file": found.matrix.file.path,
        "tensor": found.matrix.name,
        "tied": embeddings.tied,
        "head_not_read": head_problem,
        "method": found.method,
        "reference": found.reference.kind,
        "reference_ids": found.reference.rows,
        "reference_indicator": float(f"{found.tightness:.6g}"),
        "ranked": len(rows),
        "flagged": flagged,
        "flagged_unreachable": _count_unreachable(candidates, flagged),
        "not_flagged_because": distrust,
        "histogram": [] if distrust else _histogram(numpy.histogram(values, _BINS)[0].tolist()),
        "first": [each.to_dict() for each in candidates if each.reachable is not False][:_FIRST],
        "untrained_added": [each.to_dict() for each in added],
        "caveat": CAVEAT,
    }
    records = Records(candidates, vocab.name, UnderTrained, [CAVEAT, *notes])
    return Ranking(records, section, tuple(notes))


def _candidates(
    vocab: Vocab, table: Table, values: list[float], flagged: int, test_reach: bool
) -> list[UnderTrained]:
    """Make the records of the lowest tokens. The first `flagged` of them are flagged."""
    lost: set[int] | None = None
    if test_reach and values:
        with suppress(NoEncoderError):
            lost = {each.token.id for each in unreachable_among(vocab, table)}
    candidates = []
    for place, (token, value) in enumerate(zip(tokens_of(table), values, strict=True)):
        reachable = None if lost is None else token.id not in lost
        candidates.append(UnderTrained(token, float(f"{value:.6g}"), place < flagged, reachable))
    return candidates


def _count_unreachable(candidates: list[UnderTrained], flagged: int) -> int | None:
    if any(each.reachable is None for each in candidates):
        return None
    return sum(not each.reachable for each in candidates[:flagged])


def _head_problem(tied: bool | None, reason: str | None) -> str | None:
    if reason is None:
        return None
    if tied is None:
        return (
            "only the input embedding was measured, and it is not known whether it is tied: "
            f"{reason}"
        )
    return (
        "only the input embedding was measured; the config says that it is not tied, but no head "
        f"can be read: {reason}"
    )


def _histogram(counts: list[int]) -> list[Bin]:
    return [
        {"from": low, "below": None if high == math.inf else high, "tokens": count}
        for (low, high), count in zip(pairwise(_BINS), counts, strict=True)
    ]
