"""The filters that every command with a list of tokens shares."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vocabdump.arguments import check_flags, listed, whole_numbers
from vocabdump.errors import VocabdumpError
from vocabdump.text.display import quote
from vocabdump.text.utf8 import undecodable_rows
from vocabdump.vocab import Token, Vocab, check_vocab
from vocabdump.vocab.records import Records
from vocabdump.vocab.table import Table
from vocabdump.vocab.token import tokens_of


def _id_ranges(spec: str | Iterable[int]) -> list[range]:
    """`100-200,305` as ranges. Both ends count."""
    if isinstance(spec, range) and spec.step == 1:
        return [spec]
    if not isinstance(spec, str):
        return [
            range(id, id + 1)
            for id in whole_numbers("ids", spec, 'a list of ids, or a string such as "100-200,305"')
        ]
    spans = []
    for part in listed("ids", spec):
        match = re.fullmatch(r"([0-9]{1,20})(?:\s*-\s*([0-9]{1,20}))?", part)
        if not match or int(match[2] or match[1]) < int(match[1]):
            raise VocabdumpError(
                f"bad ids {quote(part)}", "write ids and rising ranges, as in 100-200,305"
            )
        spans.append(range(int(match[1]), int(match[2] or match[1]) + 1))
    return spans


class Filters(NamedTuple):
    added: bool = False
    special: bool = False
    undecodable: bool = False
    ids: str | Iterable[int] | None = None
    ordinary: bool = False
    script: str | Sequence[str] = ()
    only_script: str | Sequence[str] = ()


def by_script(table: Table, filters: Filters) -> Table:
    """It is the slowest filter, so a search takes it last."""
    any_of, only = (
        listed("script", filters.script or ()),
        listed("only_script", filters.only_script or ()),
    )
    if any_of or only:
        from vocabdump.text.scripts import NEUTRAL, character_class, rows_holding, script_class

        for scripts in filter(None, [any_of, only]):
            table = table.take(rows_holding(character_class(script_class(scripts)), table.data))
        if only:
            table = table.without(
                rows_holding(character_class("^" + script_class([*only, *NEUTRAL])), table.data)
            )
    return table


def filtered(vocab: Vocab, filters: Filters) -> Table:
    """By all but the scripts."""
    added, special, undecodable, ids, ordinary, *_ = filters
    check_vocab(vocab)
    check_flags(added=added, special=special, undecodable=undecodable, ordinary=ordinary)
    table = vocab.ordinary if ordinary else vocab.table
    if ids is not None:
        spans = [
            range(bisect_left(table.ids, each.start), bisect_left(table.ids, each.stop))
            for each in _id_ranges(ids)
        ]
        table = table.take(sorted(set().union(*spans)))
    if added:
        table = table.take([row for row, flag in enumerate(table.added) if flag])
    if special:
        table = table.take([row for row, flag in enumerate(table.special) if flag])
    return table.take(undecodable_rows(table.data)) if undecodable else table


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
    """The tokens that meet every filter given, in id order.

    >>> [token.text for token in vocabdump.select(vocab, special=True, ids="0-461")]
    ['<|endoftext|>', '<|im_start|>']
    """
    filters = Filters(added, special, undecodable, ids, ordinary, script, only_script)
    return Records(tokens_of(by_script(filtered(vocab, filters), filters)), vocab.name)
