"""Options that several commands share. Their values reach the command as `**options`, for `job.start`."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import click

from vocabdump.cli.console import argument_text
from vocabdump.text.spelling import SPELLINGS

F = TypeVar("F", bound=Callable[..., Any])


def _together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def source_options(function: F) -> F:
    return _together(
        click.option("--revision", metavar="REV", help="A branch, tag or commit of a Hub model."),
        click.option("--no-sidecars", is_flag=True, help="Read the vocabulary file alone."),
        click.option("--spelling", type=click.Choice(SPELLINGS), help="How keys spell bytes. [default: detected]"),
    )(function)


def output_options(formats: tuple[str, ...] = ()) -> Callable[[F], F]:
    format_help = "[default: by the file's extension; on stdout, table]"
    options = [click.option("-o", "--output", metavar="FILE", help="Write to this file, not to stdout.")]
    if formats:
        options.append(click.option("-f", "--format", type=click.Choice(formats), help=format_help))
    if "csv" in formats:
        options += [
            click.option("--columns", metavar="A,B", help="Pick and order fields; also length, score, script."),
            click.option("--raw", is_flag=True, help="CSV and TSV: exact cells, with no BOM and no apostrophes."),
        ]
    return _together(*options, click.option("-q", "--quiet", is_flag=True, help="No notes or progress on stderr."))


def filter_options(function: F) -> F:
    return _together(
        click.option("--added", is_flag=True, help="Only added tokens."),
        click.option("--special", is_flag=True, help="Only special tokens."),
        click.option("--undecodable", is_flag=True, help="Only tokens that are not valid UTF-8."),
        click.option("--ids", metavar="IDS", help="Only these ids, as in 100-200,305."),
    )(function)


class _Text(click.types.StringParamType):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return argument_text(value.removeprefix(_NOT_AN_OPTION))


TEXT = _Text()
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
            _NOT_AN_OPTION + argument if re.match("-[0-9]", argument) and before not in take_values else argument
            for before, argument in zip(["", *args], args, strict=False)
        ]
        return super().parse_args(ctx, marked)
