"""Which characters can appear in the output of some sequence of these tokens?"""

from collections.abc import Sequence

from vocabdump.progress import batches
from vocabdump.text.scripts import characters
from vocabdump.text.utf8 import (
    STRAY_BYTE,
    loose_text,
    padded_code_point,
    points_starting_with,
    sequence_length,
    stray_head,
    unfinished_tail,
)

# A set of numbers is kept as the bits of one integer. A set of code points is then 140 kB at most.
Bits = int


def within_tokens(data: Sequence[bytes]) -> set[str]:
    """The characters that some token holds whole."""
    found: set[str] = set()
    for part in batches(len(data), "characters"):
        found.update(loose_text(b"\xff".join(data[part])))  # FF is part of no character
    return {character for character in found if not STRAY_BYTE.match(character)}


def _value(continuation: bytes) -> int:
    value = 0
    for byte in continuation:
        value = value << 6 | byte & 0x3F
    return value


def across_tokens(fragments: Sequence[bytes]) -> Bits:
    """The code points that can be put together from several fragments."""
    heads = {(head, head == data) for data in fragments if (head := stray_head(data))}
    endings = [1]  # endings[n]: the runs of n continuation bytes, as numbers, that can follow a cut
    for need in (1, 2, 3):
        bits = 0
        for head, is_whole_token in heads:
            if len(head) >= need:
                bits |= 1 << _value(head[:need])
            elif is_whole_token:
                bits |= endings[need - len(head)] << (_value(head) << 6 * (need - len(head)))
        endings.append(bits)

    points = 0
    for tail in set(map(unfinished_tail, fragments)) - {b""}:
        valid = points_starting_with(tail)
        skipped = valid.start - padded_code_point(tail)
        bits = endings[sequence_length(tail[0]) - len(tail)] >> skipped
        points |= (bits & (1 << len(valid)) - 1) << valid.start
    return points


def to_text(points: Bits) -> str:
    """The characters, in code point order."""
    digits = f"{points:b}"[::-1] + "0"
    runs = []
    stop = 0
    while (start := digits.find("1", stop)) >= 0:
        stop = digits.index("0", start)
        runs.append(characters(range(start, stop)))
    return "".join(runs)
