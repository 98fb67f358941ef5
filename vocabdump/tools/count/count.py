"""`count`: what does this text cost in tokens?"""

import io
import os
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import groupby, islice
from typing import Any, Literal

import numpy

from vocabdump.arguments import check_choice, check_flags, check_type, option, strings, wrong_type
from vocabdump.corpus.chats import Conversation
from vocabdump.corpus.files import Chats, Part, Texts
from vocabdump.corpus.folders import Corpus, size_of
from vocabdump.corpus.records import is_data_frame
from vocabdump.corpus.texts import check_encoding, is_open_file, name_of
from vocabdump.errors import VocabdumpError
from vocabdump.notes import warning
from vocabdump.reporter import current_reporter, reading
from vocabdump.text.display import printable
from vocabdump.tokenizer.engines.tokenizers import TokenizersEncoder
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.run import encoder_for
from vocabdump.tokenizer.templates.render import Rendered, need_template, render_batches
from vocabdump.tools.count import tallies
from vocabdump.tools.count.result import Counts, fingerprint
from vocabdump.tools.count.stream import encode_stream
from vocabdump.vocab import Vocab, check_vocab

_PATIENCE = 5  # seconds
_SLOW_NOTE = (
    "this count runs on tokenizers 0.x, which transformers needs; in an environment of its own, "
    "vocabdump gets tokenizers 1.x and counts several times as fast (see its README)"
)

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


def count(
    vocab: Vocab,
    texts: Any,
    *,
    field: str | Sequence[str] | None = None,
    chat: bool = False,
    read_as: Literal["text"] | None = None,
    broken: bool = False,
    split_words: bool = False,
    encoding: str | None = None,
    exclude: str | Sequence[str] = (),
) -> Counts:
    """Encode texts, with no BOS or EOS, and count their tokens.

    `texts` is one input, or an iterable of them. A string is a text, and a `Path` is a file or a
    folder. An open file, a dict or a DataFrame works too. `field` picks the texts of each record,
    and with `chat` its messages. `read_as="text"` counts a data file as it is.
    `encoding` is that of the files, and `exclude` has glob patterns of those to leave out.
    `broken` and `split_words` keep what those lists need.

    >>> from pathlib import Path
    >>> vocabdump.count(vocab, Path("samples/text.txt")).tokens
    454
    >>> chats = [{"messages": [{"content": "你好"}, {"content": "hello"}]}]
    >>> vocabdump.count(vocab, chats, field="messages.content").tokens
    2
    """
    check_vocab(vocab)
    check_flags(chat=chat, broken=broken, split_words=split_words)
    fields = [] if field is None else strings("field", field, "a field's name, or a list of them")
    _check_reading(fields, chat, read_as)
    patterns = strings("exclude", exclude, "a glob pattern, or a list of them")
    if chat:
        fields = fields or ["messages"]
        need_template(vocab)
    check_type("encoding", encoding, str | None, "the name of an encoding")
    check_encoding(encoding)
    inputs = _as_inputs(texts, bool(fields))
    file = None if inputs is texts else _file_name(texts)
    rules = rules_of(vocab)
    notes = rules.encoding_notes()
    rows = tallies.RowFinder(vocab)
    sizes = tallies.Sizes(composes=rules.has("NFC", "NFKC", "Precompiled", "BertNormalizer"))
    by_row = numpy.zeros(len(vocab), numpy.int64)
    lengths = tallies.Lengths() if fields else None
    characters = tallies.BrokenCharacters(vocab) if broken else None
    words = tallies.SplitWords(vocab) if split_words else None

    start = time.monotonic()
    has_waited = False
    title = f"{os.path.basename(vocab.name)}: {file or 'counting'}"
    with reading(_total_size(inputs), title) as advance:
        corpus = Corpus(
            fields, encoding, advance, as_text=read_as == "text", chat=chat, exclude=patterns
        )
        parts: Iterator[Part] = _parts_of(inputs, corpus, chat, notes)
        if chat:
            parts = _rendered(vocab, parts)
        for batch in encode_stream(vocab, sizes.measured(parts), is_chat=chat):
            found = rows.of(batch.ids)
            numpy.add.at(by_row, found, 1)
            for tally in filter(None, [lengths, characters, words]):
                tally.add(batch, found)
            if not has_waited and time.monotonic() >= start + _PATIENCE:
                has_waited = True
                if isinstance(encoder := encoder_for(vocab), TokenizersEncoder) and encoder.is_old:
                    current_reporter().announce(_SLOW_NOTE)

    used = numpy.flatnonzero(by_row)
    by_id = Counter(dict(zip(rows.ids[used].tolist(), by_row[used].tolist(), strict=True)))
    known = used[rows.ids[used] != rules.unknown]
    spelled = tallies.spelled_by([vocab.table.data[row] for row in known.tolist()], by_row[known])
    return Counts(
        source=vocab.name,
        file=file,
        tokens=by_id.total(),
        bytes=sizes.bytes,
        characters=sizes.characters,
        words=sizes.words,
        fragment_tokens=spelled.fragments,
        unknown_tokens=0 if rules.unknown is None else by_id[rules.unknown],
        by_id=by_id,
        _vocab=fingerprint(vocab),
        _visible=sizes.visible,
        _spelled=spelled.characters + sizes.composed,
        _spelled_visible=spelled.characters + sizes.composed - spelled.spaces,
        _broken=characters.runs if characters else None,
        _split_words=words.runs if words else None,
        _notes=(*notes, *corpus.notes, *map(unused_pattern, sorted(corpus.unused_patterns))),
        _lengths=lengths.histogram if lengths else None,
    )


