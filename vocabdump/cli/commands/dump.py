"""`vocabdump dump`."""

from typing import Any

import click

import vocabdump
from vocabdump.cli.command import Command
from vocabdump.cli.job import Job
from vocabdump.cli.options import (
    PATH,
    any_given,
    filter_options,
    filters_in,
    output_options,
    source_options,
)
from vocabdump.writers.output import DUMP_FORMATS

_EXAMPLES = (
    "dump Qwen/Qwen2.5-7B -o vocab.csv",
    "dump ./model --added",
    "dump model.gguf --only-script Thai --columns id,token,hex",
)


@click.command("dump", cls=Command, examples=_EXAMPLES)
@click.argument("source", type=PATH)
@click.option(
    "--limit", type=click.IntRange(min=0), metavar="N", help="Show only the first N tokens."
)
@output_options(DUMP_FORMATS)
@filter_options
@source_options
def command(source: str, limit: int | None, job: Job, **options: Any) -> None:
    """List every token of SOURCE with its exact bytes and text."""
    filters = filters_in(options)
    vocab = job.load(source)
    tokens = vocabdump.select(vocab, **filters) if any_given(filters) else vocab
    job.notes += tokens.notes
    job.limit = limit
    job.write_list(tokens)
