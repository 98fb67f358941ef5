"""The report of `ungarble`."""

import re

from vocabdump.analysis.ungarble import Ungarbled
from vocabdump.terminal import aligned
from vocabdump.text.display import display, escape_match
from vocabdump.text.utf8 import loose_text

# The result is running text, so line ends and tabs stay. Undecodable bytes, other controls and
# bidi controls are escaped.
_UNSAFE = re.compile(
    r"\r(?!\n)|[\0-\x08\v\f\x0e-\x1f\x7f-\x9f"
    r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\udc80-\udcff]"
)


def ungarble_lines(result: Ungarbled) -> list[str]:
    if result.vocab_entries:
        return aligned(
            [[str(id), f'"{display(data)}"'] for id, data in result.vocab_entries], right=[0]
        )
    return [_UNSAFE.sub(escape_match, loose_text(result.bytes))]
