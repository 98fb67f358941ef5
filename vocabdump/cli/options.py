"""Options that several commands share. Each group reaches the command as one argument."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import wraps
from itertools import pairwise
from typing import Any, TypedDict

import click

from vocabdump.cli.console import argument_text, standard_screen
from vocabdump.cli.job import Job, Loading
from vocabdump.cli.reporter import CommandReporter
from vocabdump.corpus.texts import check_encoding
from vocabdump.errors import VocabdumpError
from vocabdump.reporter import reporting_to
from vocabdump.text.spelling import SPELLINGS, SpellingName
from vocabdump.writers.output import DUMP_FORMATS, Format

Command = Callable[..., int | None]


class FilterOptions(TypedDict):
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


def _joined(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> str | None:
    return ",".join(values) if values else None


def _only_one(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> Any:
    if len(set(values)) > 1:
        raise click.UsageError(f"{option.opts[0]} can be given only once.", context)
    return values[0] if values else None


# click keeps only the last value of a repeated option. That is right for a setting such as -f, but
# not for an input.
ADDS_UP: dict[str, Any] = {"multiple": True, "callback": _joined}
ONLY_ONCE: dict[str, Any] = {"multiple": True, "callback": _only_one}


def source_options(command: Command) -> Command:
    """Add the options for reading a SOURCE. The command gets them as `loading`."""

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
        click.option(
            "--no-sidecars", is_flag=True, help="Ignore the config files beside the vocabulary."
        ),
        click.option(
            "--spelling",
            type=click.Choice(SPELLINGS),
            help="How stored keys map to bytes. [default: detected]",
        ),
    )


def encoder_options(command: Command) -> Command:
    """Add the options for reading a SOURCE, and --split, to a command that may encode."""
    split_help = (
        "The split rules, if the files do not state them: gpt2, qwen2, llama3, cl100k, o200k ..."
    )
    add_split = click.option("--split", metavar="NAME|REGEX", help=split_help)
    return add_split(source_options(command))


def filter_options(command: Command) -> Command:
    """Add the options that filter tokens. The command gets them as `filters`."""

    @wraps(command)
    def grouped(**given: Any) -> int | None:
        filters = {name: given.pop(name) for name in FilterOptions.__annotations__}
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
            help="Only tokens that contain this Unicode script.",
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
            "--ordinary",
            is_flag=True,
            help="Only tokens that are neither added tokens nor placeholders.",
        ),
        click.option("--added", is_flag=True, help="Only added tokens."),
        click.option("--special", is_flag=True, help="Only special tokens."),
        click.option(
            "--undecodable", is_flag=True, help="Only fragments: tokens that are not valid UTF-8."
        ),
        click.option("--ids", metavar="IDS", help="Only these ids, as in 100-200,305.", **ADDS_UP),
    )


def any_given(options: Mapping[str, object]) -> bool:
    """Tell whether any of these options has a value other than its empty default."""
    return any(value not in (False, None, ()) for value in options.values())


def output_options(
    formats: tuple[Format, ...] = (), lists: Sequence[str] = ()
) -> Callable[[Command], Command]:
    """Add the output options, and run the command with a `job` that follows them.

    A command with `lists` gives either a report in one of `formats`, or a list in any format.
    """
    offered = DUMP_FORMATS if lists else formats

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(
            output: str | None,
            quiet: bool,
            format: Format | None = None,
            columns: str | None = None,
            raw: bool = False,
            list_limit: int | None = None,
            **rest: object,
        ) -> int | None:
            reporter = CommandReporter(quiet)
            with reporting_to(reporter):
                allowed = offered if rest.get("listed") else formats
                limit = list_limit if rest.get("listed") else None
                job = Job(allowed, output, quiet, format, columns, raw, limit)
                if limit != list_limit:
                    job.warn("--limit is ignored, because it is only for --list")
                reporter.data_on_terminal = job.on_terminal
                if job.is_table_on_terminal:
                    reporter.screen = standard_screen()
                if lists and "csv" not in allowed:
                    _warn_of_columns(job)
                status = command(job=job, **rest)
                job.say_notes()
            return status

        return _with_options(run, *_output_options(offered, lists))

    return decorate


def _output_options(
    formats: tuple[Format, ...], lists: Sequence[str]
) -> Iterator[Callable[[Command], Command]]:
    if lists:
        yield click.option(
            "--list",
            "listed",
            type=click.Choice(lists),
            help="Show this list instead of the report.",
            **ONLY_ONCE,
        )
        yield click.option(
            "--limit",
            "list_limit",
            type=click.IntRange(min=0),
            metavar="N",
            help="Show only the first N rows of the list.",
        )
    yield click.option(
        "-o", "--output", type=PATH, metavar="FILE", help="Write to this file, not to stdout."
    )
    if formats:
        yield click.option(
            "-f",
            "--format",
            type=click.Choice(formats),
            help="[default: by the file's extension; on stdout, table]",
        )
    if "csv" in formats:
        yield click.option(
            "--columns",
            metavar="A,B",
            help="The fields to show, such as id,token,hex,script.",
            **ADDS_UP,
        )
        yield click.option(
            "--raw",
            is_flag=True,
            help="CSV and TSV: exact cells, with no BOM and no guards for spreadsheets.",
        )
    yield click.option(
        "-q",
        "--quiet",
        is_flag=True,
        help="No notes or progress on stderr. Warnings are still shown.",
    )


def _warn_of_columns(job: Job) -> None:
    """Warn that --columns does nothing for a report. An unknown column is an error."""
    if job.columns is not None:
        from vocabdump.vocab.records import frame_of

        try:
            frame_of([], job.columns)
        except VocabdumpError as error:
            raise VocabdumpError("--columns is only for --list", error.detail) from None
        job.warn("--columns is ignored, because it is only for --list")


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
    """Format example lines for the end of a command's help."""
    return "\b\nExamples:\n" + "\n".join(f"  vocabdump {line}" for line in lines)


TEXT = _Text()
PATH = _Path()
vs_option = click.option(
    "--vs",
    "others",
    type=PATH,
    metavar="SOURCE",
    multiple=True,
    help="Compare with another vocabulary. Can be repeated.",
)
field_option = click.option(
    "--field",
    metavar="NAME",
    multiple=True,
    help="The field of each record that has the text, such as text or messages.content. Can be "
    "repeated.",
)


def _checked_encoding(
    context: click.Context, parameter: click.Parameter, name: str | None
) -> str | None:
    with reporting_to(CommandReporter(quiet=True)):  # so that the message names the flag
        check_encoding(name)
    return name


encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    callback=_checked_encoding,
    help="The encoding of your text, such as gbk. [default: by its BOM, or UTF-8]",
)
_NOT_AN_OPTION = "\0"  # never in a real argument


class TakesNegativeNumbers(click.Command):
    """A command to which `-100` is an argument, while a mistyped option is still an error."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        take_values: set[str] = set()
        for parameter in self.params:
            if isinstance(parameter, click.Option) and not parameter.is_flag:
                take_values.update(parameter.opts)
        marked = []
        for before, argument in pairwise(["", *args]):
            is_negative_number = re.match("-[0-9]", argument) and before not in take_values
            marked.append(_NOT_AN_OPTION + argument if is_negative_number else argument)
        return super().parse_args(ctx, marked)
