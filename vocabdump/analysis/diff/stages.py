"""Compare the normalizer and the split. Two spellings can have one effect, so they are run."""

import re
from collections.abc import Sequence

from vocabdump.analysis.diff.findings import NotCompared, RuleChange, Sides
from vocabdump.analysis.diff.probe import PROBE
from vocabdump.encoders.tokenizers import count_pieces, normalize, split_pieces
from vocabdump.text.display import quote, quote_bytes
from vocabdump.text.utf8 import loose_texts
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import Json

_COMBINING = re.compile("[\u0300-\u036f\u3099\u309a\u1100-\u11ff]")
_LONGEST_EXAMPLE = 100  # characters


def need_stated(a: Vocab, b: Vocab) -> None:
    """Raise NotCompared if the split rules of a side are assumed or unknown."""
    for side, rules in (("A", a.rules), ("B", b.rules)):
        if rules.refusal:
            raise NotCompared(f"{side}: {rules.refusal.problem}")
        if rules.assumed:
            raise NotCompared(f"{side} does not state its split rules")


def spelled_out(text: str) -> str:
    """Quote a text with its combining marks escaped, or two forms of a letter would look alike."""
    return _COMBINING.sub(lambda mark: f"\\u{ord(mark[0]):04x}", quote(text))


def _step_names(stage: list[Json]) -> str:
    return ", then ".join(str(step.get("type")) for step in stage) or "none"


def _normalized(vocab: Vocab, texts: Sequence[str]) -> list[str]:
    """Run the normalizer. Marked spaces are made alike, since files mark them at other stages."""
    results = loose_texts(normalize(vocab.rules, texts))
    if vocab.spelling == "byte-level":
        return results
    return [" ".join(text.replace(vocab.key_spelling.space, " ").split()) for text in results]


def normalizer(a: Vocab, b: Vocab, texts: Sequence[str] = PROBE) -> Sides:
    need_stated(a, b)
    if a.rules.normalizer == b.rules.normalizer:
        return None
    for text, ours, theirs in zip(texts, _normalized(a, texts), _normalized(b, texts), strict=True):
        if ours != theirs and (a.spelling == b.spelling or ours.split() != theirs.split()):
            return _describe_normalizer(a, text, ours), _describe_normalizer(b, text, theirs)
    return None


def _describe_normalizer(vocab: Vocab, text: str, result: str) -> str:
    steps = _step_names(vocab.rules.normalizer)
    if result == text:
        return f"{steps} ({spelled_out(text)} is unchanged)"
    return f"{steps}: {spelled_out(text)} becomes {spelled_out(result)}"


def split(a: Vocab, b: Vocab) -> Sides:
    """Compare the splits of two byte-level vocabularies, where every cut matters.

    For other vocabularies, encoding shows the cuts that matter.
    """
    need_stated(a, b)
    if a.rules.split == b.rules.split or not _are_byte_level(a, b):
        return None
    results = zip(PROBE, _normalized(a, PROBE), _normalized(b, PROBE), strict=True)
    texts = [
        text for text, ours, theirs in results if ours == theirs and len(text) <= _LONGEST_EXAMPLE
    ]
    counts = zip(texts, count_pieces(a.rules, texts), count_pieces(b.rules, texts), strict=True)
    for text, ours, theirs in counts:
        if ours != theirs:
            return _describe_split(a, text), _describe_split(b, text)
    return None


def _are_byte_level(a: Vocab, b: Vocab) -> bool:
    return a.spelling == b.spelling == "byte-level"


def _describe_split(vocab: Vocab, text: str) -> str:
    pieces = " ".join(map(quote_bytes, split_pieces(vocab.rules, text)))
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
        ours = _step_names(getattr(a.rules, what))
        theirs = _step_names(getattr(b.rules, what))
        if ours != theirs:
            return RuleChange(what, ours, theirs)
    return None
