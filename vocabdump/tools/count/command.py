"""`vocabdump count`: its options, and its report."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, Literal

import click

import vocabdump
from vocabdump.cli.command import Command
from vocabdump.cli.inputs import encoding_option, field_option, input_stream
from vocabdump.cli.job import Job
from vocabdump.cli.layout import short_names
from vocabdump.cli.options import PATH, encoder_options, output_options, vs_option
from vocabdump.corpus.folders import size_of
from vocabdump.corpus.texts import Piped, blocks_of
from vocabdump.errors import VocabdumpError
from vocabdump.notes import plural
from vocabdump.sources import inputs
from vocabdump.terminal import Styled, aligned
from vocabdump.text.display import printable
from vocabdump.tokenizer.templates.render import need_template
from vocabdump.tools.count.count import unused_pattern
from vocabdump.tools.count.result import BrokenCharacter, Counts, Length, SplitWord, Unused, Used
from vocabdump.writers.output import LIST_FORMATS

_LISTS: dict[str, type] = {
    "used": Used,
    "unused": Unused,
    "broken": BrokenCharacter,
    "split-words": SplitWord,
    "lengths": Length,
}
_STDIN = "-"
_EXAMPLES = (
    "count Qwen/Qwen2.5-7B zh.txt src/ --vs openai-community/gpt2",
    "count ./model alpaca.json --field instruction --field output",
    "count ./model chats.jsonl --chat --list lengths",
    "count ./model corpus.txt --encoding gbk --list unused",
)

_BAR = 14
_HEADER_OF_ONE = ["", "tokens", "bytes/token", "fragments"]
_HEADER_OF_SEVERAL = ["", "tokens", "", "vs best", "bytes/token", "fragments"]


@click.command("count", cls=Command, examples=_EXAMPLES, report_formats=LIST_FORMATS)
@click.argument("source", type=PATH)
@click.argument("paths", type=PATH, metavar="[PATH]...", nargs=-1)
@vs_option
@field_option
@click.option(
    "--chat", is_flag=True, help="Apply the chat template to the field, by default messages."
)
@click.option(
    "--exclude",
    metavar="GLOB",
    multiple=True,
    help="Leave out the files and folders that match. Can be repeated.",
)
@click.option(
    "--as", "read_as", type=click.Choice(["text"]), help="Count a data file as it is, as one text."
)
@encoding_option
@output_options(lists=list(_LISTS))
@encoder_options
def command(
    source: str,
    paths: tuple[str, ...],
    others: tuple[str, ...],
    field: tuple[str, ...],
    chat: bool,
    exclude: tuple[str, ...],
    read_as: Literal["text"] | None,
    encoding: str | None,
    listed: str | None,
    job: Job,
) -> None:
    """Count the tokens of your own text. A PATH is a file or a folder. Without one, read stdin."""
    if listed and others:
        raise click.UsageError("--list is for one vocabulary; leave out --vs.")
    if listed == "lengths" and not (field or chat):
        raise click.UsageError("--list lengths is about records; add --field.")
    paths = paths or (_STDIN,)
    if paths.count(_STDIN) > 1:
        raise click.UsageError("Standard input (-) can be given only once.")

    # Everything that can be wrong is checked before the counting, which may take hours.
    pipes = [path for path in paths if path == _STDIN or size_of(path) is None]
    vocabs = job.load_several(source, others)
    if chat:
        for vocab in vocabs:
            need_template(vocab)
    _protect_inputs(job.path, paths)
    job.check_list_output(_LISTS[listed] if listed else Counts)

    count = partial(
        vocabdump.count,
        field=field,
        chat=chat,
        exclude=exclude,
        read_as=read_as,
        encoding=encoding,
        broken=listed == "broken",
        split_words=listed == "split-words",
    )
    results: list[Counts] = []
    with ExitStack() as stack:
        copies = {pipe: _copy_of(pipe, stack) for pipe in pipes if others}
        while vocabs:
            vocab = vocabs.pop(0)  # or all the encoders would stay in memory
            for path in paths:
                counts = count(vocab, _opened(path, copies.get(path)))
                results.append(replace(counts, file=path))

    job.notes += (note for counts in results for note in counts.notes)
    for note in map(unused_pattern, exclude):  # a pattern need match in only one of the paths
        if not all(note in counts.notes for counts in results):
            job.notes = [other for other in job.notes if other != note]
    _write(results, vocab, len(paths), listed, job)


def _protect_inputs(output: str | None, paths: Sequence[str]) -> None:
    """Mark the output as an input, if it is one of the paths or lies in one."""
    if output is None or not os.path.isfile(output):
        return
    for path in paths:
        if os.path.isdir(path):
            if Path(output).resolve().is_relative_to(Path(path).resolve()):
                inputs.remember(output)
        elif path != _STDIN:
            inputs.remember(path)


def _copy_of(pipe: str, stack: ExitStack) -> BinaryIO:
    """Copy a pipe, so that several vocabularies can read it.

    The system removes the copy when this process ends, even if it is killed.
    """
    stream = input_stream("the text") if pipe == _STDIN else stack.enter_context(open(pipe, "rb"))  # noqa: SIM115
    try:
        copy = stack.enter_context(TemporaryFile())  # noqa: SIM115
        copy.writelines(blocks_of(stream))
        copy.flush()
    except OSError as error:
        raise VocabdumpError(
            "--vs needs a copy of the piped text in the temporary folder, which cannot be "
            f"written ({error.strerror})",
            "free some space, set TMPDIR to another disk, or give the text as a file",
        ) from None
    return copy


def _opened(path: str, copy: BinaryIO | None) -> Path | Piped:
    if copy is None:
        return Piped(input_stream("the text")) if path == _STDIN else Path(path)
    copy.seek(0)
    return Piped(copy) if path == _STDIN else Piped(copy, path)


def _write(
    results: list[Counts], vocab: "vocabdump.Vocab", paths: int, listed: str | None, job: Job
) -> None:
    """Write the list that was asked for, or else the counts, as a report or as records."""
    if listed:
        total = sum(results[1:], results[0])
        if listed == "lengths":
            records = total.lengths()
        else:
            records = getattr(total, listed.replace("-", "_"))(vocab)
        job.notes += records.notes
        job.write_list(records)
    elif job.wants_report:
        job.write_lines(_count_lines(results, paths))
    else:
        job.write_list(results)


def _count_lines(results: Sequence[Counts], paths: int) -> list[str]:
    """Lay out the counts. `results` has all paths of one vocabulary, then all of the next."""
    groups = _by_path(results, paths)
    names = short_names([counts.source for counts in results[::paths]])
    compares = len(names) > 1
    has_records = results[0].records is not None
    header = _HEADER_OF_SEVERAL if compares else _HEADER_OF_ONE
    rows = [header + ["median", "p95", "max"] * has_records]
    for _, group in groups:
        for name, counts in zip(names, group, strict=True):
            comparison = _comparison(counts, group) if compares else []
            rows.append([f"  {name}", f"{counts.tokens:,}", *comparison, *_ratios(counts)])
            if has_records:
                lengths = (counts.median_length, counts.p95_length, counts.max_length)
                rows[-1] += ["-" if length is None else f"{length:,}" for length in lengths]
    first, *lines = aligned(rows, right=[place for place, title in enumerate(rows[0]) if title])

    report = [first]
    for place, (file, group) in enumerate(groups):
        sizes = [] if group[0].records is None else [plural(group[0].records, "record")]
        if len({counts.bytes for counts in group}) == 1:  # chats differ with the template
            sizes.append(f"{group[0].bytes:,} bytes")
        report.append(f"{file}: {', '.join(sizes)}")
        report += lines[place * len(names) : (place + 1) * len(names)]
    return report


def _by_path(results: Sequence[Counts], paths: int) -> list[tuple[str, Sequence[Counts]]]:
    """Group the results by their path. Several paths also get a group of totals."""
    groups = [
        (printable(results[place].file or ""), results[place::paths]) for place in range(paths)
    ]
    if paths > 1:
        starts = range(0, len(results), paths)
        totals = [sum(results[start + 1 : start + paths], results[start]) for start in starts]
        groups.append(("total", totals))
    return groups


def _comparison(counts: Counts, group: Sequence[Counts]) -> list[str]:
    """Make the bar, and the ratio to the vocabulary that needs the fewest tokens."""
    most = max(each.tokens for each in group)
    bar = "█" * round(_BAR * counts.tokens / (most or 1))
    if counts.loss():
        return [bar, Styled("lossy", "warning")]
    fewest = min(each.tokens for each in group if not each.loss())
    return [bar, f"{counts.tokens / (fewest or 1):.2f}x"]


def _ratios(counts: Counts) -> list[str]:
    fragments = counts.fragment_tokens / (counts.tokens or 1)
    return [f"{counts.bytes_per_token or 0:.2f}", f"{fragments:.1%}"]
