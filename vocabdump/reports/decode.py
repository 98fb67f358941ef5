"""The result of `decode` and `encode`, as a table or a JSON document."""

from vocabdump.analysis.decode.result import Decoded
from vocabdump.notes import plural
from vocabdump.terminal import paint, paint_undecodable
from vocabdump.text.display import Readable, display
from vocabdump.vocab.columns import Frame
from vocabdump.writers.dump import check_layout
from vocabdump.writers.formats import Format
from vocabdump.writers.json import write_document_with_tokens
from vocabdump.writers.output import Sink, write_lines
from vocabdump.writers.table import write_table


def write_sequence(
    decoded: Decoded, out: Sink, format: Format, columns: str | None, raw: bool, cuts: bool
) -> list[str]:
    """Write the text and then the tokens, and return any notes. `cuts` is for `encode`."""
    frame = decoded.tokens.as_frame(columns)
    notes = check_layout(frame, format, raw)
    if format == "json":
        write_document_with_tokens(Readable.to_dict(decoded), frame, out)
        return notes

    shares = frame.known["shares"]
    (shared_characters,) = frame.values([shares], slice(None))
    if not frame.picked and any(shared_characters):
        frame.columns.append(shares)
    if cuts:
        write_lines([plural(frame.size, "token")], out)
        _write_joined(frame, "id", " ", "", out)
        _write_joined(frame, "display", paint("|", "cut"), '"', out)
    else:
        write_lines((f'"{paint_undecodable(display(row))}"' for row in decoded.row_bytes), out)
    write_lines([""], out)
    if note := write_table(frame, out):
        notes.append(note)
    return notes


def _write_joined(frame: Frame, column: str, joint: str, quote: str, out: Sink) -> None:
    """Write one column on one line. There may be millions of values, so it goes in batches."""
    out.write(quote.encode())
    before = ""
    for (values,) in frame.batches([frame.known[column]]):
        texts = [paint_undecodable(str(value)) for value in values]
        out.write((before + joint.join(texts)).encode())
        before = joint
    write_lines([quote], out)
