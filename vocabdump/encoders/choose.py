"""The encoder that runs a vocabulary's rules."""

from weakref import WeakKeyDictionary

from vocabdump.encoders.added import CuttingAdded
from vocabdump.encoders.longest_match import LongestMatchEncoder
from vocabdump.encoders.protocol import Encoder
from vocabdump.encoders.sentencepiece import SentencePieceEncoder
from vocabdump.encoders.tiktoken import TiktokenEncoder
from vocabdump.encoders.tokenizers import TokenizersEncoder, run_post_processor
from vocabdump.errors import NoEncoderError
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import AddedToken
from vocabdump.vocab.rules import Around

_encoders: WeakKeyDictionary[Vocab, Encoder] = WeakKeyDictionary()


def encoder_for(vocab: Vocab) -> Encoder:
    """Return a vocabulary's encoder. It is built once, and kept as long as the vocabulary."""
    if vocab not in _encoders:
        _encoders[vocab] = _choose(vocab)
    return _encoders[vocab]


def _choose(vocab: Vocab) -> Encoder:
    rules = vocab.rules
    if rules.refusal:
        rules.read_merges()  # if they are missing too, stating the split would not help
        raise NoEncoderError(rules.refusal.problem, rules.refusal.advice, subject=rules.file)
    if rules.sentencepiece:
        return CuttingAdded(SentencePieceEncoder(rules), rules.added)
    if rules.algorithm == "ranks":
        return CuttingAdded(TiktokenEncoder(vocab), rules.added)
    if rules.algorithm == "longest":
        return CuttingAdded(LongestMatchEncoder(vocab), rules.added)
    return TokenizersEncoder(vocab)


def added_around(vocab: Vocab) -> Around | None:
    """Return what `add_special_tokens=True` puts around a text, or None if no file says."""
    rules = vocab.rules
    return run_post_processor(rules) if rules.pipeline else rules.around


def unmatched_controls(vocab: Vocab) -> list[AddedToken]:
    """List the special tokens that the format never matches in text: SentencePiece and tekken."""
    if vocab.format not in ("sentencepiece", "tekken"):
        return []
    matched = {token.id for token in vocab.rules.added}
    return [
        token for token in vocab.facts.added.values() if token.special and token.id not in matched
    ]


def decoded_text(vocab: Vocab, ids: list[int], skip_special: bool) -> str:
    """Decode as the tokenizer does. If it has no decoder of its own, join the bytes."""
    encoder = encoder_for(vocab)
    if isinstance(encoder, TokenizersEncoder) and vocab.rules.pipeline:
        return encoder.decode(ids, skip_special)
    tokens = [vocab[id] for id in ids]
    if skip_special:
        tokens = [token for token in tokens if not token.special]
    text = b"".join(token.bytes for token in tokens).decode(errors="replace")
    if vocab.rules.has("Prepend") or vocab.key_spelling.starts_words:
        text = text.removeprefix(" ")
    if vocab.key_spelling.ends_words:
        text = text.removesuffix(" ")
    return text
