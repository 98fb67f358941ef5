"""`encode`: how is this text split? And which tokens spell exactly these bytes?"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from vocabdump.analysis.sequence import Decoded, decoded
from vocabdump.arguments import check_flags, check_type, option
from vocabdump.encoders.choose import added_around
from vocabdump.encoders.chunks import encode_long, encode_texts
from vocabdump.errors import VocabdumpError
from vocabdump.notes import warning
from vocabdump.text.display import quote, quote_bytes
from vocabdump.text.utf8 import loose_bytes, text_or_none
from vocabdump.vocab import Token, Vocab, check_vocab
from vocabdump.vocab.token import token_at

_NO_TOKEN = "\U0010fffd"  # a character that no token joins with what follows


def check_text(text: str) -> None:
    """Refuse a text that a tokenizer cannot take."""
    check_type("text", text, str, "one string")
    if text_or_none(loose_bytes(text)) != text:
        raise VocabdumpError(
            f"{quote(text)} is not valid Unicode", "a tokenizer takes whole characters only"
        )


def encode(vocab: Vocab, text: str, *, add_special: bool = False) -> Decoded:
    """Split text with the model's own tokenizer.

    >>> vocabdump.encode(vocab, "你好世界").ids
    [300, 325]
    """
    check_vocab(vocab)
    check_flags(add_special=add_special)
    check_text(text)
    ids = encode_long(vocab, text)
    notes = vocab.rules.encoding_notes()
    if add_special:
        around = added_around(vocab)
        if around is None:
            raise VocabdumpError(
                "no file says which special tokens are added around a text",
                f"leave out {option('add_special')}, or give the model's whole folder",
                subject=vocab.name,
            )
        ids = around.before + ids + around.after
    token_of = {id: vocab[id] for id in dict.fromkeys(ids)}
    notes += _notes_on_renumbering(vocab, token_of.values())
    result = decoded(vocab, [[token_of[id] for id in ids]], notes)
    if add_special or _squeezed(vocab, result.bytes) == _squeezed(vocab, text.encode()):
        return result
    changed = (
        f"the tokens spell {quote_bytes(result.bytes[:400])}, which is not the input: the "
        "tokenizer changed, dropped or did not know some of it"
    )
    return replace(result, notes=(*result.notes, changed))


def _notes_on_renumbering(vocab: Vocab, tokens: Iterable[Token]) -> Iterator[str]:
    renumbered = vocab.renumbered
    for token in tokens:
        if token.id in renumbered:
            yield warning(
                f"the files give {quote(token.token)} the id {token.id}, shown here, but "
                f"tokenizers would use {renumbered[token.id]}; see `vocabdump special`"
            )


def _squeezed(vocab: Vocab, data: bytes) -> bytes:
    """Remove the spaces that only mark words, or that the tokenizer puts first."""
    return data.replace(b" ", b"") if vocab.key_spelling.marks_words else data.strip(b" ")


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
