"""The bytes, characters and words of the texts that pass by."""

from collections.abc import Iterable, Iterator

import numpy
from numpy.typing import NDArray

from vocabdump.corpus.files import Chats, Part, Texts
from vocabdump.encoders.stream import Source
from vocabdump.errors import VocabdumpError

_LAST_SPACE = 0x3000
_IS_SPACE = numpy.array([chr(point).isspace() for point in range(_LAST_SPACE + 2)])
_BUFFER = 2**18  # characters


def code_points(text: str) -> NDArray[numpy.uint32]:
    return numpy.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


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
            block = text[start : start + _BUFFER]
            try:
                self.bytes += len(block.encode())
            except UnicodeEncodeError:
                raise VocabdumpError(
                    "a text contains half of a surrogate pair",
                    "a tokenizer takes whole characters only",
                ) from None
            spaces = _IS_SPACE.take(code_points(block), mode="clip")
            self.words += int(numpy.count_nonzero(spaces[:-1] & ~spaces[1:]))
            self.words += int(self._after_space and not spaces[0])
            self.visible += len(spaces) - int(numpy.count_nonzero(spaces))
            self._after_space = bool(spaces[-1])
        return text
