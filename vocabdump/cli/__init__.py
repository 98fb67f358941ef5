"""The command line. This is the one place where errors become messages and exit codes."""

import contextvars
from collections.abc import Sequence
from importlib import import_module

import click

from vocabdump import __version__
from vocabdump.arguments import option_namer
from vocabdump.errors import VocabdumpError

# Each is `command` in the module of its name, which is imported only when it runs.
_GROUPS = {
    "The main jobs": {
        "dump": "List every token with its exact bytes and text.",
        "search": "Find the tokens that hold some text or bytes.",
        "audit": "Find fragments, and unreachable or under-trained tokens.",
    },
    "Ids, keys and text": {
        "decode": "Show what ids or stored keys say.",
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
        "ban": "List the ids that keep some characters out.",
        "view": "Write one HTML page in which to browse a vocabulary.",
    },
}
COMMANDS = {name: summary for group in _GROUPS.values() for name, summary in group.items()}
_FLAGS = {
    "format": "-f",
    "ranges": "--range",
    "read_as": "--as",
    "sidecars": "--no-sidecars",
    "weights": "--weights-from",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"vocabdump.cli.commands.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            nearest = get_close_matches(args[0].lower(), COMMANDS, n=1)
            ctx.fail(
                f"No such command {args[0]!r}."
                + "".join(f" Did you mean {name!r}?" for name in nearest)
            )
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


def _as_flag(name: str, value: object) -> str:
    """A keyword of the library, as the option that stands for it."""
    flag = _FLAGS.get(name, "--" + name.replace("_", "-"))
    return flag if isinstance(value, bool | None) else f"{flag} {value}"


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    return contextvars.copy_context().run(_run, arguments)


def _run(arguments: Sequence[str]) -> int:
    option_namer.set(_as_flag)
    if arguments and arguments[0] == "help":
        arguments = [*arguments[1:2], "--help"]
    try:
        # With the arguments given, click does not expand * and ~ in them on Windows: they may be tokens.
        return root.main(list(arguments), "vocabdump", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "vocabdump"
        message = f"{' '.join(error.format_message().split())} See `{command} --help`."
    except VocabdumpError as error:
        message = str(error)
    except MemoryError:
        message = "there is not enough memory for this; free some, or use a larger machine"
    except OSError as error:  # click writes the help and the version itself
        from vocabdump.cli.console import failed_output

        message = (
            f"{error.filename}: {error.strerror}; check the path"
            if error.filename
            else failed_output(error)
        )
    except click.Abort:  # Ctrl-C
        return 130
    from vocabdump.cli.console import say

    say(f"error: {message}")
    return 2
