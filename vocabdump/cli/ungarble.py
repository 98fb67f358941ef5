import re
from typing import Any

import click

from vocabdump.analysis.ungarble import READINGS, ungarble
from vocabdump.cli.console import read_input
from vocabdump.cli.job import start
from vocabdump.cli.options import TEXT, TakesNegativeNumbers, output_options
from vocabdump.text.display import escape_match
from vocabdump.text.utf8 import loose_text
from vocabdump.writers.formats import REPORT_FORMATS

# The result is running text, so lines and tabs stay. Stray bytes, controls and bidi controls are escaped.
_UNSAFE = re.compile(
    r"\r(?!\n)|[\0-\x08\v\f\x0e-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\udc80-\udcff]"
)


@click.command("ungarble", cls=TakesNegativeNumbers)
@click.argument("inputs", metavar="[INPUT]...", type=TEXT, nargs=-1)
@click.option("--reverse", is_flag=True, help="Spell text as a byte-level key.")
@click.option("--as", "read_as", type=click.Choice(READINGS), help="What the input is. [default: by its form]")
@output_options(REPORT_FORMATS)
def command(inputs: tuple[str, ...], reverse: bool, read_as: str | None, **options: Any) -> None:
    """Read garbled keys, escaped bytes, or text with stray keys in it. Without INPUT, read stdin.

    No vocabulary is needed, and real text is left alone.
    """
    with start(options, REPORT_FORMATS) as job:
        text = " ".join(inputs) if inputs else read_input("the garbled text")
        result = ungarble(text, reverse=reverse, read_as=read_as)
        job.notes += [f"read as {result.reading}", *result.notes]
        job.write_report(result.to_dict, lambda: [_UNSAFE.sub(escape_match, loose_text(result.bytes))])
