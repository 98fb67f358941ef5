"""Decide whether B only extends A, and whether its new tokens work."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

from vocabdump.errors import NoEncoderError
from vocabdump.notes import plural
from vocabdump.text.display import spelled_out
from vocabdump.tokenizer.chunks import encode_long
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tools.diff.compare import added_token_texts, first_split_differently
from vocabdump.tools.diff.rules import RuleComparison, lines_of_text
from vocabdump.tools.diff.tokens import TokenChanges
from vocabdump.tools.trials import PROBE, misdecoded_ids
from vocabdump.vocab import named, tokens_of
from vocabdump.weights.headers import embedding_rows

# Where B adds tokens, these always differ in some way. They get tests of their own here.
_EXPECTED = ("merges", "encoding", "unreachable")


def extension_faults(comparison: RuleComparison, texts: Sequence[str]) -> list[str]:
    """List what is wrong with B as an extension of A."""
    faults = _token_faults(comparison.tokens)
    if faults:
        return faults
    new = {comparison.tokens.b.ids[row] for row in comparison.tokens.only_b}
    if changed := _changed_rules(comparison, new):
        faults.append(f"B changes A's rules: {', '.join(changed)}")
    if comparison.dead:
        faults.append(f"text does not reach {plural(len(comparison.dead), 'new token')}")
    if comparison.harmed:
        faults.append(f"text no longer reaches {plural(len(comparison.harmed), 'token')} of A")
    if reason := comparison.not_compared.get("unreachable"):
        faults.append(f"it could not be checked whether text reaches the tokens ({reason})")
    faults = faults or _encoding_faults(comparison, new, texts)
    rows = embedding_rows(comparison.b).rows
    if beyond := sorted(id for id in new if rows is not None and id >= rows):
        faults.append(f"B's embedding of {rows:,} rows has none for {named(comparison.b, beyond)}")
    with suppress(NoEncoderError):  # that is among the faults already
        if ids := [id for id in misdecoded_ids(comparison.b) if id in new]:
            tokens = named(comparison.b, ids)
            faults.append(f"in tokenizers 0.x, B's decoder gives back another text for {tokens}")
        faults += _faults_in_own_text(comparison, texts)
    return faults


def _changed_rules(comparison: RuleComparison, new: set[int]) -> list[str]:
    """List the rules that differ in other ways than new tokens need."""
    allowed = list(_EXPECTED)
    if comparison.b_has_more_rows():
        allowed.append("embedding_rows")
    if comparison.b.facts.role_id("pad") in new:
        allowed.append("pad")
    changed = [what for what in comparison.changes if what not in allowed]
    if "merges" in comparison.changes and not _only_adds_merges(comparison):
        changed.append("merges")
    return changed


def _faults_in_own_text(comparison: RuleComparison, texts: Sequence[str]) -> Iterator[str]:
    if not texts:
        return
    b = comparison.b
    produced = Counter(chain.from_iterable(encode_long(b, text) for text in texts))
    before = sum(len(encode_long(comparison.a, text)) for text in texts)
    new = list(tokens_of(comparison.tokens.b.take(comparison.tokens.only_b)))
    # A new token may be only a step to a longer one.
    longer = "\0".join(token.text or "" for token in new if token.id in produced)
    missed = [
        token.id
        for token in new
        if token.id not in produced
        and token.text
        and token.text not in longer
        and any(token.text in text for text in texts)
    ]
    if missed:
        yield (
            f"your text contains {plural(len(missed), 'new token')} that B never produces there: "
            f"{named(b, missed)}"
        )
    if produced.total() > before:
        yield (f"your text got longer, from {before:,} to {produced.total():,} tokens")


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
    if rules_of(a).algorithm != "merges" or rules_of(b).algorithm != "merges":
        return False
    prefix = b.key_spelling.prefix
    try:
        old = [
            (left, right)
            for left, right in rules_of(b).merges
            if left + right.removeprefix(prefix) in a.row_by_key
            and left in a.row_by_key
            and right in a.row_by_key
        ]
        return old == rules_of(a).merges
    except NoEncoderError:
        return False


def _encoding_faults(comparison: RuleComparison, new: set[int], texts: Sequence[str]) -> list[str]:
    """Look for a text that changes although B uses no new token for it."""
    a = comparison.a
    b = comparison.b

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
