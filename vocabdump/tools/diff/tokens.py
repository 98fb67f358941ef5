"""Find which tokens changed. They are compared by bytes, so the file format does not matter."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from vocabdump.reporter import batches
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.vocab import Column, Record, Records, Table, Token, Vocab, tokens_of
from vocabdump.vocab.columns import extra
from vocabdump.vocab.records import column, token_text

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
        extra("token_b", "text", lambda pair: pair[1].token, look="key", shown="if room"),
        extra("text_b", "text", lambda pair: pair[1].text, look="quoted", shown="never"),
        extra("display_b", "text", lambda pair: pair[1].display, look="escaped", heading="text_b"),
        extra("hex_b", "hex", lambda pair: pair[1].hex, shown="if room"),
    )


class LostToken(Record):
    """A token of B that its own text does not encode to."""

    token: Token
    text: str | None = token_text()
    which: Literal["new", "harmed"] = column("name")  # harmed: text reaches it in A
    cause: str = column("name")
    encodes_to: tuple[int, ...] = column("ints", value=lambda lost: list(lost.encodes_to))


class LongerWord(Record):
    """A word that takes more tokens in B than in A."""

    word: str = column("text", look="quoted")
    count: int = column("int")
    tokens_a: int = column("int")
    tokens_b: int = column("int")
    pieces_a: list[str] = column("texts", look="escaped")
    pieces_b: list[str] = column("texts", look="escaped")


class NewTokens(Records[Token]):
    """Tokens that only B has. They have the extra column `ids_a`."""

    def __init__(self, tokens: Iterable[Token], source: str, a: Vocab) -> None:
        super().__init__(tokens, source)
        self._a = a

    @property
    def notes(self) -> tuple[str, ...]:
        if refusal := rules_of(self._a).refusal:
            return (f"ids_a is empty, because {self._a.name} cannot encode: {refusal.problem}",)
        return tuple(rules_of(self._a).notes)

    def _extra_columns(self) -> Sequence[Column]:
        return [Column("ids_a", "ints", self._ids_a)]

    def _ids_a(self, tokens: Sequence[Token]) -> list[list[int]]:
        from vocabdump.tools.diff.compare import ids_of_tokens

        return [[] for _ in tokens] if rules_of(self._a).refusal else ids_of_tokens(self._a, tokens)

    def _part(self, index: slice) -> "NewTokens":
        return NewTokens(list.__getitem__(self, index), self._source, self._a)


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

    @property
    def keeps_ids(self) -> bool:
        """Whether each shared token still has its id in B, even if B now prefers another."""
        rows = [self.b.row_of(self.a.ids[row]) for row, _ in self.moved]
        return all(
            row is not None and self.b.data[row] == self.b.data[other]
            for row, (_, other) in zip(rows, self.moved, strict=True)
        )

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
    rest_a, rest_b, reused, flags = _match_by_id(left, right, _ambiguous(left, right))
    paired, only_a, only_b = _match_by_bytes(left, right, rest_a, rest_b)
    flags += [pair for pair in paired if _flags_differ(left, right, *pair)]
    flags.sort()
    moved = [(one, other) for one, other in paired if left.ids[one] != right.ids[other]]

    first_ids = [min(left.ids[one], right.ids[other]) for one, other in moved]
    first_ids += [left.ids[row] for row in only_a[:1]]
    first_ids += [right.ids[row] for row in only_b[:1]]
    first_ids += [left.ids[row] for row, _ in flags[:1]]
    first = min(first_ids, default=None)
    return TokenChanges((a.name, b.name), left, right, moved, only_a, only_b, reused, flags, first)


def _ambiguous(left: Table, right: Table) -> set[bytes]:
    """Find the bytes that several tokens of a side have, unless both sides have them alike."""
    repeated = {
        data for table in (left, right) for data, count in Counter(table.data).items() if count > 1
    }
    ours, theirs = (
        {
            entry
            for entry in zip(table.data, table.ids, table.keys, strict=True)
            if entry[0] in repeated
        }
        for table in (left, right)
    )
    return {data for data, _, _ in ours ^ theirs}


def _match_by_bytes(
    left: Table, right: Table, rest_a: list[int], rest_b: list[int]
) -> tuple[Pairs, list[int], list[int]]:
    """Pair tokens with the same bytes. Return the pairs, and each side's others."""
    groups: dict[bytes, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for row in rest_b:
        groups[right.data[row]][1].append(row)
    for part in batches(len(rest_a), "comparing"):
        for row in rest_a[part]:
            groups[left.data[row]][0].append(row)
    pairs: Pairs = []
    for ours, theirs in groups.values():
        if len(ours) == len(theirs) == 1:
            pairs.append((ours[0], theirs[0]))
        elif ours and theirs:
            pairs += _pair_alike(left, right, ours, theirs)
    only_a = sorted(set(rest_a).difference(row for row, _ in pairs))
    only_b = sorted(set(rest_b).difference(row for _, row in pairs))
    return sorted(pairs), only_a, only_b


def _pair_alike(left: Table, right: Table, ours: list[int], theirs: list[int]) -> Pairs:
    """Pair byte pieces with each other, and the rest in the order that a tokenizer prefers them."""
    our_bytes = [row for row in ours if left.kinds[row] == "byte"]
    their_bytes = [row for row in theirs if right.kinds[row] == "byte"]
    pairs = list(zip(our_bytes, their_bytes, strict=False))
    ours = sorted(set(ours).difference(row for row, _ in pairs), key=left.preference)
    theirs = sorted(set(theirs).difference(row for _, row in pairs), key=right.preference)
    return pairs + list(zip(ours, theirs, strict=False))


def _flags_differ(left: Table, right: Table, a: int, b: int) -> bool:
    return left.added[a] != right.added[b] or left.special[a] != right.special[b]


def _match_by_id(
    left: Table, right: Table, ambiguous: set[bytes]
) -> tuple[list[int], list[int], list[int], Pairs]:
    """Pair the tokens that have the same id and bytes, unless those bytes are `ambiguous`.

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
        elif left.data[a] in ambiguous:
            rest_a.append(a)
        else:
            del unmatched[id]
            if _flags_differ(left, right, a, b):
                flags.append((a, b))
    return rest_a, list(unmatched.values()), reused, flags
