from functools import cache

import pytest
import regex
from hypothesis import given, strategies as st

from tests.support import ALL_BYTES, AWKWARD
from vocabdump import VocabdumpError
from vocabdump.text import display, utf8

EVERY_CHARACTER = "".join(chr(point) for point in range(0x110000) if not 0xD800 <= point <= 0xDFFF)
BOUNDARY_BYTES = st.lists(
    st.sampled_from(b"\0a\\\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xe0\xe4\xed\xf0\xf4\xf5")
).map(bytes)


@cache
def beginnings():
    """Every proper prefix of a character, from Python's own encoder."""
    return {
        data[:size]
        for data in map(str.encode, EVERY_CHARACTER[128::32])
        for size in range(1, len(data))
    }


def decodes(data):
    return data.decode(errors="ignore").encode() == data


def expected_class(data):
    for head in range(min(len(data), 3) + 1):
        for tail in range(min(len(data) - head, 3) + 1):
            start, middle, end = (
                data[:head],
                data[head : len(data) - tail],
                data[len(data) - tail :],
            )
            if (
                all(byte >> 6 == 2 for byte in start)
                and decodes(middle)
                and (not end or end in beginnings())
            ):
                return [["valid", "cut_end"], ["cut_start", "cut_both"]][bool(head)][bool(tail)]
    return "invalid"


def test_classes_of_every_one_and_two_bytes():
    for data in ALL_BYTES + [first + second for first in ALL_BYTES for second in ALL_BYTES]:
        assert utf8.classify(data) == expected_class(data), data


@given(BOUNDARY_BYTES | st.binary())
def test_classes_of_any_bytes(data):
    assert utf8.classify(data) == expected_class(data)


@given(st.text(min_size=1), st.integers(0, 3), st.integers(0, 3))
def test_a_cut_of_valid_text_is_never_invalid(text, head, tail):
    data = text.encode()
    assert utf8.classify(data[head : len(data) - tail]) != "invalid"


def test_an_unfinished_character_opens_just_the_code_points_that_start_with_it():
    for tail in [*sorted(beginnings())[::7], b"\xe0", b"\xed", b"\xf0", b"\xf4"]:
        points = utf8.points_starting_with(tail)
        around = [points[0] - 1, points[0], points[-1], points[-1] + 1]
        starts = [
            point < 0x110000 and chr(point).encode(errors="ignore").startswith(tail)
            for point in around
        ]
        assert starts == [False, True, True, False], tail


def test_display_hides_what_unicode_says_cannot_be_seen():
    hidden = regex.compile(r"[\p{Cc}\p{Cf}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}\\](?<! )")
    shown = display.read_all(list(map(str.encode, EVERY_CHARACTER))).display
    assert all(
        display.read_all([each.encode()]).display != [each]
        for each in hidden.findall(EVERY_CHARACTER)
    )
    assert [
        ours for ours, theirs in zip(EVERY_CHARACTER, shown, strict=True) if ours != theirs
    ] == hidden.findall(EVERY_CHARACTER)


def test_display_spells_each_sort_of_escape():
    data = "\\\n\r\t\0\xa0 \U000e0001你".encode() + b"\xe4\xbd"
    assert display.display(data) == r"\\\n\r\t\u0000\u00a0 \U000e0001你\xe4\xbd"


@given(BOUNDARY_BYTES | st.binary() | st.text().map(str.encode))
def test_display_is_one_reversible_line(data):
    line = display.display(data)
    assert len(f"<{line}>".splitlines()) == 1
    assert display.unescape(line) == data


@given(st.lists(BOUNDARY_BYTES | st.sampled_from(AWKWARD)))
def test_a_batch_reads_like_its_tokens_one_by_one(data):
    assert list(zip(*display.read_all(data), strict=True)) == [
        (each.decode() if decodes(each) else None, display.display(each), expected_class(each))
        for each in data
    ]


@pytest.mark.parametrize("line", ["\\", r"\q", r"\x4", r"\ud800", r"\U00110000"])
def test_a_bad_escape_is_refused(line):
    with pytest.raises(VocabdumpError, match="bad escape"):
        display.unescape(line)
