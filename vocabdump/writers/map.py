"""The flat `{text: id}` object that hand-written scripts produce."""

from vocabdump.vocab.columns import Rows
from vocabdump.writers.json import write_document
from vocabdump.writers.output import Sink


def write_map(rows: Rows, out: Sink) -> str | None:
    table = rows.table
    best: dict[str, int] = {}
    row = 0
    for texts, data in rows.batches(["text", "bytes"]):
        for text, raw in zip(texts, data, strict=True):
            key = repr(raw) if text is None else text
            rival = best.setdefault(key, row)
            if rival != row and table.preference(row) < table.preference(rival):
                best[key] = row
            row += 1
    write_document({key: table.ids[row] for key, row in best.items()}, out)
    if lost := table.size - len(best):
        return f"left out {lost:,} of the ids, because another id has the same text; -f json keeps them all"
    return None
