"""Tokens whose own text does not give them back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from vocabdump.analysis.reachability.trials import Trial, trials_for
from vocabdump.encoders.choose import encoder_for
from vocabdump.encoders.tokenizers import count_pieces, normalize, stay_whole
from vocabdump.progress import batches
from vocabdump.text.spelling import bytes_to_key
from vocabdump.text.utf8 import loose_text, text_or_none
from vocabdump.vocab import Token, Vocab, check_vocab
from vocabdump.vocab.columns import extra
from vocabdump.vocab.records import Record, Records
from vocabdump.vocab.table import Table
from vocabdump.vocab.token import token_at

Cause = Literal["normalizer", "added_token", "pre_tokenizer", "merges"]
CAUSES: tuple[Cause, ...] = get_args(Cause)
STAGES: dict[Cause, str] = {
    "normalizer": "the normalizer changes the text",
    "added_token": "an added token is cut out of it first",
    "pre_tokenizer": "it is split before the merges see it",
    "merges": "the model builds other tokens from it",
}


@dataclass(frozen=True)
class Unreachable(Record):
    """A token that its own text does not encode to.

    >>> found = vocabdump.unreachable(vocab)[0]
    >>> found.token.text, found.encodes_to, found.cause
    ('10', (49, 48), 'pre_tokenizer')
    """

    token: Token
    encodes_to: tuple[int, ...]
    cause: Cause  # the first stage that stands in the way

    extra_columns = (
        extra("cause", "name"),
        extra("encodes_to", "ints", lambda found: list(found.encodes_to)),
    )


def unreachable(vocab: Vocab) -> Records[Unreachable]:
    """The ordinary tokens of valid, non-empty text that, encoded alone, do not give their own id.

    Raises NoEncoderError where the test cannot be run, or would mean nothing.

    >>> [found.token.id for found in vocabdump.unreachable(vocab)]
    [457, 459]
    """
    check_vocab(vocab)
    return Records(
        unreachable_among(vocab, vocab.ordinary), vocab.name, Unreachable, vocab.rules.notes
    )


def unreachable_among(vocab: Vocab, table: Table) -> list[Unreachable]:
    encoder = encoder_for(vocab)
    first_text, trials = trials_for(vocab)
    failed: dict[int, list[Trial]] = {}  # by row
    for part in batches(table.size, "encoding", size=4096):
        texts = [text or "" for text in map(text_or_none, table.data[part])]
        encoded = encoder.encode_all(list(map(first_text, texts)))
        results = zip(range(part.start, part.stop), table.ids[part], texts, encoded, strict=True)
        failed |= {row: trials(text) for row, id, text, ids in results if ids != [id] and text}

    again = iter(encoder.encode_all([trial.whole for each in failed.values() for trial in each]))
    results_of = {row: [next(again) for _ in each] for row, each in failed.items()}
    rows = [
        row for row, each in results_of.items() if not any(table.ids[row] in ids for ids in each)
    ]
    main = [failed[row][0] for row in rows]
    starts = encoder.encode_all([trial.before for trial in main])
    own = [
        _without(vocab, results_of[row][0], start, trial.after)
        for row, start, trial in zip(rows, starts, main, strict=True)
    ]
    causes = _causes(vocab, main, own) if rows else []
    return [
        Unreachable(token_at(table, row), tuple(ids), cause)
        for row, ids, cause in zip(rows, own, causes, strict=True)
    ]


def _without(vocab: Vocab, ids: list[int], start: list[int], after: str) -> list[int]:
    """The ids less those of the text that a trial puts round a token's own."""
    ids = ids[len(start) :] if ids[: len(start)] == start else ids[:]
    rest = after.encode()
    while ids and rest and (last := vocab[ids[-1]].bytes.rstrip(b" ")) and rest.endswith(last):
        rest = rest.removesuffix(last)
        ids.pop()
    return ids[:-1] if rest and ids[-1:] == [vocab.rules.unknown] else ids


def _causes(vocab: Vocab, trials: Sequence[Trial], encoded: Sequence[list[int]]) -> list[Cause]:
    rules, texts = vocab.rules, [trial.whole for trial in trials]
    normal = list(map(loose_text, normalize(rules, texts)))
    if vocab.spelling == "byte-level":
        keys = [bytes_to_key(text.encode()) for text in texts]
        # A ByteLevel normalizer only spells the text as its key.
        expected = (
            keys if any(step.get("type") == "ByteLevel" for step in rules.normalizer) else texts
        )
        whole = stay_whole(rules, texts, keys)
    else:
        mark = vocab.key_spelling.space
        normal, expected = (
            [text.replace(mark, " ").strip(" ") for text in each] for each in (normal, texts)
        )
        whole = [count <= 1 for count in count_pieces(rules, [trial.word for trial in trials])]

    # The unknown token is an added one, but comes from the model and not from a match in the text.
    added = {*vocab.facts.added, *(token.id for token in rules.added)} - {rules.unknown}
    return [
        "normalizer"
        if ours != theirs
        else "added_token"
        if added.intersection(ids)
        else "merges"
        if stays
        else "pre_tokenizer"
        for ours, theirs, ids, stays in zip(normal, expected, encoded, whole, strict=True)
    ]
