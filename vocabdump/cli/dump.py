from typing import Any

import click

from vocabdump.cli.job import start
from vocabdump.cli.options import filter_options, output_options, source_options
from vocabdump.writers.formats import DUMP_FORMATS


@click.command("dump")
@click.argument("source")
@output_options(DUMP_FORMATS)
@filter_options
@source_options
def command(source: str, **options: Any) -> None:
    """List every token of SOURCE with its exact bytes and text."""
    with start(options, DUMP_FORMATS) as job:
        vocab = job.load(source)
        job.write_tokens(job.filtered(vocab), vocab.name)
