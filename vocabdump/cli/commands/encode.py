"""`vocabdump encode`."""

import os
from collections.abc import Sequence

import click

import vocabdump
from vocabdump.analysis.sequence import Decoded
from vocabdump.cli.command import Command
from vocabdump.cli.inputs import encoding_option, read_input
from vocabdump.cli.job import Job
from vocabdump.cli.layout import short_names
from vocabdump.cli.options import ONLY_ONCE, PATH, TEXT, encoder_options, output_options, vs_option
from vocabdump.cli.sequence import write_sequence
from vocabdump.corpus.texts import read_text
from vocabdump.notes import about, plural
from vocabdump.terminal import aligned, paint, paint_undecodable, width
from vocabdump.text.display import printable
from vocabdump.vocab import Record, Records, Token
from vocabdump.vocab.records import column, token_text
from vocabdump.writers.output import LIST_FORMATS

_EXAMPLES = (
    'encode Qwen/Qwen2.5-7B "你好, world"',
    'encode Qwen/Qwen2.5-7B "in 2025" --vs openai-community/gpt2',
    "encode model.gguf --file prompt.txt --add-special",
)


@click.command("encode", cls=Command, examples=_EXAMPLES)
@click.argument("source", type=PATH)
@click.argument("text", type=TEXT, required=False)
@click.option(
    "--file",
    type=PATH,
    metavar="FILE",
    help="Encode this file's exact content, instead of TEXT.",
    **ONLY_ONCE,
)
@encoding_option
@vs_option
@click.option(
    "--add-special", is_flag=True, help="Add BOS and EOS, as add_special_tokens=True does."
)
@output_options(LIST_FORMATS)
@encoder_options
def command(
    source: str,
    text: str | None,
    file: str | None,
    encoding: str | None,
    others: tuple[str, ...],
    add_special: bool,
    job: Job,
) -> None:
    """Show how the model's own tokenizer splits TEXT. Without TEXT, read it from stdin."""
    if text is not None and file is not None:
        raise click.UsageError("Give either TEXT or --file.")
    if others and job.format == "ids":
        raise click.UsageError("-f ids is for one vocabulary; leave out --vs.")
    if text is not None:
        job.warn_of_encoding(encoding)
    vocabs = job.load_several(source, others)
    if file is not None:
        text = read_text(file, encoding)
    elif text is None:
        text = read_input("the text", encoding)
    elif os.path.isfile(text):
        job.notes.append(
            f"{text} was encoded as text, but it also names a file; --file encodes that file's "
            "content"
        )
    results = [vocabdump.encode(vocab, text, add_special=add_special) for vocab in vocabs]
    if others:
        _compare(job, [vocab.name for vocab in vocabs], results)
    else:
        write_sequence(job, results[0], cuts=True)


class SourceToken(Record):
    """A token, with the vocabulary that it comes from."""

    token: Token
    text: str | None = token_text()
    source: str = column("text", value=lambda each: printable(each.source))


def _compare(job: Job, names: list[str], results: list[Decoded]) -> None:
    pairs = list(zip(names, results, strict=True))
    job.notes += [about(name, note) for name, result in pairs for note in result.notes]
    if job.format in ("table", "json") and job.columns is None:
        job.write_report(
            lambda: [{"source": name, **result.to_dict()} for name, result in pairs],
            lambda: _comparison_lines(names, results),
        )
    else:
        rows = (SourceToken(token, name) for name, result in pairs for token in result.tokens)
        job.write_list(Records(rows, "", SourceToken))


def _comparison_lines(names: Sequence[str], results: Sequence[Decoded]) -> list[str]:
    """Give each vocabulary a line with its count and its cuts. The text is never shortened."""
    counts = [
        [name, plural(len(result.tokens), "token")]
        for name, result in zip(short_names(names), results, strict=True)
    ]
    starts = aligned(counts)
    room = max(map(width, starts))
    lines = []
    for start, result in zip(starts, results, strict=True):
        pieces = [paint_undecodable(token.display) for token in result.tokens]
        padding = " " * (room - width(start))
        lines.append(f'{start}{padding}  "{paint("|", "cut").join(pieces)}"')
    return lines