def unused_pattern(pattern: str) -> str:
    return warning(f"{option('exclude', pattern)} matches nothing")


def _check_reading(fields: Sequence[str], chat: bool, read_as: str | None) -> None:
    """Refuse ways to read the input that exclude each other."""
    if read_as is not None:
        check_choice("read_as", read_as, ("text",))
    if read_as and (fields or chat):
        other = option("field") if fields else option("chat", True)
        raise VocabdumpError(
            f"{option('read_as', 'text')} and {other} cannot be combined", "choose one"
        )


def _as_inputs(texts: Any, has_fields: bool) -> Iterable[Any]:
    """Put a single input into a list, and leave an iterable of inputs as it is."""
    if isinstance(texts, io.TextIOBase) and not has_fields:  # each line is a text
        return texts
    is_record = isinstance(texts, Mapping) and has_fields
    if is_record or isinstance(texts, str) or _file_name(texts) or is_data_frame(texts):
        return [texts]
    if not isinstance(texts, Iterable) or isinstance(texts, bytes | Mapping):
        raise wrong_type("texts", texts, _TAKES)
    return texts


def _file_name(given: object) -> str | None:
    """Return the name of a path or an open file, or None for any other input."""
    if isinstance(given, os.PathLike):
        return str(os.fspath(given))
    return name_of(given) if is_open_file(given) else None


def _total_size(inputs: Iterable[Any]) -> int | None:
    """Return the bytes that are to be read, if all inputs are files and folders."""
    if not isinstance(inputs, list | tuple):
        return None
    if not all(isinstance(each, os.PathLike) for each in inputs):
        return None
    sizes = [size_of(os.fspath(path)) for path in inputs]
    return None if None in sizes else sum(filter(None, sizes))


def _parts_of(
    inputs: Iterable[Any], corpus: Corpus, chat: bool, notes: list[str]
) -> Iterator[Part]:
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
    if is_open_file(given):
        return corpus.open_file(given)
    if is_data_frame(given):
        return corpus.frame(given)
    raise wrong_type("texts", given, _TAKES)


def _rendered(vocab: Vocab, parts: Iterable[Part]) -> Iterator[Texts]:
    """Turn the chats of each record into the texts that the model gets."""
    waiting: deque[Chats] = deque()

    def requests() -> Iterator[list[Conversation]]:
        for part in parts:
            assert isinstance(part, Chats)
            waiting.append(part)
            yield [chat for chats in part.chats for chat in chats]

    with closing(render_batches(vocab.facts, requests())) as batches:
        for results in batches:
            yield _texts_of(vocab, waiting.popleft(), iter(results))


def _texts_of(vocab: Vocab, part: Chats, results: Iterator[Rendered]) -> Texts:
    found = Texts([], [])
    for index, chats in enumerate(part.chats):
        rendered = [next(results) for _ in chats] or [Rendered("")]
        for result in rendered:
            if result.failure:
                where = part.rows.place(index)
                if result.failure == "stopped":
                    where += " or soon after it"
                raise VocabdumpError(
                    f"at {where}, the chat template of {vocab.name} {result.problem}",
                    "check the template with `vocabdump special`, or else repair that record",
                    subject=part.name,
                )
            found.texts.append(result.text)
            found.ends.append(False)
        found.ends[-1] = True
    return found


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
