"""Spell exactly some bytes with a vocabulary's tokens."""

from collections.abc import Sequence

from vocabdump.encoders.chunks import encode_texts
from vocabdump.vocab import Token, Vocab
from vocabdump.vocab.token import token_at

_NO_TOKEN = "\U0010fffd"  # a character that no token joins with what follows


def ids_of_tokens(vocab: Vocab, tokens: Sequence[Token]) -> list[list[int]]:
    """Encode the tokens of another vocabulary as they stand inside a text.

    Where the tokenizer cannot give their bytes, as for a fragment, the fewest tokens do.
    """
    texts = [token.text or "" for token in tokens]
    alone = encode_texts(vocab, texts)
    without_space = encode_texts(vocab, [text.removeprefix(" ") for text in texts])
    found = []
    for token, text, *candidates in zip(tokens, texts, alone, without_space, strict=True):
        if token.added and vocab.key_spelling.marks_words and text:  # it stands for a whole word
            found.append(candidates[0])
            continue
        ids = _first_that_spells(vocab, candidates, token.bytes)
        if ids is None and text:  # the tokenizer may put a space first
            start, both = encode_texts(vocab, [_NO_TOKEN, _NO_TOKEN + text])
            ids = _first_that_spells(vocab, [both[len(start) :]], token.bytes)
        if ids is None:
            fewest = shortest_split(vocab, token.bytes)
            ids = [each.id for each in fewest] if fewest else candidates[0]
        found.append(ids)
    return found


def _first_that_spells(vocab: Vocab, candidates: list[list[int]], data: bytes) -> list[int] | None:
    spelling = (ids for ids in candidates if b"".join(vocab[id].bytes for id in ids) == data)
    return next(spelling, None)


def shortest_split(vocab: Vocab, data: bytes) -> list[Token] | None:
    """Find the fewest tokens that spell `data`, or None. This is not the tokenizer's split."""
    rows = vocab.row_by_bytes
    if data in rows:
        return [token_at(vocab.table, rows[data])]
    longest_first = [length for length in reversed(vocab.token_lengths) if 0 < length <= len(data)]
    needed = {len(data): 0}  # by position: the fewest tokens from there to the end
    next_position = {}
    for start in reversed(range(len(data))):
        stops = [
            start + length
            for length in longest_first
            if start + length in needed and data[start : start + length] in rows
        ]
        if stops:
            next_position[start] = min(stops, key=needed.__getitem__)
            needed[start] = needed[next_position[start]] + 1
    if 0 not in needed:
        return None
    tokens = []
    start = 0
    while start < len(data):
        stop = next_position[start]
        tokens.append(token_at(vocab.table, rows[data[start:stop]]))
        start = stop
    return tokens
