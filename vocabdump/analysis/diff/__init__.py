"""`diff`: what changed between two vocabularies?"""

from collections.abc import Iterable
from dataclasses import replace

from vocabdump.analysis.diff.result import Diff
from vocabdump.analysis.diff.tokens import compare_tokens
from vocabdump.arguments import check_flags, option, strings
from vocabdump.vocab import Vocab, check_vocab


def diff(a: Vocab, b: Vocab, *, quick: bool = False, texts: str | Iterable[str] = ()) -> Diff:
    """Compare two vocabularies: their tokens and, unless `quick`, their rules. Both also encode your `texts`.

    >>> result = vocabdump.diff(vocab, vocabdump.load("samples/tiny/tokenizer.json"))
    >>> result.verdict, result.rules, result.same_encoding
    ('identical', [], True)
    """
    check_vocab(a, "a")
    check_vocab(b, "b")
    check_flags(quick=quick)
    texts = strings("texts", texts, "a string, or a list of strings")
    tokens = compare_tokens(a, b)
    result = Diff(
        verdict=tokens.verdict,
        same=tokens.a.size - len(tokens.moved) - len(tokens.only_a),
        moved=len(tokens.moved),
        only_a=len(tokens.only_a),
        only_b=len(tokens.only_b),
        reused=len(tokens.reused),
        flags=len(tokens.flags),
        filler_a=len(a) - tokens.a.size,
        filler_b=len(b) - tokens.b.size,
        first_difference=tokens.first_difference,
        _tokens=tokens,
    )
    if quick:
        return replace(
            result, not_compared={"rules": f"{option('quick', True)} compares tokens only"}
        )
    from vocabdump.analysis.diff.rules import RULES, RuleComparison
    from vocabdump.analysis.encode import check_text

    for text in texts:
        check_text(text)
    found = RuleComparison(a, b, tokens, texts)
    rules = [found.changes[what] for what in RULES if what in found.changes]
    return replace(
        result, rules=rules, not_compared=found.not_compared, same_encoding=found.same_encoding
    )
