"""Find how BPE builds a token, by replaying its joins on the token's own symbols.

Looking up the first merge that spells a token would not do. It need not be the one that builds it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from vocabdump.text.display import display
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.vocab import Vocab
from vocabdump.vocab.records import as_json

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
        text = f'{self.id} "{self.display[:80]}"'
        if self.parts:
            text += " = " + " + ".join(f'"{part.display[:40]}"' for part in self.parts)
        return f"<MergeTree {text}>"

    to_dict = as_json


class Node(NamedTuple):
    key: str
    rank: int | None = None  # of the join that made it
    parts: tuple["Node", ...] = ()

    def keys(self) -> Iterator[str]:
        """List this key, and all that it is built from."""
        yield self.key
        for part in self.parts:
            yield from part.keys()


def _ranks_by_result(vocab: Vocab) -> dict[str, int]:
    """Rank the keys of a model in which any two tokens may be joined into a third."""
    table = vocab.table
    listed = vocab.facts.listed_ids()
    rows = [
        row
        for row, key in enumerate(table.keys)
        if len(key) > 1 and table.kinds[row] == "normal" and table.ids[row] not in listed
    ]
    if rules_of(vocab).algorithm == "scores":
        rows.sort(key=lambda row: -(table.scores[row] or 0))
    return {table.keys[row]: rank for rank, row in enumerate(rows)}


class Replay:
    def __init__(self, vocab: Vocab) -> None:
        self._vocab = vocab
        self._spelling = vocab.key_spelling
        self._by_pair = rules_of(vocab).algorithm == "merges"
        self._ranks: dict[Any, int]  # by the merge, or else by the key that it makes
        if self._by_pair:
            merges = rules_of(vocab).stored_merges
            self._ranks = dict(zip(merges, range(len(merges)), strict=True))
        else:
            self._ranks = _ranks_by_result(vocab)

    def _joined(self, left: str, right: str) -> str:
        return left + right.removeprefix(self._spelling.prefix)

    def _rank(self, left: str, right: str) -> int | None:
        if not self._by_pair:
            return self._ranks.get(left + right)
        return self._ranks.get((left, right), self._ranks.get(f"{left} {right}"))

    def _symbols(self, key: str) -> list[str]:
        """Split a key into the symbols that BPE starts from, each with the marks that it has."""
        prefix = self._spelling.prefix
        suffix = self._spelling.suffix
        head = prefix if key.startswith(prefix) and key != prefix else ""
        tail = suffix if key.endswith(suffix) and key != suffix else ""
        body = key[len(head) : len(key) - len(tail)]
        symbols = [head + body[:1], *(prefix + character for character in body[1:])]
        symbols[-1] += tail
        return symbols

    def pieces(self, key: str) -> list[Node]:
        """Apply all joins to a key's symbols. One piece is left if they build the key."""
        nodes = list(map(Node, self._symbols(key)))
        while True:
            ranks = (self._rank(left.key, right.key) for left, right in pairwise(nodes))
            joins = [(rank, place) for place, rank in enumerate(ranks) if rank is not None]
            if not joins:
                return nodes
            rank, place = min(joins)
            left, right = nodes[place : place + 2]
            joined = Node(self._joined(left.key, right.key), rank, (left, right))
            nodes[place : place + 2] = [joined]

    def parts(self, key: str) -> list[str]:
        """Return the two keys that this one is built from, or none if it is not built."""
        nodes = self.pieces(key) if len(key) <= LONGEST else []
        return [part.key for part in nodes[0].parts] if len(nodes) == 1 else []

    def built_from(self, key: str) -> list[int]:
        """Find the tokens of which this one is one of the two parts."""
        table = self._vocab.ordinary
        bare = key.removeprefix(self._spelling.prefix)
        near = [
            (id, other) for id, other in zip(table.ids, table.keys, strict=True) if bare in other
        ]
        return [
            id for id, other in near if self._could_join(other, key) and key in self.parts(other)
        ]

    def _could_join(self, whole: str, part: str) -> bool:
        """Tell whether any join makes `whole` with `part` on one side. This is a quick test."""
        prefix = self._spelling.prefix
        known = self._vocab.row_by_key
        rest = len(whole) - len(part.removeprefix(prefix))
        for left, right in ((part, prefix + whole[len(part) :]), (whole[:rest], part)):
            spells_it = left in known and right in known and self._joined(left, right) == whole
            if spells_it and self._rank(left, right) is not None:
                return True
        return False

    def tree(self, node: Node) -> MergeTree:
        text = display(self._spelling.to_bytes(node.key))
        parts = tuple(map(self.tree, node.parts))
        return MergeTree(self._vocab.id_of_key(node.key), text, node.rank, parts)
