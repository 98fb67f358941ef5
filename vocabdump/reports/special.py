"""The report of `special`."""

import re
from collections.abc import Sequence
from itertools import groupby

from vocabdump.analysis.special.probe import INSIDE, TextProbe, TokenProbe
from vocabdump.analysis.special.result import AddedTokenInfo, SpecialReport
from vocabdump.reports.layout import by_reason, paragraph, shown
from vocabdump.terminal.columns import aligned
from vocabdump.terminal.screen import Styled, paint
from vocabdump.text.display import escape, printable
from vocabdump.vocab import Vocab
from vocabdump.writers.table import BOOLEANS

_SHORTEST_FOLD = 5


def special_document(
    report: SpecialReport, probes: list[TokenProbe] | None, text_probe: TextProbe | None
) -> object:
    asked = {} if probes is None else {"probe": [each.to_dict() for each in probes]}
    return report.to_dict() | asked | ({"probe_text": text_probe.to_dict()} if text_probe else {})


def special_lines(
    vocab: Vocab,
    report: SpecialReport,
    probes: list[TokenProbe] | None,
    text_probe: TextProbe | None,
    fold: bool,
) -> list[str]:
    blocks = [
        _findings(report),
        by_reason("Not checked:", report.not_checked),
        _summary(vocab, report),
        _table(report.tokens, probes, fold),
    ]
    if text_probe:
        blocks.append(_text_probe(text_probe))
    return [line for block in blocks if block for line in ["", *block]][1:]


def _ids(ids: list[int]) -> str:
    return " ".join(map(str, ids)) or "-"


def _table(tokens: list[AddedTokenInfo], probes: list[TokenProbe] | None, fold: bool) -> list[str]:
    if not tokens:
        return []
    header = ["id", "text", "special", "flags", "roles"]
    header += ["alone", f"inside {INSIDE.format('_')}", "whole", "after skip"] if probes else []
    entries = []
    for place, info in enumerate(tokens):
        token = info.token
        text = Styled(f'"{token.display}"', "special") if token.special else f'"{token.display}"'
        row = [str(token.id), text, BOOLEANS[token.special], ",".join(info.flags) or "-"]
        row.append(printable(",".join(info.roles)) or "-")
        # Tokens of a run differ only in a number, and have consecutive ids.
        likeness = [token.id - place, re.sub(r"\d+", "0", token.display), *row[2:]]
        if probes:
            probe = probes[place]
            row += [
                _ids(probe.alone),
                _ids(probe.inside),
                BOOLEANS[probe.whole],
                f'"{escape(probe.after_skip)}"',
            ]
            likeness += [probe.whole, bool(probe.after_skip)]
        entries.append((likeness, row))
    rows: list[Sequence[str]] = [[Styled(name, "heading") for name in header]]
    for _, run in groupby(entries, key=lambda entry: entry[0]):
        alike = [row for _, row in run]
        if fold and len(alike) >= _SHORTEST_FOLD:
            first, last = alike[0], alike[-1]
            probed = ["...", "...", first[7], '""' if first[8] == '""' else "..."] if probes else []
            alike = [
                [
                    f"{first[0]}-{last[0]}",
                    f"{first[1]} and {len(alike) - 1:,} alike",
                    *first[2:5],
                    *probed,
                ]
            ]
        rows += alike
    return aligned(rows, right=(0,))


def _summary(vocab: Vocab, report: SpecialReport) -> list[str]:
    def named(ids: list[int]) -> str:
        return ", ".join(shown(vocab[id]) if id in vocab else str(id) for id in ids)

    flags = [info.token.special for info in report.tokens]
    unstated = f", {flags.count(None):,} with no flag stated" if None in flags else ""
    counts = (
        f"{len(flags):,} added tokens: {flags.count(True):,} special, {flags.count(False):,} "
        f"not{unstated}."
    )
    adds = "What add_special_tokens=True adds is not known: no file that can be run says."
    if report.adds_before is not None and report.adds_after is not None:
        sides = {"before": report.adds_before, "after": report.adds_after}
        parts = [f"{named(ids)} {side} the text" for side, ids in sides.items() if ids]
        adds = f"With these files, add_special_tokens=True adds {' and '.join(parts) or 'nothing'}."
    stops = [f"Stop ids in {file}: {named(ids)}." for file, ids in report.stop_ids.items()]
    if report.stops_by_name:
        stops.append(
            f"llama.cpp also stops at these, by their names: {named(report.stops_by_name)}."
        )
    if report.turn_end is not None:
        stops.append(f"The chat template ends an assistant's turn with {named([report.turn_end])}.")
    return [line for text in (*stops, adds, counts) for line in paragraph(text)]


def _text_probe(probe: TextProbe) -> list[str]:
    def back(ids: list[int]) -> str:
        return "the same ids" if ids == probe.ids else f"{len(ids):,} tokens: {_ids(ids)}"

    return [
        f"The text is {len(probe.ids):,} tokens: {_ids(probe.ids)}",
        f"  injects          {', '.join(map(shown, probe.injected)) or 'no added token'}",
        f'  skip off         "{escape(probe.kept)}"',
        f"  encodes back to  {back(probe.kept_ids)}",
        f'  skip on          "{escape(probe.skipped)}"',
        f"  encodes back to  {back(probe.skipped_ids)}",
    ]


def _findings(report: SpecialReport) -> list[str]:
    lines = []
    for finding in report.findings:
        first, *rest = paragraph(
            f"{finding.level}: {finding.code} ({', '.join(finding.files)})", indent=4
        )
        lines += [paint(finding.level, finding.level) + first.removeprefix(finding.level), *rest]
        lines += paragraph(finding.message, "  ")
    return lines or [paint("No findings.", "good")]
