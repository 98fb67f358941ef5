"""`vocabdump decode`."""

import re
from typing import get_args

import click

import vocabdump
from vocabdump.analysis.decode import DecodeAs
from vocabdump.cli.command import Command
from vocabdump.cli.inputs import encoding_option, read_input
from vocabdump.cli.job import Job
from vocabdump.cli.options import PATH, TEXT, output_options, source_options
from vocabdump.cli.sequence import write_sequence
from vocabdump.paste.items import Arguments
from vocabdump.paste.llama_cpp import ARROW
from vocabdump.writers.output import LIST_FORMATS

# llama.cpp and whisper.cpp write each token's bytes as they are, beside its id.
_HAS_RAW_TOKENS = re.compile(rf'{ARROW.pattern}|(?:"id"|token_id"?)[:=] ?[0-9]', re.MULTILINE)
_EXAMPLES = (
    "decode openai-community/gpt2 30266 109",
    'decode ./model "tensor([[9707, 11]])"',
    "decode ./model < logprobs.json",
)


@click.command("decode", cls=Command, examples=_EXAMPLES)
@click.argument("source", type=PATH)
@click.argument("inputs", metavar="[INPUT]...", type=TEXT, nargs=-1)
@click.option(
    "--as",
    "read_as",
    type=click.Choice(get_args(DecodeAs)),
    help="What the input is. [default: detected]",
)
@click.option("--skip-special", is_flag=True, help="Drop the special tokens, as tokenizers does.")
@encoding_option
@output_options(LIST_FORMATS)
@source_options
def command(
    source: str,
    inputs: tuple[str, ...],
    read_as: DecodeAs | None,
    skip_special: bool,
    encoding: str | None,
    job: Job,
) -> None:
    """Turn ids or stored keys into text. Without INPUT, read them from stdin.

    Lists, tensors, dicts with input_ids and escaped bytes can be pasted as they are.
    """
    vocab = job.load(source)
    if inputs:
        job.warn_of_encoding(encoding)
    pasted = (
        Arguments(inputs) if inputs else read_input("the ids or keys", encoding, _HAS_RAW_TOKENS)
    )
    write_sequence(job, vocabdump.decode(vocab, pasted, read_as=read_as, skip_special=skip_special))
