"""Compare what two tokenizers do to a text. Rules that are written differently may do the same, so they are run."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from vocabdump.analysis.diff.findings import NotCompared, Sides, named
from vocabdump.analysis.diff.probe import PROBE
from vocabdump.analysis.reachability import unreachable_among
from vocabdump.encoders.chunks import encode_long, encode_texts
from vocabdump.encoders.tokenizers import count_pieces, normalize
from vocabdump.errors import NoEncoderError
from vocabdump.text.display import quote
from vocabdump.text.utf8 import loose_text, text_or_none
from vocabdump.vocab import Vocab
from vocabdump.vocab.pipeline import Json
from vocabdump.vocab.token import table_of

_BATCH = 2048


def need_stated(a: Vocab, b: Vocab) -> None:
    for side, rules in (("A", a.rules), ("B", b.rules)):
        if rules.refusal:
            raise NotCompared(f"{side}: {rules.refusal.problem}")
        if rules.assumed:
            raise NotCompared(f"{side} does not state its split rules")


def steps(stage: list[Json]) -> str:
    """A stage, in a few words."""

    def name(step: Json) -> str:
        pattern = step.get("pattern")
        if step.get("type") == "Split" and isinstance(pattern, dict):
            return " ".join(map(str, pattern.values()))
        if step.get("type") == "ByteLevel":
            parts = ["a prefix space"] * bool(step.get("add_prefix_space"))
            return ", ".join(parts + ["GPT-2's pattern"] * bool(step.get("use_regex", True)))
        return str(step.get("type"))

    return ", then ".join(filter(None, map(name, stage))) or "none"


def _normalized(vocab: Vocab) -> list[str]:
    """What becomes of spaces is left out where they are marked: files do that at different stages."""
    texts = map(loose_text, normalize(vocab.rules, PROBE))
    if vocab.spelling == "byte-level":
        return list(texts)
    return [" ".join(text.replace(vocab.key_spelling.space, " ").split()) for text in texts]


def normalizer(a: Vocab, b: Vocab) -> Sides:
    need_stated(a, b)
    if a.rules.normalizer == b.rules.normalizer:
        return None
    for text, ours, theirs in zip(PROBE, _normalized(a), _normalized(b), strict=True):
        if ours != theirs and (a.spelling == b.spelling or ours.split() != theirs.split()):
            return (
                f"{steps(a.rules.normalizer)}: {spelled_out(text)} becomes {spelled_out(ours)}",
                f"{steps(b.rules.normalizer)}: it becomes {spelled_out(theirs)}",
            )
    return None


def spelled_out(text: str) -> str:
    """Quote a text with its combining marks escaped, or two forms of a letter would look alike."""
    return re.sub(
        "[\u0300-\u036f\u3099\u309a\u1100-\u11ff]",
        lambda mark: f"\\u{ord(mark[0]):04x}",
        quote(text),
    )


def split(a: Vocab, b: Vocab) -> Sides:
    """Only in byte-level vocabularies does every cut matter; for others, encoding shows those that do."""
    need_stated(a, b)
    if a.rules.split == b.rules.split or (a.spelling, b.spelling) != ("byte-level", "byte-level"):
        return None
    texts = [
        text
        for text, ours, theirs in zip(PROBE, _normalized(a), _normalized(b), strict=True)
        if ours == theirs
    ]
    if count_pieces(a.rules, texts) == count_pieces(b.rules, texts):
        return None
    return steps(a.rules.split), steps(b.rules.split)


def added_token_texts(a: Vocab, b: Vocab) -> Iterator[str]:
    """Texts that hold the added tokens, but for those that only one side has."""
    for vocab, other in ((a, b), (b, a)):
        for token in vocab.rules.added:
            if (
                token.id in other
                and token.content.strip()
                and other[token.id].bytes == vocab[token.id].bytes
            ):
                yield from (f"a{token.content}b", f"a {token.content} b")


def token_texts(vocab: Vocab) -> Iterator[str]:
    return filter(None, map(text_or_none, vocab.ordinary.data))


_SHORT = 8  # tokens; a longer example is shortened


def first_split_differently(a: Vocab, b: Vocab, texts: Iterable[str]) -> str | None:
    """Find the first text that the two encode differently, and shorten it."""
    rest = iter(texts)
    while batch := list(islice(rest, _BATCH)):
        for text, ours, theirs in zip(
            batch, encode_texts(a, batch), encode_texts(b, batch), strict=True
        ):
            if ours != theirs:
                return _shortened(a, b, text)
    return None


def _shortened(a: Vocab, b: Vocab, text: str) -> str:
    """Cut the ends off a text for as long as the two still encode it differently."""

    def differs(part: str) -> bool:
        return encode_long(a, part) != encode_long(b, part)

    step = len(text) // 2
    while step and max(len(encode_long(a, text)), len(encode_long(b, text))) > _SHORT:
        shorter = next(filter(differs, [text[:-step], text[step:]]), None)
        if shorter:
            text = shorter
            step = min(step, len(text) // 2)
        else:
            step //= 2
    return text


def both_splits(a: Vocab, b: Vocab, text: str) -> tuple[str, str]:
    ours, theirs = encode_long(a, text), encode_long(b, text)
    return f"{spelled_out(text)} is {named(a, ours)}", f"{spelled_out(text)} is {named(b, theirs)}"


def harmed_tokens(a: Vocab, b: Vocab) -> list[int]:
    """The ordinary tokens that come from their own text in A, and no longer do in B."""
    own = a.ordinary
    kept = own.take(
        [row for row, id in enumerate(own.ids) if id in b and b[id].bytes == own.data[row]]
    )
    try:
        lost = [found.token for found in unreachable_among(b, kept)]
        were_lost = {found.token.id for found in unreachable_among(a, table_of(lost))}
    except NoEncoderError as error:
        raise NotCompared(str(error)) from None
    return [token.id for token in lost if token.id not in were_lost]
