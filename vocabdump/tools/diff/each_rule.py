"""Compare one rule each: the normalizer, the split, the joins, and what surrounds them.

Two ways to write a stage can have one effect, so the stages are run.
"""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from typing import Literal

from vocabdump.errors import UnusableMergesError
from vocabdump.notes import plural
from vocabdump.sources.names import TOKENIZER_CONFIG
from vocabdump.text.display import quote, quote_bytes, spelled_out
from vocabdump.text.utf8 import loose_text, loose_texts
from vocabdump.tokenizer.engines.documents import merges_by_score
from vocabdump.tokenizer.engines.tokenizers import (
    count_pieces,
    normalize,
    run_decoder,
    split_pieces,
)
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.rules.rules import ALGORITHM_NAMES, BPE, Merges
from vocabdump.tokenizer.run import added_around, encoder_for
from vocabdump.tools.trials import PROBE
from vocabdump.vocab import Vocab, named
from vocabdump.vocab.facts import Json, Pipeline
from vocabdump.vocab.records import as_json
from vocabdump.weights import headers

Sides = tuple[str, str] | None  # None: they do not differ

_LONGEST_EXAMPLE = 100  # characters


@dataclass(frozen=True)
class RuleChange:
    """A rule that differs. `a` and `b` describe in words what each side has.

    >>> vocabdump.RuleChange("eos", '2 "</s>"', '0 "<unk>"').to_dict()["what"]
    'eos'
    """

    what: str
    a: str
    b: str

    to_dict = as_json


class NotCompared(Exception):
    """A rule could not be compared. The argument says why."""


def unread_files(side: str, vocab: Vocab) -> list[str]:
    """Say which files of a side are broken, or were set aside."""
    return [
        f"{side}'s {os.path.basename(left.file)} was not used ({left.reason})"
        for left in vocab.facts.left_out
    ]


def _need(a: Vocab, b: Vocab, ours: object, theirs: object) -> None:
    """Raise NotCompared if the value of a side is None."""
    for side, vocab, value in (("A", a, ours), ("B", b, theirs)):
        if value is None and vocab.facts.left_out:
            raise NotCompared(unread_files(side, vocab)[0])
    if ours is None and theirs is None:
        raise NotCompared("neither side states it")
    if ours is None or theirs is None:
        raise NotCompared(f"{'A' if ours is None else 'B'} does not state it")


def need_stated(a: Vocab, b: Vocab) -> None:
    """Raise NotCompared if the split rules of a side are assumed or unknown."""
    for side, rules in (("A", rules_of(a)), ("B", rules_of(b))):
        if rules.refusal:
            raise NotCompared(f"{side}: {rules.refusal.problem}")
        if rules.assumed:
            raise NotCompared(f"{side} does not state its split rules")


def _step_names(stage: list[Json]) -> str:
    return ", then ".join(str(step.get("type")) for step in stage) or "none"


def _normalized(vocab: Vocab, texts: Sequence[str]) -> list[str]:
    """Run the normalizer. Marked spaces are made alike, since files mark them at other stages."""
    results = loose_texts(normalize(rules_of(vocab), texts))
    if vocab.spelling == "byte-level":
        return results
    return [" ".join(text.replace(vocab.key_spelling.space, " ").split()) for text in results]


def normalizer(a: Vocab, b: Vocab, texts: Sequence[str] = PROBE) -> Sides:
    need_stated(a, b)
    if rules_of(a).normalizer == rules_of(b).normalizer:
        return None
    for text, ours, theirs in zip(texts, _normalized(a, texts), _normalized(b, texts), strict=True):
        if ours != theirs and (a.spelling == b.spelling or ours.split() != theirs.split()):
            return _describe_normalizer(a, text, ours), _describe_normalizer(b, text, theirs)
    return None


def _describe_normalizer(vocab: Vocab, text: str, result: str) -> str:
    steps = _step_names(rules_of(vocab).normalizer)
    if result == text:
        return f"{steps} ({spelled_out(text)} is unchanged)"
    return f"{steps}: {spelled_out(text)} becomes {spelled_out(result)}"


