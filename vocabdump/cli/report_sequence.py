"""The results of `decode`, `encode` and `encode --vs`, as tables or JSON documents."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from vocabdump.analysis.sequence import Decoded
from vocabdump.cli.layout import short_names
from vocabdump.notes import plural
from vocabdump.terminal import aligned, paint, paint_undecodable, width
from vocabdump.text.display import Readable, display, printable
from vocabdump.vocab import Token
from vocabdump.vocab.columns import Frame, extra
from vocabdump.vocab.records import Record, Records
from vocabdump.writers.dump import check_layout
from vocabdump.writers.json import write_document_with_tokens
from vocabdump.writers.output import Format, Sink, write_lines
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


@dataclass(frozen=True)
class SourceToken(Record):
    """A token, with the vocabulary that it comes from."""

    token: Token
    source: str

    extra_columns = (extra("source", "text", lambda each: printable(each.source)),)


def comparison_lines(names: Sequence[str], results: Sequence[Decoded]) -> list[str]:
    """Give each vocabulary a line with its count and its cuts. The text is never shortened."""
    counts = [
        [name, plural(len(result.tokens), "token")]
        for name, result in zip(short_names(names), results, strict=True)
    ]
    starts = aligned(counts)
    room = max(map(width, starts))
    lines = []
    for start, result in zip(starts, results, strict=True):
        pieces = [paint_undecodable(token.display) for token in result.tokens]
        padding = " " * (room - width(start))
        lines.append(f'{start}{padding}  "{paint("|", "cut").join(pieces)}"')
    return lines


def comparison_document(names: Sequence[str], results: Sequence[Decoded]) -> list[dict[str, Any]]:
    return [
        {"source": name, **result.to_dict()} for name, result in zip(names, results, strict=True)
    ]


def comparison_records(names: Sequence[str], results: Sequence[Decoded]) -> Records[SourceToken]:
    pairs = zip(names, results, strict=True)
    return Records(
        (SourceToken(token, name) for name, result in pairs for token in result.tokens),
        "",
        SourceToken,
    )
