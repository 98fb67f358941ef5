"""Records as the writers take them: the chosen columns, computed a batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from vocabdump.arguments import listed, wrong_type
from vocabdump.errors import VocabdumpError
from vocabdump.progress import batches
from vocabdump.vocab.columns import TOKEN_COLUMNS, Batch, Column
from vocabdump.vocab.records import Record, Records, Row
from vocabdump.vocab.table import Table
from vocabdump.vocab.token import Token, table_of
from vocabdump.vocab.vocabulary import Vocab

_TAKES = "a Vocab, a list of tokens, or a list of results such as those of `fragments`"


class Frame:
    def __init__(self, tokens: Vocab | Iterable[Any], columns: str | Sequence[str] | None = None) -> None:
        self._extra: dict[str, Sequence[Any]] = {}  # those computed so far
        self.table: Callable[[slice], Table]  # the tokens of some rows
        self.has_tokens = True
        if isinstance(tokens, Vocab):
            self.source, known = tokens.name, TOKEN_COLUMNS
            self.size, self.table = len(tokens), tokens._table.take
        else:
            records = _as_records(tokens)
            self.has_tokens = not issubclass(records._kind, Row)
            self.source, known = records._source, (*TOKEN_COLUMNS * self.has_tokens, *records._extra_columns())
            row_tokens, self._results = _rows(records)
            self.size, self.table = len(self._results), lambda rows: table_of(row_tokens[rows])
        self.known = {column.name: column for column in known}
        self.picked = columns is not None
        self.columns = [each for each in known if each.default] if columns is None else pick(self.known, columns)

    def values(self, columns: Sequence[Column], rows: slice) -> list[Sequence[Any]]:
        batch = Batch(self.table(rows))
        return [each.values(batch) if each in TOKEN_COLUMNS else self._extra_values(each)[rows] for each in columns]

    def batches(self, columns: Sequence[Column]) -> Iterator[list[Sequence[Any]]]:
        return (self.values(columns, rows) for rows in batches(self.size, "writing"))

    def _extra_values(self, column: Column) -> Sequence[Any]:
        if column.name not in self._extra:
            self._extra[column.name] = column.values(self._results)
        return self._extra[column.name]


def pick(known: dict[str, Column], columns: str | Sequence[str]) -> list[Column]:
    names = listed("columns", columns)
    for name in names or [""]:
        if name not in known:
            raise VocabdumpError(f"unknown column {name!r}; choose from {', '.join(known)}")
        if names.count(name) > 1:
            raise VocabdumpError(f"column {name!r} is given twice; name each column once")
    return [known[name] for name in names]


def _as_records(tokens: Iterable[Any]) -> Records[Any]:
    if not isinstance(tokens, Iterable) or isinstance(tokens, str | bytes):
        raise wrong_type("tokens", tokens, _TAKES)
    records = tokens if isinstance(tokens, Records) else Records(tokens)
    kinds = {Token if issubclass(kind, Token) else kind for kind in set(map(type, records))} or {records._kind}
    kind = kinds.pop()
    if kinds or not (kind is Token or hasattr(kind, "_columns")):
        raise wrong_type("tokens", records[:], _TAKES + ", all of one kind")
    return records if kind is records._kind else Records(records, records._source, kind)


def _rows(records: Records[Any]) -> tuple[Sequence[Token], Sequence[Any]]:
    """The token and the result of each row. A pair has the row of its first token, and a group a row for each."""
    if issubclass(records._kind, Row):
        return [], records
    if issubclass(records._kind, Record):
        return [result.token for result in records], records
    if issubclass(records._kind, tuple):
        return [first for first, _ in records], records
    if issubclass(records._kind, list):
        return list(chain.from_iterable(records)), [group for group in records for _ in group]
    return records, records
