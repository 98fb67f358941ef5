"""Standard input, output and error, in the right encoding, and the progress bar."""

import codecs
import errno
import io
import locale
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import islice
from typing import TextIO, cast

from vocabdump.cli.terminal import for_a_terminal, paged
from vocabdump.corpus.texts import BLOCK, blocks_of, encoding_of
from vocabdump.errors import VocabdumpError
from vocabdump.limits import MAX_PASTE_BYTES
from vocabdump.progress import Advance
from vocabdump.sources import inputs
from vocabdump.text.display import printable
from vocabdump.text.utf8 import loose_text
from vocabdump.writers.output import Sink, cannot_write

_BAR_DELAY = 1.0  # seconds


class _Stream:
    """Takes UTF-8. Files and pipes get just that, and a terminal gets its own encoding."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._encoding = codecs.lookup(stream.encoding).name if stream.isatty() else "utf-8"

    def write(self, data: bytes, /) -> None:
        if self._encoding != "utf-8":
            data = data.decode().encode(self._encoding, "backslashreplace")
        rest = memoryview(data)
        while rest:  # with PYTHONUNBUFFERED, one call may write only a part
            rest = rest[self._stream.buffer.write(rest) :]


@contextmanager
def standard_output(page: bool = False) -> Iterator[Sink]:
    if sys.stdout is None:
        raise VocabdumpError("standard output is closed; write to a file with -o")
    try:
        with (paged if page else nullcontext)(_Stream(sys.stdout)) as out:
            yield out
        sys.stdout.buffer.flush()
    except OSError as error:
        message = failed_output(error)
        closed_pipe = error.errno == errno.EPIPE or (
            os.name == "nt" and error.errno == errno.EINVAL
        )
        if not closed_pipe:
            raise VocabdumpError(message) from None


def failed_output(error: OSError) -> str:
    """Give up on standard output, and return what to say."""
    _discard(sys.stdout)
    return str(cannot_write("standard output", error))


def say(message: str) -> None:
    """One line on standard error; a terminal gets it wrapped."""
    if sys.stderr is not None:
        text = f"vocabdump: {printable(message)}"
        try:
            text = for_a_terminal(text, sys.stderr) if sys.stderr.isatty() else text
            _Stream(sys.stderr).write(f"{text}\n".encode(errors="backslashreplace"))
            sys.stderr.buffer.flush()
        except OSError:
            _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Send what is still buffered to the null device, or Python fails on it again as it exits."""
    with open(os.devnull, "wb") as null:
        os.dup2(null.fileno(), stream.fileno())


def argument_text(argument: str) -> str:
    """Text from the command line, read as UTF-8 if the locale's encoding could not read it."""
    try:
        argument.encode()
    except UnicodeEncodeError:
        with suppress(UnicodeError):
            return loose_text(os.fsencode(argument))
    return argument


def input_stream(what: str) -> io.BufferedReader:
    if sys.stdin is None:
        raise VocabdumpError(f"standard input is closed; give {what} as an argument")
    if sys.stdin.isatty():
        say(
            f"paste {what}, then press {'Ctrl-Z and Enter' if os.name == 'nt' else 'Ctrl-D'} on a new line"
        )
    with suppress(io.UnsupportedOperation):
        inputs.remember(sys.stdin.fileno())
    return cast(io.BufferedReader, sys.stdin.buffer)


def read_input(what: str, may_be_raw: re.Pattern[str] | None = None) -> str:
    """Standard input: as UTF-8 or by its BOM, else in the locale's encoding. One final newline is dropped.

    `may_be_raw` matches the output of a program that writes each token's bytes as they are.
    """
    try:
        data = b"".join(islice(blocks_of(input_stream(what)), MAX_PASTE_BYTES // BLOCK + 1))
    except OSError as error:
        raise VocabdumpError(
            f"standard input cannot be read ({error.strerror}); check what is sent to it"
        ) from None
    if len(data) > MAX_PASTE_BYTES:
        raise VocabdumpError(
            f"standard input is over {MAX_PASTE_BYTES >> 20} MiB, the limit; give it in parts"
        )
    if may_be_raw and may_be_raw.search(loose_text(data)):
        return loose_text(data.removeprefix(codecs.BOM_UTF8))
    for encoding in (encoding_of(data), "utf-8", locale.getencoding()):
        with suppress(UnicodeDecodeError, LookupError):
            text = data.decode(encoding)
            return text[:-1].removesuffix("\r") if text.endswith("\n") else text
    raise VocabdumpError(
        f"standard input is neither UTF-8 nor {locale.getencoding()}; send it as UTF-8"
    )


class ProgressBars:
    """Shows a bar for each long loop, once the command has run for a second. Until then, tqdm is not imported."""

    def __init__(self, data_on_terminal: bool) -> None:
        self._start = time.monotonic()
        self._data_on_terminal = data_on_terminal

    def __call__(self, parts: Iterator[slice], total: int, label: str) -> Iterator[slice]:
        if label == "writing" and self._data_on_terminal:  # a bar would garble the rows
            yield from parts
            return
        for part in parts:
            yield part
            if time.monotonic() - self._start > _BAR_DELAY and part.stop < total:
                from tqdm import tqdm

                with tqdm(
                    total=total,
                    initial=part.stop,
                    desc=label,
                    unit=" tokens",
                    unit_scale=True,
                    leave=False,
                ) as bar:
                    for rest in parts:
                        yield rest
                        bar.update(rest.stop - rest.start)


@contextmanager
def byte_bar(total: int | None, label: str) -> Iterator[Advance]:
    """Shows bytes and the time left, once the reading has taken a second."""
    from tqdm import tqdm

    with tqdm(
        total=total, desc=printable(label), unit="B", unit_scale=True, leave=False, delay=_BAR_DELAY
    ) as bar:
        yield bar.update


@contextmanager
def hidden_standard_error() -> Iterator[None]:
    """For what compiled libraries print themselves."""
    if sys.__stderr__ is None:
        yield
        return
    saved = os.dup(2)
    try:
        _discard(sys.__stderr__)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
