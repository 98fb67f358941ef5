"""Options that several commands share."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import click

from vocabdump.cli.console import argument_text
from vocabdump.text.spelling import SPELLINGS
from vocabdump.writers.output import DUMP_FORMATS, Format

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _together(*options: Decorator) -> Decorator:
    """Make one decorator of several options."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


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

source_options = _together(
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

# For a command that may encode.
encoder_options = _together(
    click.option(
        "--split",
        metavar="NAME|REGEX",
        help="The split rules, if the files do not state them: gpt2, qwen2, llama3, cl100k, o200k "
        "...",
    ),
    source_options,
)

limit_option = click.option(
    "--limit", type=click.IntRange(min=0), metavar="N", help="Show only the first N rows of a list."
)
filter_options = _together(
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


def output_options(formats: tuple[Format, ...] = (), lists: Sequence[str] = ()) -> Decorator:
    """Offer these formats. A command with `lists` gives a report, or a list in any format."""
    return _together(*_output_options(DUMP_FORMATS if lists else formats, lists))


def _output_options(formats: tuple[Format, ...], lists: Sequence[str]) -> Iterator[Decorator]:
    if lists:
        yield click.option(
            "--list",
            "listed",
            type=click.Choice(lists),
            help="Show this list instead of the report.",
            **ONLY_ONCE,
        )
        yield limit_option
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


class _Text(click.types.StringParamType):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return argument_text(value.removeprefix(NOT_AN_OPTION))


class _Path(click.types.StringParamType):
    """A shell completes it as a path. It is not checked here, since it may also be a Hub id."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return str(value.removeprefix(NOT_AN_OPTION))

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[Any]:
        return click.Path().shell_complete(ctx, param, incomplete)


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
NOT_AN_OPTION = "\0"  # never in a real argument
