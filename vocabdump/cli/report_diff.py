"""The report of `diff`."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from vocabdump.analysis.diff.diff import Diff, meaning
from vocabdump.analysis.diff.draft import ENGINES, UNKNOWN
from vocabdump.cli.layout import by_reason, paragraph, quoted_text, separated, shown
from vocabdump.notes import first_few, plural
from vocabdump.terminal import BOOLEANS, aligned, paint
from vocabdump.text.display import printable
from vocabdump.vocab import Vocab

_COUNTS = {
    "same": "the same bytes at the same id",
    "moved": "the same bytes at another id",
    "only_a": "tokens that only A has",
    "only_b": "tokens that only B has",
    "reused": "ids that stand for other bytes in B",
    "flags": "tokens whose `added` or `special` changed",
    "filler_a": "placeholder tokens of A, not compared",
    "filler_b": "placeholder tokens of B, not compared",
}
_NAMED = 8
_CONTEXT = 2  # pieces that are shown before the first one that changes
_PIECES = 16


def diff_lines(a: Vocab, b: Vocab, result: Diff, files: Sequence[str]) -> list[str]:
    return separated(
        [
            _draft(result.draft) if result.draft else [],
            _answer(result),
            _own_text(result.own_text, files) if result.own_text else [],
            _dead_tokens(result),
            _rules(result),
            _tokens(a, b, result),
            by_reason("Not compared:", result.not_compared),
        ]
    )


def _answer(result: Diff) -> list[str]:
    faults = result.extension_faults
    if faults is None:
        sentence = meaning(result)
        return [
            paint(line, "heading") for line in paragraph(f"{sentence[0].upper()}{sentence[1:]}.")
        ]
    if not faults:
        return _passed_extension(result)
    lines = [paint("B fails as an extension of A:", "error")]
    for fault in faults:
        lines += paragraph(fault, "  - ")
    return lines


def _passed_extension(result: Diff) -> list[str]:
    """Say what was tested."""
    adds = plural(result.only_b, "token")
    tested = (
        "Each new token comes from its own text and decodes to it. Text still reaches A's tokens."
    )
    if result.own_text:
        saved = 1 - result.own_text["tokens_b"] / (result.own_text["tokens_a"] or 1)
        tested += (
            f" Your text got {saved:.1%} shorter."
            if saved > 0
            else " Your text is as long as before."
        )
    else:
        tested += " Whether your text gets shorter was not tested; --text does that."
    return [paint(f"B keeps A's tokens and ids, and adds {adds}.", "good"), *paragraph(tested)]


def _draft(refusals: dict[str, str | None]) -> list[str]:
    lines = [paint("B as a draft model for A:", "heading")]
    for engine, reason in refusals.items():
        verdict = reason or "accepts the pair"
        if reason and not reason.startswith(UNKNOWN):
            verdict = f"not accepted: {reason}"
        lines += paragraph(verdict, f"  {ENGINES[engine]:<19}")
    return lines


def _own_text(found: dict[str, Any], files: Sequence[str]) -> list[str]:
    ours = found["tokens_a"]
    theirs = found["tokens_b"]
    change = f" ({theirs / ours - 1:+.1%})" if ours and ours != theirs else ""
    lines = [paint("Your text", "heading")]
    lines += paragraph(
        f"{found['lines_changed']:,} of {plural(found['lines'], 'line')} are split differently. "
        f"The text is {plural(ours, 'token')} in A and {theirs:,} in B{change}."
        + (" --list longer gives the words that take more." if theirs > ours else ""),
        "  ",
    )
    for example in found["examples"]:
        where = f" of {printable(files[example['input']])}" if len(files) > 1 else ""
        lines.append(f"  line {example['line']:,}{where}:")
        pairs = zip_longest(example["pieces_a"], example["pieces_b"])
        first = next((place for place, (one, other) in enumerate(pairs) if one != other), 0)
        start = max(first - _CONTEXT, 0)
        lines.append(f"    A  {_excerpt(example['pieces_a'], start)}")
        lines.append(f"    B  {_excerpt(example['pieces_b'], start)}")
    return lines


def _excerpt(pieces: list[str], start: int) -> str:
    """Show the pieces of a line from where it changes."""
    before = "..." if start else ""
    after = "..." if len(pieces) > start + _PIECES else ""
    joined = paint("|", "cut").join(pieces[start : start + _PIECES])
    return f'{before}"{joined}"{after}'


def _dead_tokens(result: Diff) -> list[str]:
    dead = [each.token for each in result.lost if each.which == "new"]
    if not dead:
        return []
    names = first_few(dead, _NAMED, shown)
    return [
        paint("New tokens that text does not reach", "warning"),
        *paragraph(f"{names}. --list unreachable gives the causes.", "  "),
    ]


def _rules(result: Diff) -> list[str]:
    lines = []
    for rule in result.rules:
        lines.append(paint(rule.what, "warning"))
        lines += paragraph(rule.a, "  A  ")
        lines += paragraph(rule.b, "  B  ")
    return lines


def _tokens(a: Vocab, b: Vocab, result: Diff) -> list[str]:
    rows = [
        [f"  {name}", f"{getattr(result, name):,}", words]
        for name, words in _COUNTS.items()
        if getattr(result, name)
    ]
    lines = [f"Tokens: {result.verdict}", *aligned(rows, right=(1,))]
    id = result.first_difference
    if id is not None:
        lines += [f"The first id that differs is {id}:", f"  A  {_at(a, id)}", f"  B  {_at(b, id)}"]
    if result.flags and a.facts.typed_pieces != b.facts.typed_pieces:
        lines += paragraph(
            "Converters give the type CONTROL to every token that looks special. Here that counts "
            "as special."
        )
    return lines


def _at(vocab: Vocab, id: int) -> str:
    if id not in vocab:
        return "no token"
    token = vocab[id]
    flags = f"added, special {BOOLEANS[token.special]}" if token.added else token.kind
    return f"{quoted_text(token)} ({flags})"
