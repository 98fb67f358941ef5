"""Which words or tokens are one token, in which vocabulary?"""

from collections.abc import Iterable
from itertools import chain
from typing import Any

from vocabdump.analysis.sequence import check_text, joined_bytes, shortest_split
from vocabdump.arguments import wrong_type
from vocabdump.errors import NoEncoderError
from vocabdump.notes import first_few
from vocabdump.text.display import display, printable, quote
from vocabdump.text.utf8 import text_or_none
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.rules.comparison import for_comparison
from vocabdump.tokenizer.run import encode_once
from vocabdump.vocab import Record, Records, Token, Vocab
from vocabdump.vocab.records import column

Wanted = str | bytes | Token
_TAKES = "a string, or a list of strings, bytes or tokens"


class WordSplit(Record):
    """How one vocabulary splits one word.

    >>> vocabdump.compare_words(vocab, ["你好世界"])[0].pieces
    ['你好', '世界']
    """

    word: str = column("text", look="quoted")  # for bytes that are not valid UTF-8, their `display`
    source: str = column("text", value=lambda row: printable(row.source))
    one_token: bool = column("bool")  # the unknown token does not count
    ids: list[int] = column("ints", shown="detail")
    pieces: list[str] = column("texts", look="escaped")
    # The pieces spell just the word, with no space added and nothing changed.
    exact: bool = column("bool", default=True)


def compare_words(
    vocabs: Vocab | Iterable[Vocab], words: str | Iterable[Wanted]
) -> Records[WordSplit]:
    """Show how each vocabulary splits each word. The rows of one word follow each other.

    A string is encoded on its own. Bytes, or a token of any vocabulary, are looked up: they are
    one token where a token has exactly those bytes.

    >>> [(row.word, row.one_token) for row in vocabdump.compare_words([vocab], [" the", "10"])]
    [(' the', True), ('10', False)]
    >>> vocabdump.compare_words(vocab, [b"10"])[0].ids
    [457]
    """
    given = for_comparison(vocabs)
    wanted = _checked(words)
    notes: list[str] = []
    columns = [_rows(vocab, wanted, notes) for vocab in given]
    rows = chain.from_iterable(zip(*columns, strict=True))
    return Records(rows, "", WordSplit, dict.fromkeys(notes))


def _checked(words: Any) -> list[str | bytes]:
    if isinstance(words, bytes) or not isinstance(words, Iterable):
        raise wrong_type("words", words, _TAKES)
    given = [words] if isinstance(words, str) else list(words)
    for word in given:
        if isinstance(word, str):
            check_text(word)
        elif not isinstance(word, bytes | Token):
            raise wrong_type("words", words, _TAKES)
    return [word.bytes if isinstance(word, Token) else word for word in given]


def _rows(vocab: Vocab, words: list[str | bytes], notes: list[str]) -> list[WordSplit]:
    """Make one vocabulary's row for each word. The encoder is loaded only if a word needs it."""
    found = {word: vocab.id_of(word) for word in words if isinstance(word, bytes)}
    texts = [_text(word) for word in words if not isinstance(word, bytes) or found[word] is None]
    are_looked_up = all(isinstance(word, bytes) for word in words)
    encoded = _encoded(vocab, [text for text in texts if text is not None], are_looked_up, notes)
    rows = []
    for word in words:
        if isinstance(word, str):
            ids = encoded[word]
        elif (id := found[word]) is not None:
            ids = [id]
        else:
            ids = _spelling_exactly(vocab, word, encoded.get(_text(word) or "", []))
        rows.append(_row(vocab, word, ids))
    return rows


def _text(word: str | bytes) -> str | None:
    return word if isinstance(word, str) else text_or_none(word)


def _spelling_exactly(vocab: Vocab, data: bytes, encoded: list[int]) -> list[int]:
    """Return the tokenizer's ids if they spell exactly these bytes, or else the fewest that do."""
    if joined_bytes(vocab, encoded) == data:
        return encoded
    return [token.id for token in shortest_split(vocab, data) or []]


def _encoded(
    vocab: Vocab, texts: list[str], are_looked_up: bool, notes: list[str]
) -> dict[str, list[int]]:
    """Encode each text on its own. Bytes that are only looked up need no encoder."""
    if not texts:
        return {}
    try:
        encoded = _encode_words(vocab, texts, [] if are_looked_up else notes)
    except NoEncoderError as error:
        if not are_looked_up:
            raise
        notes.append(
            f"{vocab.name} cannot encode, so it shows the fewest tokens that spell each word: "
            f"{error}"
        )
        return {}
    notes += rules_of(vocab).notes
    return dict(zip(texts, encoded, strict=True))


def _encode_words(vocab: Vocab, words: list[str], notes: list[str]) -> list[list[int]]:
    """Encode words. If the tokenizer puts a space first, that stands for a word's own space."""
    (probe,) = encode_once(vocab, ["a"])
    if not joined_bytes(vocab, probe).startswith(b" "):
        return encode_once(vocab, words)
    encoded = encode_once(vocab, [word.removeprefix(" ") for word in words])
    with_lone_space = []
    for place, (word, ids) in enumerate(zip(words, encoded, strict=True)):
        if word == " ":  # the space that it adds is all there is, and empty text gets none
            encoded[place] = _spelling_exactly(vocab, b" ", [])
        elif len(ids) > 1 and vocab[ids[0]].bytes == b" " and not word.startswith(" "):
            with_lone_space.append(word)
    if with_lone_space:
        notes.append(
            f"{vocab.name} puts a space before each text, and that is a token of its own for "
            f"{first_few(with_lone_space, 3, quote)}; it is counted, as in `encode`"
        )
    return encoded


def _row(vocab: Vocab, word: str | bytes, ids: list[int]) -> WordSplit:
    data = word.encode() if isinstance(word, str) else word
    exact = joined_bytes(vocab, ids) == data
    is_one = len(ids) == 1 and (exact or ids[0] != rules_of(vocab).unknown)
    text = _text(word)
    pieces = list(map(display, vocab.bytes_of(ids)))
    return WordSplit(
        display(data) if text is None else text, vocab.name, is_one, ids, pieces, exact
    )
