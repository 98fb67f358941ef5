"""Every split pattern gives the pieces that the `regex` package gives."""

import re

import pytest
import regex

import vocabdump
from tests.support import BYTE_LEVEL, CASES, write_byte_level
from vocabdump.tokenizer.rules.build import KNOWN_PATTERNS

TEXTS = [
    "20201 1234567x 12",
    "It's HTTPServer'S don't",
    "a  b \n\n c\t\r\n  ",
    "!?\n/x ...\n\n/",
    "你好世界，カナ 한글",
    "e\u0301te\u0301 नमस्ते ٣٤٥٦",
    "x.y_z (a+b)=$1",
]
DATA = [text.encode() for text in TEXTS]
PARTS = {
    data[start:stop] for data in DATA for stop in range(len(data) + 1) for start in range(stop - 1)
}
# Each edit is made at each place where it fits, one at a time.
EDITS = [
    (r"\{1,3\}", ["+", "{1,2}", "{1,4}", "{2}", ""]),
    (r"(?<=\\p\{N\})(?=\|)", ["+", "{1,2}", "{1,3}"]),
    (r"(?<=[}\]s])\+", ["", "{1,2}"]),
    (r"(?<=[\]])[*?]", ["", "+"]),
    (r" \?", [""]),
    (r"\(\?i:", ["(?:"]),
    (r"'s\||\\s\+\(\?!\\S\)\||\\p\{M\}(?=\])|(?<=\\n)/", [""]),
]


def variants(pattern):
    yield pattern
    for place, replacements in EDITS:
        for match in re.finditer(place, pattern):
            for new in replacements:
                yield pattern[: match.start()] + new + pattern[match.end() :]


def by_regex(pattern, text):
    flags = regex.V1 if "&&" in pattern else regex.V0
    cuts = {0, len(text)}
    for match in regex.finditer(pattern.replace(r"\z", r"\Z"), text, flags):
        cuts.update(match.span())
    cuts = sorted(cuts)
    return [text[start:stop] for start, stop in zip(cuts, cuts[1:], strict=False)]  # noqa: RUF007


@pytest.mark.parametrize("known", sorted(KNOWN_PATTERNS), ids=range(len(KNOWN_PATTERNS)))
def test_each_known_pattern_and_its_variants(tmp_path, known):
    for pattern in list(variants(known))[: 1 if len(known) > 500 else None]:
        split = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated"}
        steps = [split | {"invert": False}, BYTE_LEVEL | {"use_regex": False}]
        stage = {"type": "Sequence", "pretokenizers": steps}
        path = write_byte_level(
            tmp_path, sorted(PARTS), {"ignore_merges": True}, pre_tokenizer=stage
        )
        vocab = vocabdump.load(path)
        for text in TEXTS:
            pieces = [token.text for token in vocabdump.encode(vocab, text).tokens]
            assert pieces == by_regex(pattern, text), pattern


def test_digits_that_are_not_grouped_in_threes(cli):
    three, every = CASES / "diff" / "three-digits", CASES / "diff" / "all-digits"
    assert cli("encode", every, "20201", "-f", "ids").json() == [375, 375, 16]
    assert cli("diff", three, every, "--strict").status == 1
