"""The result of `decode` and `encode`, as a table or a JSON document."""

from vocabdump.analysis.decoded import Decoded
from vocabdump.text.readable import Readable
from vocabdump.vocab.frame import Frame
from vocabdump.writers.dump import check_layout
from vocabdump.writers.formats import Format
from vocabdump.writers.json import write_document
from vocabdump.writers.output import Sink
from vocabdump.writers.table import write_lines, write_table


def write_sequence(decoded: Decoded, out: Sink, format: Format, columns: str | None, raw: bool) -> list[str]:
    frame = Frame(decoded.tokens, columns)
    notes = check_layout(frame, format, raw)
    if format == "json":
        names = [column.name for column in frame.columns]
        rows = (row for batch in frame.batches(frame.columns) for row in zip(*batch, strict=True))
        write_document(
            Readable.to_dict(decoded) | {"tokens": [dict(zip(names, row, strict=True)) for row in rows]}, out
        )
    else:
        if not frame.picked and any(decoded.shared):
            frame.columns.append(frame.known["shares"])
        write_lines([f'"{decoded.display}"', ""], out)
        write_table(frame, out)
    return notes
