"""The report of `diff`."""

from vocabdump.analysis.diff.result import Diff, meaning
from vocabdump.reports.layout import by_reason, paragraph, shown
from vocabdump.terminal.columns import aligned
from vocabdump.terminal.screen import paint
from vocabdump.vocab import Vocab
from vocabdump.writers.table import BOOLEANS


def diff_lines(a: Vocab, b: Vocab, result: Diff) -> list[str]:
    counts = [
        ("same", result.same, "the same bytes at the same id"),
        ("moved", result.moved, "the same bytes at another id"),
        ("only_a", result.only_a, "bytes that B lacks"),
        ("only_b", result.only_b, "bytes that A lacks"),
        ("reused", result.reused, "ids that stand for other bytes in B"),
        ("flags", result.flags, "tokens whose `added` or `special` changed"),
    ]
    if result.filler_a or result.filler_b:
        counts += [
            ("filler_a", result.filler_a, "unused entries, not compared"),
            ("filler_b", result.filler_b, ""),
        ]
    sentence = meaning(result)
    lines = [paint(f"{sentence[0].upper()}{sentence[1:]}.", "heading"), ""]
    for rule in result.rules:
        lines += [
            paint(rule.what, "warning"),
            *paragraph(rule.a, "  A  "),
            *paragraph(rule.b, "  B  "),
        ]
    lines += [*[""] * bool(result.rules), f"Tokens: {result.verdict}"]
    shown_counts = [
        [f"  {name}", f"{count:,}", words]
        for name, count, words in counts
        if count or name == "same"
    ]
    lines += aligned(shown_counts, right=(1,))
    if (id := result.first_difference) is not None:
        lines += [f"The first id that differs is {id}:", f"  A  {_at(a, id)}", f"  B  {_at(b, id)}"]
    if result.flags and a.facts.typed_pieces != b.facts.typed_pieces:
        lines += paragraph(
            "Converters type tokens that merely look special as CONTROL, which reads as special "
            "here."
        )
    return (
        lines + [""] * bool(result.not_compared) + by_reason("Not compared:", result.not_compared)
    )


def _at(vocab: Vocab, id: int) -> str:
    if id not in vocab:
        return "no token"
    token = vocab[id]
    flags = f"added, special {BOOLEANS[token.special]}" if token.added else token.kind
    return f"{shown(token).partition(' ')[2]} ({flags})"
