import io
import unicodedata
from collections import Counter

import pytest
import regex
import sentencepiece

import vocabdump
from tests.support import CASES, FILES, SAMPLE, added, reference, write_tokenizer

PREFIX_SPACE = CASES / "characters" / "prefix-space"
UNKNOWN = CASES / "characters" / "unknown"


def statuses(vocab, characters, **options):
    rows = vocabdump.compare_characters(vocab, characters, **options)
    return {row.character: row.status for row in rows}


def test_a_space_that_the_tokenizer_puts_first_does_not_count():
    model = PREFIX_SPACE / "tokenizer.model"
    processor = sentencepiece.SentencePieceProcessor(model_file=str(model))
    rows = vocabdump.compare_characters(vocabdump.load(model), PREFIX_SPACE / "chars.txt")
    assert {row.character for row in rows if row.status == "token"} == set("茶馆水窗船桥雨")
    assert {row.character for row in rows if row.status == "pieces"} == set("龟鹤")
    for row in rows:
        assert [processor.piece_to_id("▁"), *row.ids] == processor.encode(row.character)


def test_the_unknown_characters_are_named(cli):
    arguments = ["search", UNKNOWN, "--characters", UNKNOWN / "text.txt", "--missing"]
    rows = cli(*arguments, "-f", "json").json()
    assert [(row["character"], row["status"]) for row in rows] == [
        (character, "unknown") for character in "⼭⾬犇"
    ]
    assert list(rows[0]) == ["character", "code_point", "name", "source", "status", "ids"]
    assert "U+2FAC      KANGXI RADICAL RAIN" in cli(*arguments).out
    assert "--characters" in cli("count", UNKNOWN, UNKNOWN / "text.txt").err


def test_the_ids_are_those_of_tokenizers(sample):
    tokenizer = reference(SAMPLE / "tokenizer.json")
    rows = vocabdump.compare_characters(sample, ["gbk", "Greek"])
    for row in rows[::7]:
        ids = tokenizer.encode(row.character, add_special_tokens=False).ids
        if unicodedata.normalize("NFC", row.character) != row.character:
            status = "changed"
        else:
            status = "token" if len(ids) == 1 else "pieces"
        assert (row.status, row.ids) == (status, ids)
    assert {row.status for row in rows} == {"token", "pieces", "changed"}


def test_dropped_added_and_continuing_characters(tmp_path):
    path = write_tokenizer(tmp_path, ["a"], added_tokens=[added(1, "犇", special=False)])
    expected = {"a": "token", "b": "changed", "犇": "token"}
    assert statuses(vocabdump.load(path), list("ab犇")) == expected
    (tmp_path / "vocab.txt").write_text("[UNK]\na\n##b\n", encoding="utf-8")
    vocab = vocabdump.load(tmp_path / "vocab.txt", sidecars=False)
    expected = {"A": "changed", "a": "token", "b": "unknown", "c": "unknown"}
    assert statuses(vocab, io.StringIO("a b\nc\u3000A")) == expected


@pytest.mark.parametrize(
    ("name", "pattern", "size"),
    [
        ("gb2312", "[一-鿿]", 6763),
        ("Big5", "[一-鿿]", 13061),
        ("shift-jis", "[一-鿿]", 6356),
        ("euc_kr", "[가-힣]", 2350),
        ("emoji", "[0-9#😀]", 1),
    ],
)
def test_the_sets(sample, name, pattern, size):
    assert len(regex.findall(pattern, "".join(statuses(sample, name)))) == size


@pytest.mark.parametrize(
    ("name", "han", "hangul", "gb2312"),
    [("qwen2.5", 9069, 2633, 6641), ("mistral-v0.1", 1456, 346, 1252), ("mbert", 6777, 1188, 4582)],
)
def test_published_figures(real, name, han, hangul, gb2312):
    counted = vocabdump.audit(real(name), quick=True).characters
    assert (counted["Han"], counted["Hangul"]) == (han, hangul)
    assert Counter(statuses(real(name), "Hangul").values())["token"] == hangul
    found = statuses(real(name), "gb2312")
    assert sum(found[each] == "token" for each in found if "一" <= each <= "鿿") == gb2312


