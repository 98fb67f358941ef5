"""Complete the rules of a file that does not state them, and say what was assumed."""

import os

from vocabdump.arguments import option
from vocabdump.readers.rules.classes import (
    BERT,
    TokenizerClass,
    class_around,
    class_basis,
    class_bert_normalizer,
    find_class,
    ids_of_keys,
    work_in_code,
)
from vocabdump.readers.rules.from_sidecars import around_by_settings
from vocabdump.readers.rules.patterns import SPLITS
from vocabdump.readers.rules.user_split import apply_split
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import AddedToken, ModelFacts, Origin
from vocabdump.vocab.rules import Refusal, Rules


def apply_class(rules: Rules, vocab: Vocab, if_no_config: str) -> None:
    """Complete the rules from the tokenizer's class, or set their refusal.

    `if_no_config` is the reason to give when no config names a class or a model type.
    """
    known = find_class(vocab.facts)
    basis = class_basis(vocab.facts)
    if basis is None and rules.algorithm == "wordpiece":
        known = BERT
        basis = "the keys, which are WordPiece"
    if basis is None or known is None or not known.split or vocab.spelling != known.spelling:
        reason = f"those of {basis} are not known here" if basis else if_no_config
        rules.around = around_by_settings(vocab)
        rules.refusal = in_code_refusal(vocab.facts) or Refusal(
            f"it does not state its split rules, and {reason}",
            f"give them with {option('split')}: a regex, or a name such as gpt2, qwen2, llama3, "
            "cl100k or o200k",
        )
        return
    rules.added += class_special_tokens(known, vocab, rules)
    rules.around = class_around(vocab, known)
    if known.spelling == "wordpiece":
        _assume_bert(rules, vocab, basis)
    else:
        assume(rules, vocab, known.split, basis)


def in_code_refusal(facts: ModelFacts) -> Refusal | None:
    """Refuse to encode if the class does its work in code."""
    work = work_in_code(facts)
    if work is None:
        return None
    return Refusal(
        f"{work}, which cannot be run here",
        "encode with transformers, and give the ids to `vocabdump decode`",
    )


def class_special_tokens(known: TokenizerClass, vocab: Vocab, rules: Rules) -> list[AddedToken]:
    """List the class's own special tokens that the rules do not match in text yet."""
    matched = {token.id for token in rules.added}
    tokens = []
    for id in dict.fromkeys(ids_of_keys(vocab, " ".join(text for _, text in known.default_roles))):
        if id not in matched:
            key = vocab[id].token
            flags = ("lstrip",) if key == "<mask>" else ()
            tokens.append(AddedToken(id, key, True, Origin.ROLE, rules.file, flags))
    return tokens


def _assume_bert(rules: Rules, vocab: Vocab, basis: str) -> None:
    lowercase = vocab.facts.settings.get("do_lower_case")
    if lowercase is None:
        lowercase = not any(key.isalpha() and key != key.lower() for key in vocab.ordinary.keys)
        basis += (
            ", and because it has no capital letters"
            if lowercase
            else ", and because it has capital letters"
        )
    assume(rules, vocab, "bert-uncased" if lowercase else "bert-cased", basis)
    rules.normalizer = [class_bert_normalizer(vocab.facts.settings, bool(lowercase))]


def assume(rules: Rules, vocab: Vocab, split: str, basis: str) -> None:
    """Give the rules a named split, and a note that says why it was assumed."""
    apply_split(rules, vocab, SPLITS[split])
    rules.assumed = True
    rules.notes = [
        f"{os.path.basename(rules.file)} does not state its split rules, so the {split} rules "
        f"were assumed, based on {basis}; use {option('split')} to choose others"
    ]
