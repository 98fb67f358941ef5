"""Decide whether B only extends A, and does no harm."""

from collections.abc import Sequence
from itertools import chain

from vocabdump.analysis.diff.own_text import lines_of_text
from vocabdump.analysis.diff.probe import PROBE
from vocabdump.analysis.diff.rules import RuleComparison
from vocabdump.analysis.diff.splitting import added_token_texts, first_split_differently
from vocabdump.analysis.diff.stages import spelled_out
from vocabdump.analysis.diff.tokens import TokenChanges
from vocabdump.errors import NoEncoderError
from vocabdump.notes import plural

# Where B adds tokens, these always differ in some way. They get tests of their own here.
_EXPECTED = ("merges", "encoding", "unreachable")


def extension_faults(comparison: RuleComparison, texts: Sequence[str]) -> list[str]:
    """List every reason why B is not a harmless extension of A. None is left if it is one."""
    faults = _token_faults(comparison.tokens)
    if faults:
        return faults
    changed = [what for what in comparison.changes if what not in _EXPECTED]
    if "merges" in comparison.changes and not _only_adds_merges(comparison):
        changed.append("merges")
    if changed:
        faults.append(f"B changes A's rules: {', '.join(changed)}")
    if comparison.dead:
        faults.append(f"no text reaches {plural(len(comparison.dead), 'new token')}")
    if comparison.harmed:
        faults.append(f"text no longer reaches {plural(len(comparison.harmed), 'token')} of A")
    if reason := comparison.not_compared.get("unreachable"):
        faults.append(f"it could not be checked whether text reaches the tokens ({reason})")
    return faults or _encoding_faults(comparison, texts)


def _token_faults(tokens: TokenChanges) -> list[str]:
    faults = []
    if tokens.only_a:
        faults.append(f"B lacks {plural(len(tokens.only_a), 'token')} of A")
    if tokens.moved:
        faults.append(f"B gives another id to {plural(len(tokens.moved), 'token')}")
    if tokens.flags:
        faults.append(f"B changes the flags of {plural(len(tokens.flags), 'token')}")
    return faults


def _only_adds_merges(comparison: RuleComparison) -> bool:
    """Tell whether B has A's merges in their order, and otherwise only those of new tokens."""
    a = comparison.a
    b = comparison.b
    if a.rules.algorithm != "merges" or b.rules.algorithm != "merges":
        return False
    prefix = b.key_spelling.prefix
    try:
        old = [
            (left, right)
            for left, right in b.rules.merges
            if left + right.removeprefix(prefix) in a.row_by_key
            and left in a.row_by_key
            and right in a.row_by_key
        ]
        return old == a.rules.merges
    except NoEncoderError:
        return False


def _encoding_faults(comparison: RuleComparison, texts: Sequence[str]) -> list[str]:
    """Look for a text that changes although B uses no new token for it."""
    a = comparison.a
    b = comparison.b
    new = {comparison.tokens.b.ids[row] for row in comparison.tokens.only_b}

    def differ(ours: list[int], theirs: list[int]) -> bool:
        return ours != theirs and new.isdisjoint(theirs)

    lines = chain.from_iterable(map(lines_of_text, texts))
    tried = comparison.without_controls(chain(PROBE, lines, added_token_texts(a, b)))
    try:
        text = first_split_differently(a, b, tried, differ)
    except NoEncoderError as error:
        return [f"it could not be checked whether text is encoded as before ({error.summary})"]
    if text is None:
        return []
    return [f"B encodes {spelled_out(text)} differently, without using a new token"]
