"""Which words are one token, in which vocabulary?"""

from collections.abc import Iterable
from dataclasses import dataclass

from vocabdump.analysis.encode import check_text
from vocabdump.analysis.shortest_split import shortest_split
from vocabdump.arguments import strings
from vocabdump.encoders.choose import encoder_for
from vocabdump.errors import NoEncoderError
from vocabdump.text.display import printable
from vocabdump.vocab import Vocab, check_vocab
from vocabdump.vocab.columns import extra
from vocabdump.vocab.records import PlainRecord, Records


@dataclass(frozen=True)
class WordSplit(PlainRecord):
    """How one vocabulary splits one word.

    >>> vocabdump.compare_words(vocab, ["你好世界"])[0].pieces
    ['你好', '世界']
    """

    word: str
    source: str
    one_token: bool  # the unknown token does not count
    ids: list[int]
    pieces: list[str]

    extra_columns = (
        extra("word", "text"),
        extra("source", "text", lambda row: printable(row.source)),
        extra("one_token", "bool"),
        extra("ids", "ints"),
        extra("pieces", "texts"),
    )


def compare_words(
    vocabs: Vocab | Iterable[Vocab], words: str | Iterable[str]
) -> Records[WordSplit]:
    """Encode each word alone with each vocabulary. The rows of one word follow each other.

    >>> [(row.word, row.one_token) for row in vocabdump.compare_words([vocab], [" the", "10"])]
    [(' the', True), ('10', False)]
    """
    given = (
        list(vocabs) if isinstance(vocabs, Iterable) and not isinstance(vocabs, Vocab) else [vocabs]
    )
    words = strings("words", words, "a string, or a list of strings")
    for word in words:
        check_text(word)
    notes: list[str] = []
    columns = []
    for vocab in given:
        check_vocab(vocab, "vocabs")
        columns.append(
            [
                _row(vocab, word, ids)
                for word, ids in zip(words, _encoded(vocab, words, notes), strict=True)
            ]
        )
    return Records(
        (row for rows in zip(*columns, strict=True) for row in rows), "", WordSplit, notes
    )


def _encoded(vocab: Vocab, words: list[str], notes: list[str]) -> list[list[int]]:
    """The space that a tokenizer itself puts before a text is not held against a word."""
    try:
        encoder = encoder_for(vocab)
        adds_space = any(
            vocab[id].bytes.startswith(b" ") for id in encoder.encode_all(["a"])[0][:1]
        )
        encoded = encoder.encode_all(
            [word.removeprefix(" ") or word if adds_space else word for word in words]
        )
    except NoEncoderError as error:
        notes.append(
            f"{vocab.name} shows the fewest tokens that spell each word, since it cannot be run: "
            f"{error}"
        )
        known = [vocab.id_of(word) for word in words]
        return [
            [token.id for token in shortest_split(vocab, word.encode()) or []]
            if id is None
            else [id]
            for word, id in zip(words, known, strict=True)
        ]
    notes += vocab.rules.notes
    return [
        ids[1:]
        if adds_space and len(ids) > 1 and vocab[ids[0]].bytes == b" " and word[0] != " "
        else ids
        for word, ids in zip(words, encoded, strict=True)
    ]


def _row(vocab: Vocab, word: str, ids: list[int]) -> WordSplit:
    is_one = len(ids) == 1 and (ids[0] != vocab.rules.unknown or vocab[ids[0]].token == word)
    return WordSplit(word, vocab.name, is_one, ids, [vocab[id].display for id in ids])
