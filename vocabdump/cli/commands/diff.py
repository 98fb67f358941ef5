"""`vocabdump diff`."""

from collections.abc import Callable, Iterable

import click

import vocabdump
from vocabdump.analysis.diff.result import Diff
from vocabdump.cli.job import Job, Loading
from vocabdump.cli.options import PATH, encoder_options, examples, output_options
from vocabdump.corpus.texts import read_text
from vocabdump.reports.diff import diff_lines
from vocabdump.text.spelling import SPELLINGS, SpellingName
from vocabdump.writers.formats import REPORT_FORMATS

_LISTS: dict[str, Callable[[Diff], Iterable[object]]] = {
    "moved": Diff.moved_tokens,
    "reused": Diff.reused_tokens,
    "only-a": Diff.only_a_tokens,
    "only-b": Diff.only_b_tokens,
    "flags": Diff.flag_changes,
}

_EXAMPLES = examples(
    "diff ./model model.gguf --strict", "diff Qwen/Qwen2.5-7B ./extended --list only-b"
)


@click.command("diff", epilog=_EXAMPLES)
@click.argument("a", type=PATH)
@click.argument("b", type=PATH)
@click.option("--strict", is_flag=True, help="Exit with 1 if the rules differ too.")
@click.option(
    "--text",
    "files",
    type=PATH,
    metavar="FILE",
    multiple=True,
    help="Encode this text of your own with both too.",
)
@click.option("--quick", is_flag=True, help="Compare the tokens only.")
@output_options(REPORT_FORMATS, lists=list(_LISTS))
@encoder_options
@click.option("--revision-b", metavar="REV", help="For B, in place of --revision.")
@click.option("--spelling-b", type=click.Choice(SPELLINGS), help="For B, in place of --spelling.")
def command(
    a: str,
    b: str,
    strict: bool,
    files: tuple[str, ...],
    quick: bool,
    listed: str | None,
    revision_b: str | None,
    spelling_b: SpellingName | None,
    job: Job,
    loading: Loading,
) -> int:
    """Compare the vocabularies A and B, whatever their formats: the tokens, and the rules that split text.

    Exits with 1 if the tokens differ. The report comes as table or json; the other formats are for --list.
    """
    for_b = loading | {
        "revision": revision_b or loading["revision"],
        "spelling": spelling_b or loading["spelling"],
    }
    first, second = job.load(a, loading), job.load(b, for_b)
    result = vocabdump.diff(
        first, second, quick=quick or bool(listed and not strict), texts=map(read_text, files)
    )
    if quick:
        ignored = ["--strict"] * strict + ["--text"] * bool(files)
        job.notes += (
            f"warning: {flag} is ignored, because --quick compares tokens only" for flag in ignored
        )
    if listed:
        job.write_list(_LISTS[listed](result))
    else:
        job.write_report(result.to_dict, lambda: diff_lines(first, second, result))
    return int(result.verdict != "identical" or (strict and bool(result.rules)))
