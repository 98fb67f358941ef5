"""Encode short texts with only the part of a BPE model that they can use.

Loading 150,000 merges takes most of a second, and nearly none of them applies to one sentence. A
merge only joins neighbours, so every token that BPE makes is a stretch of the symbols that it
starts from. The pipeline is therefore run twice: first with no merges, to find those symbols, and
then with the keys that occur in them, and the merges that make those keys.

Only a sound model is run in this way. What happens with any other is left to tokenizers.
"""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain

from vocabdump.bytelevel import ALPHABET
from vocabdump.errors import NoEncoderError
from vocabdump.tokenizer.engines.documents import model_ids, partial_document
from vocabdump.tokenizer.engines.tokenizers import TokenizersEncoder
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.rules.rules import Merges, Rules
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import Pipeline

LONGEST_SHORT_TEXT = 2000  # characters; each key is searched for in the text


def can_shrink(vocab: Vocab) -> bool:
    """Tell whether a part of the model is sure to give the same ids as the whole."""
    rules = rules_of(vocab)
    spelling = vocab.key_spelling
    if (
        rules.algorithm != "merges"
        or rules.refusal
        or rules.sentencepiece
        or rules.live is not None
    ):
        return False
    if spelling.prefix or spelling.suffix:  # such keys are not stretches of the symbols
        return False
    if rules.pipeline and rules.pipeline.settings.get("version", "1.0") != "1.0":
        return False
    # A whole word is looked up before it becomes symbols, so none of its characters may be lost.
    if rules.whole_words and not _has_every_byte(vocab):
        return False
    return not rules.renumbered and (rules.pipeline is None or _is_sound(rules.pipeline))


def _is_sound(pipeline: Pipeline) -> bool:
    """Tell whether each key has one id, with no gaps, and each merge joins two keys into a third.

    The merges of other formats are checked when they are read.
    """
    keys = set(pipeline.model_keys)
    if len(keys) != pipeline.ids[len(pipeline.model_keys) - 1] + 1:
        return False
    try:
        merges = pipeline.bpe_parts.merges
    except NoEncoderError:
        return False
    if len(set(map(type, merges))) != 1:  # tokenizers 0.x refuses a mixture of the two forms
        return False
    for merge in merges:
        pair = merge.split(" ") if isinstance(merge, str) else merge
        if len(pair) != 2:
            return False
        left, right = pair
        if left not in keys or right not in keys or left + right not in keys:
            return False
    return True


def _has_every_byte(vocab: Vocab) -> bool:
    return vocab.spelling == "byte-level" and not set(ALPHABET).difference(vocab.table.keys)


def encode_short(vocab: Vocab, texts: Sequence[str]) -> list[list[int]]:
    """Encode texts as the whole model would. `can_shrink` must be true."""
    keys, ids = _keys_and_ids(vocab)
    symbols = _symbols(vocab, zip(keys, ids, strict=False))
    unmerged = _encode(vocab, symbols, [], texts)
    spelled = "".join(vocab[id].token for id in chain.from_iterable(unmerged))
    used = {key: id for key, id in zip(keys, ids, strict=False) if key in spelled}
    return _encode(vocab, symbols | used, _merges_among(rules_of(vocab), used), texts)


def _keys_and_ids(vocab: Vocab) -> tuple[Collection[str], Collection[int]]:
    """List the keys of the model, and their ids in the same order."""
    pipeline = vocab.facts.pipeline
    if pipeline:
        return pipeline.model_keys, pipeline.ids
    by_key = model_ids(vocab)
    return by_key.keys(), by_key.values()


def _symbols(vocab: Vocab, entries: Iterable[tuple[str, int]]) -> dict[str, int]:
    """Find the tokens that need no merge: characters, bytes, added tokens and the unknown token."""
    others = {f"<0x{byte:02X}>" for byte in range(256)}
    others.update(token.content for token in rules_of(vocab).added)
    if (unknown := rules_of(vocab).unknown) is not None:
        others.add(vocab[unknown].token)
    return {key: id for key, id in entries if len(key) == 1 or key in others}


def _merges_among(rules: Rules, keys: Collection[str]) -> Merges:
    """List the merges that join two of these keys into a third, in the model's order."""
    possible: dict[object, tuple[str, str]] = {}  # by both of the ways to write a merge
    for key in keys:
        for cut in range(1, len(key)):
            left = key[:cut]
            right = key[cut:]
            if left in keys and right in keys:
                possible[left, right] = possible[f"{left} {right}"] = (left, right)
    return [possible[merge] for merge in rules.stored_merges if merge in possible]


def _encode(
    vocab: Vocab, ids: dict[str, int], merges: Merges, texts: Sequence[str]
) -> list[list[int]]:
    document = partial_document(vocab, ids, merges)
    return TokenizersEncoder(rules_of(vocab), document).encode_all(texts)
