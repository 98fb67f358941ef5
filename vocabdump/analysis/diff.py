"""What changed between two vocabularies? Compared by bytes, so the file format makes no difference."""

from dataclasses import dataclass, field
from typing import Any, Literal

from vocabdump.progress import batches
from vocabdump.vocab import Table, Token, Vocab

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


@dataclass(frozen=True)
class _Rows:
    """Where the differences are: rows of the two tables, which hold no filler."""

    a: Table
    b: Table
    moved: Pairs
    only_a: list[int]
    only_b: list[int]
    flags: Pairs


@dataclass(frozen=True)
class Diff:
    """Counts of tokens. Each token of A is one of `same`, `moved`, `only_a` or `filler_a`; likewise for B."""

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
    rows: _Rows = field(repr=False, compare=False)

    def moved_tokens(self) -> list[tuple[Token, Token]]:
        return [(self.rows.a.token(a), self.rows.b.token(b)) for a, b in self.rows.moved]

    def flag_changes(self) -> list[tuple[Token, Token]]:
        return [(self.rows.a.token(a), self.rows.b.token(b)) for a, b in self.rows.flags]

    def only_a_tokens(self) -> list[Token]:
        return list(map(self.rows.a.token, self.rows.only_a))

    def only_b_tokens(self) -> list[Token]:
        return list(map(self.rows.b.token, self.rows.only_b))

    def to_dict(self) -> dict[str, Any]:
        """What `-f json` gives."""
        counts = {name: value for name, value in vars(self).items() if name != "rows"}
        return counts | {"meaning": MEANINGS[self.verdict], "caveat": CAVEAT}


def diff(a: Vocab, b: Vocab) -> Diff:
    """Compare two vocabularies. GPT-2 against RoBERTa has 2 tokens the same and 50,255 moved."""
    left, right = (vocab.table.without(vocab.table.rows_of_kind("unused")) for vocab in (a, b))
    rest_a, rest_b, reused, flags = _match_by_id(left, right)

    # Tokens with the same bytes pair off in id order, and those left over belong to one side only.
    first: dict[bytes, int] = {}
    later: dict[bytes, list[int]] = {}
    for row in reversed(rest_b):
        if right.data[row] in first:
            later.setdefault(right.data[row], []).append(first[right.data[row]])
        first[right.data[row]] = row
    moved, only_a = [], []
    for part in batches(len(rest_a), "comparing"):
        for row in rest_a[part]:
            partner = first.pop(left.data[row], None)
            if partner is None and later.get(left.data[row]):
                partner = later[left.data[row]].pop()
            if partner is None:
                only_a.append(row)
            else:
                moved.append((row, partner))
    only_b = sorted([*first.values(), *(row for rows in later.values() for row in rows)])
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
        rows=_Rows(left, right, moved, only_a, only_b, flags),
    )


def _flags_differ(left: Table, right: Table, a: int, b: int) -> bool:
    return left.added[a] != right.added[b] or left.special[a] != right.special[b]


def _match_by_id(left: Table, right: Table) -> tuple[list[int], list[int], int, Pairs]:
    """Walk both in id order. Gives the rows of each that are not the same, reused ids, and changed flags."""
    rest_a: list[int] = []
    rest_b: list[int] = []
    flags = []
    reused = a = b = 0
    size_a, size_b = left.size, right.size
    ids_a, ids_b = left.ids, right.ids
    while a < size_a and b < size_b:
        if ids_a[a] < ids_b[b]:
            rest_a.append(a)
            a += 1
        elif ids_a[a] > ids_b[b]:
            rest_b.append(b)
            b += 1
        else:
            if left.data[a] != right.data[b]:
                rest_a.append(a)
                rest_b.append(b)
                reused += 1
            elif _flags_differ(left, right, a, b):
                flags.append((a, b))
            a, b = a + 1, b + 1
    return rest_a + list(range(a, size_a)), rest_b + list(range(b, size_b)), reused, flags
