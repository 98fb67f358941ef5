"""`vocabdump encode`."""

import os

import click

import vocabdump
from vocabdump.cli.console import read_input
from vocabdump.cli.job import Job, Loading
from vocabdump.cli.options import (
    ONLY_ONCE,
    PATH,
    TEXT,
    TakesNegativeNumbers,
    encoder_options,
    encoding_option,
    examples,
    output_options,
    vs_option,
)
from vocabdump.corpus.texts import read_text
from vocabdump.notes import about
from vocabdump.writers.output import LIST_FORMATS

_EXAMPLES = examples(
    'encode Qwen/Qwen2.5-7B "你好, world"',
    'encode Qwen/Qwen2.5-7B "in 2025" --vs openai-community/gpt2',
    "encode model.gguf --file prompt.txt --add-special",
)


@click.command("encode", cls=TakesNegativeNumbers, epilog=_EXAMPLES)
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
    loading: Loading,
) -> None:
    """Show how the model's own tokenizer splits TEXT. Without TEXT, read it from stdin."""
    if text is not None and file is not None:
        raise click.UsageError("Give either TEXT or --file.")
    if others and job.format == "ids":
        raise click.UsageError("-f ids is for one vocabulary; leave out --vs.")
    if text is not None:
        job.warn_of_encoding(encoding)
    vocabs = job.load_several(source, others, loading)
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
        job.write_sequence(results[0], cuts=True)


def _compare(job: Job, names: list[str], results: list["vocabdump.Decoded"]) -> None:
    from vocabdump.cli.report_sequence import (
        comparison_document,
        comparison_lines,
        comparison_records,
    )

    for name, result in zip(names, results, strict=True):
        job.notes += [about(name, note) for note in result.notes]
    if job.format in ("table", "json") and job.columns is None:
        job.write_report(
            lambda: comparison_document(names, results), lambda: comparison_lines(names, results)
        )
    else:
        job.write_list(comparison_records(names, results))
