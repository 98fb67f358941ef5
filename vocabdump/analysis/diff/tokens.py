"""What changed between two vocabularies? Compared by bytes, so the file format makes no difference."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from vocabdump.progress import batches
from vocabdump.vocab import Token, Vocab, check_vocab
from vocabdump.vocab.columns import extra
from vocabdump.vocab.records import Records
from vocabdump.vocab.table import Table
from vocabdump.vocab.token import tokens_of

Verdict = Literal["moved", "reused", "different", "extended", "truncated", "flags", "identical"]
Pairs = list[tuple[int, int]]

MEANINGS: dict[Verdict, str] = {
    "moved": "some tokens have another id in B, so ids and embeddings do not carry over",
    "reused": "some ids stand for another token in B",
    "different": "each has tokens that the other lacks; the tokens they share keep their ids",
    "extended": "B adds tokens, and every token of A keeps its id",
    "truncated": "B lacks tokens of A, and every token of B keeps its id",
    "flags": "the same tokens at the same ids, but some differ in `added` or `special`",
    "identical": "the same bytes and flags at every id",
}
CAVEAT = "Equal tokens do not prove equal tokenization: merges, normalizer and split rules matter too."


class Moved(tuple[Token, Token]):
    _columns = (extra("id_b", "int", lambda pair: pair[1].id),)


class FlagChange(tuple[Token, Token]):
    _columns = (
        *Moved._columns,
        extra("added_b", "bool", lambda pair: pair[1].added),
        extra("special_b", "bool", lambda pair: pair[1].special),
    )


class _Where(NamedTuple):
    """Where the differences are: rows of the two tables, which hold no filler."""

    names: tuple[str, str]
    a: Table
    b: Table
    moved: Pairs
    only_a: list[int]
    only_b: list[int]
    flags: Pairs

    def pairs(self, rows: Pairs, kind: type) -> Records[tuple[Token, Token]]:
        left, right = self.a.take([a for a, _ in rows]), self.b.take([b for _, b in rows])
        return Records(map(kind, zip(tokens_of(left), tokens_of(right), strict=True)), self.names[0], kind)


@dataclass(frozen=True)
class Diff:
    """Counts of tokens. Each token of A is one of `same`, `moved`, `only_a` or `filler_a`; likewise for B.

    >>> vocabdump.diff(vocab, vocab).same
    465
    """

    verdict: Verdict
    same: int
    moved: int
    only_a: int
    only_b: int
    reused: int  # ids that both use, for different bytes
    flags: int  # same or moved tokens whose `added` or `special` changed
    filler_a: int
    filler_b: int
    first_difference: int | None
    _where: _Where = field(repr=False, compare=False)

    def moved_tokens(self) -> Records[tuple[Token, Token]]:
        return self._where.pairs(self._where.moved, Moved)

    def flag_changes(self) -> Records[tuple[Token, Token]]:
        return self._where.pairs(self._where.flags, FlagChange)

    def only_a_tokens(self) -> Records[Token]:
        return Records(tokens_of(self._where.a.take(self._where.only_a)), self._where.names[0])

    def only_b_tokens(self) -> Records[Token]:
        return Records(tokens_of(self._where.b.take(self._where.only_b)), self._where.names[1])

    def to_dict(self) -> dict[str, Any]:
        """What `-f json` gives."""
        counts = {name: value for name, value in vars(self).items() if name != "_where"}
        return counts | {"meaning": MEANINGS[self.verdict], "caveat": CAVEAT}


def diff(a: Vocab, b: Vocab) -> Diff:
    """Compare two vocabularies.

    >>> vocabdump.diff(vocab, vocabdump.load("samples/tiny/tokenizer.json")).verdict
    'identical'
    """
    check_vocab(a, "a")
    check_vocab(b, "b")
    left, right = (vocab._table.without(vocab._table.rows_of_kind("unused")) for vocab in (a, b))
    rest_a, rest_b, reused, flags = _match_by_id(left, right)

    # Tokens with the same bytes pair off in id order, and those left over belong to one side only.
    waiting: dict[bytes, list[int]] = {}
    for row in reversed(rest_b):
        waiting.setdefault(right.data[row], []).append(row)
    moved, only_a = [], []
    for part in batches(len(rest_a), "comparing"):
        for row in rest_a[part]:
            if partners := waiting.get(left.data[row]):
                moved.append((row, partners.pop()))
            else:
                only_a.append(row)
    only_b = sorted(row for rows in waiting.values() for row in rows)
    flags = sorted(flags + [pair for pair in moved if _flags_differ(left, right, *pair)])

    applies: dict[Verdict, object] = {
        "moved": moved,
        "reused": reused,
        "different": only_a and only_b,
        "extended": only_b,
        "truncated": only_a,
        "flags": flags,
    }
    differing = [left.ids[row] for row in rest_a[:1]] + [right.ids[row] for row in rest_b[:1]]
    return Diff(
        verdict=next((verdict for verdict, found in applies.items() if found), "identical"),
        same=left.size - len(rest_a),
        moved=len(moved),
        only_a=len(only_a),
        only_b=len(only_b),
        reused=reused,
        flags=len(flags),
        filler_a=len(a) - left.size,
        filler_b=len(b) - right.size,
        first_difference=min(differing + [left.ids[row] for row, _ in flags[:1]], default=None),
        _where=_Where((a.name, b.name), left, right, moved, only_a, only_b, flags),
    )


def _flags_differ(left: Table, right: Table, a: int, b: int) -> bool:
    return left.added[a] != right.added[b] or left.special[a] != right.special[b]


def _match_by_id(left: Table, right: Table) -> tuple[list[int], list[int], int, Pairs]:
    """The rows of each that are not the same, the number of reused ids, and the rows with changed flags."""
    unmatched = dict(zip(right.ids, range(right.size), strict=True))
    rest_a, flags, reused = [], [], 0
    for a, id in enumerate(left.ids):
        b = unmatched.get(id)
        if b is None or left.data[a] != right.data[b]:
            rest_a.append(a)
            reused += b is not None
        elif _flags_differ(left, right, a, unmatched.pop(id)):
            flags.append((a, b))
    return rest_a, list(unmatched.values()), reused, flags
