"""The bytes, characters and words of the texts that pass by."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from vocabdump.corpus.files import Chats, Part, Texts
from vocabdump.encoders.stream import Source
from vocabdump.errors import VocabdumpError
from vocabdump.text.utf8 import loose_texts, undecodable_rows

_LAST_SPACE = 0x3000
_IS_SPACE = numpy.array(list(map(str.isspace, map(chr, range(_LAST_SPACE + 2)))))
_UTF8_LIMITS = (0x7F, 0x7FF, 0xFFFF)  # a character above each takes one more byte
_BUFFER = 2**18  # characters


def code_points(text: str, errors: str = "surrogatepass") -> NDArray[numpy.uint32]:
    return numpy.frombuffer(text.encode("utf-32-le", errors), "<u4")


class Sizes:
    """Counts bytes, characters and words.

    Words are those of `str.split`. Calling it would take as long as encoding, so numpy counts them.
    """

    def __init__(self) -> None:
        self.bytes = 0
        self.characters = 0
        self.words = 0
        self.visible = 0  # characters that are not white space
        self._after_space = True

    def measured(self, parts: Iterable[Part]) -> Iterator[Source]:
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
                points = code_points(text[start : start + _BUFFER], "strict")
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
        return text


class Spelled(NamedTuple):
    characters: int
    spaces: int
    fragments: int


def spelled_by(tokens: list[bytes], times: NDArray[numpy.int64]) -> Spelled:
    """Count what tokens spell, each of which occurs so many times."""
    texts = loose_texts(tokens)
    starts_character = numpy.frombuffer(b"".join(tokens), numpy.uint8) & 0xC0 != 0x80
    is_space = _IS_SPACE.take(code_points("".join(texts)), mode="clip")
    return Spelled(
        characters=int(times.repeat(list(map(len, tokens)))[starts_character].sum()),
        spaces=int(times.repeat(list(map(len, texts)))[is_space].sum()),
        fragments=int(times[undecodable_rows(tokens)].sum()),
    )
