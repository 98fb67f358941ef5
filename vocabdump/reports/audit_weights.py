"""The section of the audit on under-trained tokens."""

import math
import os
from typing import Any

from vocabdump.reports.layout import indented, runs, section, shown, spans
from vocabdump.vocab import Vocab

_BAR = 20
_METHODS = {
    "cosine": "each row's cosine distance to the mean of the reference rows",
    "norm": "each row's norm",
}
_REFERENCES = {
    "bytes": "bytes that occur in no text",
    "padding": "rows that have no token",
    "cluster": "rows that lie closest together, since none is known to be unused",
}


def under_trained_lines(vocab: Vocab, found: dict[str, Any]) -> list[str]:
    tensor = f"{found['tensor']} in {os.path.basename(found['file'])} ({'tied' if found['tied'] else 'not tied'})"
    ids = found["reference_ids"]
    reference = f"{len(ids):,} {_REFERENCES[found['reference']]} ({spans(runs(ids), most=4)})"
    if found["not_flagged_because"]:
        flagged = f"none, because {found['not_flagged_because']}"
    else:
        flagged = (
            f"{found['flagged']:,} of {found['ranked']:,} whole tokens look under-trained, with an "
            "indicator below 0.1"
        )
        if found["flagged_unreachable"]:
            flagged += (
                f"; {found['flagged_unreachable']:,} of them cannot be reached from their own text"
            )
    most = math.log1p(max(each["tokens"] for each in found["histogram"])) or 1
    histogram = [
        [
            f"{each['from']:.1f}-{each['below']}" if each["below"] else f"{each['from']} and up",
            f"{each['tokens']:,}",
            "#" * round(_BAR * math.log1p(each["tokens"]) / most),
        ]
        for each in found["histogram"]
    ]
    first = [
        [f"{each['indicator']:.4f}", shown(vocab[each["id"]]), "flagged" * each["flagged"]]
        for each in found["first"]
    ]
    return [
        *section(
            "Weights", f"{tensor}. The indicator is {_METHODS[found['method']]}, over the median."
        ),
        *section("Reference", f"{reference}, at {found['reference_indicator']:.4f}"),
        *section("Flagged", flagged),
        *section("Indicator", "tokens in each range (the bars are logarithmic)"),
        *indented(histogram, (1,)),
        *section(
            "Lowest",
            "unreachable tokens are left out here; --list under-trained gives the lowest 2%",
        ),
        *(indented(first, (0,)) if first else []),
        *section("", f"{found['caveat'].capitalize()}."),
    ]
