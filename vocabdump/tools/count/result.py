"""The result of `count`, and its lists. It contains no vocabulary, so it is small to pickle."""

import hashlib
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, replace
from typing import Any, Literal

from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError
from vocabdump.notes import warning
from vocabdump.text.display import printable
from vocabdump.text.utf8 import loose_text, unfinished_tail
from vocabdump.tokenizer.merges import LONGEST, Replay
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.rules.rules import BPE
from vocabdump.vocab import Brief, Record, Records, Token, Vocab, check_vocab
from vocabdump.vocab.columns import extra
from vocabdump.vocab.records import column, token_text

RENYI_ORDER = 2.5

Runs = Counter[tuple[int, ...]]  # how often each run of ids occurs


def fingerprint(vocab: Vocab) -> bytes:
    """Hash a vocabulary's tokens, to tell later whether counts belong to it."""
    table = vocab.table
    return hashlib.sha256(b"\xff".join(table.data) + str(table.ids[-1]).encode()).digest()


class Used(Record):
    token: Token
    text: str | None = token_text()
    count: int = column("int")


class Unused(Record):
    token: Token
    text: str | None = token_text()
    needed: bool = column("bool")  # trimming must keep it


class BrokenCharacter(Record):
    character: str = column("text", look="quoted")
    code_point: str = column("name")
    count: int = column("int")
    pieces: list[str] = column("texts", look="escaped")  # of its most frequent split
    ids: list[int] = column("ints", shown="detail")


class SplitWord(Record):
    word: str = column("text", look="quoted")
    count: int = column("int")
    saves: int = column("int")  # tokens, if it were one
    pieces: list[str] = column("texts", look="escaped")
    ids: list[int] = column("ints", shown="detail")


class Length(Record):
    length: int = column("int")
    records: int = column("int")
    share_up_to: float = column("float")  # of the records, with this length or less


class Counts(Brief, Record):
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
        rows = _lengths(self._lengths or Counter())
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
        if self.unknown_tokens:
            loss += "; `vocabdump search SOURCE --characters FILE --missing` shows which"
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

    def used(self, vocab: Vocab) -> Records[Used]:
        """List the tokens that occur, the most frequent first."""
        vocab = self._checked(vocab)
        ranked = sorted(self.by_id.items(), key=lambda pair: (-pair[1], pair[0]))
        return Records((Used(vocab[id], count) for id, count in ranked), vocab.name, Used)

    def unused(self, vocab: Vocab) -> Records[Unused]:
        """List the tokens that do not occur, and whether trimming must keep each."""
        return unused(self._checked(vocab), self.by_id)

    def broken(self, vocab: Vocab) -> Records[BrokenCharacter]:
        """List the characters that were split across tokens."""
        return _broken(self._checked(vocab), _kept(self._broken, "broken"))

    def split_words(self, vocab: Vocab) -> Records[SplitWord]:
        """List the words of several tokens, by how many tokens adding each would save."""
        return _split_words(self._checked(vocab), _kept(self._split_words, "split_words"))

    def lengths(self) -> Records[Length]:
        """List how many records have each length in tokens."""
        if self._lengths is None:
            raise VocabdumpError("only records have lengths", f"count with {option('field')}")
        return _lengths(self._lengths)

    def _checked(self, vocab: Vocab) -> Vocab:
        check_vocab(vocab)
        if fingerprint(vocab) != self._vocab:
            raise VocabdumpError(
                f"these counts were made with {self.source}, not {vocab.name}",
                "give that vocabulary",
            )
        return vocab


# A pickle then names the public class, so that it does not depend on where this module lies.
Counts.__module__ = "vocabdump"
__test__ = {"Counts": Counts}  # or doctest would take it for another module's


def _kept(runs: Runs | None, name: str) -> Runs:
    if runs is None:
        raise VocabdumpError(
            "this list takes more time, so it is kept only on request",
            f"count with {option(name, True)}",
        )
    return runs


def _lengths(histogram: Counter[int]) -> Records[Length]:
    total = histogram.total()
    rows = []
    so_far = 0
    for length, records in sorted(histogram.items()):
        so_far += records
        rows.append(Length(length, records, so_far / total))
    return Records(rows, "", Length)


