"""How BPE builds a token, found by replaying its joins on the token's own symbols.

The first merge that spells a token need not be the one that builds it, so nothing is looked up.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from vocabdump.text.display import display
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import Origin

LONGEST = 512  # symbols; a replay takes time as the square of their number


@dataclass(frozen=True)
class MergeTree:
    """A token and the two that were joined to make it. `rank` is the number of that merge, from 0.

    >>> [(part.id, part.display) for part in vocabdump.explain(vocab, "你好").tree.parts]
    [(281, '你'), (288, '好')]
    """

    id: int | None  # None: a character that has no token of its own
    display: str
    rank: int | None
    parts: tuple["MergeTree", ...]

    def __repr__(self) -> str:
        parts = " + ".join(f'"{part.display[:40]}"' for part in self.parts)
        return f'<MergeTree {self.id} "{self.display[:80]}"{parts and " = " + parts}>'

    def to_dict(self) -> dict[str, Any]:
        """What `-f json` gives."""
        return vars(self) | {"parts": [part.to_dict() for part in self.parts]}


# A key, the rank of the join that made it, and its two parts.
Node = tuple[str, int | None, tuple[Any, ...]]


class Replay:
    def __init__(self, vocab: Vocab) -> None:
        self._vocab, self._spelling, rules = vocab, vocab.key_spelling, vocab.rules
        self._ranks: dict[
            Any, int
        ]  # by the pair or, where any two tokens may be joined, by the result
        self._by_pair = rules.algorithm == "merges"
        if self._by_pair:
            self._ranks = dict(zip(rules.merges, range(len(rules.merges)), strict=True))
        else:
            table = vocab.table
            foreign = {
                token.id for token in vocab.facts.added.values() if token.origin is not Origin.ROLE
            }
            rows = [
                row
                for row, key in enumerate(table.keys)
                if len(key) > 1 and table.kinds[row] == "normal" and table.ids[row] not in foreign
            ]
            if rules.algorithm == "scores":
                rows.sort(key=lambda row: -(table.scores[row] or 0))
            self._ranks = {table.keys[row]: rank for rank, row in enumerate(rows)}

    def _joined(self, left: str, right: str) -> str:
        return left + right.removeprefix(self._spelling.prefix)

    def _rank(self, left: str, right: str) -> int | None:
        return self._ranks.get((left, right) if self._by_pair else left + right)

    def _symbols(self, key: str) -> list[str]:
        prefix, suffix = self._spelling.prefix, self._spelling.suffix
        head = prefix if key.startswith(prefix) and key != prefix else ""
        tail = suffix if key.endswith(suffix) and key != suffix else ""
        body = key[len(head) : len(key) - len(tail)]
        symbols = [head + body[:1], *(prefix + character for character in body[1:])]
        return [*symbols[:-1], symbols[-1] + tail]

    def pieces(self, key: str) -> list[Node]:
        """What the joins leave of a key: one piece, if they build it."""
        nodes: list[Node] = [(symbol, None, ()) for symbol in self._symbols(key)]
        while True:
            ranks = (self._rank(left[0], right[0]) for left, right in pairwise(nodes))
            joins = [(rank, place) for place, rank in enumerate(ranks) if rank is not None]
            if not joins:
                return nodes
            rank, place = min(joins)
            left, right = nodes[place : place + 2]
            nodes[place : place + 2] = [(self._joined(left[0], right[0]), rank, (left, right))]

    def parts(self, key: str) -> list[str]:
        """The two keys from which this one is built; none for a symbol, or a key that is never built."""
        nodes = self.pieces(key) if len(key) <= LONGEST else []
        return [part[0] for part in nodes[0][2]] if len(nodes) == 1 else []

    def built_from(self, key: str) -> list[int]:
        """The tokens of which this one is one of the two parts."""
        table, bare = self._vocab.ordinary, key.removeprefix(self._spelling.prefix)
        near = (
            (id, other) for id, other in zip(table.ids, table.keys, strict=True) if bare in other
        )
        return [
            id for id, other in near if any(self._ways(other, key)) and key in self.parts(other)
        ]

    def _ways(self, whole: str, part: str) -> Iterator[tuple[str, str]]:
        """The joins that could make `whole` with `part` on one side."""
        prefix, known = self._spelling.prefix, self._vocab.row_by_key
        rest = len(whole) - len(part.removeprefix(prefix))
        for left, right in ((part, prefix + whole[len(part) :]), (whole[:rest], part)):
            if (
                left in known
                and right in known
                and self._joined(left, right) == whole
                and self._rank(left, right) is not None
            ):
                yield left, right

    def tree(self, node: Node) -> MergeTree:
        key, rank, parts = node
        row = self._vocab.row_by_key.get(key)
        id = None if row is None else self._vocab.table.ids[row]
        return MergeTree(
            id, display(self._spelling.to_bytes(key)), rank, tuple(map(self.tree, parts))
        )
