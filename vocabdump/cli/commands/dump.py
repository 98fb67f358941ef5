"""`vocabdump dump`."""

import click

import vocabdump
from vocabdump.analysis.select import Filters
from vocabdump.cli.command import Command
from vocabdump.cli.job import Job
from vocabdump.cli.options import PATH, filter_options, limit_option, output_options, source_options
from vocabdump.writers.output import DUMP_FORMATS

_EXAMPLES = (
    "dump Qwen/Qwen2.5-7B -o vocab.csv",
    "dump ./model --added",
    "dump model.gguf --only-script Thai --columns id,token,hex",
)


@click.command("dump", cls=Command, examples=_EXAMPLES)
@click.argument("source", type=PATH)
@limit_option
@output_options(DUMP_FORMATS)
@filter_options
@source_options
def command(source: str, filters: Filters, job: Job) -> None:
    """List every token of SOURCE with its exact bytes and text."""
    vocab = job.load(source)
    tokens = vocabdump.select(vocab, **filters._asdict()) if filters.are_given else vocab
    job.notes += tokens.notes
    job.write_list(tokens)
