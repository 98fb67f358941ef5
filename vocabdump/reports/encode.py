"""The report of `encode --vs`: one text as several vocabularies split it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from vocabdump.analysis.decode.result import Decoded
from vocabdump.notes import plural
from vocabdump.reports.layout import short_names
from vocabdump.terminal import aligned, paint, paint_undecodable, width
from vocabdump.text.display import printable
from vocabdump.vocab import Token
from vocabdump.vocab.columns import extra
from vocabdump.vocab.records import Record, Records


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
