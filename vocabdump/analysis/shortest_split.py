"""The fewest tokens that spell some bytes. It is not the tokenizer's split, and is never shown as that."""

from vocabdump.vocab import Token, Vocab
from vocabdump.vocab.token import token_at


def shortest_split(vocab: Vocab, data: bytes) -> list[Token] | None:
    """None if no sequence of tokens spells `data`."""
    rows = vocab.row_by_bytes
    if data in rows:
        return [token_at(vocab.table, rows[data])]
    lengths = [length for length in vocab.token_lengths if 0 < length <= len(data)]
    best = {
        len(data): (0, 0)
    }  # start -> the number of tokens from there to the end, the first one's length
    for start in reversed(range(len(data))):
        options = [
            (best[start + length][0] + 1, -length)
            for length in lengths
            if start + length in best and data[start : start + length] in rows
        ]
        if options:
            count, length = min(options)
            best[start] = count, -length
    if 0 not in best:
        return None
    tokens, start = [], 0
    while length := best[start][1]:
        tokens.append(token_at(vocab.table, rows[data[start : start + length]]))
        start += length
    return tokens
