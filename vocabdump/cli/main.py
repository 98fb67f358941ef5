"""The command line. This is the one place where errors become messages and exit codes."""

from collections.abc import Sequence
from importlib import import_module

import click

from vocabdump import __version__
from vocabdump.errors import VocabdumpError
from vocabdump.notes import Note

# Each is `command` in commands/NAME.py or tools/NAME/command.py, imported only when it runs.
_TOOLS = ("special", "diff", "count", "ban")
_GROUPS = {
    "The main jobs": {
        "dump": "List every token with its exact bytes and text.",
        "search": "Find the tokens that contain some text or bytes.",
        "audit": "Find fragments, and unreachable or under-trained tokens.",
    },
    "Ids, keys and text": {
        "decode": "Turn ids or stored keys into text.",
        "encode": "Show how a text is split into tokens.",
        "explain": "Show how one token is built, and whether text reaches it.",
        "ungarble": "Read garbled keys, without a vocabulary.",
    },
    "Check and compare": {
        "special": "Check stop tokens, the chat template and added tokens.",
        "diff": "Compare two tokenizers: their tokens and their rules.",
        "count": "Measure vocabularies on your own text.",
    },
    "Make a file": {
        "ban": "List the ids to ban, so that a model cannot write some characters.",
        "view": "Write one HTML page in which to browse a vocabulary.",
    },
}
COMMANDS = {name: summary for group in _GROUPS.values() for name, summary in group.items()}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = f"tools.{cmd_name}.command" if cmd_name in _TOOLS else f"cli.commands.{cmd_name}"
        command: click.Command = import_module(f"vocabdump.{module}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        is_unknown = name not in COMMANDS and not name.startswith("-")
        if is_unknown and not ctx.resilient_parsing:
            from difflib import get_close_matches

            message = f"No such command {name!r}."
            for nearest in get_close_matches(name.lower(), COMMANDS, n=1):
                message += f" Did you mean {nearest!r}?"
            ctx.fail(message)
        return super().resolve_command(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, group in _GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(8), summary) for name, summary in group.items()])
        click.Command.format_options(self, ctx, formatter)


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="`vocabdump help COMMAND` gives a command's options, with examples.",
)
@click.version_option(__version__, message="vocabdump %(version)s")
def root() -> None:
    """Show what is really in a language model's vocabulary.

    A SOURCE is a vocabulary file, a model folder, a Hugging Face Hub id or URL, or a dump.
    """


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    if arguments and arguments[0] == "help":
        arguments = [*arguments[1:2], "--help"]
    try:
        # When click is given the arguments, it does not expand * and ~ in them on Windows.
        # They may be tokens.
        return root.main(list(arguments), "vocabdump", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.Abort:  # Ctrl-C
        return 130
    except (click.UsageError, VocabdumpError, MemoryError, OSError) as error:
        from vocabdump.cli.console import say

        say(Note("error", _message_for(error)))
        return 2


def _message_for(error: Exception) -> str:
    """Describe an error in one line."""
    if isinstance(error, click.UsageError):
        command = error.ctx.command_path if error.ctx else "vocabdump"
        problem = " ".join(error.format_message().split())
        return f"{problem} See `{command} --help`."
    if isinstance(error, MemoryError):
        return "there is not enough memory for this; free some, or use a larger machine"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}; check the path"
    if isinstance(error, OSError):  # click writes the help and the version itself
        from vocabdump.cli.console import give_up_standard_output

        return str(give_up_standard_output(error))
    return str(error)
