from typing import Any

import click

from vocabdump.analysis.encode import encode
from vocabdump.cli.console import read_input
from vocabdump.cli.job import start
from vocabdump.cli.options import TEXT, TakesNegativeNumbers, output_options, source_options
from vocabdump.reports.sequence import write_sequence
from vocabdump.writers.formats import LIST_FORMATS


@click.command("encode", cls=TakesNegativeNumbers)
@click.argument("source")
@click.argument("text", type=TEXT, required=False)
@click.option("--add-special", is_flag=True, help="Add BOS and the like, as add_special_tokens=True does.")
@output_options(LIST_FORMATS)
@source_options
def command(source: str, text: str | None, add_special: bool, **options: Any) -> None:
    """Show how the model's own tokenizer splits TEXT. Without TEXT, read it from stdin."""
    with start(options, LIST_FORMATS) as job:
        vocab = job.load(source)
        encoded = encode(vocab, read_input("the text") if text is None else text, add_special=add_special)
        write_sequence(job, encoded, vocab.name)
