"""The fewest tokens that spell some bytes. This is never shown as the tokenizer's split."""

from vocabdump.vocab import Token, Vocab
from vocabdump.vocab.token import token_at


def shortest_split(vocab: Vocab, data: bytes) -> list[Token] | None:
    """Find the fewest tokens that spell `data`, or return None if no sequence does."""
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
