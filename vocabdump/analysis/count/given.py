"""Turn what `count` is given into texts: strings, paths, open files, records and DataFrames."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from vocabdump.arguments import wrong_type
from vocabdump.corpus.files import Corpus, Text
from vocabdump.corpus.folders import size_of
from vocabdump.corpus.records import is_data_frame
from vocabdump.corpus.streams import StandardInput, is_open_file, name_of
from vocabdump.errors import VocabdumpError
from vocabdump.notes import warning
from vocabdump.text.display import printable

_TAKES = (
    "strings, which are texts; `pathlib.Path`s and open files; or, with `field`, dicts and "
    "DataFrames"
)
_LONGEST_PATH = 260  # characters; a longer string is not looked for on the disk
_CHECKED = 100  # the first strings of a list are looked for
_PATH_NOTE = (
    "was counted as a text; to count the file or folder of that name, give a `pathlib.Path`"
)


def as_inputs(texts: Any, field: str | None) -> Iterable[Any]:
    """Put a single input into a list, and leave an iterable of inputs as it is."""
    if isinstance(texts, io.TextIOBase) and field is None:  # each line is a text
        return texts
    is_record = isinstance(texts, Mapping) and field is not None
    if is_record or isinstance(texts, str) or file_name(texts) or is_data_frame(texts):
        return [texts]
    if not isinstance(texts, Iterable) or isinstance(texts, bytes | Mapping):
        raise wrong_type("texts", texts, _TAKES)
    return texts


def file_name(given: object) -> str | None:
    """Return the name of a path or an open file, or None for any other input."""
    if isinstance(given, os.PathLike):
        return str(os.fspath(given))
    if isinstance(given, StandardInput):
        return "standard input"
    return name_of(given) if is_open_file(given) else None


def total_size(inputs: Iterable[Any]) -> int | None:
    """Return the bytes that are to be read, if all inputs are files and folders."""
    if not isinstance(inputs, list | tuple):
        return None
    if not all(isinstance(each, os.PathLike) for each in inputs):
        return None
    sizes = [size_of(os.fspath(path)) for path in inputs]
    return None if None in sizes else sum(filter(None, sizes))


def texts_of(
    inputs: Iterable[Any], corpus: Corpus, field: str | None, notes: list[str]
) -> Iterator[Text]:
    """List the texts of all inputs. If all are folders with nothing to read, that is an error."""
    empty_folders = []
    paths_as_text = []
    number = 0
    refuses_strings = field is not None and not _has_more_than_strings(inputs)
    for number, each in enumerate(inputs, 1):
        if isinstance(each, str):
            if refuses_strings:
                raise _has_no_field(each, field)
            if number <= _CHECKED and _names_a_file(each):
                paths_as_text.append(each)
            yield each
        elif isinstance(each, os.PathLike) and os.path.isdir(each):
            files = 0
            for path in corpus.files_in(os.fspath(each)):
                files += 1
                yield from corpus.file(path)
            if not files:
                empty_folders.append(os.fspath(each))
        else:
            yield from _texts_of_one(each, number, corpus)
    if paths_as_text:
        notes.append(warning(f"{printable(paths_as_text[0])} {_PATH_NOTE}"))
    if empty_folders and len(empty_folders) == number:
        raise corpus.nothing_read(empty_folders[0])


def _texts_of_one(given: Any, number: int, corpus: Corpus) -> Iterator[Text]:
    if isinstance(given, Mapping):
        return corpus.record(given, number)
    if isinstance(given, os.PathLike):
        return corpus.file(os.fspath(given))
    if isinstance(given, StandardInput) or is_open_file(given):
        return corpus.open_file(given)
    if is_data_frame(given):
        return corpus.frame(given)
    raise wrong_type("texts", given, _TAKES)


def _has_more_than_strings(inputs: Iterable[Any]) -> bool:
    """Tell whether a list has an input to which a field may apply. An iterator is not looked at."""
    return isinstance(inputs, list | tuple) and not all(isinstance(each, str) for each in inputs)


def _has_no_field(text: str, field: str | None) -> VocabdumpError:
    advice = (
        "give a `pathlib.Path` to read that file"
        if _names_a_file(text)
        else "give dicts, a DataFrame or a file, or leave out `field`"
    )
    return VocabdumpError(f"a string is counted as a text, and has no field {field!r}", advice)


def _names_a_file(text: str) -> bool:
    return len(text) <= _LONGEST_PATH and bool(text.strip("./\\ ")) and os.path.exists(text)
