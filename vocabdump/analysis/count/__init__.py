"""`count`: what does this text cost in tokens?"""

import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy

from vocabdump.analysis.count.given import as_inputs, file_name, parts_of, rendered, total_size
from vocabdump.analysis.count.result import Counts, fingerprint
from vocabdump.analysis.count.sizes import Sizes, spelled_by
from vocabdump.analysis.count.tallies import MOST_WORDS, BrokenCharacters, Lengths, Rows, SplitWords
from vocabdump.analysis.templates.render import need_template
from vocabdump.arguments import check_choice, check_flags, check_type, option, strings
from vocabdump.corpus.files import Corpus, Part
from vocabdump.corpus.texts import check_encoding
from vocabdump.encoders.choose import runs_on_old_tokenizers
from vocabdump.encoders.stream import encode_stream
from vocabdump.errors import VocabdumpError
from vocabdump.reporter import current_reporter, reading
from vocabdump.vocab import Vocab, check_vocab

_PATIENCE = 5  # seconds
_SLOW_NOTE = (
    "this count runs on tokenizers 0.x, which transformers needs; in an environment of its own, "
    "vocabdump gets tokenizers 1.x and counts several times as fast (see its README)"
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

    start = time.monotonic()
    has_waited = False
    title = f"{os.path.basename(vocab.name)}: {file or 'counting'}"
    with reading(total_size(inputs), title) as advance:
        corpus = Corpus(fields, encoding, advance, as_text=read_as == "text", chat=chat)
        parts: Iterator[Part] = parts_of(inputs, corpus, chat, notes)
        if chat:
            parts = rendered(vocab, parts, len(corpus.fields))
        for batch in encode_stream(vocab, sizes.measured(parts), is_chat=chat):
            found = rows.of(batch.ids)
            numpy.add.at(by_row, found, 1)
            for tally in filter(None, [lengths, characters, words]):
                tally.add(batch, found)
            if not has_waited and time.monotonic() >= start + _PATIENCE:
                has_waited = True
                if runs_on_old_tokenizers(vocab):
                    current_reporter().announce(_SLOW_NOTE)
    if words and words.forgot:
        notes.append(
            f"over {MOST_WORDS:,} different words were split, so the rare ones were dropped, and "
            "counts may be a little low"
        )

    used = numpy.flatnonzero(by_row)
    by_id = Counter(dict(zip(rows.ids[used].tolist(), by_row[used].tolist(), strict=True)))
    known = used[rows.ids[used] != vocab.rules.unknown]
    spelled = spelled_by([vocab.table.data[row] for row in known.tolist()], by_row[known])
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
