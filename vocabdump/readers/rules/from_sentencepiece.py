"""The rules that a SentencePiece model states."""

import os
from typing import NamedTuple

from msgspec.structs import replace

from vocabdump.readers.rules.assumptions import in_code_refusal, with_class_tokens
from vocabdump.readers.rules.classes import (
    TokenizerClass,
    class_basis,
    class_folding,
    find_class,
)
from vocabdump.readers.rules.from_sidecars import added_by_sidecars, around_by_settings
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import AddedToken, Origin
from vocabdump.vocab.rules import NO_DUMMY_PREFIX, Algorithm, Rules, sentencepiece_normalizer

# Type 4 is a model of characters, which is like BPE without merges.
_MODEL_TYPES: dict[int, Algorithm] = {1: "unigram", 2: "scores", 3: "words", 4: "merges"}


class SentencePieceRules(NamedTuple):
    content: bytes
    model_type: int
    charsmap: bytes
    prefix_space: bool
    collapse_spaces: bool
    has_other_ids: bool = False  # the vocabulary's ids are not the piece numbers

    def read(self, vocab: Vocab) -> Rules:
        known = find_class(vocab.facts)
        is_llama = known is not None and "Llama" in known.names.split()
        drops_prefix = is_llama and vocab.facts.settings.get("add_prefix_space") is False
        works_in_code = self.has_other_ids and (known is None or _has_language_codes(vocab))
        rules = Rules(
            file=vocab.files[0],
            algorithm=_MODEL_TYPES.get(self.model_type, "unigram"),
            added=_cut_out_first(vocab),
            normalizer=sentencepiece_normalizer(
                self.charsmap, self.collapse_spaces, self.prefix_space and not drops_prefix
            ),
            unknown=vocab.facts.role_id("unk"),
            around=around_by_settings(vocab),
            sentencepiece=self.content + NO_DUMMY_PREFIX if drops_prefix else self.content,
            pieces_by_key=self.has_other_ids,
            skips_controls=True,
            refusal=in_code_refusal(vocab.facts) if works_in_code else None,
        )
        if known and known.spelling == "metaspace":
            return _with_class_steps(rules, vocab, known)
        return rules


def _has_language_codes(vocab: Vocab) -> bool:
    return any(key.startswith(">>") and key.endswith("<<") for key in vocab.table.keys)


def _cut_out_first(vocab: Vocab) -> list[AddedToken]:
    """List the tokens that a sidecar lists or gives a role. transformers matches them in text."""
    facts = vocab.facts
    model_file = os.path.basename(vocab.files[0])
    ids = {token.id for token in added_by_sidecars(vocab)}
    ids |= {role.id for role in facts.roles if role.id is not None and role.file != model_file}
    # sentencepiece matches its user-defined pieces itself.
    ids -= {
        token.id
        for token in facts.listings
        if token.origin is Origin.PIECE_TYPE and not token.special
    }
    return [token for token in facts.added.values() if token.id in ids]


def _with_class_steps(rules: Rules, vocab: Vocab, known: TokenizerClass) -> Rules:
    """Add what the tokenizer's class does around the SentencePiece model, and a note on it."""
    folding = class_folding(vocab.facts.settings, known)
    assumed = "normalizer and special tokens" if known.folds_text else "special tokens"
    note = (
        f"the usual {assumed} of {class_basis(vocab.facts)} were assumed, because "
        f"{os.path.basename(rules.file)} does not state them"
    )
    return replace(
        with_class_tokens(rules, vocab, known),
        before_sentencepiece=folding,
        normalizer=folding + rules.normalizer,
        prefix_only_first=known.adds_bos and vocab.facts.settings.get("legacy") is False,
        notes=[note],
    )
