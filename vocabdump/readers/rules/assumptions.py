"""Complete the rules of a file that does not state them, and say what was assumed."""

import os

from msgspec.structs import replace

from vocabdump.arguments import option
from vocabdump.readers.rules.classes import (
    BERT,
    TokenizerClass,
    class_around,
    class_basis,
    find_class,
    ids_of_keys,
    work_in_code,
)
from vocabdump.readers.rules.from_sidecars import around_by_settings
from vocabdump.readers.rules.patterns import SPLITS, with_split
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import AddedToken, ModelFacts, Origin
from vocabdump.vocab.rules import Refusal, Rules, bert_normalizer


def completed_by_class(rules: Rules, vocab: Vocab, if_no_config: str) -> Rules:
    """Complete the rules from the tokenizer's class, or give them a refusal.

    `if_no_config` is the reason to give when no config names a class or a model type.
    """
    known = find_class(vocab.facts)
    basis = class_basis(vocab.facts)
    if basis is None and rules.algorithm == "wordpiece":
        known = BERT
        basis = "the keys, which are WordPiece"
    if basis is None or known is None or not known.split or vocab.spelling != known.spelling:
        reason = f"those of {basis} are not known here" if basis else if_no_config
        refusal = in_code_refusal(vocab.facts) or Refusal(
            f"it does not state its split rules, and {reason}",
            f"give them with {option('split')}: a regex, or a name such as gpt2, qwen2, llama3, "
            "cl100k or o200k",
        )
        return replace(rules, around=around_by_settings(vocab), refusal=refusal)
    rules = with_class_tokens(rules, vocab, known)
    if known.spelling == "wordpiece":
        return _assuming_bert(rules, vocab, basis)
    return assuming(rules, vocab, known.split, basis)


def in_code_refusal(facts: ModelFacts) -> Refusal | None:
    """Refuse to encode if the class does its work in code."""
    work = work_in_code(facts)
    if work is None:
        return None
    return Refusal(
        f"{work}, which cannot be run here",
        "encode with transformers, and give the ids to `vocabdump decode`",
    )


def with_class_tokens(rules: Rules, vocab: Vocab, known: TokenizerClass) -> Rules:
    """Add the special tokens that a class matches in text, and those that it puts around a text."""
    matched = {token.id for token in rules.added}
    tokens = []
    for id in dict.fromkeys(ids_of_keys(vocab, " ".join(text for _, text in known.default_roles))):
        if id not in matched:
            key = vocab[id].token
            flags = ("lstrip",) if key == "<mask>" else ()
            tokens.append(AddedToken(id, key, True, Origin.ROLE, rules.file, flags))
    return replace(rules, added=rules.added + tokens, around=class_around(vocab, known))


def _assuming_bert(rules: Rules, vocab: Vocab, basis: str) -> Rules:
    settings = vocab.facts.settings
    lowercase = settings.get("do_lower_case")
    if lowercase is None:
        lowercase = not any(key.isalpha() and key != key.lower() for key in vocab.ordinary.keys)
        basis += f", and because it has {'no ' if lowercase else ''}capital letters"
    rules = assuming(rules, vocab, "bert-uncased" if lowercase else "bert-cased", basis)
    strip_accents = settings.get("strip_accents")
    normalizer = bert_normalizer(
        lowercase=bool(lowercase),
        strip_accents=None if strip_accents is None else bool(strip_accents),
        space_han=settings.get("tokenize_chinese_chars") is not False,
    )
    return replace(rules, normalizer=[normalizer])


def assuming(rules: Rules, vocab: Vocab, split: str, basis: str) -> Rules:
    """Give the rules a named split, and a note that says why it was assumed."""
    note = (
        f"{os.path.basename(rules.file)} does not state its split rules, so the {split} rules "
        f"were assumed, based on {basis}; use {option('split')} to choose others"
    )
    return replace(with_split(rules, vocab, SPLITS[split]), assumed=True, notes=[note])
