"""The bytes, characters and words of the texts that pass by."""

from collections.abc import Iterable, Iterator

import numpy
from numpy.typing import NDArray

from vocabdump.corpus.files import Text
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
        self._buffer: list[str] = []
        self._filled = 0
        self._separators = 0  # the spaces in the buffer that we put after each text
        self._after_space = True

    def measured(self, texts: Iterable[Text]) -> Iterator[Text]:
        """Pass texts on, and measure each as it is read."""
        for text in texts:
            yield self._add(text) if isinstance(text, str) else map(self._add, text)
            self._buffer.append(" ")  # a word ends with its text
            self._separators += 1
        self._flush()

    def _add(self, block: str) -> str:
        self._buffer.append(block)
        self._filled += len(block) + 1
        try:
            self.bytes += len(block) if block.isascii() else len(block.encode())
        except UnicodeEncodeError:
            raise VocabdumpError(
                "a text contains half of a surrogate pair",
                "a tokenizer takes whole characters only",
            ) from None
        if self._filled >= _BUFFER:
            self._flush()
        return block

    def _flush(self) -> None:
        text = "".join(self._buffer)
        for start in range(0, len(text), _BUFFER):
            spaces = _IS_SPACE.take(code_points(text[start : start + _BUFFER]), mode="clip")
            starts_word = spaces[:-1] & ~spaces[1:]
            self.words += int(numpy.count_nonzero(starts_word))
            if self._after_space and not spaces[0]:
                self.words += 1
            self.visible += len(spaces) - int(numpy.count_nonzero(spaces))
            self._after_space = bool(spaces[-1])
        self.characters += len(text) - self._separators
        self._buffer = []
        self._filled = 0
        self._separators = 0
