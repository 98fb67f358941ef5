from typing import Any

import click

from vocabdump.analysis.decode import READINGS, decode_arguments
from vocabdump.cli.console import read_input
from vocabdump.cli.job import start
from vocabdump.cli.options import TEXT, TakesNegativeNumbers, output_options, source_options
from vocabdump.reports.sequence import write_sequence
from vocabdump.writers.formats import LIST_FORMATS


@click.command("decode", cls=TakesNegativeNumbers)
@click.argument("source")
@click.argument("inputs", metavar="[INPUT]...", type=TEXT, nargs=-1)
@click.option("--as", "read_as", type=click.Choice(READINGS), help="What the input is. [default: by its form]")
@click.option("--skip-special", is_flag=True, help="Drop the special tokens, as tokenizers does.")
@output_options(LIST_FORMATS)
@source_options
def command(source: str, inputs: tuple[str, ...], read_as: str | None, skip_special: bool, **options: Any) -> None:
    """Show what ids or stored keys say. Without INPUT, read them from stdin.

    Lists, tensors, dicts with input_ids and escaped bytes can be pasted as they are.
    """
    with start(options, LIST_FORMATS) as job:
        vocab = job.load(source)
        arguments = list(inputs) or [read_input("the ids or keys")]
        write_sequence(job, decode_arguments(vocab, arguments, read_as, skip_special), vocab.name)
