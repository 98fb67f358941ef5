"""`vocabdump count`."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import click

import vocabdump
from vocabdump.cli.console import input_stream
from vocabdump.cli.job import Job, Loading
from vocabdump.cli.options import PATH, encoder_options, examples, output_options, vs_option
from vocabdump.corpus.files import size_of
from vocabdump.corpus.texts import blocks_of
from vocabdump.reports.count import count_lines
from vocabdump.writers.formats import LIST_FORMATS

_LISTS = ("used", "unused", "broken", "split-words")
_STDIN = "-"

_EXAMPLES = examples(
    "count Qwen/Qwen2.5-7B zh.txt src/ --vs openai-community/gpt2",
    "count ./model corpus.jsonl.gz --field text --list unused",
)


@click.command("count", epilog=_EXAMPLES)
@click.argument("source", type=PATH)
@click.argument("paths", type=PATH, metavar="[PATH]...", nargs=-1)
@vs_option
@click.option(
    "--field", metavar="NAME", help="The field that holds the text, in JSON Lines and Parquet."
)
@output_options(LIST_FORMATS, lists=_LISTS)
@encoder_options
def command(
    source: str,
    paths: tuple[str, ...],
    others: tuple[str, ...],
    field: str | None,
    listed: str | None,
    job: Job,
    loading: Loading,
) -> None:
    """Count the tokens of your own text. A PATH is a file or a folder; without one, read stdin."""
    if listed and others:
        raise click.UsageError("--list is for one vocabulary; leave out --vs.")
    paths = paths or (_STDIN,)
    if paths.count(_STDIN) > 1:
        raise click.UsageError("Standard input (-) can be given only once.")
    pipes = [path for path in paths if path == _STDIN or size_of(path) is None]
    # All are read first, so that a wrong name shows at once.
    vocabs = job.load_several(source, others, loading)
    results = []
    with ExitStack() as stack:
        copies = dict(_copied(pipes, stack)) if others else {}
        while vocabs:
            vocab = vocabs.pop(0)  # or all the encoders would stay in memory
            for path in paths:
                given = copies.get(path) or (
                    input_stream("the text") if path == _STDIN else Path(path)
                )
                counts = vocabdump.count(
                    vocab,
                    given,
                    field=field,
                    broken=listed == "broken",
                    split_words=listed == "split-words",
                )
                results.append(replace(counts, file=path))
    job.notes += (note for counts in results for note in counts.notes)
    if listed:
        records = getattr(sum(results[1:], results[0]), listed.replace("-", "_"))(vocab)
        job.notes += records.notes
        job.write_list(records)
    elif job.format == "table" and job.columns is None:
        job.write_report(list, lambda: count_lines(results, len(paths)))
    else:
        job.write_list(results)


def _copied(pipes: list[str], stack: ExitStack) -> Iterator[tuple[str, Path]]:
    """Copy each pipe to a temporary file, so that several vocabularies can read it."""
    for pipe in pipes:
        folder = stack.enter_context(TemporaryDirectory(prefix="vocabdump-"))
        copy = Path(folder, "stdin" if pipe == _STDIN else "pipe")
        with copy.open("wb") as out:
            if pipe == _STDIN:
                out.writelines(blocks_of(input_stream("the text")))
            else:
                with open(pipe, "rb") as stream:
                    out.writelines(blocks_of(stream))
        yield pipe, copy
