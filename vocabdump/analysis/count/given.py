"""Turn what `count` is given into texts: strings, paths, open files, records and DataFrames."""

import io
import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from itertools import groupby, islice
from typing import Any

from vocabdump.analysis.templates.render import Rendered, Request, render_batches
from vocabdump.arguments import wrong_type
from vocabdump.corpus.files import Chats, Corpus, Part, Texts, size_of
from vocabdump.corpus.records import is_data_frame
from vocabdump.corpus.texts import StandardInput, is_open_file, name_of
from vocabdump.errors import VocabdumpError
from vocabdump.notes import warning
from vocabdump.text.display import printable
from vocabdump.vocab import Vocab

_TAKES = (
    "strings, which are texts; `pathlib.Path`s and open files; or, with `field`, dicts and "
    "DataFrames"
)
_LONGEST_PATH = 260  # characters; a longer string is not looked for on the disk
_BATCH = 64  # strings or dicts
_CHECKED = 100  # the first strings of a list are looked for
_PATH_NOTE = (
    "was counted as a text; to count the file or folder of that name, give a `pathlib.Path`"
)


def as_inputs(texts: Any, has_fields: bool) -> Iterable[Any]:
    """Put a single input into a list, and leave an iterable of inputs as it is."""
    if isinstance(texts, io.TextIOBase) and not has_fields:  # each line is a text
        return texts
    is_record = isinstance(texts, Mapping) and has_fields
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


def parts_of(inputs: Iterable[Any], corpus: Corpus, chat: bool, notes: list[str]) -> Iterator[Part]:
    """Read all inputs in order. Strings and dicts are taken in batches."""
    refuses_strings = chat or (corpus.fields and not _has_more_than_strings(inputs))
    number = 1
    for kind, alike in groupby(inputs, _kind):
        while batch := list(islice(alike, 1 if kind is object else _BATCH)):
            if kind is Mapping:
                yield from corpus.dicts(batch, number)
            elif kind is object:
                yield from _parts_of_one(batch[0], corpus)
            elif refuses_strings:
                raise _has_no_field(batch[0], corpus.fields)
            else:
                if number <= _CHECKED and (path := next(filter(_names_a_file, batch), None)):
                    notes.append(warning(f"{printable(path)} {_PATH_NOTE}"))
                yield Texts(batch, [True] * len(batch))
            number += len(batch)


def _kind(given: object) -> type:
    return next(kind for kind in (str, Mapping, object) if isinstance(given, kind))


def _parts_of_one(given: Any, corpus: Corpus) -> Iterator[Part]:
    if isinstance(given, os.PathLike):
        return corpus.path(os.fspath(given))
    if isinstance(given, StandardInput) or is_open_file(given):
        return corpus.open_file(given)
    if is_data_frame(given):
        return corpus.frame(given)
    raise wrong_type("texts", given, _TAKES)


def rendered(vocab: Vocab, parts: Iterable[Part], fields: int) -> Iterator[Texts]:
    """Turn the chats of each record into the texts that the model gets."""
    waiting: deque[Chats] = deque()

    def requests() -> Iterator[list[Request]]:
        for part in parts:
            assert isinstance(part, Chats)
            waiting.append(part)
            yield [Request(*chat) for chat in part.chats if chat]

    with closing(render_batches(vocab.facts, requests())) as batches:
        for results in batches:
            yield _texts_of(vocab, waiting.popleft(), iter(results), fields)


def _texts_of(vocab: Vocab, part: Chats, results: Iterator[Rendered], fields: int) -> Texts:
    texts = []
    for index, chat in enumerate(part.chats):
        result = next(results) if chat else Rendered("")
        if result.failure:
            where = part.rows.place(index // fields)
            if result.failure == "stopped":
                where += " or soon after it"
            raise VocabdumpError(
                f"at {where}, the chat template of {vocab.name} {result.problem}",
                "repair or remove that record, or check the template with `vocabdump special`",
                subject=part.name,
            )
        texts.append(result.text)
    return Texts(texts, ([False] * (fields - 1) + [True]) * len(part.rows.records))


def _has_more_than_strings(inputs: Iterable[Any]) -> bool:
    """Tell whether a list has an input to which a field may apply. An iterator is not looked at."""
    return isinstance(inputs, list | tuple) and not all(isinstance(each, str) for each in inputs)


def _has_no_field(text: str, fields: list[str]) -> VocabdumpError:
    advice = (
        "give a `pathlib.Path` to read that file"
        if _names_a_file(text)
        else "give dicts, a DataFrame or a file, or leave out `field`"
    )
    return VocabdumpError(f"a string is counted as a text, and has no field {fields[0]!r}", advice)


def _names_a_file(text: str) -> bool:
    return len(text) <= _LONGEST_PATH and bool(text.strip("./\\ ")) and os.path.exists(text)
