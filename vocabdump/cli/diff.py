from collections.abc import Callable, Iterable

import click

import vocabdump
from vocabdump.analysis.diff.tokens import Diff
from vocabdump.cli.job import Job, Loading
from vocabdump.cli.options import output_options, source_options
from vocabdump.reports.diff import diff_lines
from vocabdump.text.spelling import SPELLINGS, SpellingName
from vocabdump.writers.formats import REPORT_FORMATS

_LISTS: dict[str, Callable[[Diff], Iterable[object]]] = {
    "moved": Diff.moved_tokens,
    "only-a": Diff.only_a_tokens,
    "only-b": Diff.only_b_tokens,
    "flags": Diff.flag_changes,
}


@click.command("diff")
@click.argument("a")
@click.argument("b")
@output_options(REPORT_FORMATS, lists=list(_LISTS))
@source_options
@click.option("--revision-b", metavar="REV", help="For B, in place of --revision.")
@click.option("--spelling-b", type=click.Choice(SPELLINGS), help="For B, in place of --spelling.")
def command(
    a: str,
    b: str,
    listed: str | None,
    revision_b: str | None,
    spelling_b: SpellingName | None,
    job: Job,
    loading: Loading,
) -> int:
    """Compare the vocabularies A and B by their bytes, whatever their formats.

    Exits with 1 if they differ. The report comes as table or json; the other formats are for --list.
    """
    for_b = loading | {"revision": revision_b or loading["revision"], "spelling": spelling_b or loading["spelling"]}
    first, second = job.load(a, loading), job.load(b, for_b)
    result = vocabdump.diff(first, second)
    if listed:
        job.write_list(_LISTS[listed](result))
    else:
        job.write_report(result.to_dict, lambda: diff_lines(first, second, result))
    return int(result.verdict != "identical")
