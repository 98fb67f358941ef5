"""The result of `count`. It holds no vocabulary, so it is small to pickle and to send."""

import hashlib
import math
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, Literal

from vocabdump.analysis.count import lists
from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError
from vocabdump.text.display import printable
from vocabdump.vocab import Vocab, check_vocab
from vocabdump.vocab.brief import Brief
from vocabdump.vocab.columns import extra
from vocabdump.vocab.records import PlainRecord, Records

RENYI_ORDER = 2.5
Runs = Counter[tuple[int, ...]]


def fingerprint(vocab: Vocab) -> bytes:
    return hashlib.sha256(
        b"\xff".join(vocab.table.data) + str(vocab.table.ids[-1]).encode()
    ).digest()


@dataclass(frozen=True, repr=False)
class Counts(Brief, PlainRecord):
    """What some texts cost in one vocabulary. Results for the same vocabulary add up, with `+` or `sum`.

    >>> both = vocabdump.count(vocab, ["你好"]) + vocabdump.count(vocab, ["你好世界"])
    >>> both.tokens, both.bytes_per_token, [(used.token.text, used.count) for used in both.used(vocab)]
    (3, 6.0, [('你好', 2), ('世界', 1)])
    """

    source: str
    file: str | None  # None: strings, or several paths
    tokens: int
    bytes: int
    characters: int
    words: int
    fragment_tokens: int
    unknown_tokens: int
    by_id: Counter[int]
    _vocab: object  # its fingerprint
    _visible: int  # characters that are not white space
    _spelled: int  # the characters of the tokens, but for unknown ones
    _spelled_visible: int
    _broken: Runs | None
    _split_words: Runs | None
    _notes: tuple[str, ...]

    _brief = "source file tokens bytes_per_token distinct fragment_tokens unknown_tokens"

    extra_columns = (
        extra(
            "source", "text", lambda counts: printable(counts.source)
        ),  # a file's name need not be UTF-8
        extra("file", "text", lambda counts: counts.file and printable(counts.file)),
        *(extra(name, "int") for name in ("tokens", "bytes", "characters")),
        *(extra(name, "float") for name in ("bytes_per_token", "tokens_per_word")),
        *(extra(name, "int") for name in ("distinct", "fragment_tokens", "unknown_tokens")),
        extra("renyi_efficiency", "float"),
    )

    @property
    def distinct(self) -> int:
        return len(self.by_id)

    @property
    def bytes_per_token(self) -> float | None:
        return self.bytes / self.tokens if self.tokens else None

    @property
    def tokens_per_word(self) -> float | None:
        return self.tokens / self.words if self.words else None

    @property
    def renyi_efficiency(self) -> float | None:
        if self.distinct < 2:
            return None
        total = math.fsum((count / self.tokens) ** RENYI_ORDER for count in self.by_id.values())
        return math.log(total) / (1 - RENYI_ORDER) / math.log(self.distinct)

    @property
    def notes(self) -> tuple[str, ...]:
        where = "" if self.file is None else f" for {self.file}"
        loss = self._loss()
        return (
            (*self._notes, f"warning: {self.source} gives too low a count{where}: {loss}")
            if loss
            else self._notes
        )

    def _loss(self) -> str | None:
        """What makes the count too low to compare, if anything does."""
        lost = 1 - self._spelled_visible / self._visible if self._visible else 0
        unknown = f", and gives {self.unknown_tokens:,} unknown tokens" * bool(self.unknown_tokens)
        if lost > 0.02 or (lost > 0 and self.unknown_tokens > 0.01 * self.tokens):
            return f"it loses {lost:.0%} of the characters{unknown}"
        spaces = (self.characters - self._visible) - (self._spelled - self._spelled_visible)
        if spaces > 0.05 * self.characters:
            return f"it drops white space, {spaces / self.characters:.0%} of the text{unknown}"
        return None

    def __add__(self, other: "Counts") -> "Counts":
        if not isinstance(other, Counts):
            return NotImplemented
        if other._vocab != self._vocab:
            raise VocabdumpError(
                f"{self.source} and {other.source} have other tokens, so their counts do not add up"
            )
        sums: dict[str, Any] = {
            name: None if value is None or vars(other)[name] is None else value + vars(other)[name]
            for name, value in vars(self).items()
            if name not in ("source", "file", "_vocab")
        }
        sums["_notes"] = tuple(dict.fromkeys(sums["_notes"]))
        return replace(self, file=self.file if self.file == other.file else None, **sums)

    def __radd__(self, other: Literal[0]) -> "Counts":
        return self if other == 0 else NotImplemented

    def used(self, vocab: Vocab) -> Records[lists.Used]:
        """The tokens that occur, the most frequent first."""
        return lists.used(self._checked(vocab), self.by_id)

    def unused(self, vocab: Vocab) -> Records[lists.Unused]:
        """The others, and whether trimming must keep each."""
        return lists.unused(self._checked(vocab), self.by_id)

    def broken(self, vocab: Vocab) -> Records[lists.BrokenCharacter]:
        """The characters that were split across tokens."""
        return lists.broken(self._checked(vocab), _kept(self._broken, "broken"))

    def split_words(self, vocab: Vocab) -> Records[lists.SplitWord]:
        """The words that take several tokens, by the tokens that adding each would save."""
        return lists.split_words(self._checked(vocab), _kept(self._split_words, "split_words"))

    def _checked(self, vocab: Vocab) -> Vocab:
        check_vocab(vocab)
        if fingerprint(vocab) != self._vocab:
            raise VocabdumpError(
                f"these counts were made with {self.source}, not {vocab.name}",
                "give that vocabulary",
            )
        return vocab


def _kept(runs: Runs | None, name: str) -> Runs:
    if runs is None:
        raise VocabdumpError(
            "this list takes more time, so it is kept only on request",
            f"count with {option(name, True)}",
        )
    return runs
