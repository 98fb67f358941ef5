"""`select`: the filters that `dump` and `search` share."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from vocabdump.arguments import check_flags, listed, whole_numbers
from vocabdump.errors import VocabdumpError
from vocabdump.text.display import quote
from vocabdump.text.utf8 import undecodable_rows
from vocabdump.vocab import Records, Table, Token, Vocab, check_vocab, tokens_of


class Filters(NamedTuple):
    added: bool = False
    special: bool = False
    undecodable: bool = False
    ids: str | Iterable[int] | None = None
    ordinary: bool = False
    script: str | Sequence[str] = ()
    only_script: str | Sequence[str] = ()

    @property
    def are_given(self) -> bool:
        return self.ids is not None or any(self._replace(ids=None))


def _id_ranges(spec: str | Iterable[int]) -> list[range]:
    """Read ids, or a string such as `100-200,305`, as ranges. Both ends are included."""
    if isinstance(spec, range) and spec.step == 1:
        return [spec]
    if not isinstance(spec, str):
        ids = whole_numbers("ids", spec, 'a list of ids, or a string such as "100-200,305"')
        return [range(id, id + 1) for id in ids]
    return list(map(_id_range, listed("ids", spec)))


def _id_range(part: str) -> range:
    if match := re.fullmatch(r"([0-9]{1,20})(?:\s*-\s*([0-9]{1,20}))?", part):
        first = int(match[1])
        last = int(match[2] or match[1])
        if first <= last:
            return range(first, last + 1)
    raise VocabdumpError(
        f"bad ids {quote(part)}", "write ids, or ranges with the lower id first, as in 100-200,305"
    )


def filter_by_script(table: Table, filters: Filters) -> Table:
    """Apply the script filters. They are the slowest, so a search applies them last."""
    any_of = listed("script", filters.script or ())
    only = listed("only_script", filters.only_script or ())
    if not any_of and not only:
        return table
    from vocabdump.text.scripts import NEUTRAL, character_class, rows_holding, script_class

    for scripts in filter(None, [any_of, only]):
        wanted = character_class(script_class(scripts))
        table = table.take(rows_holding(wanted, table.data))
    if only:
        foreign = character_class("^" + script_class([*only, *NEUTRAL]))
        table = table.without(rows_holding(foreign, table.data))
    return table


def filtered(vocab: Vocab, filters: Filters) -> Table:
    """Apply all filters except those for scripts."""
    check_vocab(vocab)
    check_flags(
        added=filters.added,
        special=filters.special,
        undecodable=filters.undecodable,
        ordinary=filters.ordinary,
    )
    if filters.added or filters.special or filters.ordinary:
        vocab.facts.need_flags("this filter")
    table = vocab.ordinary if filters.ordinary else vocab.table
    if filters.ids is not None:
        rows: set[int] = set()
        for ids in _id_ranges(filters.ids):
            rows.update(range(bisect_left(table.ids, ids.start), bisect_left(table.ids, ids.stop)))
        table = table.take(sorted(rows))
    if filters.added:
        table = table.take([row for row, flag in enumerate(table.added) if flag])
    if filters.special:
        table = table.take([row for row, flag in enumerate(table.special) if flag])
    if filters.undecodable:
        table = table.take(undecodable_rows(table.data))
    return table


def select(
    vocab: Vocab,
    *,
    added: bool = False,
    special: bool = False,
    undecodable: bool = False,
    ids: str | Iterable[int] | None = None,
    ordinary: bool = False,
    script: str | Sequence[str] = (),
    only_script: str | Sequence[str] = (),
) -> Records[Token]:
    """List the tokens that pass every filter given, in id order.

    >>> [token.text for token in vocabdump.select(vocab, special=True, ids="0-461")]
    ['<|endoftext|>', '<|im_start|>']
    """
    ids = list(ids) if isinstance(ids, Iterator) else ids  # they are read twice
    filters = Filters(added, special, undecodable, ids, ordinary, script, only_script)
    table = filter_by_script(filtered(vocab, filters), filters)
    return Records(tokens_of(table), vocab.name, notes=_note_on_missing(vocab, ids))


def _note_on_missing(vocab: Vocab, ids: Any) -> list[str]:
    """Name the first of the ids that are asked for and have no token."""
    asked = chain.from_iterable(_id_ranges([] if ids is None else ids))
    if (first := next((id for id in asked if id not in vocab), None)) is None:
        return []
    rows = vocab.embedding_rows or 0
    padding = f"; it is a padding row of the embedding ({rows:,} rows)" if 0 <= first < rows else ""
    return [f"some of these ids have no token, the first of which is {first}{padding}"]


def of_script(table: Table, script: str | Sequence[str]) -> Table:
    """Keep the tokens that contain a character of these scripts, or can start one."""
    from vocabdump.text.scripts import character_class, rows_holding, rows_opening, script_class

    names = listed("script", script)
    if not names:
        return table
    wanted = character_class(script_class(names))
    return table.take(
        sorted({*rows_holding(wanted, table.data), *rows_opening(wanted, table.data)})
    )
