"""The report of `count`: for each path, the vocabularies side by side."""

from collections.abc import Sequence

from vocabdump.analysis.count.result import Counts
from vocabdump.reports.layout import short_names
from vocabdump.terminal.columns import aligned
from vocabdump.terminal.screen import Styled
from vocabdump.text.display import printable

_BAR = 14


def count_lines(results: Sequence[Counts], paths: int) -> list[str]:
    """`results` has the paths of the first vocabulary, then those of the second."""
    groups = [
        (printable(results[place].file or ""), results[place::paths]) for place in range(paths)
    ]
    if paths > 1:
        totals = [
            sum(results[start + 1 : start + paths], results[start])
            for start in range(0, len(results), paths)
        ]
        groups.append(("all together", totals))
    names = short_names([counts.source for counts in groups[0][1]])
    rows = [["", "tokens", "", "to best", "bytes/token", "fragments"]]
    for _, group in groups:
        most = max(counts.tokens for counts in group)
        best = min((counts.tokens for counts in group if not counts.loss()), default=0)
        rows += (
            [
                f"  {name}",
                f"{counts.tokens:,}",
                "█" * round(_BAR * counts.tokens / (most or 1)),
                Styled("lossy", "warning")
                if counts.loss()
                else f"{counts.tokens / (best or 1):.2f}x",
                f"{counts.bytes_per_token or 0:.2f}",
                f"{counts.fragment_tokens / (counts.tokens or 1):.1%}",
            ]
            for name, counts in zip(names, group, strict=True)
        )
    if len(names) == 1:  # there is nothing to compare
        rows = [[row[0], row[1], *row[4:]] for row in rows]
    header, *lines = aligned(rows, right=(1, 3, 4, 5) if len(names) > 1 else (1, 2, 3))
    report = [header]
    for place, (file, group) in enumerate(groups):
        report += [
            f"{file}: {group[0].bytes:,} bytes",
            *lines[place * len(names) : (place + 1) * len(names)],
        ]
    return report
