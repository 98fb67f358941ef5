"""`vocabdump diff`."""

from collections.abc import Callable
from typing import Any

import click

import vocabdump
from vocabdump.analysis.diff.diff import Diff
from vocabdump.cli.job import Job, Loading
from vocabdump.cli.options import PATH, encoder_options, encoding_option, examples, output_options
from vocabdump.cli.report_diff import diff_lines
from vocabdump.corpus.texts import read_text
from vocabdump.errors import VocabdumpError
from vocabdump.text.spelling import SPELLINGS, SpellingName
from vocabdump.vocab.records import Records
from vocabdump.writers.output import REPORT_FORMATS

_LISTS: dict[str, Callable[[Diff], Records[Any]]] = {
    "moved": Diff.moved_tokens,
    "reused": Diff.reused_tokens,
    "only-a": Diff.only_a_tokens,
    "only-b": Diff.only_b_tokens,
    "flags": Diff.flag_changes,
    "shared": Diff.shared_tokens,
    "unreachable": Diff.unreachable_tokens,
    "longer": Diff.longer_words,
}

_EXAMPLES = examples(
    "diff ./model model.gguf --strict",
    "diff ./model ./extended --extension --text sample.txt",
    "diff ./target ./draft --draft",
    "diff Qwen/Qwen2.5-7B ./extended --list only-b",
)


@click.command("diff", epilog=_EXAMPLES)
@click.argument("a", type=PATH)
@click.argument("b", type=PATH)
@click.option("--strict", is_flag=True, help="Exit with 1 if the rules differ too.")
@click.option(
    "--extension",
    is_flag=True,
    help="Exit with 0 only if B keeps A's tokens, and its new ones work.",
)
@click.option("--draft", is_flag=True, help="Say which engines accept B as a draft model for A.")
@click.option(
    "--text",
    "files",
    type=PATH,
    metavar="FILE",
    multiple=True,
    help="Report what changes in this text. Can be repeated.",
)
@encoding_option
@click.option("--quick", is_flag=True, help="Compare only the tokens.")
@output_options(REPORT_FORMATS, lists=list(_LISTS))
@encoder_options
@click.option("--revision-b", metavar="REV", help="Like --revision, but only for B.")
@click.option("--spelling-b", type=click.Choice(SPELLINGS), help="Like --spelling, but only for B.")
def command(
    a: str,
    b: str,
    strict: bool,
    extension: bool,
    draft: bool,
    files: tuple[str, ...],
    encoding: str | None,
    quick: bool,
    listed: str | None,
    revision_b: str | None,
    spelling_b: SpellingName | None,
    job: Job,
    loading: Loading,
) -> int:
    """Compare two tokenizers in any format: their tokens, and the rules that split text.

    Exits with 1 if the tokens differ. The report is a table or JSON; the other formats are for
    --list.
    """
    if quick and listed == "unreachable":
        raise VocabdumpError("--list unreachable must run the tokenizers", "leave out --quick")
    if quick and strict:
        raise VocabdumpError("--strict compares the rules, which --quick skips", "give only one")
    for_b = loading | {
        "revision": revision_b or loading["revision"],
        "spelling": spelling_b or loading["spelling"],
    }
    first, second = job.load_compared([(a, loading), (b, for_b)])
    needs_rules = listed in (None, "unreachable") or strict or extension
    texts = [read_text(file, encoding) for file in files]
    result = vocabdump.diff(
        first, second, quick=quick or not needs_rules, texts=texts, extension=extension, draft=draft
    )
    job.notes += result.notes
    if encoding and not files:
        job.warn("--encoding is ignored, because it is only for --text")
    if files and listed != "longer":
        if quick:
            job.warn("--text is ignored, because --quick compares only the tokens")
        elif listed and not (strict or extension):
            job.warn(f"--text is ignored, because it does not change --list {listed}")
    if listed:
        records = _LISTS[listed](result)
        job.notes += records.notes
        job.write_list(records)
    else:
        job.write_report(result.to_dict, lambda: diff_lines(first, second, result, files))
    is_refused = any((result.draft or {}).values())
    if extension:
        return int(bool(result.extension_faults) or is_refused)
    if draft and not strict:
        return int(is_refused)
    fails_strict = strict and bool(result.rules or result.unread)
    return int(result.verdict != "identical" or fails_strict or is_refused)
