"""Output files and their formats. A failure leaves an existing file whole."""

import errno
import io
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Literal, Protocol, cast, get_args

from vocabdump.arguments import check_choice, checked_path, option, wrong_type
from vocabdump.errors import VocabdumpError
from vocabdump.sources import inputs
from vocabdump.sources.names import MORE_TEMPLATES, is_tokenizer_file

Format = Literal["table", "json", "jsonl", "csv", "tsv", "parquet", "map", "ids"]
# Finds a search's query in a token's text, so that a table can mark it.
Match = Callable[[str], tuple[int, int] | None] | None
DUMP_FORMATS: tuple[Format, ...] = get_args(Format)
LIST_FORMATS = tuple(name for name in DUMP_FORMATS if name != "map")
REPORT_FORMATS: tuple[Format, ...] = ("table", "json")
_EXTENSIONS: dict[str, Format] = {
    ".txt": "table",
    ".ndjson": "jsonl",
    ".json": "json",
    ".jsonl": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
}


class Sink(Protocol):
    def write(self, data: bytes, /) -> object: ...


def write_lines(lines: Iterable[str], out: Sink) -> None:
    text = "".join(f"{line}\n" for line in lines)
    out.write(text.encode(errors="backslashreplace"))


def cannot_write(path: str, error: OSError) -> VocabdumpError:
    advice = {
        errno.ENOENT: "create its folder first",
        errno.ENOSPC: "free some space, or write to another disk",
        errno.EACCES: "close it in other programs, or choose another place",
    }.get(error.errno or 0, "choose another place")
    return VocabdumpError(f"cannot write it ({error.strerror})", advice, subject=path)


Destination = str | os.PathLike[str] | Sink


def path_of(destination: Destination) -> str | None:
    """Return the path of a destination, or None for a stream."""
    if isinstance(destination, str | os.PathLike):
        return checked_path(destination)
    if not hasattr(destination, "write") or isinstance(destination, io.TextIOBase):
        raise wrong_type("path", destination, "a path, or a file that is open for writing bytes")
    return None


def opened(destination: Destination) -> AbstractContextManager[Sink]:
    path = path_of(destination)
    return nullcontext(cast(Sink, destination)) if path is None else output_file(path)


@contextmanager
def output_file(path: str) -> Iterator[Sink]:
    """Open an output that replaces `path` only when it is complete.

    Devices and pipes cannot be replaced, so they are written directly.
    """
    try:
        _check_path(path)
        if _is_device(path):
            with open(path, "ab") as device:
                yield device
        else:
            with _replacing(os.path.realpath(path)) as stream:
                yield stream
            inputs.forget(path)
    except BrokenPipeError:
        pass  # the reader has seen enough
    except OSError as error:
        raise cannot_write(path, error) from None


def check_output(path: str) -> None:
    """Raise the error that `output_file` would raise on opening, and leave nothing behind."""
    try:
        _check_path(path)
        if not _is_device(path):
            temporary = _temporary_beside(os.path.realpath(path))
            open(temporary, "xb").close()
            os.unlink(temporary)
    except OSError as error:
        raise cannot_write(path, error) from None


def _is_device(path: str) -> bool:
    is_special = os.path.exists(path) and not os.path.isfile(path)
    return is_special or path.startswith(("/dev/std", "/dev/fd/"))


def _check_path(path: str) -> None:
    if os.path.isfile(checked_path(path)):
        _refuse_inputs(path)
    if os.path.isdir(path) or not os.path.basename(path):
        raise VocabdumpError("this is a folder", "give the output a file name", subject=path)
    if os.path.exists(path) and not _is_device(path) and not os.access(path, os.W_OK):
        raise VocabdumpError(
            "the file is read-only", "make it writable, or choose another name", subject=path
        )


def _temporary_beside(target: str) -> str:
    return os.path.join(os.path.dirname(target), f".vocabdump-{os.urandom(6).hex()}.tmp")


def _refuse_inputs(path: str) -> None:
    if inputs.is_input(path):
        raise VocabdumpError(
            "this is one of the input files", "choose another output name", subject=path
        )
    if inputs.is_model_file(path):
        from vocabdump.readers.folder import is_own_output

        if not is_own_output(path):
            raise VocabdumpError(
                "this is one of the model's own files", "choose another output name", subject=path
            )


def _refuse_new_model_file(target: str, content: str) -> None:
    folder, name = os.path.split(target)
    if os.path.basename(folder) == MORE_TEMPLATES:
        folder, name = os.path.dirname(folder), f"{MORE_TEMPLATES}/{name}"
    if is_tokenizer_file(name) or "/" in name:
        from vocabdump.readers.folder import would_change_a_model

        if would_change_a_model(folder, name, content):
            problem = "a file of this name would change how the model in its folder loads"
            raise VocabdumpError(problem, "choose another name or folder", subject=target)


@contextmanager
def _replacing(target: str) -> Iterator[Sink]:
    """Write to a temporary file beside the target, and rename it at the end."""
    temporary = _temporary_beside(target)
    try:
        with open(temporary, "xb") as stream:
            with suppress(OSError):
                os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
            yield stream
        if not os.path.exists(target):
            _refuse_new_model_file(target, temporary)
        os.replace(temporary, target)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise


def choose_format(format: Format | None, path: str | None, choices: tuple[Format, ...]) -> Format:
    """Return the format asked for, or else that of the extension. A stream gets a table."""
    if format is not None:
        check_choice("format", format, choices)
        return format
    if path is None:
        return "table"
    format = _EXTENSIONS.get(os.path.splitext(path)[1].lower())
    if format is None or format not in choices:
        known = ", ".join(extension for extension, name in _EXTENSIONS.items() if name in choices)
        raise VocabdumpError(
            "no format for this extension",
            f"use one of {known}, or give {option('format')}",
            subject=path,
        )
    return format
