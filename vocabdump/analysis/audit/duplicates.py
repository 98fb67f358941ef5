"""Tokens that have the same bytes."""

from collections import Counter

from vocabdump.vocab import Token, Vocab, check_vocab
from vocabdump.vocab.columns import extra
from vocabdump.vocab.records import Records
from vocabdump.vocab.token import token_at


class Group(list[Token]):
    """Tokens that have the same bytes."""

    extra_columns = (
        extra("first_id", "int", lambda group: group[0].id),
        extra("copies", "int", len),
    )


def duplicates(vocab: Vocab) -> Records[list[Token]]:
    """List the groups of tokens that have the same bytes, each in id order.

    >>> vocabdump.duplicates(vocab)
    []
    """
    check_vocab(vocab)
    groups = {data: Group() for data, count in Counter(vocab.table.data).items() if count > 1}
    for row, data in enumerate(vocab.table.data):
        if data in groups:
            groups[data].append(token_at(vocab.table, row))
    return Records(groups.values(), vocab.name, Group)
