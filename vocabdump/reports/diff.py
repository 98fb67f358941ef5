"""The report of `diff`."""

from vocabdump.analysis.diff.tokens import CAVEAT, MEANINGS, Diff
from vocabdump.reports.layout import paragraph, shown
from vocabdump.vocab import Vocab
from vocabdump.writers.table import BOOLEANS, aligned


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
        counts += [("filler_a", result.filler_a, "unused entries, not compared"), ("filler_b", result.filler_b, "")]
    lines = [*paragraph(f"{result.verdict}: {MEANINGS[result.verdict]}."), ""]
    lines += aligned([[name, f"{count:,}", meaning] for name, count, meaning in counts], right=(1,))
    lines.append("")
    if (id := result.first_difference) is not None:
        lines += [f"The first id that differs is {id}:", f"  A  {_at(a, id)}", f"  B  {_at(b, id)}", ""]
    if result.flags and a._meta.typed_pieces != b._meta.typed_pieces:
        lines += paragraph("Converters type tokens that merely look special as CONTROL, which reads as special here.")
    return [*lines, CAVEAT]


def _at(vocab: Vocab, id: int) -> str:
    if id not in vocab:
        return "no token"
    token = vocab[id]
    flags = f"added, special {BOOLEANS[token.special]}" if token.added else token.kind
    return f"{shown(token).partition(' ')[2]} ({flags})"
