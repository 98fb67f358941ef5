"""Encode with two tokenizers: find a text that they split differently, and describe that."""

import operator
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from vocabdump.analysis.sequence import joined_bytes, shortest_split
from vocabdump.text.display import spelled_out
from vocabdump.tokenizer.chunks import encode_long, encode_texts
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.rules.comparison import for_comparison, without_borrowed_rules
from vocabdump.vocab import Token, Vocab, named

_SHORT = 8  # tokens; a longer example is shortened
_BATCH = 2048
_NO_TOKEN = "\U0010fffd"  # a character that no token joins with what follows
# Tells from the ids of A and of B whether they count as different.
Differ = Callable[[list[int], list[int]], bool]


def added_token_texts(a: Vocab, b: Vocab) -> Iterator[str]:
    """Make texts that contain the added tokens which both sides have."""
    for vocab, other in ((a, b), (b, a)):
        for token in rules_of(vocab).added:
            is_shared = token.id in other and other[token.id].bytes == vocab[token.id].bytes
            if is_shared and token.content.strip():
                yield f"a{token.content}b"
                yield f"a {token.content} b"


def pieces_differ(a: Vocab, b: Vocab) -> Differ:
    """Compare by bytes, so that a token which only has another id is no difference."""
    return lambda ids_a, ids_b: a.bytes_of(ids_a) != b.bytes_of(ids_b)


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


def for_diff(a: Vocab, b: Vocab) -> tuple[Vocab, Vocab]:
    """Prepare two vocabularies so that a tokenizer.json is never compared with itself."""
    a, b = for_comparison([a, b])
    ours, theirs = a.facts.pipeline, b.facts.pipeline
    if ours and theirs and os.path.realpath(ours.file) == os.path.realpath(theirs.file):
        return without_borrowed_rules(a), without_borrowed_rules(b)
    return a, b


def ids_of_tokens(vocab: Vocab, tokens: Sequence[Token]) -> list[list[int]]:
    """Encode the tokens of another vocabulary as they stand inside a text.

    Where the tokenizer cannot give their bytes, as for a fragment, the fewest tokens do.
    """
    texts = [token.text or "" for token in tokens]
    alone = encode_texts(vocab, texts)
    without_space = encode_texts(vocab, [text.removeprefix(" ") for text in texts])

    def first_that_spells(candidates: list[list[int]], data: bytes) -> list[int] | None:
        return next((ids for ids in candidates if joined_bytes(vocab, ids) == data), None)

    found = []
    for token, text, *candidates in zip(tokens, texts, alone, without_space, strict=True):
        if token.added and vocab.key_spelling.marks_words and text:  # it stands for a whole word
            found.append(candidates[0])
            continue
        ids = first_that_spells(candidates, token.bytes)
        if ids is None and text:  # the tokenizer may put a space first
            start, both = encode_texts(vocab, [_NO_TOKEN, _NO_TOKEN + text])
            ids = first_that_spells([both[len(start) :]], token.bytes)
        if ids is None:
            fewest = shortest_split(vocab, token.bytes)
            ids = [each.id for each in fewest] if fewest else candidates[0]
        found.append(ids)
    return found