def split(a: Vocab, b: Vocab) -> Sides:
    """Compare the splits of two byte-level vocabularies, where every cut matters.

    For other vocabularies, encoding shows the cuts that matter.
    """
    need_stated(a, b)
    if rules_of(a).split == rules_of(b).split or not _are_byte_level(a, b):
        return None
    results = zip(PROBE, _normalized(a, PROBE), _normalized(b, PROBE), strict=True)
    texts = [
        text for text, ours, theirs in results if ours == theirs and len(text) <= _LONGEST_EXAMPLE
    ]
    counts = zip(
        texts, count_pieces(rules_of(a), texts), count_pieces(rules_of(b), texts), strict=True
    )
    for text, ours, theirs in counts:
        if ours != theirs:
            return _describe_split(a, text), _describe_split(b, text)
    return None


def _are_byte_level(a: Vocab, b: Vocab) -> bool:
    return a.spelling == b.spelling == "byte-level"


def _describe_split(vocab: Vocab, text: str) -> str:
    pieces = " ".join(map(quote_bytes, split_pieces(rules_of(vocab), text)))
    return f"{spelled_out(text)} is split into {pieces}"


def stage_at_fault(a: Vocab, b: Vocab, text: str) -> RuleChange | None:
    """Find the stage that makes two tokenizers with the same tokens and joins differ on a text."""
    if sides := normalizer(a, b, [text]):
        return RuleChange("normalizer", *sides)
    if _are_byte_level(a, b) and len(text) <= _LONGEST_EXAMPLE:
        ours = _describe_split(a, text)
        theirs = _describe_split(b, text)
        return RuleChange("split", ours, theirs) if ours != theirs else None
    for what in ("split", "normalizer"):
        ours = _step_names(getattr(rules_of(a), what))
        theirs = _step_names(getattr(rules_of(b), what))
        if ours != theirs:
            return RuleChange(what, ours, theirs)
    return None


def decoder(a: Vocab, b: Vocab) -> Sides:
    """Compare what the two decoders make of the keys of some texts."""
    first, second = a.facts.pipeline, b.facts.pipeline
    _need(a, b, first, second)
    assert first and second
    if first.steps("decoder") == second.steps("decoder"):
        return None
    keys = [[a[id].token for id in ids] for ids in encoder_for(a).encode_all(PROBE)]
    results = [run_decoder(rules_of(vocab), keys) for vocab in (a, b)]
    for text, ours, theirs in zip(PROBE, *results, strict=True):
        if ours != theirs:
            return (
                f"{_step_names(first.steps('decoder'))}: {quote(text)} decodes to {quote(ours)}",
                f"{_step_names(second.steps('decoder'))}: the same keys give {quote(theirs)}",
            )
    return None


def _algorithm(vocab: Vocab) -> str:
    rules = rules_of(vocab)
    if rules.refusal and rules.algorithm == "merges":
        _merges_or_none(vocab)  # it raises for a file that only lists tokens
    return ALGORITHM_NAMES[rules.algorithm]


def algorithm(a: Vocab, b: Vocab) -> Sides:
    ours = _algorithm(a)
    theirs = _algorithm(b)
    return (ours, theirs) if ours != theirs else None


def _merges_or_none(vocab: Vocab) -> Merges | None:
    try:
        return rules_of(vocab).merges
    except UnusableMergesError:
        return None


def merges(a: Vocab, b: Vocab) -> Sides:
    """Compare the order in which two BPE models join pieces."""
    if rules_of(a).algorithm not in BPE or rules_of(b).algorithm not in BPE:
        return None
    if rules_of(a).algorithm == rules_of(b).algorithm == "merges":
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
    algorithm = rules_of(vocab).algorithm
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
    return f"its {rules_of(vocab).algorithm} build {len(priorities):,} tokens, {among} {example}"