def unused(vocab: Vocab, by_id: Mapping[int, int]) -> Records[Unused]:
    parts = _parts_of(vocab, by_id)
    reserved = {rules_of(vocab).unknown, *(token.id for token in rules_of(vocab).added)}
    found = []
    for token in vocab:
        if token.id not in by_id:
            is_reserved = token.added or token.id in reserved
            needed = is_reserved or token.token in parts or _is_in_alphabet(vocab, token)
            found.append(Unused(token, needed))
    notes = []
    if not _spells_bytes(vocab):
        notes.append(
            f"{vocab.name} has no byte fallback, so a character becomes unknown if its token is "
            "removed; tokens of one character are therefore marked as needed"
        )
    return Records(found, vocab.name, Unused, notes)


def _spells_bytes(vocab: Vocab) -> bool:
    """Tell whether a vocabulary can spell a character that has no token of its own."""
    is_of_bytes = vocab.spelling == "byte-level" or rules_of(vocab).algorithm == "longest"
    return is_of_bytes or vocab.key_spelling.byte_fallback


def _is_in_alphabet(vocab: Vocab, token: Token) -> bool:
    """Tell whether a token is one of the smallest units, from which any text is spelled."""
    if token.kind != "normal":
        return token.kind == "byte"
    if vocab.key_spelling.byte_fallback:
        return token.bytes == b" "  # without it, a space would be spelled as the bytes of `▁`
    data = token.bytes
    if vocab.key_spelling.marks_words and data != b" ":
        data = data.removesuffix(b" ") if vocab.key_spelling.ends_words else data.removeprefix(b" ")
    return len(data if _spells_bytes(vocab) else loose_text(data)) == 1


def _parts_of(vocab: Vocab, ids: Iterable[int]) -> set[str]:
    """Return the keys that BPE passes through as it builds these tokens."""
    parts: set[str] = set()
    if rules_of(vocab).algorithm not in BPE:
        return parts
    replay = Replay(vocab)
    for id in ids:
        token = vocab[id]
        if not token.added and token.kind == "normal" and len(token.token) <= LONGEST:
            for piece in replay.pieces(token.token):
                parts.update(piece.keys())
    return parts


def _bytes_of(vocab: Vocab, ids: Iterable[int]) -> list[bytes]:
    return [vocab.table.data[vocab.row_of(id) or 0] for id in ids]


def _grouped(vocab: Vocab, runs: Runs, text_of: Callable[[list[bytes]], str]) -> dict[str, Runs]:
    """Group runs of ids by the text that `text_of` finds in their bytes."""
    groups: dict[str, Runs] = {}
    for ids, count in sorted(runs.items()):
        text = text_of(_bytes_of(vocab, ids))
        groups.setdefault(text, Counter())[ids] = count
    return groups


def _text(tokens: list[bytes]) -> str:
    return loose_text(b"".join(tokens))


def _word(tokens: list[bytes]) -> str:
    """Return the text of a run without the punctuation that its last token may have."""
    import regex

    return regex.sub(r"(?<=[\p{L}\p{M}\p{N}])[\p{P}\p{S}\r\n][\p{P}\p{S}\s]*\Z", "", _text(tokens))


def _character_across(tokens: list[bytes]) -> str:
    first, *rest = tokens
    return _text([unfinished_tail(first), *rest])[0]


def _commonest(vocab: Vocab, splits: Runs) -> tuple[list[str], list[int]]:
    """Return the pieces and the ids of the most frequent split."""
    ids, _ = splits.most_common(1)[0]
    return [vocab[id].display for id in ids], list(ids)


def _broken(vocab: Vocab, runs: Runs) -> Records[BrokenCharacter]:
    found = []
    for character, splits in _grouped(vocab, runs, _character_across).items():
        pieces, ids = _commonest(vocab, splits)
        found.append(
            BrokenCharacter(character, f"U+{ord(character):04X}", splits.total(), pieces, ids)
        )
    found.sort(key=lambda each: (-each.count, each.character))
    return Records(found, vocab.name, BrokenCharacter)


def _split_words(vocab: Vocab, runs: Runs) -> Records[SplitWord]:
    found = []
    for word, splits in _grouped(vocab, runs, _word).items():
        if splits.total() > 1:
            bare = Counter(
                {
                    ids: count
                    for ids, count in splits.items()
                    if _text(_bytes_of(vocab, ids)) == word
                }
            )
            # Punctuation would become a token of its own.
            saves = sum(count * (len(ids) - 1 - (ids not in bare)) for ids, count in splits.items())
            pieces, ids = _commonest(vocab, bare or splits)
            found.append(SplitWord(word, splits.total(), saves, pieces, ids))
    found.sort(key=lambda each: (-each.saves, each.word))
    return Records(found, vocab.name, SplitWord)
