"""Compare how pieces are joined into tokens: the algorithm, and its merges, ranks or scores."""

import math
from itertools import pairwise, zip_longest

from vocabdump.analysis.diff.findings import NotCompared, Sides
from vocabdump.encoders.documents import merges_by_score
from vocabdump.errors import UnusableMergesError
from vocabdump.text.display import quote, quote_bytes
from vocabdump.text.utf8 import loose_text
from vocabdump.vocab import Vocab
from vocabdump.vocab.rules import ALGORITHM_NAMES, BPE, Merges


def _algorithm(vocab: Vocab) -> str:
    if vocab.rules.refusal and vocab.rules.algorithm == "merges":
        _merges_or_none(vocab)  # it raises for a file that only lists tokens
    return ALGORITHM_NAMES[vocab.rules.algorithm]


def algorithm(a: Vocab, b: Vocab) -> Sides:
    ours = _algorithm(a)
    theirs = _algorithm(b)
    return (ours, theirs) if ours != theirs else None


def _merges_or_none(vocab: Vocab) -> Merges | None:
    try:
        return vocab.rules.merges
    except UnusableMergesError:
        return None


def merges(a: Vocab, b: Vocab) -> Sides:
    """Compare the order in which two BPE models join pieces."""
    if a.rules.algorithm not in BPE or b.rules.algorithm not in BPE:
        return None
    if a.rules.algorithm == b.rules.algorithm == "merges":
        return _compare_lists(a, b)
    return _compare_order(a, b)


def _compare_lists(a: Vocab, b: Vocab) -> Sides:
    ours = _merges_or_none(a)
    theirs = _merges_or_none(b)
    if ours is None and theirs is None:
        raise NotCompared("neither side has merges that can be used")
    for place, (one, other) in enumerate(zip_longest(ours or [], theirs or [])):
        if one != other:
            return _listed(a, ours, place), _listed(b, theirs, place)
    return None


def _compare_order(a: Vocab, b: Vocab) -> Sides:
    """Check that merges, ranks or scores build the same tokens in the same order."""
    first = _priorities(a)
    second = _priorities(b)
    in_both = a.row_by_bytes.keys() & b.row_by_bytes.keys()
    if built_by_one := (first.keys() ^ second.keys()) & in_both:
        shortest = min(built_by_one, key=lambda data: (len(data), data))
        return _builds(a, first, shortest), _builds(b, second, shortest)
    in_order = sorted(first.keys() & second.keys(), key=lambda data: (first[data], second[data]))
    for before, after in pairwise(in_order):
        if second[before] > second[after]:
            one = quote_bytes(before)
            other = quote_bytes(after)
            return f"{one} is built before {other}", f"{other} is built before {one}"
    return None


def _listed(vocab: Vocab, merges: Merges | None, place: int) -> str:
    if merges is None:
        return "no merges that can be used"
    if place >= len(merges):
        return f"{len(merges):,} merges"
    left, right = (quote(loose_text(vocab.key_spelling.to_bytes(key))) for key in merges[place])
    return f"{len(merges):,} merges; merge {place} is {left} + {right}"


def _priorities(vocab: Vocab) -> dict[bytes, float]:
    """Give each token that is built from two others a number. Lower ones are built sooner."""
    table = vocab.ordinary
    algorithm = vocab.rules.algorithm
    if algorithm == "ranks":
        return {data: id for id, data in zip(table.ids, table.data, strict=True) if len(data) > 1}
    joins = merges_by_score(vocab) if algorithm == "scores" else _merges_or_none(vocab)
    rows = dict(zip(table.keys, range(table.size), strict=True))
    priorities: dict[bytes, float] = {}
    for place, (left, right) in enumerate(joins or []):
        row = rows.get(left + right)
        if row is not None:
            priority = -(table.scores[row] or 0.0) if algorithm == "scores" else place
            priorities.setdefault(table.data[row], priority)
    return priorities


def _builds(vocab: Vocab, priorities: dict[bytes, float], data: bytes) -> str:
    among = "among them" if data in priorities else "but not"
    example = quote(loose_text(data))
    return f"its {vocab.rules.algorithm} build {len(priorities):,} tokens, {among} {example}"


def scores(a: Vocab, b: Vocab) -> Sides:
    """Compare the scores of two Unigram models. Some files keep a score in only 32 bits."""
    if a.rules.algorithm != "unigram" or b.rules.algorithm != "unigram":
        return None
    ours = _scores(a)
    theirs = _scores(b)
    changed = [
        data
        for data in ours
        if data in theirs and not math.isclose(ours[data], theirs[data], rel_tol=1e-5)
    ]
    if not changed:
        return None
    first = changed[0]
    return (
        f"{quote_bytes(first)} has {ours[first]:.7g}",
        f"{quote_bytes(first)} has {theirs[first]:.7g}; {len(changed):,} differ",
    )


def _scores(vocab: Vocab) -> dict[bytes, float]:
    table = vocab.ordinary
    return {data: score or 0.0 for data, score in zip(table.data, table.scores, strict=True)}
