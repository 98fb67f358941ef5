"""The encoder that runs a vocabulary's rules."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from vocabdump.errors import NoEncoderError
from vocabdump.guard import guarded
from vocabdump.tokenizer.engines.added_tokens import CuttingAdded, Encoder
from vocabdump.tokenizer.engines.documents import built_document, own_document
from vocabdump.tokenizer.engines.longest_match import LongestMatchEncoder
from vocabdump.tokenizer.engines.sentencepiece import SentencePieceEncoder
from vocabdump.tokenizer.engines.short_texts import LONGEST_SHORT_TEXT, can_shrink, encode_short
from vocabdump.tokenizer.engines.tiktoken import TiktokenEncoder
from vocabdump.tokenizer.engines.tokenizers import TokenizersEncoder, normalize, run_post_processor
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.rules.rules import Around, Rules
from vocabdump.vocab import Vocab

_encoders: WeakKeyDictionary[Vocab, Encoder] = WeakKeyDictionary()
_short_calls: WeakKeyDictionary[Vocab, int] = WeakKeyDictionary()
_MOST_SHORT_CALLS = 6  # after that, a loop of calls is better served by the whole model
_SMALL = 10_000  # tokens; such a model loads at once


def encoder_for(vocab: Vocab) -> Encoder:
    """Return a vocabulary's encoder. It is built once, and kept as long as the vocabulary."""
    if vocab not in _encoders:
        _encoders[vocab] = _choose(vocab)
    return _encoders[vocab]


def encode_once(vocab: Vocab, texts: Sequence[str]) -> list[list[int]]:
    """Encode texts. For the first few short ones, a large model is not loaded whole."""
    calls = _short_calls.get(vocab, 0)
    is_worth_it = (
        vocab not in _encoders
        and len(vocab) > _SMALL
        and calls < _MOST_SHORT_CALLS
        and sum(map(len, texts)) <= LONGEST_SHORT_TEXT
    )
    if is_worth_it and (calls or can_shrink(vocab)):
        _short_calls[vocab] = calls + 1
        return encode_short(vocab, texts) if texts else []
    return encoder_for(vocab).encode_all(texts)


def _choose(vocab: Vocab) -> Encoder:
    rules = rules_of(vocab)
    if rules.refusal:
        rules.read_merges()  # if they are missing too, stating the split would not help
        raise NoEncoderError(rules.refusal.problem, rules.refusal.advice, subject=rules.file)
    if rules.live is not None:
        return _LiveEncoder(rules)
    if rules.sentencepiece:
        later = (
            SentencePieceEncoder(vocab, without_prefix=True) if rules.prefix_only_first else None
        )
        return CuttingAdded(SentencePieceEncoder(vocab), rules.matched, after_added=later)
    if rules.algorithm == "ranks":
        return CuttingAdded(TiktokenEncoder(vocab), rules.matched)
    if rules.algorithm == "longest":
        return CuttingAdded(LongestMatchEncoder(vocab), rules.matched)
    document = own_document(rules, rules.pipeline) if rules.pipeline else built_document(vocab)
    return TokenizersEncoder(rules, document)


class _LiveEncoder(NamedTuple):
    rules: Rules

    def encode_all(self, texts: Sequence[str], add_special: bool = False) -> list[list[int]]:
        with guarded(self.rules.file, "transformers", "encode with it"):
            encode = self.rules.live.encode
            return [encode(text, add_special_tokens=add_special, verbose=False) for text in texts]


def added_around(vocab: Vocab) -> Around | None:
    """Return what `add_special_tokens=True` puts around a text, or None if no file says."""
    rules = rules_of(vocab)
    if rules.live is not None:
        encoder = _LiveEncoder(rules)
        (plain,), (whole,) = encoder.encode_all(["a"]), encoder.encode_all(["a"], add_special=True)
        places = [place for place in range(len(whole)) if whole[place:][: len(plain)] == plain]
        return Around(whole[: places[0]], whole[places[0] + len(plain) :]) if places else None
    return run_post_processor(rules) if rules.pipeline else rules.around


def joined_text(vocab: Vocab, ids: list[int], skip_special: bool) -> str:
    """Decode by bytes, without the space that the tokenizer puts at one end of a text."""
    skipped = vocab.facts.skipped_ids() if skip_special else ()
    text = b"".join(vocab[id].bytes for id in ids if id not in skipped).decode(errors="replace")
    if rules_of(vocab).has("Prepend") or vocab.key_spelling.starts_words:
        text = text.removeprefix(" ")
    if vocab.key_spelling.ends_words:
        text = text.removesuffix(" ")
    return text


def normalized_word(vocab: Vocab, text: str) -> str:
    """Return a word as the normalizer hands it to the model, with the spaces around it kept."""
    rules = rules_of(vocab)
    word = text.strip()
    spells_bytes = any(step.get("type") == "ByteLevel" for step in rules.normalizer)
    if not word or not rules.normalizer or spells_bytes:
        return text
    try:
        normalized = normalize(rules, [word])[0].decode()
    except NoEncoderError:
        return text
    return text.replace(word, normalized.replace("▁", " ").strip() or word)


def special_byte_ids(vocab: Vocab) -> list[int]:
    """List the byte tokens that are special. Text is spelled with them, so skipping deletes it."""
    special = [vocab[id] for id, token in vocab.facts.added.items() if token.special]
    return [
        token.id
        for token in special
        if token.kind == "byte" or (vocab.spelling == "byte-level" and len(token.bytes) == 1)
    ]
