"""`vocabdump ban`."""

from typing import get_args

import click
import orjson

import vocabdump
from vocabdump.analysis.ban import Consumer
from vocabdump.cli.job import Job, Loading
from vocabdump.cli.options import PATH, TEXT, examples, output_options, source_options
from vocabdump.cli.report_ban import ban_notes
from vocabdump.notes import plural

_EXAMPLES = examples(
    "ban Qwen/Qwen2.5-7B --script Han --for transformers -o ban.json",
    "ban ./model --chars — --for llama.cpp",
    "ban ./model --invert --script Latin,Common,Inherited",
)


@click.command("ban", epilog=_EXAMPLES)
@click.argument("source", type=PATH)
@click.option("--script", metavar="NAME", multiple=True, help="A Unicode script, such as Han.")
@click.option(
    "--range",
    "ranges",
    metavar="FROM-TO",
    multiple=True,
    help="Code points in hex, such as 4E00-9FFF.",
)
@click.option(
    "--chars", type=TEXT, multiple=True, help="These characters, as they are, with no escapes."
)
@click.option("--emoji", is_flag=True, help="Pictographs, but not digits.")
@click.option("--invert", is_flag=True, help="Ban every character except these.")
@click.option(
    "--for",
    "consumer",
    type=click.Choice(get_args(Consumer)),
    default="ids",
    help="The engine to write the list for. [default: ids]",
)
@output_options()
@source_options
def command(
    source: str,
    script: tuple[str, ...],
    ranges: tuple[str, ...],
    chars: tuple[str, ...],
    emoji: bool,
    invert: bool,
    consumer: Consumer,
    job: Job,
    loading: Loading,
) -> None:
    """List the token ids to ban, so that the model cannot write some characters.

    Each option can be repeated, and they add up. Notes on stderr say which other characters are
    lost.
    """
    vocab = job.load(source, loading)
    result = vocabdump.ban(
        vocab, script=script, ranges=ranges, chars=chars, emoji=emoji, invert=invert
    )
    document = result.for_consumer(consumer)
    ids = document["suppress_tokens"] if consumer == "transformers" else result.ids
    with job.output(plural(len(ids), "id")) as out:
        out.write(orjson.dumps(document, option=orjson.OPT_APPEND_NEWLINE))
    job.notes += ban_notes(vocab, result, consumer, invert)
