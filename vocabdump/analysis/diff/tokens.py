"""Find which tokens changed. They are compared by bytes, so the file format does not matter."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from vocabdump.progress import batches
from vocabdump.vocab import Token, Vocab
from vocabdump.vocab.columns import extra
from vocabdump.vocab.records import Record, Records
from vocabdump.vocab.table import Table
from vocabdump.vocab.token import tokens_of

Verdict = Literal["moved", "reused", "different", "extended", "truncated", "flags", "identical"]
Pairs = list[tuple[int, int]]


class Moved(tuple[Token, Token]):
    extra_columns = (extra("id_b", "int", lambda pair: pair[1].id),)


class FlagChange(tuple[Token, Token]):
    extra_columns = (
        *Moved.extra_columns,
        extra("added_b", "bool", lambda pair: pair[1].added),
        extra("special_b", "bool", lambda pair: pair[1].special),
    )


class Reused(tuple[Token, Token]):
    extra_columns = (
        extra("token_b", "text", lambda pair: pair[1].token),
        extra("text_b", "text", lambda pair: pair[1].text),
        extra("display_b", "text", lambda pair: pair[1].display),
        extra("hex_b", "hex", lambda pair: pair[1].hex),
    )


@dataclass(frozen=True)
class LostToken(Record):
    """A token of B that its own text does not encode to."""

    token: Token
    which: Literal["new", "harmed"]  # harmed: text reaches it in A
    encodes_to: tuple[int, ...]
    cause: str

    extra_columns = (
        extra("which", "name"),
        extra("cause", "name"),
        extra("encodes_to", "ints", lambda lost: list(lost.encodes_to)),
    )


class TokenChanges(NamedTuple):
    """Where the differences are, as rows of two tables without placeholder tokens."""

    names: tuple[str, str]
    a: Table
    b: Table
    moved: Pairs
    only_a: list[int]
    only_b: list[int]
    reused: list[int]  # rows of A
    flags: Pairs
    first_difference: int | None

    @property
    def verdict(self) -> Verdict:
        applies: dict[Verdict, object] = {
            "moved": self.moved,
            "reused": self.reused,
            "different": self.only_a and self.only_b,
            "extended": self.only_b,
            "truncated": self.only_a,
            "flags": self.flags,
        }
        return next((verdict for verdict, found in applies.items() if found), "identical")

    def pairs(self, rows: Pairs, kind: type) -> Records[tuple[Token, Token]]:
        """Turn pairs of rows into pairs of tokens, of a `kind` that has their columns."""
        left = tokens_of(self.a.take([a for a, _ in rows]))
        right = tokens_of(self.b.take([b for _, b in rows]))
        return Records(map(kind, zip(left, right, strict=True)), self.names[0], kind)

    def with_same_id(self, rows: Iterable[int]) -> Pairs:
        """Pair rows of A with the rows of B that have their ids."""
        row_in_b = dict(zip(self.b.ids, range(self.b.size), strict=True))
        return [(row, row_in_b[self.a.ids[row]]) for row in rows]


def compare_tokens(a: Vocab, b: Vocab) -> TokenChanges:
    left = a.table.without(a.table.rows_of_kind("unused"))
    right = b.table.without(b.table.rows_of_kind("unused"))
    rest_a, rest_b, reused, flags = _match_by_id(left, right)
    moved, only_a, only_b = _match_by_bytes(left, right, rest_a, rest_b)
    flags += [pair for pair in moved if _flags_differ(left, right, *pair)]
    flags.sort()

    first_ids = [left.ids[row] for row in rest_a[:1]]
    first_ids += [right.ids[row] for row in rest_b[:1]]
    first_ids += [left.ids[row] for row, _ in flags[:1]]
    first = min(first_ids, default=None)
    return TokenChanges((a.name, b.name), left, right, moved, only_a, only_b, reused, flags, first)


def _match_by_bytes(
    left: Table, right: Table, rest_a: list[int], rest_b: list[int]
) -> tuple[Pairs, list[int], list[int]]:
    """Pair tokens with the same bytes, in id order. Return the pairs, and each side's others."""
    waiting: dict[bytes, list[int]] = {}
    for row in reversed(rest_b):
        waiting.setdefault(right.data[row], []).append(row)
    moved = []
    only_a = []
    for part in batches(len(rest_a), "comparing"):
        for row in rest_a[part]:
            if partners := waiting.get(left.data[row]):
                moved.append((row, partners.pop()))
            else:
                only_a.append(row)
    only_b = sorted(row for rows in waiting.values() for row in rows)
    return moved, only_a, only_b


def _flags_differ(left: Table, right: Table, a: int, b: int) -> bool:
    return left.added[a] != right.added[b] or left.special[a] != right.special[b]


def _match_by_id(left: Table, right: Table) -> tuple[list[int], list[int], list[int], Pairs]:
    """Pair the tokens that have the same id and bytes.

    Return the other rows of each side, the rows of A whose id is reused, and the pairs whose
    flags differ.
    """
    unmatched = dict(zip(right.ids, range(right.size), strict=True))
    rest_a = []
    reused = []
    flags = []
    for a, id in enumerate(left.ids):
        b = unmatched.get(id)
        if b is None:
            rest_a.append(a)
        elif left.data[a] != right.data[b]:
            rest_a.append(a)
            reused.append(a)
        else:
            del unmatched[id]
            if _flags_differ(left, right, a, b):
                flags.append((a, b))
    return rest_a, list(unmatched.values()), reused, flags
