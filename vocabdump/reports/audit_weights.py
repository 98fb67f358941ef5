"""The part of the audit that comes from the weights."""

import math
import os
import re
from collections.abc import Iterator
from itertools import groupby

from vocabdump.notes import plural
from vocabdump.reports.layout import indented, runs, section, shown, spans
from vocabdump.text.display import printable
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import Json

_BAR = 20
_MOST_ROWS = 20
_SHORTEST_FOLD = 3
_METHODS = {
    "cosine": "a row's cosine distance to the reference rows",
    "norm": "a row's norm",
}
_REFERENCES = {
    "bytes": "bytes that occur in no text",
    "padding": "rows that have no token",
    "cluster": "rows that lie closest together",
}
_TIED = {True: " (tied)", False: " (not tied)", None: ""}
_EVIDENCE = {
    "zeros": "all zeros",
    "copy": "a copy of another row",
    "mean": "set to the mean row",
    "reference": "like the unused rows",
}
_ADVICE = (
    "Fine-tuning with such tokens can give a NaN loss, or a model that never stops. Set their "
    "rows to the mean of the trained rows, and train the embedding and the head too (with LoRA, "
    "add both to modules_to_save). Or start from the instruction-tuned model."
)


def under_trained_lines(vocab: Vocab, found: Json) -> list[str]:
    """Lay out the audit's `under_trained`. What matters most comes first."""
    distrust = found["not_flagged_because"]
    lines = []
    if distrust:
        lines += section("Not ranked", f"Tokens cannot be ranked, because {distrust}.")
    lines += _added(vocab, found["untrained_added"], is_complete=not distrust)
    if not distrust:
        lines += _flagged(vocab, found) + _histogram(found["histogram"])
    return lines + _method(found)


def _added(vocab: Vocab, records: list[Json], is_complete: bool) -> list[str]:
    total = len(vocab.facts.added)
    if not total:
        return []
    if records:
        text = (
            f"{len(records):,} of {plural(total, 'added token')} "
            f"{'was' if len(records) == 1 else 'were'} never trained."
        )
    else:
        text = "No added token looks untrained."
    if not is_complete:
        text += " Only rows of zeros, copies and rows at the mean could be found."
    lines = []
    in_use = [record for record in records if record["in_use"]]
    if in_use:
        what = (
            f"The chat template or a role uses {plural(len(in_use), 'token')} that the model was "
            "never trained on."
        )
        lines += section("Warning", f"{what} {_ADVICE}")
    lines += section("Untrained", text)
    rows = [_row(vocab, run) for run in _runs(records)]
    if rows:
        lines += indented(rows[:_MOST_ROWS], ())
    if len(rows) > _MOST_ROWS:
        lines += section("", "There are more; -f json lists them all.")
    return lines


def _runs(records: list[Json]) -> Iterator[list[Json]]:
    """Group the reserved tokens, whose names differ only in a number. Others stay alone."""
    for _, group in groupby(records, key=_likeness):
        run = list(group)
        if len(run) >= _SHORTEST_FOLD and not run[0]["roles"]:
            yield run
        else:
            yield from ([record] for record in run)


def _likeness(record: Json) -> tuple[object, ...]:
    name = re.sub(r"\d+", "0", record["display"])
    return name, record["roles"], record["untrained_in"], record["evidence"]


def _row(vocab: Vocab, run: list[Json]) -> list[str]:
    first = run[0]
    name = shown(vocab[first["id"]])
    if len(run) > 1:
        name += f" and {len(run) - 1:,} like it"
    evidence = _EVIDENCE[first["evidence"]]
    if first["untrained_in"] != "both":
        evidence = f"{first['untrained_in']} row: {evidence}"
    return [name, evidence, printable(", ".join(first["roles"]))]


def _flagged(vocab: Vocab, found: Json) -> list[str]:
    text = (
        f"{found['flagged']:,} of {found['ranked']:,} ordinary tokens look under-trained "
        "(indicator below 0.1)."
    )
    if found["flagged_unreachable"]:
        text += f" Text cannot reach {found['flagged_unreachable']:,} of them."
    text += " --list under-trained lists the lowest 2%."
    if found["first"]:
        text += " The lowest that text can reach are:"
    rows = [
        [f"{each['indicator']:.4f}", shown(vocab[each["id"]]), "flagged" if each["flagged"] else ""]
        for each in found["first"]
    ]
    lines = section("Flagged", text)
    if rows:
        lines += indented(rows, (0,))
    return lines + section("", f"{found['caveat'].capitalize()}.")


def _histogram(bins: list[Json]) -> list[str]:
    most = math.log1p(max(each["tokens"] for each in bins)) or 1
    rows = []
    for each in bins:
        label = f"{each['from']:.1f}-{each['below']}" if each["below"] else f"{each['from']} and up"
        bar = "#" * round(_BAR * math.log1p(each["tokens"]) / most)
        if each["tokens"]:
            rows.append([label, f"{each['tokens']:,}", bar])
    title = section("Indicator", "Tokens in each range (the bars are logarithmic):")
    return title + indented(rows, (1,)) if rows else []


def _method(found: Json) -> list[str]:
    text = f"{found['tensor']} in {os.path.basename(found['file'])}{_TIED[found['tied']]}."
    if problem := found["head_not_read"]:
        text += f" {problem[0].upper()}{problem[1:]}."
    if not found["not_flagged_because"]:
        ids = found["reference_ids"]
        text += (
            f" The indicator is {_METHODS[found['method']]}, divided by the median. The reference "
            f"is {len(ids):,} {_REFERENCES[found['reference']]} ({spans(runs(ids), most=4)}), "
            f"which score {found['reference_indicator']:.4f}."
        )
    return section("Weights", text)
