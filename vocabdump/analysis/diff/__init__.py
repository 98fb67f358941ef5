"""`diff`: what changed between two vocabularies?"""

from collections.abc import Iterable
from dataclasses import replace

from vocabdump.analysis.diff.result import Diff
from vocabdump.analysis.diff.tokens import TokenChanges, compare_tokens
from vocabdump.arguments import check_flags, option, strings
from vocabdump.errors import NoEncoderError, VocabdumpError
from vocabdump.notes import warning
from vocabdump.vocab import Vocab, check_vocab


def diff(
    a: Vocab,
    b: Vocab,
    *,
    quick: bool = False,
    texts: str | Iterable[str] = (),
    extension: bool = False,
    draft: bool = False,
) -> Diff:
    """Compare two vocabularies: their tokens and, unless `quick` is set, their rules.

    `texts` are your own, and fill in `own_text`. `extension` fills in `extension_faults`.
    `draft` asks whether engines accept B as a draft model for A.

    >>> result = vocabdump.diff(vocab, vocabdump.load("samples/tiny/tokenizer.json"))
    >>> result.verdict, result.rules, result.same_encoding
    ('identical', [], True)
    """
    check_vocab(a, "a")
    check_vocab(b, "b")
    check_flags(quick=quick, extension=extension, draft=draft)
    texts = strings("texts", texts, "a string, or a list of strings")
    if quick and extension:
        raise VocabdumpError(
            f"{option('extension')} must run the tokenizers", f"leave out {option('quick')}"
        )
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
        _vocabs=(a, b),
        _texts=texts,
    )
    if draft:
        result = _with_draft(result, a, b)
    if quick:
        return replace(
            result, not_compared={"rules": f"{option('quick', True)} compares only the tokens"}
        )
    return _with_rules(result, a, b, tokens, texts, extension)


def _with_draft(result: Diff, target: Vocab, draft: Vocab) -> Diff:
    from vocabdump.analysis.diff.draft import draft_refusals

    refusals = draft_refusals(target, draft)
    notes = []
    if refusals["vllm"] is None and result.verdict not in ("identical", "flags"):
        notes.append(
            warning(
                "vLLM accepts this pair, because it compares only vocab_size, but some ids mean "
                "different things in the two models"
            )
        )
    return replace(result, draft=refusals, notes=tuple(notes))


def _with_rules(
    result: Diff, a: Vocab, b: Vocab, tokens: TokenChanges, texts: list[str], extension: bool
) -> Diff:
    # These import the encoders, which a quick comparison does not need.
    from vocabdump.analysis.diff.extension import extension_faults
    from vocabdump.analysis.diff.own_text import compare_own_text
    from vocabdump.analysis.diff.rules import RuleComparison
    from vocabdump.analysis.encode import check_text
    from vocabdump.readers.rules.comparison import for_diff

    for text in texts:
        check_text(text)
    a, b = for_diff(a, b)
    comparison = RuleComparison(a, b, tokens)
    comparison.run(texts)
    not_compared = dict(comparison.not_compared)
    own_text = None
    if texts:
        try:
            own_text = compare_own_text(a, b, texts)
        except NoEncoderError as error:
            not_compared["own_text"] = error.summary
    return replace(
        result,
        rules=comparison.rules,
        not_compared=not_compared,
        same_encoding=comparison.same_encoding,
        own_text=own_text,
        extension_faults=extension_faults(comparison, texts) if extension else None,
        notes=(*result.notes, *comparison.notes),
        _vocabs=(a, b),
        lost=(*comparison.dead, *comparison.harmed),
    )
