"""The steps of one run, which are the same for every command."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import click

from vocabdump.cli.console import standard_screen
from vocabdump.cli.job import Job, Loading, Writing
from vocabdump.cli.options import NOT_AN_OPTION, TEXT
from vocabdump.cli.reporter import CommandReporter
from vocabdump.reporter import reporting_to
from vocabdump.writers.output import Format


class Command(click.Command):
    """A command whose function gets a `job` in place of the options for sources and output.

    A parameter whose type is a NamedTuple gets all the options that are its fields.
    """

    def __init__(
        self,
        name: str,
        examples: Sequence[str],
        report_formats: tuple[Format, ...] | None = None,
        **settings: Any,
    ) -> None:
        """Make a command. One with --list has only the `report_formats` for its report."""
        lines = [f"  vocabdump {example}" for example in examples]
        super().__init__(name, epilog="\n".join(["\b", "Examples:", *lines]), **settings)
        self._report_formats = report_formats

    def invoke(self, ctx: click.Context) -> Any:
        """Choose the output, run the command's function, and then say its notes."""
        assert self.callback
        options = ctx.params
        reporter = CommandReporter(options["quiet"])
        with reporting_to(reporter):
            is_report = self._report_formats is not None and not options["listed"]
            loading = Loading(**_given(Loading, options))
            job = Job(self._formats(is_report), loading, Writing(**_given(Writing, options)))
            if is_report:
                job.warn_of_list_options()
            reporter.data_on_terminal = job.on_terminal
            if job.is_table_on_terminal:
                reporter.screen = standard_screen()
            status = ctx.invoke(self.callback, **_given(self.callback, options | {"job": job}))
            job.say_notes()
        return status

    def _formats(self, is_report: bool) -> tuple[Format, ...]:
        if is_report and self._report_formats:
            return self._report_formats
        for parameter in self.params:
            if parameter.name == "format" and isinstance(parameter.type, click.Choice):
                return tuple(parameter.type.choices)
        return ()

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Where an argument is text, take `-100` for that. A mistyped option stays an error."""
        if not any(isinstance(each, click.Argument) and each.type is TEXT for each in self.params):
            return super().parse_args(ctx, args)
        take_values: set[str] = set()
        for parameter in self.params:
            if isinstance(parameter, click.Option) and not parameter.is_flag:
                take_values.update(parameter.opts)
        marked = []
        for before, argument in pairwise(["", *args]):
            is_negative_number = re.match("-[0-9]", argument) and before not in take_values
            marked.append(NOT_AN_OPTION + argument if is_negative_number else argument)
        return super().parse_args(ctx, marked)


def _given(taker: Any, options: dict[str, Any]) -> dict[str, Any]:
    """Pick the options that a function or a NamedTuple names."""
    given = {}
    for name, kind in taker.__annotations__.items():
        if hasattr(kind, "_fields"):
            given[name] = kind(**_given(kind, options))
        elif name in options:
            given[name] = options[name]
    return given
