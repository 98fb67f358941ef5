"""Which characters can appear in the output of some sequence of these tokens?"""

from collections.abc import Sequence

from vocabdump.reporter import batches
from vocabdump.text.scripts import characters
from vocabdump.text.utf8 import (
    UNDECODABLE_BYTE,
    leading_continuation,
    loose_text,
    padded_code_point,
    points_starting_with,
    sequence_length,
    unfinished_tail,
)

# A set of numbers is kept as the bits of one integer. A set of code points is then at most 140 kB.
Bits = int


def within_tokens(data: Sequence[bytes]) -> set[str]:
    """Return the characters that some token contains whole."""
    found: set[str] = set()
    for part in batches(len(data), "characters"):
        found.update(loose_text(b"\xff".join(data[part])))  # FF is part of no character
    return {character for character in found if not UNDECODABLE_BYTE.match(character)}


def _value(continuation: bytes) -> int:
    """Return the number that the six data bits of each continuation byte make together."""
    value = 0
    for byte in continuation:
        value = value << 6 | byte & 0x3F
    return value


def across_tokens(fragments: Sequence[bytes]) -> Bits:
    """Return the code points that can be put together from several fragments."""
    endings = _endings(fragments)
    points = 0
    for tail in set(map(unfinished_tail, fragments)) - {b""}:
        valid = points_starting_with(tail)
        missing = sequence_length(tail[0]) - len(tail)
        overlong = valid.start - padded_code_point(tail)  # this many endings give no character
        mask = (1 << len(valid)) - 1
        points |= ((endings[missing] >> overlong) & mask) << valid.start
    return points


def _endings(fragments: Sequence[bytes]) -> list[Bits]:
    """Return, for n from 0 to 3, the runs of n continuation bytes that can follow a cut."""
    heads = {(head, head == data) for data in fragments if (head := leading_continuation(data))}
    endings = [1]
    for needed in (1, 2, 3):
        bits = 0
        for head, is_whole_token in heads:
            rest = needed - len(head)
            if rest <= 0:
                bits |= 1 << _value(head[:needed])
            elif is_whole_token:  # other tokens can supply the rest
                bits |= endings[rest] << (_value(head) << 6 * rest)
        endings.append(bits)
    return endings


def to_text(points: Bits) -> str:
    """Return the characters of a set of code points, in order."""
    digits = f"{points:b}"[::-1] + "0"
    runs = []
    stop = 0
    while (start := digits.find("1", stop)) >= 0:
        stop = digits.index("0", start)
        runs.append(characters(range(start, stop)))
    return "".join(runs)
