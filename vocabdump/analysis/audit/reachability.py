"""Tokens whose own text, encoded alone, does not give them back."""

from dataclasses import dataclass
from typing import Literal, get_args

from vocabdump.encoders.tokenizers import encoder_for, normalize, pipeline_of, stay_whole
from vocabdump.errors import NoEncoderError
from vocabdump.progress import batches
from vocabdump.text.spelling import bytes_to_key
from vocabdump.text.utf8 import loose_texts, undecodable_rows
from vocabdump.vocab import Token, Vocab, check_vocab
from vocabdump.vocab.columns import extra
from vocabdump.vocab.metadata import Pipeline
from vocabdump.vocab.records import Record, Records
from vocabdump.vocab.token import token_at

Cause = Literal["normalizer", "added_token", "pre_tokenizer", "merges"]
CAUSES: tuple[Cause, ...] = get_args(Cause)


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

    _columns = (extra("cause", "name"), extra("encodes_to", "ints", lambda found: list(found.encodes_to)))


def unreachable(vocab: Vocab) -> Records[Unreachable]:
    """The ordinary tokens of valid, non-empty text that, encoded alone, do not give their own id.

    Raises NoEncoderError where the test cannot be run, or would mean nothing.

    >>> [found.token.id for found in vocabdump.unreachable(vocab)]
    [457, 459]
    """
    check_vocab(vocab)
    found: Records[Unreachable] = Records((), vocab.name, Unreachable)
    pipeline = _testable_pipeline(vocab)
    encoder = encoder_for(vocab)
    table = vocab._ordinary
    encoded: dict[int, list[int]] = {}  # by row, for those that fail
    for part in batches(table.size, "encoding", size=4096):
        data = table.data[part]
        texts = loose_texts(data)
        for row in undecodable_rows(data):
            texts[row] = ""
        results = zip(range(part.start, part.stop), table.ids[part], texts, encoder.encode_all(texts), strict=True)
        encoded |= {row: ids for row, id, text, ids in results if ids != [id] and text}
    if not encoded:
        return found

    rows = list(encoded)
    failed = [table.data[row].decode() for row in rows]
    keys = [bytes_to_key(table.data[row]) for row in rows]
    for row, key, normal, whole in zip(
        rows, keys, normalize(pipeline, failed), stay_whole(pipeline, failed, keys), strict=True
    ):
        cause: Cause = "merges" if whole else "pre_tokenizer"
        # A ByteLevel normalizer only spells the text as its key.
        if normal != (key.encode() if _has(pipeline, "normalizer", "ByteLevel") else table.data[row]):
            cause = "normalizer"
        elif any(id in vocab._meta.added and vocab[id].token != _unknown(pipeline) for id in encoded[row]):
            cause = "added_token"
        found.append(Unreachable(token_at(table, row), tuple(encoded[row]), cause))
    return found


def _has(pipeline: Pipeline, stage: str, type: str) -> bool:
    return any(step.get("type") == type for step in pipeline.steps(stage))


def _unknown(pipeline: Pipeline) -> object:
    """The unknown token is an added one, but comes from the model and not from a match in the text."""
    return pipeline.settings["model"].get("unk_token")


def _testable_pipeline(vocab: Vocab) -> Pipeline:
    def meaningless(reason: str) -> NoEncoderError:
        return NoEncoderError(
            f"{vocab.name}: {reason}, so even sound tokens would not encode to themselves; "
            "the test needs a byte-level vocabulary that adds no space"
        )

    if vocab.spelling != "byte-level":
        raise meaningless(f"its spelling is {vocab.spelling}")
    if vocab._spelling.suffix or vocab._spelling.prefix:
        raise meaningless("it marks where words end or go on")
    pipeline = pipeline_of(vocab)
    if (
        any(step.get("add_prefix_space") for step in pipeline.steps("pre_tokenizer"))
        or _has(pipeline, "piece_normalizer", "PrefixSpace")
        or _has(pipeline, "normalizer", "Prepend")
    ):
        raise meaningless("it puts a space before the text")
    return pipeline
