"""What is counted besides the tokens: the texts' sizes, and lengths, characters and words."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from vocabdump import limits
from vocabdump.corpus.files import Chats, Part, Texts
from vocabdump.errors import VocabdumpError
from vocabdump.text.utf8 import (
    CONTINUATION_BYTES,
    leading_continuation,
    loose_texts,
    sequence_length,
    undecodable_rows,
    unfinished_tail,
)
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tools.count.result import Runs
from vocabdump.tools.count.stream import Encoded, Input
from vocabdump.vocab import Vocab

_LAST_SPACE = 0x3000
_IS_SPACE = numpy.array(list(map(str.isspace, map(chr, range(_LAST_SPACE + 2)))))
_UTF8_LIMITS = (0x7F, 0x7FF, 0xFFFF)  # a character above each takes one more byte
_LAST_COMPOSED = 0x30FF  # kana; only Hangul and a few old scripts come later
_HANGUL_VOWELS_AND_FINALS = slice(0x1161, 0x11C3)
_BUFFER = 2**18  # characters

_LONGEST_WORD = 32  # tokens


def _code_points(text: str, errors: str = "surrogatepass") -> NDArray[numpy.uint32]:
    return numpy.frombuffer(text.encode("utf-32-le", errors), "<u4")


class Sizes:
    """Counts bytes, characters and words.

    Words are those of `str.split`. Calling it would take as long as encoding, so numpy counts them.
    """

    def __init__(self, composes: bool) -> None:
        self._composes = composes
        self.composed = 0  # marks that the normalizer joins to their letters, which is no loss
        self.bytes = 0
        self.characters = 0
        self.words = 0
        self.visible = 0  # characters that are not white space
        self._after_space = True

    def measured(self, parts: Iterable[Part]) -> Iterator[Input]:
        """Pass texts on, and measure each as it is read."""
        for part in parts:
            assert not isinstance(part, Chats)
            self._after_space = True
            if isinstance(part, Texts):
                self._add(" ".join(part.texts))  # a word ends with its text
                self.bytes -= len(part.texts) - 1
                self.characters -= len(part.texts) - 1
                yield part
            else:
                yield map(self._add, part)

    def _add(self, text: str) -> str:
        self.characters += len(text)
        for start in range(0, len(text), _BUFFER):
            try:
                points = _code_points(text[start : start + _BUFFER], "strict")
            except UnicodeEncodeError:
                raise VocabdumpError(
                    "a text contains half of a surrogate pair",
                    "a tokenizer takes whole characters only",
                ) from None
            self.bytes += len(points)
            self.bytes += sum(int(numpy.count_nonzero(points > last)) for last in _UTF8_LIMITS)
            spaces = _IS_SPACE.take(points, mode="clip")
            self.words += int(numpy.count_nonzero(spaces[:-1] & ~spaces[1:]))
            self.words += int(self._after_space and not spaces[0])
            self.visible += len(spaces) - int(numpy.count_nonzero(spaces))
            self._after_space = bool(spaces[-1])
            if self._composes:
                self.composed += _composed(points)
        return text


@cache
def _composing() -> NDArray[numpy.bool_]:
    """Return a table that tells for each code point whether NFC may join it to the one before."""
    table = numpy.zeros(_LAST_COMPOSED + 2, bool)
    parts = (unicodedata.normalize("NFD", chr(point))[1:] for point in range(_LAST_COMPOSED + 1))
    table[_code_points("".join(parts))] = True
    table[_HANGUL_VOWELS_AND_FINALS] = True
    return table


def _composed(points: NDArray[numpy.uint32]) -> int:
    """Count the characters that NFC joins to others. To normalize all the text would be slow."""
    is_mark = _composing().take(points, mode="clip")
    is_mark[:-1] |= is_mark[1:]  # with the letter before it
    text = points[is_mark].tobytes().decode("utf-32-le")
    return max(len(text) - len(unicodedata.normalize("NFC", text)), 0)


class Spelled(NamedTuple):
    characters: int
    spaces: int
    fragments: int


def spelled_by(tokens: list[bytes], times: NDArray[numpy.int64]) -> Spelled:
    """Count what tokens spell, each of which occurs so many times."""
    texts = loose_texts(tokens)
    starts_character = numpy.frombuffer(b"".join(tokens), numpy.uint8) & 0xC0 != 0x80
    is_space = _IS_SPACE.take(_code_points("".join(texts)), mode="clip")
    return Spelled(
        characters=int(times.repeat(list(map(len, tokens)))[starts_character].sum()),
        spaces=int(times.repeat(list(map(len, texts)))[is_space].sum()),
        fragments=int(times[undecodable_rows(tokens)].sum()),
    )


class RowFinder:
    """Maps ids to the rows of a vocabulary's table, by which arrays can be indexed."""

    def __init__(self, vocab: Vocab) -> None:
        self.ids = numpy.array(vocab.table.ids)
        self._has_gaps = bool(vocab.table.gaps())

    def of(self, ids: NDArray[numpy.int64]) -> NDArray[numpy.int64]:
        return numpy.searchsorted(self.ids, ids) if self._has_gaps else ids


