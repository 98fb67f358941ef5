"""Which tokens changed? They are compared by bytes, so the file format makes no difference."""

from typing import Literal, NamedTuple

from vocabdump.progress import batches
from vocabdump.vocab import Token, Vocab
from vocabdump.vocab.columns import extra
from vocabdump.vocab.records import Records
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
        extra("hex_b", "name", lambda pair: pair[1].hex),
    )


class TokenChanges(NamedTuple):
    """Where the differences are: rows of the two tables, which hold no filler."""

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
        left, right = self.a.take([a for a, _ in rows]), self.b.take([b for _, b in rows])
        return Records(
            map(kind, zip(tokens_of(left), tokens_of(right), strict=True)), self.names[0], kind
        )


def compare_tokens(a: Vocab, b: Vocab) -> TokenChanges:
    left, right = (vocab.table.without(vocab.table.rows_of_kind("unused")) for vocab in (a, b))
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

    differing = [left.ids[row] for row in rest_a[:1]] + [right.ids[row] for row in rest_b[:1]]
    first = min(differing + [left.ids[row] for row, _ in flags[:1]], default=None)
    return TokenChanges((a.name, b.name), left, right, moved, only_a, only_b, reused, flags, first)


def _flags_differ(left: Table, right: Table, a: int, b: int) -> bool:
    return left.added[a] != right.added[b] or left.special[a] != right.special[b]


def _match_by_id(left: Table, right: Table) -> tuple[list[int], list[int], list[int], Pairs]:
    """The rows of each that are not the same, those of A whose id is reused, and the pairs with changed flags."""
    unmatched = dict(zip(right.ids, range(right.size), strict=True))
    rest_a, flags, reused = [], [], []
    for a, id in enumerate(left.ids):
        b = unmatched.get(id)
        if b is None or left.data[a] != right.data[b]:
            rest_a.append(a)
            if b is not None:
                reused.append(a)
        elif _flags_differ(left, right, a, unmatched.pop(id)):
            flags.append((a, b))
    return rest_a, list(unmatched.values()), reused, flags
