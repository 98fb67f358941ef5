"""`vocabdump ungarble`."""

import re
from typing import get_args

import click

import vocabdump
from vocabdump.analysis.ungarble import UngarbleAs, Ungarbled
from vocabdump.cli.command import Command
from vocabdump.cli.inputs import encoding_option, read_input
from vocabdump.cli.job import Job
from vocabdump.cli.options import TEXT, output_options
from vocabdump.paste.llama_cpp import ARROW
from vocabdump.terminal import aligned
from vocabdump.text.display import display, escape_match
from vocabdump.text.utf8 import loose_text
from vocabdump.writers.output import REPORT_FORMATS

_EXAMPLES = ("ungarble ä½łå¥½", "ungarble \"['Ġè', '¥¿', 'çĵľ']\"", "ungarble --reverse 你好")

# The result is running text, so line ends and tabs stay. Undecodable bytes, other controls and
# bidi controls are escaped.
_UNSAFE = re.compile(
    r"\r(?!\n)|[\0-\x08\v\f\x0e-\x1f\x7f-\x9f"
    r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\udc80-\udcff]"
)


@click.command("ungarble", cls=Command, examples=_EXAMPLES)
@click.argument("inputs", metavar="[INPUT]...", type=TEXT, nargs=-1)
@click.option("--reverse", is_flag=True, help="Spell text as a byte-level key.")
@click.option(
    "--as",
    "read_as",
    type=click.Choice(get_args(UngarbleAs)),
    help="What the input is. [default: detected]",
)
@encoding_option
@output_options(REPORT_FORMATS)
def command(
    inputs: tuple[str, ...],
    reverse: bool,
    read_as: UngarbleAs | None,
    encoding: str | None,
    job: Job,
) -> None:
    """Read garbled keys, escaped bytes, or text with garbled keys in it. Without INPUT, read stdin.

    No vocabulary is needed, and real text is left alone.
    """
    if inputs:
        job.warn_of_encoding(encoding)
    text = " ".join(inputs) if inputs else read_input("the garbled text", encoding, ARROW)
    result = vocabdump.ungarble(text, reverse=reverse, read_as=read_as)
    job.notes += [f"read as {result.reading}", *result.notes]
    job.write_report(result.to_dict, lambda: _ungarble_lines(result))


def _ungarble_lines(result: Ungarbled) -> list[str]:
    if result.vocab_entries:
        return aligned(
            [[str(id), f'"{display(data)}"'] for id, data in result.vocab_entries], right=[0]
        )
    return [_UNSAFE.sub(escape_match, loose_text(result.bytes))]
