"""`vocabdump explain`."""

from typing import get_args

import click

import vocabdump
from vocabdump.analysis.explain import ExplainAs
from vocabdump.cli.job import Job, Loading
from vocabdump.cli.options import (
    PATH,
    TEXT,
    TakesNegativeNumbers,
    encoder_options,
    examples,
    output_options,
)
from vocabdump.cli.report_explain import explain_lines
from vocabdump.writers.output import REPORT_FORMATS

_EXAMPLES = examples("explain Qwen/Qwen2.5-7B 你好", "explain openai-community/gpt2 30266")


@click.command("explain", cls=TakesNegativeNumbers, epilog=_EXAMPLES)
@click.argument("source", type=PATH)
@click.argument("token", type=TEXT)
@click.option(
    "--as",
    "read_as",
    type=click.Choice(get_args(ExplainAs)),
    help="What TOKEN is. [default: detected]",
)
@output_options(REPORT_FORMATS)
@encoder_options
def command(source: str, token: str, read_as: ExplainAs | None, job: Job, loading: Loading) -> int:
    """Show how TOKEN is built, what is built from it, and whether its own text reaches it.

    TOKEN is an id, a text or a stored key. Exits with 1 if the text is not a single token.
    """
    vocab = job.load(source, loading)
    result = vocabdump.explain(vocab, token, read_as=read_as)
    job.notes += result.notes
    job.write_report(result.to_dict, lambda: explain_lines(vocab, result))
    return int(result.token is None)
