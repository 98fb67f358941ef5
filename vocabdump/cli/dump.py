import click

import vocabdump
from vocabdump.cli.job import Job, Loading
from vocabdump.cli.options import Filters, filter_options, output_options, source_options
from vocabdump.writers.formats import DUMP_FORMATS


@click.command("dump")
@click.argument("source")
@output_options(DUMP_FORMATS)
@filter_options
@source_options
def command(source: str, job: Job, filters: Filters, loading: Loading) -> None:
    """List every token of SOURCE with its exact bytes and text."""
    vocab = job.load(source, loading)
    job.write_list(vocabdump.select(vocab, **filters) if {*filters.values()} - {False, None} else vocab)
