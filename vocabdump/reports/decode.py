"""The result of `decode` and `encode`, as a table or a JSON document."""

from vocabdump.analysis.decode.result import Decoded
from vocabdump.terminal.screen import paint
from vocabdump.text.display import display
from vocabdump.text.readable import Readable
from vocabdump.writers.dump import check_layout
from vocabdump.writers.formats import Format
from vocabdump.writers.json import write_document_with_tokens
from vocabdump.writers.output import Sink, write_lines
from vocabdump.writers.table import with_stray_bytes, write_table


def write_sequence(
    decoded: Decoded, out: Sink, format: Format, columns: str | None, raw: bool, cuts: bool
) -> list[str]:
    frame = decoded.tokens.as_frame(columns)
    notes = check_layout(frame, format, raw)
    if format == "json":
        write_document_with_tokens(Readable.to_dict(decoded), frame, out)
        return notes
    if not frame.picked and any(frame.values([frame.known["shares"]], slice(None))[0]):
        frame.columns.append(frame.known["shares"])
    if cuts:
        write_lines([f"{frame.size:,} token{'s' * (frame.size != 1)}"], out)
        for name, joint, ends in (("id", " ", ""), ("display", paint("|", "cut"), '"')):
            out.write(ends.encode())
            for number, (values,) in enumerate(frame.batches([frame.known[name]])):
                out.write(
                    (
                        joint * bool(number) + joint.join(map(with_stray_bytes, map(str, values)))
                    ).encode()
                )
            write_lines([ends], out)
    else:
        write_lines((f'"{with_stray_bytes(display(row))}"' for row in decoded.row_bytes), out)
    write_lines([""], out)
    return [*notes, *filter(None, [write_table(frame, out)])]
