"""`vocabdump encode`."""

import os

import click

import vocabdump
from vocabdump.cli.console import read_input
from vocabdump.cli.job import Job, Loading
from vocabdump.cli.options import (
    PATH,
    TEXT,
    TakesNegativeNumbers,
    encoder_options,
    examples,
    output_options,
)
from vocabdump.corpus.texts import read_text
from vocabdump.writers.formats import LIST_FORMATS

_EXAMPLES = examples(
    'encode Qwen/Qwen2.5-7B "你好, world"', "encode model.gguf --file prompt.txt --add-special"
)


@click.command("encode", cls=TakesNegativeNumbers, epilog=_EXAMPLES)
@click.argument("source", type=PATH)
@click.argument("text", type=TEXT, required=False)
@click.option(
    "--file", type=PATH, metavar="FILE", help="Encode this file's exact content, in place of TEXT."
)
@click.option(
    "--add-special", is_flag=True, help="Add BOS and the like, as add_special_tokens=True does."
)
@output_options(LIST_FORMATS)
@encoder_options
def command(
    source: str, text: str | None, file: str | None, add_special: bool, job: Job, loading: Loading
) -> None:
    """Show how the model's own tokenizer splits TEXT. Without TEXT, read it from stdin."""
    if text is not None and file is not None:
        raise click.UsageError("Give either TEXT or --file.")
    vocab = job.load(source, loading)
    if text is None:
        text = read_input("the text") if file is None else read_text(file)
    elif os.path.isfile(text):
        job.notes.append(
            f"{text} was encoded as text, but it also names a file; --file encodes that file's "
            "content"
        )
    job.write_sequence(vocabdump.encode(vocab, text, add_special=add_special), cuts=True)
