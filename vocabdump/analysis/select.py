"""The filters that every command with a list of tokens shares."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from vocabdump.errors import VocabdumpError
from vocabdump.progress import batches
from vocabdump.text.display import quote
from vocabdump.text.utf8 import undecodable_rows
from vocabdump.vocab import Table, Token, Vocab


def parse_ids(spec: str | Iterable[int]) -> list[range]:
    """`100-200,305` as ranges. Both ends count."""
    if isinstance(spec, range) and spec.step == 1:
        return [spec]
    if not isinstance(spec, str):
        return [range(id, id + 1) for id in spec]
    spans = []
    for part in re.split("[,，]", spec):
        match = re.fullmatch(r"\s*([0-9]{1,20})\s*(?:-\s*([0-9]{1,20})\s*)?", part)
        if not match or int(match[2] or match[1]) < int(match[1]):
            raise VocabdumpError(f"bad ids {quote(part)}; write ids and rising ranges, as in 100-200,305")
        spans.append(range(int(match[1]), int(match[2] or match[1]) + 1))
    return spans


class Filters(NamedTuple):
    """A token passes if it meets every filter that is set."""

    added: bool = False
    special: bool = False
    undecodable: bool = False
    ids: str | Iterable[int] | None = None

    def apply(self, table: Table) -> Table:
        if self.ids is not None:
            rows: set[int] = set()
            for span in parse_ids(self.ids):
                rows.update(range(bisect_left(table.ids, span.start), bisect_left(table.ids, span.stop)))
            table = table.take(sorted(rows))
        if self.added:
            table = table.take([row for row, added in enumerate(table.added) if added])
        if self.special:
            table = table.take([row for row, special in enumerate(table.special) if special])
        if self.undecodable:
            table = undecodable(table)
        return table


def undecodable(table: Table) -> Table:
    return table.take(
        [part.start + row for part in batches(table.size, "checking") for row in undecodable_rows(table.data[part])]
    )


def select(
    vocab: Vocab,
    *,
    added: bool = False,
    special: bool = False,
    undecodable: bool = False,
    ids: str | Iterable[int] | None = None,
) -> list[Token]:
    """The tokens that meet every filter given, in id order. `ids` may be written as `"100-200,305"`."""
    return list(Filters(added, special, undecodable, ids).apply(vocab.table).tokens())
