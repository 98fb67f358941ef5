"""`diff`: what changed between two vocabularies?"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from vocabdump.arguments import check_flags, option, strings
from vocabdump.errors import NoEncoderError, VocabdumpError
from vocabdump.notes import warning
from vocabdump.tools.diff.each_rule import RuleChange, unread_files
from vocabdump.tools.diff.tokens import (
    FlagChange,
    LongerWord,
    LostToken,
    Moved,
    NewTokens,
    Reused,
    TokenChanges,
    Verdict,
    compare_tokens,
)
from vocabdump.vocab import Brief, Records, Token, Vocab, check_vocab, tokens_of
from vocabdump.vocab.records import as_json

_MEANINGS: dict[Verdict, str] = {
    "moved": "some tokens have another id in B, so ids and embeddings do not carry over",
    "reused": "some ids stand for another token in B",
    "different": "each has tokens that the other lacks; the shared tokens keep their ids",
    "extended": "B adds tokens",
    "truncated": "B lacks some tokens of A",
    "flags": "the tokens are the same, but some have different flags",
    "identical": "the same tokens",
}
_CAVEAT = (
    "The verdict and the counts are only about tokens. For the rest, see `rules` and "
    "`not_compared`."
)


@dataclass(frozen=True, repr=False)
class Diff(Brief):
    """How two vocabularies differ. The verdict and the counts are only about tokens.

    Each token of A is counted in one of `same`, `moved`, `only_a` or `filler_a`, and likewise for
    B.

    >>> vocabdump.diff(vocab, vocab).same
    465
    """

    verdict: Verdict
    same: int
    moved: int
    only_a: int
    only_b: int
    reused: int  # ids that both use, for different bytes
    flags: int  # same or moved tokens whose `added` or `special` changed
    filler_a: int
    filler_b: int
    first_difference: int | None
    _tokens: TokenChanges = field(compare=False)
    _vocabs: tuple[Vocab, Vocab] = field(compare=False)
    _texts: Sequence[str] = field(compare=False)
    rules: list[RuleChange] = field(default_factory=list, hash=False)
    not_compared: dict[str, str] = field(default_factory=dict, hash=False)  # a rule -> why
    # Whether every text that was tried gives the same ids; None if that is not known.
    same_encoding: bool | None = None
    own_text: dict[str, Any] | None = field(default=None, hash=False)  # as in the JSON
    # What is wrong with B as an extension of A; None if that was not asked.
    extension_faults: list[str] | None = field(default=None, hash=False)
    # By engine, why it refuses B as a draft model for A, or None if it accepts the pair.
    draft: dict[str, str | None] | None = field(default=None, hash=False)
    unread: list[str] = field(default_factory=list, hash=False)  # files that were not used, and why
    notes: tuple[str, ...] = ()
    lost: tuple[LostToken, ...] = field(default=(), compare=False, repr=False)

    _brief = "verdict same moved only_a only_b same_encoding rules"

    def moved_tokens(self) -> Records[tuple[Token, Token]]:
        return self._tokens.pairs(self._tokens.moved, Moved)

    def flag_changes(self) -> Records[tuple[Token, Token]]:
        return self._tokens.pairs(self._tokens.flags, FlagChange)

    def reused_tokens(self) -> Records[tuple[Token, Token]]:
        rows = self._tokens.with_same_id(self._tokens.reused)
        return self._tokens.pairs(rows, Reused)

    def only_a_tokens(self) -> Records[Token]:
        return Records(tokens_of(self._tokens.a.take(self._tokens.only_a)), self._tokens.names[0])

    def only_b_tokens(self) -> Records[Token]:
        """List the new tokens. Their column `ids_a` has the ids that A gives for their bytes."""
        tokens = tokens_of(self._tokens.b.take(self._tokens.only_b))
        return NewTokens(tokens, self._tokens.names[1], self._vocabs[0])

    def longer_words(self) -> Records[LongerWord]:
        """List the words of your texts that take more tokens in B. Each is encoded on its own."""
        from vocabdump.tools.diff.rules import longer_words

        if not self._texts:
            raise VocabdumpError("there are no words to compare", f"give {option('texts')}")
        return Records(longer_words(*self._vocabs, self._texts), "", LongerWord)

    def shared_tokens(self) -> Records[tuple[Token, Token]]:
        """List the tokens that both have, whether or not at the same id."""
        tokens = self._tokens
        elsewhere = {*tokens.only_a, *(row for row, _ in tokens.moved)}
        same = tokens.with_same_id(row for row in range(tokens.a.size) if row not in elsewhere)
        return tokens.pairs(sorted(same + tokens.moved), Moved)

    def unreachable_tokens(self) -> Records[LostToken]:
        """List the new tokens that no text reaches, and those of A that text no longer reaches."""
        reason = self.not_compared.get("unreachable") or self.not_compared.get("rules")
        if not self._tokens.keeps_ids:
            reason = "B gives other ids to tokens of A"
        if reason:
            raise VocabdumpError(
                f"the unreachable tokens cannot be listed: {reason}",
                "`audit` lists those of one vocabulary",
                subject=self._tokens.names[1],
            )
        return Records(self.lost, self._tokens.names[1], LostToken)

    def to_dict(self) -> dict[str, Any]:
        """Return what `-f json` gives."""
        return as_json(self) | {
            "unreachable_new": [each.token.id for each in self.lost if each.which == "new"],
            "meaning": meaning(self),
            "caveat": _CAVEAT,
        }


def meaning(result: Diff) -> str:
    """Sum up the whole result in one sentence."""
    tokens = _MEANINGS[result.verdict]
    if result.verdict in ("moved", "reused", "different"):
        return tokens
    is_loss = result.verdict == "truncated"
    if bad_news := _bad_news(result):
        return f"{tokens}, {'and' if is_loss else 'but'} {bad_news}"
    if result.same_encoding is None:
        return f"{tokens}; how they split text was not compared"
    text = "other text" if result.verdict in ("extended", "truncated") else "text"
    return f"{tokens}, {'but' if is_loss else 'and'} they split {text} in the same way"


def _bad_news(result: Diff) -> str | None:
    changed = [rule.what for rule in result.rules]
    if "unreachable" in changed:
        return _harm(result)
    if dead := sum(each.which == "new" for each in result.lost):
        return f"text does not reach {dead:,} of the new ones"
    has_only_limits = "encoding" not in changed and {"truncation", "padding"} & set(changed)
    if result.same_encoding is False and not has_only_limits:
        return "they split text differently"
    if changed:
        return f"they differ in {', '.join(changed)}"
    return result.unread[0] if result.unread else None


def _harm(result: Diff) -> str:
    """Say why text no longer reaches tokens of A. The new tokens need not be the cause."""
    new = {token.id for token in result.only_b_tokens()}
    new.update(token.id for _, token in result.flag_changes())
    causes = Counter(
        "new" if new.intersection(each.encodes_to) else each.cause
        for each in result.lost
        if each.which == "harmed"
    )
    cause = causes.most_common(1)[0][0]
    if cause == "new":
        return "that harms tokens of A: text no longer reaches them"
    stage = {"added_token": "added tokens", "pre_tokenizer": "split"}.get(cause, cause)
    return f"text no longer reaches some tokens of A, because of B's {stage}"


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
        unread=unread_files("A", a) + unread_files("B", b),
    )
    if draft:
        result = _with_draft(result, a, b)
    if quick:
        return replace(
            result, not_compared={"rules": f"{option('quick', True)} compares only the tokens"}
        )
    return _with_rules(result, a, b, tokens, texts, extension)


def _with_draft(result: Diff, target: Vocab, draft: Vocab) -> Diff:
    from vocabdump.tools.diff.speculative import ENGINES, draft_refusals

    refusals = draft_refusals(target, draft, result.unread)
    notes = []
    by_size = [ENGINES[engine] for engine in ("vllm", "sglang") if refusals[engine] is None]
    if by_size and result.verdict not in ("identical", "flags"):
        notes.append(
            warning(
                f"some ids mean different things in the two models, but only the sizes are "
                f"compared by {' and '.join(by_size)}"
            )
        )
    return replace(result, draft=refusals, notes=tuple(notes))


def _with_rules(
    result: Diff, a: Vocab, b: Vocab, tokens: TokenChanges, texts: list[str], extension: bool
) -> Diff:
    # These import the encoders, which a quick comparison does not need.
    from vocabdump.analysis.sequence import check_text
    from vocabdump.tools.diff.compare import for_diff
    from vocabdump.tools.diff.extension import extension_faults
    from vocabdump.tools.diff.rules import RuleComparison, compare_own_text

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
        extension_faults=[*result.unread, *extension_faults(comparison, texts)]
        if extension
        else None,
        notes=(*result.notes, *comparison.notes),
        _vocabs=(a, b),
        lost=(*comparison.dead, *comparison.harmed),
    )
