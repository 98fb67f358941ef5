"""`decode`: what do these ids or keys say?"""

from collections.abc import Iterable
from typing import Literal

from vocabdump.analysis.sequence import Decoded, decoded
from vocabdump.arguments import check_choice, check_flags
from vocabdump.vocab import Vocab, check_vocab

DecodeAs = Literal["ids", "keys", "bytes"]


def decode(
    vocab: Vocab,
    tokens: str | bytes | Iterable[int | str | bytes],
    *,
    read_as: DecodeAs | None = None,
    skip_special: bool = False,
) -> Decoded:
    """Join the bytes of some tokens, then read them as text.

    `tokens` is a sequence of ids, stored keys and byte strings, or one string of pasted input.
    It may be a batch of one row, or a mapping with `input_ids`. `read_as` says what strings are.

    >>> vocabdump.decode(vocab, [280, 160]).text, vocabdump.decode(vocab, "['ä½', 'ł']").ids
    ('你', [280, 160])
    """
    # `encode` shares this package's result, and should not pay for the paste parser.
    from vocabdump.analysis.decode.given import read_given
    from vocabdump.analysis.decode.look_up import look_up

    check_vocab(vocab)
    check_flags(skip_special=skip_special)
    if read_as is not None:
        check_choice("read_as", read_as, DecodeAs)
    pasted = read_given(vocab, tokens, read_as)
    notes = list(pasted.notes)
    if len(pasted.rows) > 1:
        notes.append(
            f"the input has {len(pasted.rows):,} rows, which were joined into one sequence"
        )
    rows, more_notes = look_up(vocab, pasted)
    notes += more_notes
    if skip_special:
        rows = [[token for token in row if not token.special] for row in rows]
        if not any(token.special for token in vocab.facts.added.values()):
            notes.append(f"no file of {vocab.name} states special tokens, so nothing is skipped")
    return decoded(vocab, rows, notes)
