import click

import vocabdump
from vocabdump.cli.console import read_input
from vocabdump.cli.job import Job, Loading
from vocabdump.cli.options import TEXT, TakesNegativeNumbers, output_options, source_options
from vocabdump.writers.formats import LIST_FORMATS


@click.command("encode", cls=TakesNegativeNumbers)
@click.argument("source")
@click.argument("text", type=TEXT, required=False)
@click.option("--add-special", is_flag=True, help="Add BOS and the like, as add_special_tokens=True does.")
@output_options(LIST_FORMATS)
@source_options
def command(source: str, text: str | None, add_special: bool, job: Job, loading: Loading) -> None:
    """Show how the model's own tokenizer splits TEXT. Without TEXT, read it from stdin."""
    vocab = job.load(source, loading)
    job.write_sequence(
        vocabdump.encode(vocab, read_input("the text") if text is None else text, add_special=add_special)
    )
