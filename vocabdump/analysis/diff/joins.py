"""Compare how pieces are joined into tokens: the algorithm, and its merges, ranks or scores."""

import math
from itertools import pairwise, zip_longest

from vocabdump.analysis.diff.findings import NotCompared, Sides
from vocabdump.encoders.documents import merges_by_score
from vocabdump.errors import UnusableMergesError
from vocabdump.text.display import quote
from vocabdump.text.utf8 import loose_text
from vocabdump.vocab import Vocab
from vocabdump.vocab.rules import BPE, Merges

_NAMES = {
    "unigram": "Unigram",
    "wordpiece": "WordPiece",
    "words": "whole words",
    "longest": "longest match",
}


def _algorithm(vocab: Vocab) -> str:
    if vocab.rules.refusal and vocab.rules.algorithm == "merges":
        _merges_or_none(vocab)  # it raises for a file that only lists tokens
    return _NAMES.get(vocab.rules.algorithm, "BPE")


def algorithm(a: Vocab, b: Vocab) -> Sides:
    ours, theirs = _algorithm(a), _algorithm(b)
    return (ours, theirs) if ours != theirs else None


def _merges_or_none(vocab: Vocab) -> Merges | None:
    try:
        return vocab.rules.merges
    except UnusableMergesError:
        return None


def merges(a: Vocab, b: Vocab) -> Sides:
    """Two lists must be equal. Against ranks or scores, a list must build the same tokens in the same order."""
    kinds = a.rules.algorithm, b.rules.algorithm
    if kinds[0] not in BPE or kinds[1] not in BPE:
        return None
    if kinds == ("merges", "merges"):
        ours, theirs = _merges_or_none(a), _merges_or_none(b)
        if ours is None and theirs is None:
            raise NotCompared("neither side has merges that can be used")
        pairs = enumerate(zip_longest(ours or [], theirs or []))
        place = next((place for place, (one, other) in pairs if one != other), None)
        return None if place is None else (_listed(a, ours, place), _listed(b, theirs, place))
    first, second = _priorities(a), _priorities(b)
    shared = a.row_by_bytes.keys() & b.row_by_bytes.keys()
    if unbuilt := sorted((first.keys() ^ second.keys()) & shared, key=len):
        return _builds(a, first, unbuilt[0]), _builds(b, second, unbuilt[0])
    in_order = sorted(first.keys() & second.keys(), key=lambda data: (first[data], second[data]))
    for before, after in pairwise(in_order):
        if second[before] > second[after]:
            one, other = quote(loose_text(before)), quote(loose_text(after))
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
    """For each token that is built from two others, a number that is lower the sooner it is built."""
    table, rules = vocab.ordinary, vocab.rules
    if rules.algorithm == "ranks":
        return {data: id for id, data in zip(table.ids, table.data, strict=True) if len(data) > 1}
    rows = dict(zip(table.keys, range(table.size), strict=True))
    by_score = rules.algorithm == "scores"
    priorities: dict[bytes, float] = {}
    for place, (left, right) in enumerate(
        merges_by_score(vocab) if by_score else _merges_or_none(vocab) or []
    ):
        if (row := rows.get(left + right)) is not None:
            priorities.setdefault(
                table.data[row], -(table.scores[row] or 0.0) if by_score else place
            )
    return priorities


def _builds(vocab: Vocab, priorities: dict[bytes, float], data: bytes) -> str:
    among = "among them" if data in priorities else "but not"
    return f"its {vocab.rules.algorithm} build {len(priorities):,} tokens, {among} {quote(loose_text(data))}"


def scores(a: Vocab, b: Vocab) -> Sides:
    """Of two Unigram models. Some files keep a score in 32 bits."""
    if (a.rules.algorithm, b.rules.algorithm) != ("unigram", "unigram"):
        return None
    ours, theirs = (
        dict(zip(vocab.ordinary.data, vocab.ordinary.scores, strict=True)) for vocab in (a, b)
    )
    changed = [
        data
        for data in ours
        if data in theirs and not math.isclose(ours[data] or 0, theirs[data] or 0, rel_tol=1e-5)
    ]
    if not changed:
        return None
    first = quote(loose_text(changed[0]))
    return (
        f"{first} has {ours[changed[0]] or 0:.7g}",
        f"{first} has {theirs[changed[0]] or 0:.7g}; {len(changed):,} differ",
    )
