"""The result of `decode` or `encode`: the text, and then its tokens."""

from vocabdump.analysis.sequence import Decoded
from vocabdump.cli.job import Job
from vocabdump.notes import plural
from vocabdump.terminal import paint, paint_undecodable
from vocabdump.text.display import Readable, display
from vocabdump.vocab import Frame
from vocabdump.writers.dump import check_layout
from vocabdump.writers.json import write_document_with_tokens
from vocabdump.writers.output import Sink, write_lines
from vocabdump.writers.table import write_table


def write_sequence(job: Job, decoded: Decoded, cuts: bool = False) -> None:
    """Write the result of `decode`, or with `cuts` that of `encode`."""
    job.notes += decoded.notes
    if job.format not in ("table", "json"):
        job.write_list(decoded.tokens)
        return
    with job.output(plural(len(decoded.tokens), "token")) as out:
        frame = decoded.tokens.as_frame(job.columns)
        job.notes += check_layout(frame, job.format, job.raw)
        if job.format == "json":
            write_document_with_tokens(Readable.to_dict(decoded), frame, out)
        elif note := _write_report(decoded, frame, cuts, out):
            job.notes.append(note)


def _write_report(decoded: Decoded, frame: Frame, cuts: bool, out: Sink) -> str | None:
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
    return write_table(frame, out)


def _write_joined(frame: Frame, column: str, joint: str, quote: str, out: Sink) -> None:
    """Write one column on one line. There may be millions of values, so it goes in batches."""
    out.write(quote.encode())
    before = ""
    for (values,) in frame.batches([frame.known[column]]):
        texts = [paint_undecodable(str(value)) for value in values]
        out.write((before + joint.join(texts)).encode())
        before = joint
    write_lines([quote], out)
