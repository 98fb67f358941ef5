"""The library's call to write tokens to a file."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from vocabdump.vocab import Table, Token, Vocab
from vocabdump.vocab.columns import Rows
from vocabdump.writers.formats import DUMP_FORMATS, choose_format, write_rows
from vocabdump.writers.output import output_file


@dataclass(frozen=True)
class Dumped:
    """What `dump` wrote. `notes` say how many CSV cells were guarded, or how many ids a map lacks."""

    format: str
    tokens: int
    notes: tuple[str, ...]


def dump(
    tokens: Vocab | Iterable[Token],
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    columns: str | Sequence[str] | None = None,
    raw: bool = False,
) -> Dumped:
    """Write a vocabulary, or any list of its tokens, to a file. The format follows the extension."""
    path = os.fspath(path)
    format = choose_format(format, path, DUMP_FORMATS)
    if isinstance(tokens, Vocab):
        rows, inputs = Rows(tokens.table, tokens.name, columns), tokens.meta.input_files()
    else:
        rows, inputs = Rows(Table.of(tokens), "", columns), []
    note = None
    with output_file(path, inputs) as out:
        note = write_rows(rows, out, format, raw)
    return Dumped(format, rows.table.size, (note,) if note else ())
