"""`search --characters`: a summary by script, or a row for each character."""

from collections import Counter
from collections.abc import Sequence
from typing import get_args

from vocabdump.analysis.characters import Coverage, Status, as_records, character_set, coverage
from vocabdump.cli.inputs import input_stream
from vocabdump.cli.job import Job
from vocabdump.cli.layout import headings, short_names
from vocabdump.corpus.texts import Piped
from vocabdump.terminal import aligned
from vocabdump.text.scripts import by_script
from vocabdump.vocab import Vocab


def compare_characters(
    job: Job,
    vocabs: list[Vocab],
    sets: Sequence[str],
    fields: Sequence[str],
    encoding: str | None,
    only_missing: bool,
) -> int:
    """Show which characters have a token in each vocabulary, and return the exit status."""
    given = [Piped(input_stream("the text")) if each == "-" else each for each in sets]
    characters, notes = character_set(given, fields, encoding)
    coverages = [coverage(vocab, characters) for vocab in vocabs]
    job.notes += notes + [note for each in coverages for note in each.notes]
    if job.wants_report and not only_missing:
        job.write_lines(_summary(characters, coverages))
    else:
        rows = as_records(characters, coverages, notes)
        if only_missing:
            rows[:] = [row for row in rows if row.status != "token"]
        job.write_list(rows)
    return 0 if any("token" in each.statuses for each in coverages) else 1


def _summary(characters: str, coverages: Sequence[Coverage]) -> list[str]:
    """Lay out a row for each script, with the columns of each vocabulary side by side."""
    groups = dict(sorted(by_script(characters).items(), key=lambda group: -len(group[1])))
    if len(groups) > 1:
        groups["all"] = characters
    titles = ["", ""]
    header = ["script", "characters"]
    rows = [[name, f"{len(group):,}"] for name, group in groups.items()]
    for name, each in zip(short_names([each.source for each in coverages]), coverages, strict=True):
        status_of = dict(zip(characters, each.statuses, strict=True))
        occurring = set(each.statuses)
        others = [status for status in (*get_args(Status)[1:], None) if status in occurring]
        titles += [name, "", *[""] * len(others)]
        header += ["token", "share", *(status or "not known" for status in others)]
        for row, group in zip(rows, groups.values(), strict=True):
            tally = Counter(map(status_of.__getitem__, group))
            row += [f"{tally['token']:,}", _share(tally["token"], len(group))]
            row += [f"{tally[status]:,}" for status in others]
    return aligned([headings(titles), headings(header), *rows], right=range(1, len(header)))


def _share(part: int, whole: int) -> str:
    """Write a percentage that is 0 only for none, and 100 only for all."""
    share = part / whole
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}"
