"""Options that several commands share. Each group reaches the command as one typed argument."""

import re
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypedDict

import click

from vocabdump import progress
from vocabdump.cli.console import ProgressBars, argument_text, byte_bar, hidden_standard_error, say
from vocabdump.cli.job import Job, Loading
from vocabdump.errors import VocabdumpError
from vocabdump.guard import muffler
from vocabdump.text.spelling import SPELLINGS, SpellingName
from vocabdump.writers.formats import DUMP_FORMATS, Format

Command = Callable[..., int | None]


class Filters(TypedDict):
    """The keywords of `select`."""

    added: bool
    special: bool
    undecodable: bool
    ids: str | None
    ordinary: bool
    script: tuple[str, ...]
    only_script: tuple[str, ...]


def _with_options(command: Command, *options: Callable[[Command], Command]) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


def source_options(command: Command) -> Command:
    @wraps(command)
    def grouped(
        revision: str | None,
        no_sidecars: bool,
        spelling: SpellingName | None,
        split: str | None = None,
        **rest: object,
    ) -> int | None:
        loading = Loading(
            revision=revision, sidecars=not no_sidecars, spelling=spelling, split=split
        )
        return command(loading=loading, **rest)

    return _with_options(
        grouped,
        click.option("--revision", metavar="REV", help="A branch, tag or commit of a Hub model."),
        click.option("--no-sidecars", is_flag=True, help="Read the vocabulary file alone."),
        click.option(
            "--spelling",
            type=click.Choice(SPELLINGS),
            help="How keys spell bytes. [default: detected]",
        ),
    )


def encoder_options(command: Command) -> Command:
    """For the commands that may encode."""
    split_help = (
        "The split rules, if the files do not state them: gpt2, qwen2, llama3, cl100k, o200k ..."
    )
    return click.option("--split", metavar="NAME|REGEX", help=split_help)(source_options(command))


def filter_options(command: Command) -> Command:
    @wraps(command)
    def grouped(**given: Any) -> int | None:
        filters = {name: given.pop(name) for name in Filters.__annotations__}
        if "" in filters["only_script"]:  # with no name of its own, it means those of --script
            if not filters["script"]:
                raise click.UsageError(
                    "--only-script needs the name of a script, as in --only-script Han."
                )
            filters["only_script"] = filters["script"]
        return command(filters=filters, **given)

    return _with_options(
        grouped,
        click.option(
            "--script",
            metavar="NAME",
            multiple=True,
            help="Only tokens that hold this Unicode script.",
        ),
        click.option(
            "--only-script",
            metavar="NAME",
            multiple=True,
            is_flag=False,
            flag_value="",
            help="Only tokens with letters of this script and no other.",
        ),
        click.option(
            "--ordinary", is_flag=True, help="Only tokens that are neither added nor filler."
        ),
        click.option("--added", is_flag=True, help="Only added tokens."),
        click.option("--special", is_flag=True, help="Only special tokens."),
        click.option("--undecodable", is_flag=True, help="Only tokens that are not valid UTF-8."),
        click.option("--ids", metavar="IDS", help="Only these ids, as in 100-200,305."),
    )


def output_options(
    formats: tuple[Format, ...] = (), lists: Sequence[str] = ()
) -> Callable[[Command], Command]:
    """Runs the command as a Job. With `lists`, it gives a report in one of `formats`, or a list in any format."""
    offered = DUMP_FORMATS if lists else formats
    format_help = "[default: by the file's extension; on stdout, table]"
    options = [
        click.option(
            "-o", "--output", type=PATH, metavar="FILE", help="Write to this file, not to stdout."
        )
    ]
    if lists:
        options.insert(
            0,
            click.option(
                "--list",
                "listed",
                type=click.Choice(lists),
                help="Give this list, and not the report.",
            ),
        )
    if offered:
        options.append(click.option("-f", "--format", type=click.Choice(offered), help=format_help))
    if "csv" in offered:
        options += [
            click.option(
                "--columns", metavar="A,B", help="The fields to give, such as id,token,hex,script."
            ),
            click.option(
                "--raw",
                is_flag=True,
                help="CSV and TSV: exact cells, with no BOM and no apostrophes.",
            ),
        ]
    options.append(
        click.option("-q", "--quiet", is_flag=True, help="No notes or progress on stderr.")
    )

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(
            output: str | None,
            quiet: bool,
            format: Format | None = None,
            columns: str | None = None,
            raw: bool = False,
            **rest: object,
        ) -> int | None:
            job = Job(
                offered if rest.get("listed") else formats, output, quiet, format, columns, raw
            )
            if lists and not rest["listed"] and "csv" not in formats:
                job.notes += _not_for_a_report(columns, raw)
            if not quiet and sys.stderr is not None and sys.stderr.isatty():
                progress.watcher.set(ProgressBars(job.on_terminal))
                progress.meter.set(byte_bar)
            progress.announcer.set(None if quiet else say)
            muffler.set(hidden_standard_error)
            status = command(job=job, **rest)
            for note in [] if quiet else dict.fromkeys(job.notes):
                say(note)
            return status

        return _with_options(run, *options)

    return decorate


def _not_for_a_report(columns: str | None, raw: bool) -> list[str]:
    if columns is not None:
        from vocabdump.vocab.records import frame_of

        try:
            frame_of([], columns)
        except VocabdumpError as error:
            raise VocabdumpError(f"--columns is only for --list; {error}") from None
    given = ["--columns"] * (columns is not None) + ["--raw"] * raw
    return [f"warning: {flag} is ignored, because it is only for --list" for flag in given]


class _Text(click.types.StringParamType):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return argument_text(value.removeprefix(_NOT_AN_OPTION))


class _Path(click.types.StringParamType):
    """A shell completes it as a path. It is not checked here, since it may also be a Hub id."""

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[Any]:
        return click.Path().shell_complete(ctx, param, incomplete)


def examples(*lines: str) -> str:
    """For the end of a command's help."""
    return "\b\nExamples:\n" + "\n".join(f"  vocabdump {line}" for line in lines)


TEXT, PATH = _Text(), _Path()
_NOT_AN_OPTION = "\0"  # never in a real argument


class TakesNegativeNumbers(click.Command):
    """A command to which `-100` is an argument, while a mistyped option is still an error."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        take_values = {
            name
            for option in self.params
            if isinstance(option, click.Option) and not option.is_flag
            for name in option.opts
        }
        marked = [
            _NOT_AN_OPTION + argument
            if re.match("-[0-9]", argument) and before not in take_values
            else argument
            for before, argument in zip(["", *args], args, strict=False)
        ]
        return super().parse_args(ctx, marked)