def scores(a: Vocab, b: Vocab) -> Sides:
    """Compare the scores of two Unigram models. Some files keep a score in only 32 bits."""
    if rules_of(a).algorithm != "unigram" or rules_of(b).algorithm != "unigram":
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


def added(side: Literal["before", "after"], a: Vocab, b: Vocab) -> Sides:
    """Compare what `add_special_tokens=True` puts on one side of a text."""
    ours = added_around(a)
    theirs = added_around(b)
    _need(a, b, ours, theirs)
    if getattr(ours, side) == getattr(theirs, side):
        return None
    return named(a, getattr(ours, side)), named(b, getattr(theirs, side))


def stored_limit(describe: Callable[[Pipeline], str | None], a: Vocab, b: Vocab) -> Sides:
    """Compare the stored truncation or padding. Only a tokenizer.json can have them."""
    ours = describe(a.facts.pipeline) if a.facts.pipeline else None
    theirs = describe(b.facts.pipeline) if b.facts.pipeline else None
    return None if ours == theirs else (ours or "none", theirs or "none")


def _role_id(vocab: Vocab, name: str) -> int | None:
    """Return the tokenizer's id for a role, or else the one that the model's configs agree on."""
    id = vocab.facts.role_id(name)
    in_configs = {entry.id for entry in vocab.facts.config_ids if entry.name == f"{name}_token_id"}
    return in_configs.pop() if id is None and len(in_configs) == 1 else id


def role(name: str, a: Vocab, b: Vocab) -> Sides:
    ours = _role_id(a, name)
    theirs = _role_id(b, name)
    _need(a, b, ours, theirs)
    assert ours is not None and theirs is not None
    return None if ours == theirs else (named(a, [ours]), named(b, [theirs]))


def stop_ids(a: Vocab, b: Vocab) -> Sides:
    """Compare the stop ids. One at which llama.cpp stops by its name need not be stated."""
    ours = next(iter(a.facts.stop_sets().values()), None)
    theirs = next(iter(b.facts.stop_sets().values()), None)
    _need(a, b, ours, theirs)
    assert ours is not None and theirs is not None
    b_stops_at_ours = set(ours) <= {*theirs, *rules_of(b).stops_by_name}
    a_stops_at_theirs = set(theirs) <= {*ours, *rules_of(a).stops_by_name}
    if b_stops_at_ours and a_stops_at_theirs:
        return None
    return named(a, ours), named(b, theirs)


def chat_template(a: Vocab, b: Vocab) -> Sides:
    """Compare the chat templates as text."""
    ours = _templates(a)
    theirs = _templates(b)
    could_hold_one = b.format == "gguf" or TOKENIZER_CONFIG in map(os.path.basename, b.files)
    if ours and not theirs and could_hold_one and not b.facts.left_out:
        return plural(len(ours), "template"), "none"
    _need(a, b, ours or None, theirs or None)
    for one, other in zip(ours, theirs, strict=False):
        if one != other:
            place = len(os.path.commonprefix([one, other]))  # noqa: RUF071
            return _excerpt(one, place), _excerpt(other, place)
    if len(ours) != len(theirs):
        return plural(len(ours), "template"), plural(len(theirs), "template")
    return None


def _templates(vocab: Vocab) -> list[str]:
    """List the templates: the default one, and then the others in sorted order."""
    texts = [template.text.replace("\r\n", "\n").strip() for template in vocab.facts.templates]
    return texts[:1] + sorted(texts[1:])


def _excerpt(template: str, place: int) -> str:
    line = template.count("\n", 0, place) + 1
    excerpt = quote(template[max(place - 15, 0) :], 45)
    return f"{len(template):,} characters; on line {line}: {excerpt}"


def embedding_rows(a: Vocab, b: Vocab) -> Sides:
    ours = headers.embedding_rows(a).rows
    theirs = headers.embedding_rows(b).rows
    _need(a, b, ours, theirs)
    return None if ours == theirs else (f"{ours:,} rows", f"{theirs:,} rows")
