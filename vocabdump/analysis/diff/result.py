"""The call, and its result."""

from dataclasses import dataclass, field
from typing import Any

from vocabdump.analysis.diff.findings import RuleChange
from vocabdump.analysis.diff.tokens import FlagChange, Moved, Reused, TokenChanges, Verdict
from vocabdump.vocab import Token
from vocabdump.vocab.brief import Brief
from vocabdump.vocab.records import Records
from vocabdump.vocab.token import tokens_of

_MEANINGS: dict[Verdict, str] = {
    "moved": "some tokens have another id in B, so ids and embeddings do not carry over",
    "reused": "some ids stand for another token in B",
    "different": "each has tokens that the other lacks; the tokens they share keep their ids",
    "extended": "B adds tokens",
    "truncated": "B lacks some tokens of A",
    "flags": "the same tokens with other flags",
    "identical": "the same tokens",
}


@dataclass(frozen=True, repr=False)
class Diff(Brief):
    """The verdict and the counts are about tokens, and the last three fields about rules.

    Each token of A is one of `same`, `moved`, `only_a` or `filler_a`; likewise for B.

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
    rules: list[RuleChange] = field(default_factory=list, hash=False)
    not_compared: dict[str, str] = field(default_factory=dict, hash=False)  # a rule -> why
    same_encoding: bool | None = (
        None  # whether every text that was tried gives the same ids; None if not known
    )

    _brief = "verdict same moved only_a only_b same_encoding rules"

    def moved_tokens(self) -> Records[tuple[Token, Token]]:
        return self._tokens.pairs(self._tokens.moved, Moved)

    def flag_changes(self) -> Records[tuple[Token, Token]]:
        return self._tokens.pairs(self._tokens.flags, FlagChange)

    def reused_tokens(self) -> Records[tuple[Token, Token]]:
        tokens = self._tokens
        return tokens.pairs(
            [(row, tokens.b.row_of(tokens.a.ids[row]) or 0) for row in tokens.reused], Reused
        )

    def only_a_tokens(self) -> Records[Token]:
        return Records(tokens_of(self._tokens.a.take(self._tokens.only_a)), self._tokens.names[0])

    def only_b_tokens(self) -> Records[Token]:
        return Records(tokens_of(self._tokens.b.take(self._tokens.only_b)), self._tokens.names[1])

    def to_dict(self) -> dict[str, Any]:
        """What `-f json` gives."""
        fields = {name: value for name, value in vars(self).items() if name != "_tokens"}
        caveat = (
            "The verdict and the counts are about tokens alone; for the rest see `rules` and "
            "`not_compared`."
        )
        return fields | {
            "rules": [rule.to_dict() for rule in self.rules],
            "meaning": meaning(self),
            "caveat": caveat,
        }


def meaning(result: Diff) -> str:
    """The whole result in one sentence."""
    tokens, changed = _MEANINGS[result.verdict], [rule.what for rule in result.rules]
    if result.verdict in ("moved", "reused", "different"):
        return tokens
    worse, better = ("and", "but") if result.verdict == "truncated" else ("but", "and")
    if "unreachable" in changed:
        return f"{tokens}, {worse} that harms tokens of A: text no longer reaches them"
    if result.same_encoding is False:
        return f"{tokens}, {worse} they split text differently"
    if changed:
        return f"{tokens}, {worse} they differ in {', '.join(changed)}"
    if result.same_encoding is None:
        return f"{tokens}; how they split text was not compared"
    other = "other " * (result.verdict in ("extended", "truncated"))
    return f"{tokens}, {better} they split {other}text alike"