class Lengths:
    """Counts the records of each length."""

    def __init__(self) -> None:
        self.histogram: Counter[int] = Counter()
        self._open = 0  # the tokens of a record that has not ended yet

    def add(self, batch: Encoded, rows: NDArray[numpy.int64]) -> None:
        *lengths, self._open = numpy.diff(
            [-self._open, *batch.record_ends.tolist(), len(rows)]
        ).tolist()
        self.histogram.update(lengths)


class BrokenCharacters:
    """Counts the runs of tokens across which one character lies."""

    def __init__(self, vocab: Vocab) -> None:
        self.runs: Runs = Counter()
        tails = map(unfinished_tail, vocab.table.data)
        # By row: how many bytes its last character lacks, and how many it can give to another.
        self._missing = numpy.array(
            [sequence_length(tail[0]) - len(tail) if tail else 0 for tail in tails]
        )
        self._supplies = numpy.array([len(leading_continuation(data)) for data in vocab.table.data])

    def add(self, batch: Encoded, rows: NDArray[numpy.int64]) -> None:
        places = numpy.flatnonzero(self._missing[rows])  # where a character is left unfinished
        missing = self._missing[rows[places]]
        for further in (1, 2, 3):
            inside = places + further < len(rows)
            places = places[inside]
            missing = missing[inside] - self._supplies[rows[places + further]]
            is_finished = missing <= 0
            starts = places[is_finished]
            columns = [batch.ids[starts + step].tolist() for step in range(further + 1)]
            self.runs.update(zip(*columns, strict=True))
            places = places[~is_finished]
            missing = missing[~is_finished]


@cache
def _letters() -> NDArray[numpy.bool_]:
    """Return a table that tells for each code point whether it is a letter or a mark."""
    import regex

    from vocabdump.text.scripts import characters

    is_letter = numpy.zeros(0x110000, bool)
    for match in regex.finditer(r"[\p{L}\p{M}]+", characters(range(0x110000))):
        is_letter[match.start() : match.end()] = True
    return is_letter


class SplitWords:
    """Counts the runs of tokens that make one word."""

    def __init__(self, vocab: Vocab) -> None:
        self.runs: Runs = Counter()
        self._source = vocab.name
        table = vocab.table
        self._data = table.data
        # These have one value for each row.
        self._characters = numpy.array(
            [len(data.translate(None, CONTINUATION_BYTES)) for data in table.data]
        )
        self._starts_inside = numpy.array([bool(leading_continuation(data)) for data in table.data])
        self._is_space = numpy.array([data == b" " for data in table.data])
        self._stands_apart = numpy.array(table.added) | (
            numpy.array(table.ids) == rules_of(vocab).unknown
        )

    def add(self, batch: Encoded, rows: NDArray[numpy.int64]) -> None:
        edges = numpy.flatnonzero(
            numpy.diff(self._inside_words(batch, rows), prepend=False, append=False)
        )
        starts = edges[::2].tolist()
        stops = (edges[1::2] + 1).tolist()
        ids = batch.ids.tolist()
        self.runs.update(
            tuple(ids[start:stop])
            for start, stop in zip(starts, stops, strict=True)
            if stop - start <= _LONGEST_WORD
        )
        if len(self.runs) > limits.MAX_SPLIT_WORDS:
            raise VocabdumpError(
                f"it splits over {limits.MAX_SPLIT_WORDS:,} different words of your text, the "
                "limit for this list",
                "count a smaller sample of the text",
                subject=self._source,
            )

    def _inside_words(self, batch: Encoded, rows: NDArray[numpy.int64]) -> NDArray[numpy.bool_]:
        """Tell for each cut between two tokens whether it lies inside a word.

        It does if it lies between letters, inside a character, or between a lone space and a
        letter.
        """
        left = rows[:-1]
        right = rows[1:]
        text = b"".join(map(self._data.__getitem__, rows.tolist())).decode(errors="replace")
        is_letter = _letters()[_code_points(text + " ")]
        cuts = numpy.cumsum(self._characters[left])
        may_lead = is_letter.take(cuts - 1, mode="clip") | self._is_space[left]
        inside: NDArray[numpy.bool_] = may_lead & is_letter.take(cuts, mode="clip")
        inside |= self._starts_inside[right]
        inside &= ~(self._stands_apart[left] | self._stands_apart[right])
        text_starts = batch.starts[(batch.starts > 0) & (batch.starts < len(rows))]
        inside[text_starts - 1] = False
        return inside
