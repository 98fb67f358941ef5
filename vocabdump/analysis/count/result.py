"""The result of `count`. It contains no vocabulary, so it is small to pickle and to send."""

import hashlib
import math
from collections import Counter
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from vocabdump.analysis.count import lists
from vocabdump.analysis.count.lists import Runs
from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError
from vocabdump.notes import warning
from vocabdump.text.display import printable
from vocabdump.vocab import Vocab, check_vocab
from vocabdump.vocab.columns import extra
from vocabdump.vocab.records import Brief, PlainRecord, Records

RENYI_ORDER = 2.5


def fingerprint(vocab: Vocab) -> bytes:
    """Hash a vocabulary's tokens, to tell later whether counts belong to it."""
    table = vocab.table
    return hashlib.sha256(b"\xff".join(table.data) + str(table.ids[-1]).encode()).digest()


@dataclass(frozen=True, repr=False)
class Counts(Brief, PlainRecord):
    """What some texts cost in one vocabulary. Results of one vocabulary add up with `+`.

    >>> both = vocabdump.count(vocab, ["你好"]) + vocabdump.count(vocab, ["你好世界"])
    >>> both.tokens, both.bytes_per_token
    (3, 6.0)
    >>> [(used.token.text, used.count) for used in both.used(vocab)]
    [('你好', 2), ('世界', 1)]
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
    _spelled: int  # the characters that the tokens spell, without the unknown token's
    _spelled_visible: int
    _broken: Runs | None
    _split_words: Runs | None
    _notes: tuple[str, ...]
    _lengths: Counter[int] | None = None  # how many records have each length; None without fields

    _brief = "source file tokens bytes_per_token distinct fragment_tokens unknown_tokens"

    extra_columns = (
        # A file's name need not be UTF-8.
        extra("source", "text", lambda counts: printable(counts.source)),
        extra("file", "text", lambda counts: counts.file and printable(counts.file)),
        extra("tokens", "int"),
        extra("bytes", "int"),
        extra("characters", "int"),
        extra("bytes_per_token", "float"),
        extra("tokens_per_word", "float"),
        extra("distinct", "int"),
        extra("fragment_tokens", "int"),
        extra("unknown_tokens", "int"),
        extra("renyi_efficiency", "float"),
        extra("records", "int"),
        extra("median_length", "int"),
        extra("p95_length", "int"),
        extra("max_length", "int"),
    )

    @property
    def records(self) -> int | None:
        return None if self._lengths is None else self._lengths.total()

    @property
    def median_length(self) -> int | None:
        return self._length_up_to(50)

    @property
    def p95_length(self) -> int | None:
        return self._length_up_to(95)

    @property
    def max_length(self) -> int | None:
        return self._length_up_to(100)

    def _length_up_to(self, percent: int) -> int | None:
        """Return the least length that this share of the records does not exceed."""
        rows = lists.lengths(self._lengths or Counter())
        return next((row.length for row in rows if row.share_up_to >= percent / 100), None)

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
        loss = self.loss()
        if loss is None:
            return self._notes
        where = "" if self.file is None else f" for {self.file}"
        return (*self._notes, warning(f"{self.source} gives too low a count{where}: {loss}"))

    def loss(self) -> str | None:
        """Say what makes the count too low to compare, if anything does. For the report."""
        unknown = (
            f", and gives {self.unknown_tokens:,} unknown tokens" if self.unknown_tokens else ""
        )
        lost = 1 - self._spelled_visible / self._visible if self._visible else 0
        has_many_unknown = self.unknown_tokens > 0.01 * self.tokens
        if lost > 0.02 or (lost > 0 and has_many_unknown):
            return f"it loses {lost:.0%} of the characters{unknown}"
        spaces_in_text = self.characters - self._visible
        spaces_in_tokens = self._spelled - self._spelled_visible
        dropped = spaces_in_text - spaces_in_tokens
        if dropped > 0.05 * self.characters:
            return f"it drops white space, {dropped / self.characters:.0%} of the text{unknown}"
        return None

    def __add__(self, other: "Counts") -> "Counts":
        if not isinstance(other, Counts):
            return NotImplemented
        if other._vocab != self._vocab:
            raise VocabdumpError(
                f"{self.source} and {other.source} have different tokens, so their counts cannot "
                "be added"
            )
        sums: dict[str, Any] = {}
        for name in (each.name for each in fields(self)):
            ours = getattr(self, name)
            theirs = getattr(other, name)
            if name not in ("source", "file", "_vocab"):
                sums[name] = None if ours is None or theirs is None else ours + theirs
        sums["_notes"] = tuple(dict.fromkeys(sums["_notes"]))
        file = self.file if self.file == other.file else None
        return replace(self, file=file, **sums)

    def __radd__(self, other: Literal[0]) -> "Counts":
        return self if other == 0 else NotImplemented

    def used(self, vocab: Vocab) -> Records[lists.Used]:
        """List the tokens that occur, the most frequent first."""
        return lists.used(self._checked(vocab), self.by_id)

    def unused(self, vocab: Vocab) -> Records[lists.Unused]:
        """List the tokens that do not occur, and whether trimming must keep each."""
        return lists.unused(self._checked(vocab), self.by_id)

    def broken(self, vocab: Vocab) -> Records[lists.BrokenCharacter]:
        """List the characters that were split across tokens."""
        return lists.broken(self._checked(vocab), _kept(self._broken, "broken"))

    def split_words(self, vocab: Vocab) -> Records[lists.SplitWord]:
        """List the words of several tokens, by how many tokens adding each would save."""
        return lists.split_words(self._checked(vocab), _kept(self._split_words, "split_words"))

    def lengths(self) -> Records[lists.Length]:
        """List how many records have each length in tokens."""
        if self._lengths is None:
            raise VocabdumpError("only records have lengths", f"count with {option('field')}")
        return lists.lengths(self._lengths)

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
