"""Count the tokens of texts, files and folders."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from io import BufferedReader
from typing import Any

import numpy

from vocabdump import progress
from vocabdump.analysis.count.result import Counts, fingerprint
from vocabdump.analysis.count.sizes import Sizes
from vocabdump.analysis.count.tallies import MOST_WORDS, BrokenCharacters, Rows, SplitWords
from vocabdump.arguments import check_flags, check_type, wrong_type
from vocabdump.corpus.files import Corpus, Text, size_of
from vocabdump.encoders.stream import encode_stream
from vocabdump.text.utf8 import CONTINUATION_BYTES, loose_text, text_or_none
from vocabdump.vocab import Vocab, check_vocab

Input = str | os.PathLike[str] | BufferedReader
_TAKES = "strings, which are texts; or `pathlib.Path`s and files that are open for reading bytes"


def count(
    vocab: Vocab,
    texts: Input | Iterable[Input],
    *,
    field: str | None = None,
    broken: bool = False,
    split_words: bool = False,
) -> Counts:
    """Encode texts, with no BOS or EOS, and count. A string is a text, and a `Path` is a file or a folder.

    `field` names the text in JSON Lines and Parquet. `broken` and `split_words` keep what those lists need.

    >>> from pathlib import Path
    >>> vocabdump.count(vocab, ["你好世界", "hello"]).tokens, vocabdump.count(vocab, Path("samples/text.txt")).tokens
    (3, 454)
    """
    check_vocab(vocab)
    check_flags(broken=broken, split_words=split_words)
    check_type("field", field, str | None, "the name of a field")
    if not isinstance(texts, os.PathLike | Iterable) or isinstance(texts, bytes | dict):
        raise wrong_type("texts", texts, _TAKES)
    is_one = isinstance(texts, str | os.PathLike | BufferedReader)
    given: Iterable[Any] = [texts] if is_one else texts  # type: ignore[assignment]
    file = _name(texts) if is_one and not isinstance(texts, str) else None
    notes = vocab.rules.encoding_notes()

    table, rows, sizes = vocab.table, Rows(vocab), Sizes()
    by_row = numpy.zeros(table.size, numpy.int64)
    characters, words = (
        BrokenCharacters(vocab) if broken else None,
        SplitWords(vocab) if split_words else None,
    )
    with progress.reading(
        _total(given), f"{os.path.basename(vocab.name)}: {file or 'counting'}"
    ) as advance:
        corpus = Corpus(field, advance)
        for batch in encode_stream(vocab, sizes.measured(_texts(given, corpus, notes))):
            found = rows.of(batch.ids)
            by_row += numpy.bincount(found, minlength=table.size)
            for tally in filter(None, [characters, words]):
                tally.add(batch, found)
    if words and words.forgot:
        notes.append(
            f"over {MOST_WORDS:,} words were split, so rare ones were forgotten and counts may be "
            "a little low"
        )

    used = [(row, int(by_row[row])) for row in numpy.flatnonzero(by_row).tolist()]
    by_id = Counter({table.ids[row]: times for row, times in used})
    unknown = vocab.rules.unknown
    known = [(table.data[row], times) for row, times in used if table.ids[row] != unknown]
    spelled = sum(len(data.translate(None, CONTINUATION_BYTES)) * times for data, times in known)
    spaces = sum(sum(map(str.isspace, loose_text(data))) * times for data, times in known)
    return Counts(
        source=vocab.name,
        file=file,
        tokens=by_id.total(),
        bytes=sizes.bytes,
        characters=sizes.characters,
        words=sizes.words,
        fragment_tokens=sum(times for data, times in known if text_or_none(data) is None),
        unknown_tokens=0 if unknown is None else by_id[unknown],
        by_id=by_id,
        _vocab=fingerprint(vocab),
        _visible=sizes.visible,
        _spelled=spelled,
        _spelled_visible=spelled - spaces,
        _broken=characters.runs if characters else None,
        _split_words=words.runs if words else None,
        _notes=(*notes, *corpus.notes),
    )


def _name(file: Any) -> str:
    name = os.fspath(file) if isinstance(file, os.PathLike) else getattr(file, "name", None)
    return name if isinstance(name, str) else "<stream>"


def _total(given: Iterable[Any]) -> int | None:
    if not isinstance(given, list | tuple) or not all(
        isinstance(each, os.PathLike) for each in given
    ):
        return None
    sizes = [size_of(os.fspath(path)) for path in given]
    return None if None in sizes else sum(filter(None, sizes))


def _texts(given: Iterable[Any], corpus: Corpus, notes: list[str]) -> Iterator[Text]:
    for number, each in enumerate(given):
        if isinstance(each, str):
            if number == 0 and len(each) < 256 and "." in each[1:] and os.path.isfile(each):
                notes.append(
                    f"warning: {each} was counted as a text; to count that file, give a "
                    "`pathlib.Path`"
                )
            yield each
        elif isinstance(each, os.PathLike):
            yield from corpus.texts(os.fspath(each))
        elif isinstance(each, BufferedReader):
            yield from corpus.stream(each, _name(each))
        else:
            raise wrong_type("texts", each, _TAKES)