def test_the_summary(cli):
    lines = cli("search", UNKNOWN, "--vs", SAMPLE, "--characters", "-", stdin="今天犇 a").out
    assert [" ".join(line.split()) for line in lines.splitlines()] == [
        "unknown tiny",
        "script characters token share unknown token share pieces",
        "Han 3 2 66.7% 1 1 33.3% 2",
        "Latin 1 1 100.0% 0 1 100.0% 0",
        "all 4 3 75.0% 1 2 50.0% 2",
    ]


def test_a_source_that_cannot_encode_still_has_tokens(cli, tmp_path):
    cli("dump", SAMPLE, "-o", tmp_path / "dump.json")
    assert statuses(vocabdump.load(tmp_path / "dump.json"), ["好", "饕"]) == {
        "好": "token",
        "饕": None,
    }
    result = cli("search", FILES / "no-marks", "--characters", "gb2312")
    assert "not known" in result.out
    assert "is not known" in result.err


def test_files_are_read_as_count_reads_them(sample, tmp_path):
    (tmp_path / "a.txt").write_bytes("好\r\n".encode("gbk"))
    (tmp_path / "a.jsonl").write_text('{"text": "\\u597d"}\n')
    assert statuses(sample, tmp_path / "a.txt", encoding="gbk") == {"好": "token"}
    assert statuses(sample, tmp_path / "a.jsonl", field="text") == {"好": "token"}


def test_errors_list_the_choices(cli, tmp_path, monkeypatch):
    cli("search", SAMPLE, "--characters", "Klingon").assert_error(
        "script", "emoji", "euc_kr", "file"
    )
    cli("search", SAMPLE, "--script", "Hant").assert_error("--characters gb2312", "big5")
    cli("search", SAMPLE, "a", "--missing").assert_error("--characters")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "emoji").write_text("a")
    cli("search", SAMPLE, "--characters", "emoji").assert_error("both a file and a set")
    assert len(cli("search", SAMPLE, "--characters", "./emoji", "-f", "json").json()) == 1
    assert len(cli("search", SAMPLE, "--characters", "emoji,", "-f", "json").json()) > 1000


def test_missing_words(cli):
    arguments = ["search", SAMPLE, "--words", "-", "--missing"]
    rows = cli(*arguments, "-f", "json", stdin="你好\n饕餮").json()
    assert [row["word"] for row in rows] == ["饕餮"]
    table = cli(*arguments, stdin="你好\n饕餮").out
    assert "你好" not in table
    assert "1 of 2" in table


def test_reserved_code_points_are_no_emoji(sample):
    rows = vocabdump.compare_characters(sample, "emoji")
    assert "😀" in [row.character for row in rows]
    assert not any(regex.match(r"\p{Unassigned}", row.character) for row in rows)


@pytest.mark.parametrize("option", ["--characters", "--words"])
def test_json_is_never_plain_text(cli, tmp_path, option):
    escaped = CASES / "data" / "escaped.jsonl"
    (tmp_path / "one.json").write_text('{\n "text": "\\u9955"\n}')
    for path in (escaped, tmp_path / "one.json"):
        cli("search", SAMPLE, option, path).assert_error(path, "--field", "text")
    (tmp_path / "list.json").write_text('["\\u9955", "a"]')
    rows = cli("search", SAMPLE, option, tmp_path / "list.json", "-f", "json").json()
    assert sorted(row["ids"] for row in rows) == [[97], list("饕".encode())]
    (tmp_path / "nulls.jsonl").write_text('{"text": "a"}\n{"text": null}\n')
    assert (
        "skipped 1"
        in cli("search", SAMPLE, option, tmp_path / "nulls.jsonl", "--field", "text").err
    )
    cli("search", SAMPLE, option, escaped, "--script", "Han").assert_error("--script")


def test_characters_are_not_taken_for_a_mistyped_script(cli):
    result = cli("search", SAMPLE, "--characters", "äöüß")
    result.assert_error("--characters -")
    assert "nearest" not in result.err
    assert len(cli("search", SAMPLE, "--characters", "-", "-f", "json", stdin="äöüß").json()) == 4
