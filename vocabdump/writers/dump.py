"""Write records in any format."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from vocabdump.arguments import check_flags, option
from vocabdump.errors import VocabdumpError
from vocabdump.notes import warning
from vocabdump.vocab import Frame, Vocab
from vocabdump.vocab.records import frame_of
from vocabdump.writers import output
from vocabdump.writers.json import write_ids, write_json, write_jsonl, write_map

_WITHOUT_COLUMNS = {"map": ("a map", "text and id"), "ids": ("an array of ids", "the ids")}


@dataclass(frozen=True)
class Dumped:
    """What `dump` wrote. `notes` say how many CSV cells were guarded, or how many ids a map lacks.

    >>> vocabdump.dump(vocab, "vocab.jsonl")
    Dumped(format='jsonl', tokens=465, notes=())
    """

    format: output.Format
    tokens: int
    notes: tuple[str, ...]


def dump(
    tokens: Vocab | Iterable[Any],
    path: output.Destination,
    *,
    format: output.Format | None = None,
    columns: str | Sequence[str] | None = None,
    raw: bool = False,
) -> Dumped:
    """Write a vocabulary, or a list of tokens or results. The format follows the extension.

    >>> found = vocabdump.fragments(vocab)
    >>> vocabdump.dump(found, "fragments.parquet", columns="id,hex,opens").tokens
    178
    """
    check_flags(raw=raw)
    frame = frame_of(tokens, columns)
    format = output.choose_format(format, output.path_of(path), output.DUMP_FORMATS)
    notes = check_layout(frame, format, raw)
    with output.opened(path) as out:
        if note := write_frame(frame, out, format, raw):
            notes.append(note)
    return Dumped(format, frame.size, tuple(notes))


def check_layout(frame: Frame, format: output.Format, raw: bool) -> list[str]:
    """Refuse columns that the format cannot store. Return a warning if it ignores `raw`."""
    if format in _WITHOUT_COLUMNS:
        name, content = _WITHOUT_COLUMNS[format]
        other = f"choose another format, such as {option('format', 'json')}"
        if not frame.has_tokens:
            raise VocabdumpError(f"{name} is only for lists of tokens", other)
        if frame.has_pairs:
            raise VocabdumpError(f"{name} would lose B's side of this list", other)
        if frame.picked:
            raise VocabdumpError(
                f"{name} has only {content}",
                f"leave out {option('columns')}, or choose another format",
            )
    if format != "parquet" and any(column.type == "bytes" for column in frame.columns):
        raise VocabdumpError("only Parquet can store the column 'bytes'", "use 'hex'")
    if raw and format not in ("csv", "tsv"):
        return [warning(f"{option('raw', True)} is ignored, because it is only for CSV and TSV")]
    return []


def write_frame(
    frame: Frame,
    out: output.Sink,
    format: output.Format,
    raw: bool,
    width: int | None = None,
    match: output.Match = None,
) -> str | None:
    """Write a frame, and return what the user should know about the result, if anything."""
    match format:
        case "csv" | "tsv":
            from vocabdump.writers.csv import write_csv

            return write_csv(frame, out, delimiter="," if format == "csv" else "\t", raw=raw)
        case "map":
            return write_map(frame, out)
        case "parquet":
            from vocabdump.writers.parquet import write_parquet

            write_parquet(frame, out)
        case "table":
            from vocabdump.writers.table import write_table

            return write_table(frame, out, width, match)
        case "json":
            write_json(frame, out)
        case "jsonl":
            write_jsonl(frame, out)
        case "ids":
            write_ids(frame, out)
    return None
