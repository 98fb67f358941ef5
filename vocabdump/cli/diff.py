from typing import Any

import click

from vocabdump.analysis.diff import Diff, diff
from vocabdump.cli.job import Job, start
from vocabdump.cli.options import output_options, source_options
from vocabdump.reports.diff import diff_lines
from vocabdump.text.spelling import SPELLINGS
from vocabdump.vocab.columns import Extra
from vocabdump.writers.formats import DUMP_FORMATS, REPORT_FORMATS


@click.command("diff")
@click.argument("a")
@click.argument("b")
@click.option(
    "--list",
    "listed",
    type=click.Choice(["moved", "only-a", "only-b", "flags"]),
    help="Give these tokens, not the report.",
)
@output_options(DUMP_FORMATS)
@source_options
@click.option("--revision-b", metavar="REV", help="For B, in place of --revision.")
@click.option("--spelling-b", type=click.Choice(SPELLINGS), help="For B, in place of --spelling.")
def command(a: str, b: str, listed: str | None, revision_b: str | None, spelling_b: str | None, **options: Any) -> int:
    """Compare the vocabularies A and B by their bytes, whatever their formats.

    Exits with 1 if they differ. The report comes as table or json; the other formats are for --list.
    """
    with start(options, DUMP_FORMATS if listed else REPORT_FORMATS) as job:
        first, second = job.load(a), job.load(b, revision=revision_b, spelling=spelling_b)
        result = diff(first, second)
        if listed:
            _write_list(job, result, listed, b if listed == "only-b" else a)
        else:
            job.write_report(result.to_dict, lambda: diff_lines(first, second, result))
    return int(result.verdict != "identical")


def _write_list(job: Job, result: Diff, listed: str, source: str) -> None:
    rows = result.rows
    if listed == "only-a":
        job.write_tokens(rows.a.take(rows.only_a), source)
    elif listed == "only-b":
        job.write_tokens(rows.b.take(rows.only_b), source)
    else:
        pairs = rows.moved if listed == "moved" else rows.flags
        in_b = rows.b.take([row for _, row in pairs])
        extra = {"id_b": Extra("int", in_b.ids)}
        if listed == "flags":
            extra |= {"added_b": Extra("bool", in_b.added), "special_b": Extra("bool", in_b.special)}
        job.write_tokens(rows.a.take([row for row, _ in pairs]), source, extra)
