from collections import Counter

import pytest
from hypothesis import given, strategies as st

import vocabdump
from tests.support import (
    ROOT,
    SAMPLE,
    THINK,
    editing,
    of_bytes,
    write_gguf,
    write_json,
    write_ranks,
)

LETTERS = st.text("abcd", min_size=1, max_size=8)


def letters(tmp_path, text):
    return of_bytes(tmp_path, [letter.encode() for letter in text])


@pytest.mark.parametrize(
    ("a", "b", "verdict", "first"),
    [
        ("abc", "acbd", "moved", 1),
        ("abc", "abd", "reused", 2),
        ("ab", "abc", "extended", 2),
        ("ab", "aba", "extended", 2),
        ("abc", "ab", "truncated", 2),
        ("aab", "aab", "identical", None),
    ],
)
def test_verdicts(tmp_path, a, b, verdict, first):
    result = vocabdump.diff(letters(tmp_path, a), letters(tmp_path, b))
    assert (result.verdict, result.first_difference) == (verdict, first)


def test_different(tmp_path):
    a, b = (
        write_json(tmp_path / "a", {"x": 0, "y": 1}),
        write_json(tmp_path / "b", {"x": 0, "z": 2}),
    )
    assert vocabdump.diff(vocabdump.load(a), vocabdump.load(b)).verdict == "different"


@given(LETTERS, LETTERS)
def test_counts_are_those_of_multisets(tmp_path, a, b):
    result = vocabdump.diff(letters(tmp_path, a), letters(tmp_path, b))
    places = [
        {(letter, text[:id].count(letter), id) for id, letter in enumerate(text)} for text in (a, b)
    ]
    assert result.same == len(places[0] & places[1])
    assert result.same + result.moved == (Counter(a) & Counter(b)).total()
    assert Counter(token.text for token in result.only_a_tokens()) == Counter(a) - Counter(b)
    assert Counter(token.text for token in result.only_b_tokens()) == Counter(b) - Counter(a)
    assert all(
        left.bytes == right.bytes and left.id != right.id for left, right in result.moved_tokens()
    )


def test_format_and_filler_make_no_difference(tmp_path, cli):
    gguf = write_gguf(tmp_path / "m.gguf", "llama", ["▁a", "<0xE4>", "[PAD2]"], [1, 6, 5])
    result = cli("diff", write_ranks(tmp_path / "r", [b" a", b"\xe4"]), gguf, "-f", "json")
    assert result.status == 0
    assert result.json()["verdict"] == "identical"
    assert result.json()["filler_b"] == 1


def test_a_changed_flag_is_a_difference(folder, cli, sample):
    with editing(folder / "tokenizer.json") as document:
        document["added_tokens"][3]["special"] = True
    result = cli("diff", SAMPLE, folder)
    assert result.status == 1
    assert "Tokens: flags" in result.out
    listed = cli(
        "diff", SAMPLE, folder, "--list", "flags", "--columns", "id,special,special_b", "-f", "json"
    )
    assert listed.json() == [{"id": THINK, "special": False, "special_b": True}]
    assert [
        (a.id, b.special) for a, b in vocabdump.diff(sample, vocabdump.load(folder)).flag_changes()
    ] == [(THINK, True)]


@pytest.mark.parametrize(
    ("listed", "columns", "row"),
    [("moved", "id,id_b", "0,1"), ("only-a", "text", '"b"'), ("only-b", "text", '"c"')],
)
def test_lists(tmp_path, cli, listed, columns, row):
    a, b = write_ranks(tmp_path / "a", [b"a", b"b"]), write_ranks(tmp_path / "b", [b"c", b"a"])
    assert cli("diff", a, b, "--list", listed, "--columns", columns, "-f", "csv").out.splitlines()[
        1:
    ] == [row]


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("gpt2", "gguf/ggml-vocab-gpt-2.gguf", (50_257, 0, 0, 0, "identical")),
        ("deepseek-coder", "gguf/ggml-vocab-deepseek-coder.gguf", (32_022, 0, 0, 0, "identical")),
        ("qwen2.5", "qwen-tiktoken", (151_643, 0, 22, 0, "truncated")),
        ("gpt2", "roberta", (2, 50_255, 0, 8, "moved")),
        ("qwen2.5", "llama3.1", (410, 109_156, 42_099, 18_690, "moved")),
    ],
)
def test_real_pairs(real, a, b, expected):
    result = vocabdump.diff(real(a), real(b))
    assert (result.same, result.moved, result.only_a, result.only_b, result.verdict) == expected


@pytest.mark.parametrize("name", ["shared", "moved", "reused", "flags"])
def test_a_map_cannot_keep_both_sides(cli, name):
    cli("diff", SAMPLE, SAMPLE, "--list", name, "-f", "map").assert_error("B's side", "-f json")


def test_what_was_not_tested_is_not_passed(cli):
    other = ROOT / "tests/released/other.json"
    cli("diff", SAMPLE, other, "--list", "unreachable").assert_error("cannot be listed")
    cli("diff", SAMPLE, SAMPLE, "--quick", "--strict").assert_error("--strict", "--quick")
