"""Search for a text that two tokenizers encode differently."""

import operator
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from vocabdump.analysis.diff.findings import named
from vocabdump.analysis.diff.stages import spelled_out
from vocabdump.encoders.chunks import encode_long, encode_texts
from vocabdump.text.utf8 import text_or_none
from vocabdump.vocab import Vocab

_SHORT = 8  # tokens; a longer example is shortened
_BATCH = 2048

# Tells from the ids of A and of B whether they count as different.
Differ = Callable[[list[int], list[int]], bool]


def added_token_texts(a: Vocab, b: Vocab) -> Iterator[str]:
    """Make texts that contain the added tokens which both sides have."""
    for vocab, other in ((a, b), (b, a)):
        for token in vocab.rules.added:
            is_shared = token.id in other and other[token.id].bytes == vocab[token.id].bytes
            if is_shared and token.content.strip():
                yield f"a{token.content}b"
                yield f"a {token.content} b"


def token_texts(vocab: Vocab) -> Iterator[str]:
    return filter(None, map(text_or_none, vocab.ordinary.data))


def pieces_differ(a: Vocab, b: Vocab) -> Differ:
    """Compare by bytes, so that a token which only has another id is no difference."""
    ours = dict(zip(a.table.ids, a.table.data, strict=True))
    theirs = dict(zip(b.table.ids, b.table.data, strict=True))
    return lambda ids_a, ids_b: [ours[id] for id in ids_a] != [theirs[id] for id in ids_b]


def encode_both(
    a: Vocab, b: Vocab, texts: Iterable[str]
) -> Iterator[tuple[str, list[int], list[int]]]:
    """Give each text with its ids in A and in B. The texts are encoded a batch at a time."""
    rest = iter(texts)
    while batch := list(islice(rest, _BATCH)):
        yield from zip(batch, encode_texts(a, batch), encode_texts(b, batch), strict=True)


def first_split_differently(
    a: Vocab, b: Vocab, texts: Iterable[str], differ: Differ = operator.ne
) -> str | None:
    """Find the first text that the two encode differently, and shorten it."""
    for text, ours, theirs in encode_both(a, b, texts):
        if differ(ours, theirs):
            return _shortened(a, b, text, differ)
    return None


def _shortened(a: Vocab, b: Vocab, text: str, differ: Differ) -> str:
    """Cut the ends off a text for as long as the two still encode it differently."""

    def still_differs(part: str) -> bool:
        return differ(encode_long(a, part), encode_long(b, part))

    step = len(text) // 2
    while step and max(len(encode_long(a, text)), len(encode_long(b, text))) > _SHORT:
        shorter = next(filter(still_differs, [text[:-step], text[step:]]), None)
        if shorter:
            text = shorter
            step = min(step, len(text) // 2)
        else:
            step //= 2
    return text


def both_splits(a: Vocab, b: Vocab, text: str) -> tuple[str, str]:
    """Describe how each side encodes a text."""
    return (
        f"{spelled_out(text)} is encoded as {named(a, encode_long(a, text))}",
        f"{spelled_out(text)} is encoded as {named(b, encode_long(b, text))}",
    )
