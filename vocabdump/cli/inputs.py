"""The user's own text: the options for reading it, and standard input."""

import io
import os
import re
import sys
from contextlib import suppress
from typing import cast

import click

from vocabdump.cli.console import say
from vocabdump.cli.reporter import CommandReporter
from vocabdump.corpus.texts import check_encoding, read_whole, without_final_newline, wrong_encoding
from vocabdump.errors import VocabdumpError
from vocabdump.reporter import reporting_to
from vocabdump.sources import inputs
from vocabdump.text.utf8 import UNDECODABLE_BYTE


def input_stream(what: str) -> io.BufferedReader:
    """Open standard input. If it is a terminal, ask the user to paste `what`."""
    if sys.stdin is None:
        raise VocabdumpError("standard input is closed", f"give {what} as an argument")
    if sys.stdin.isatty():
        keys = "Ctrl-Z and Enter" if os.name == "nt" else "Ctrl-D"
        say(f"paste {what}, then press {keys} on a new line")
    with suppress(io.UnsupportedOperation):
        inputs.remember(sys.stdin.fileno())
    return cast(io.BufferedReader, sys.stdin.buffer)


def read_input(what: str, encoding: str | None, may_be_raw: re.Pattern[str] | None = None) -> str:
    """Read standard input as text, without one final newline.

    `may_be_raw` matches the output of a program that writes each token's bytes as they are.
    """
    name = "standard input"
    try:
        text = read_whole(input_stream(what), name, encoding, "surrogateescape")
    except OSError as error:
        raise VocabdumpError(
            f"{name} cannot be read ({error.strerror})", "check what is sent to it"
        ) from None
    if UNDECODABLE_BYTE.search(text) and not (may_be_raw and may_be_raw.search(text)):
        raise wrong_encoding(name, encoding)
    return without_final_newline(text)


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
