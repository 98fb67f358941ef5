"""The report of `count`: for each path, the vocabularies side by side."""

from collections.abc import Sequence

from vocabdump.analysis.count.result import Counts
from vocabdump.cli.layout import short_names
from vocabdump.notes import plural
from vocabdump.terminal import Styled, aligned
from vocabdump.text.display import printable

_BAR = 14
_HEADER_OF_ONE = ["", "tokens", "bytes/token", "fragments"]
_HEADER_OF_SEVERAL = ["", "tokens", "", "vs best", "bytes/token", "fragments"]


def count_lines(results: Sequence[Counts], paths: int) -> list[str]:
    """Lay out the counts. `results` has all paths of one vocabulary, then all of the next."""
    groups = _by_path(results, paths)
    names = short_names([counts.source for counts in results[::paths]])
    compares = len(names) > 1
    has_records = results[0].records is not None
    header = _HEADER_OF_SEVERAL if compares else _HEADER_OF_ONE
    rows = [header + ["median", "p95", "max"] * has_records]
    for _, group in groups:
        for name, counts in zip(names, group, strict=True):
            comparison = _comparison(counts, group) if compares else []
            rows.append([f"  {name}", f"{counts.tokens:,}", *comparison, *_ratios(counts)])
            if has_records:
                lengths = (counts.median_length, counts.p95_length, counts.max_length)
                rows[-1] += ["-" if length is None else f"{length:,}" for length in lengths]
    first, *lines = aligned(rows, right=[place for place, title in enumerate(rows[0]) if title])

    report = [first]
    for place, (file, group) in enumerate(groups):
        sizes = [] if group[0].records is None else [plural(group[0].records, "record")]
        if len({counts.bytes for counts in group}) == 1:  # chats differ with the template
            sizes.append(f"{group[0].bytes:,} bytes")
        report.append(f"{file}: {', '.join(sizes)}")
        report += lines[place * len(names) : (place + 1) * len(names)]
    return report


def _by_path(results: Sequence[Counts], paths: int) -> list[tuple[str, Sequence[Counts]]]:
    """Group the results by their path. Several paths also get a group of totals."""
    groups = [
        (printable(results[place].file or ""), results[place::paths]) for place in range(paths)
    ]
    if paths > 1:
        starts = range(0, len(results), paths)
        totals = [sum(results[start + 1 : start + paths], results[start]) for start in starts]
        groups.append(("total", totals))
    return groups


def _comparison(counts: Counts, group: Sequence[Counts]) -> list[str]:
    """Make the bar, and the ratio to the vocabulary that needs the fewest tokens."""
    most = max(each.tokens for each in group)
    bar = "█" * round(_BAR * counts.tokens / (most or 1))
    if counts.loss():
        return [bar, Styled("lossy", "warning")]
    fewest = min(each.tokens for each in group if not each.loss())
    return [bar, f"{counts.tokens / (fewest or 1):.2f}x"]


def _ratios(counts: Counts) -> list[str]:
    fragments = counts.fragment_tokens / (counts.tokens or 1)
    return [f"{counts.bytes_per_token or 0:.2f}", f"{fragments:.1%}"]
