"""`count`: what does this text cost in tokens?"""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy

from vocabdump import progress
from vocabdump.analysis.count.given import as_inputs, file_name, parts_of, rendered, total_size
from vocabdump.analysis.count.result import Counts, fingerprint
from vocabdump.analysis.count.sizes import Sizes
from vocabdump.analysis.count.tallies import MOST_WORDS, BrokenCharacters, Lengths, Rows, SplitWords
from vocabdump.analysis.templates.render import need_template
from vocabdump.arguments import check_choice, check_flags, check_type, option, strings
from vocabdump.corpus.files import Corpus, Part
from vocabdump.corpus.texts import check_encoding
from vocabdump.encoders.stream import encode_stream
from vocabdump.errors import VocabdumpError
from vocabdump.text.utf8 import CONTINUATION_BYTES, loose_text
from vocabdump.vocab import Vocab, check_vocab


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
) -> Counts:
    """Encode texts, with no BOS or EOS, and count their tokens.

    `texts` is one input, or an iterable of them. A string is a text, and a `Path` is a file or a
    folder. An open file, a dict or a DataFrame works too. `field` picks the texts of each record,
    and with `chat` its messages. `read_as="text"` counts a data file as it is.
    `encoding` is that of the files. `broken` and `split_words` keep what those lists need.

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
    if chat:
        need_template(vocab)
    check_type("encoding", encoding, str | None, "the name of an encoding")
    check_encoding(encoding)
    inputs = as_inputs(texts, bool(fields))
    file = None if inputs is texts else file_name(texts)
    notes = vocab.rules.encoding_notes()
    rows = Rows(vocab)
    sizes = Sizes()
    by_row = numpy.zeros(len(vocab), numpy.int64)
    lengths = Lengths() if fields else None
    characters = BrokenCharacters(vocab) if broken else None
    words = SplitWords(vocab) if split_words else None

    title = f"{os.path.basename(vocab.name)}: {file or 'counting'}"
    with progress.reading(total_size(inputs), title) as advance:
        corpus = Corpus(fields, encoding, advance, as_text=read_as == "text", chat=chat)
        parts: Iterator[Part] = parts_of(inputs, corpus, chat, notes)
        if chat:
            parts = rendered(vocab, parts, len(corpus.fields))
        for batch in encode_stream(vocab, sizes.measured(parts), is_chat=chat):
            found = rows.of(batch.ids)
            by_row += numpy.bincount(found, minlength=len(vocab))
            for tally in filter(None, [lengths, characters, words]):
                tally.add(batch, found)
    if words and words.forgot:
        notes.append(
            f"over {MOST_WORDS:,} different words were split, so the rare ones were dropped, and "
            "counts may be a little low"
        )

    used = numpy.flatnonzero(by_row).tolist()
    by_id = Counter({vocab.table.ids[row]: int(by_row[row]) for row in used})
    spelled = _spelled(vocab, by_id)
    return Counts(
        source=vocab.name,
        file=file,
        tokens=by_id.total(),
        bytes=sizes.bytes,
        characters=sizes.characters,
        words=sizes.words,
        fragment_tokens=spelled.fragments,
        unknown_tokens=0 if vocab.rules.unknown is None else by_id[vocab.rules.unknown],
        by_id=by_id,
        _vocab=fingerprint(vocab),
        _visible=sizes.visible,
        _spelled=spelled.characters,
        _spelled_visible=spelled.characters - spelled.spaces,
        _broken=characters.runs if characters else None,
        _split_words=words.runs if words else None,
        _notes=(*notes, *corpus.notes),
        _lengths=lengths.histogram if lengths else None,
    )


def _check_reading(fields: Sequence[str], chat: bool, read_as: str | None) -> None:
    """Refuse ways to read the input that exclude each other."""
    if read_as is not None:
        check_choice("read_as", read_as, ("text",))
    if read_as and fields:
        raise VocabdumpError(
            f"{option('read_as', 'text')} and {option('field')} cannot be combined", "choose one"
        )
    if chat and not fields:
        raise VocabdumpError(
            f"{option('chat', True)} needs the field that has the messages",
            f"add {option('field', 'messages')}, or whichever it is",
        )


class _Spelled(NamedTuple):
    characters: int
    spaces: int
    fragments: int


def _spelled(vocab: Vocab, by_id: Counter[int]) -> _Spelled:
    """Count what the tokens spell, without the unknown token."""
    characters = 0
    spaces = 0
    fragments = 0
    for id, times in by_id.items():
        if id == vocab.rules.unknown:
            continue
        token = vocab[id]
        characters += len(token.bytes.translate(None, CONTINUATION_BYTES)) * times
        spaces += sum(map(str.isspace, loose_text(token.bytes))) * times
        if token.text is None:
            fragments += times
    return _Spelled(characters, spaces, fragments)
