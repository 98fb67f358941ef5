"""What a model's sidecars add to the rules of a file that is not a tokenizer.json."""

from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import AddedToken, Origin
from vocabdump.vocab.rules import Around


def added_by_sidecars(vocab: Vocab) -> list[AddedToken]:
    """List the added tokens that transformers cuts out of a text before the encoder sees it."""
    return [token for token in vocab.facts.added.values() if token.origin is not Origin.PIECE_TYPE]


def around_by_settings(vocab: Vocab) -> Around | None:
    """Return what `add_bos_token` and `add_eos_token` ask for, or None if neither is set."""
    facts = vocab.facts
    adds_eos = facts.settings.get("add_eos_token")
    if facts.adds_bos is None and adds_eos is None:
        return None
    return Around(
        _role_ids(vocab, "bos") if facts.adds_bos else [],
        _role_ids(vocab, "eos") if adds_eos else [],
    )


def _role_ids(vocab: Vocab, name: str) -> list[int]:
    id = vocab.facts.role_id(name)
    return [] if id is None else [id]
