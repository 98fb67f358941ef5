"""`vocabdump dump`."""

import click

import vocabdump
from vocabdump.cli.job import Job, Loading
from vocabdump.cli.options import (
    PATH,
    FilterOptions,
    any_given,
    examples,
    filter_options,
    output_options,
    source_options,
)
from vocabdump.writers.output import DUMP_FORMATS

_EXAMPLES = examples(
    "dump Qwen/Qwen2.5-7B -o vocab.csv",
    "dump ./model --added",
    "dump model.gguf --only-script Thai --columns id,token,hex",
)


@click.command("dump", epilog=_EXAMPLES)
@click.argument("source", type=PATH)
@click.option(
    "--limit", type=click.IntRange(min=0), metavar="N", help="Show only the first N tokens."
)
@output_options(DUMP_FORMATS)
@filter_options
@source_options
def command(
    source: str, limit: int | None, job: Job, filters: FilterOptions, loading: Loading
) -> None:
    """List every token of SOURCE with its exact bytes and text."""
    vocab = job.load(source, loading)
    tokens = vocabdump.select(vocab, **filters) if any_given(filters) else vocab
    job.limit = limit
    job.write_list(tokens)
