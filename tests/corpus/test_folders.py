"""Which files of a folder are read, and which row of a table is its header."""

import gzip
import os
import shlex
import subprocess
import unicodedata

import pytest

import vocabdump
from tests.support import CASES, SAMPLE, command, posix_only

DATA = CASES / "data"
RECORDS = b'{"text": "a"}\n{"text": "b"}\n'


def count(cli, *arguments):
    return cli("count", SAMPLE, *arguments, "-f", "json")


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("cut-part", "part-00001: line 5"),
        ("zip-shard", "b.jsonl.zip: it is not text"),
        ("cell-like-header.csv", "one of: id, type, content"),
        ("deep.jsonl", "line 1"),
    ],
)
def test_reported_errors(cli, name, said):
    count(cli, DATA / name, "--field", "text").assert_error(said)


@pytest.mark.parametrize(
    ("name", "unread", "records"),
    [
        ("with-dictionary", "data_dictionary.csv", 10),
        ("other-field", "test.json", 3),
        ("table-as-txt", None, 3),
        ("with-readme", None, 3),
        ("with-metadata", None, 2),
        ("title-one-column.csv", None, 2),
        ("long-window.jsonl.zst", None, 3),
    ],
)
def test_all_records_or_an_error(cli, name, unread, records):
    arguments = [DATA / name, "--field", "text"]
    if unread:
        count(cli, *arguments).assert_error(unread)
        arguments += ["--exclude", unread]
    assert count(cli, *arguments).json()[0]["records"] == records


@pytest.mark.parametrize(
    ("table", "records"),
    [
        ("My report\n\n,,\nid,text,n\n1,text,2\n", 1),
        (",My report,\nid,text,n\n1,a,2\n", 1),
        ("Report, 2024;;\nid;text;n\n1;a, b;2\n2;c;3\n", 2),
        (",text\n0,a\n1,b\n", 2),
        ("text\na; b\nc; d\ne; f\n", 3),
        (",label\n0,text\n1,b\n", None),
        ("label\nimage\ntext\nsound\n", None),
        ("id,content\n1,a; text\n2,b; c\n", None),
        ("a,b\nid,text\n1,a\n", None),
    ],
)
def test_the_header_does_not_depend_on_the_data(cli, tmp_path, table, records):
    (tmp_path / "a.csv").write_text(table)
    result = count(cli, tmp_path / "a.csv", "--field", "text")
    words = cli("search", SAMPLE, "--words", tmp_path / "a.csv", "--field", "text")
    if records is None:
        result.assert_error("no field 'text'", "one of")
        words.assert_error("no field 'text'")
    else:
        assert result.json()[0]["records"] == records


@pytest.mark.parametrize("ending", ["", ".gz", ".jsonl", ".txt"])
@pytest.mark.parametrize("number", [0, 2])
@pytest.mark.parametrize(
    "content",
    [b"", RECORDS[:-4], RECORDS[3:], bytes(50), RECORDS + b'{"text": "\xe9"}', b'{"a": 1}\n' * 2],
    ids=["empty", "cut", "no start", "zeros", "encoding", "no field"],
)
def test_a_damaged_shard_is_an_error_whatever_its_name(cli, tmp_path, ending, number, content):
    pack = gzip.compress if ending == ".gz" else bytes
    (tmp_path / f"part-1{ending}").write_bytes(pack(RECORDS))
    name = f"part-{number}{ending}"
    (tmp_path / name).write_bytes(pack(content))
    count(cli, tmp_path, "--field", "text").assert_error(name)
    assert count(cli, tmp_path, "--field", "text", "--exclude", name).json()[0]["records"] == 2


@pytest.mark.parametrize(
    "content",
    [gzip.compress(RECORDS)[:-9], gzip.compress(b'{"made": "today"}\n' + RECORDS)],
    ids=["cut", "other first record"],
)
def test_a_file_that_has_the_field_is_never_skipped(cli, tmp_path, content):
    (tmp_path / "train.jsonl").write_bytes(RECORDS)
    (tmp_path / "more.gz").write_bytes(content)
    count(cli, tmp_path, "--field", "text").assert_error("more.gz")


@pytest.mark.parametrize("from_inside", [False, True])
def test_only_a_name_rules_a_file_out(cli, tmp_path, monkeypatch, from_inside):
    skipped = ["README", "LICENSE.txt", "a.md", "run.py", ".gitattributes", "_SUCCESS", "a.wav"]
    unread = {
        "stats.json": b'{\n"rows": 2\n}',
        "ids[1].json": b"[1, 2]",
        "my log.csv": b"step,loss\n1,2\n2\n",
        "book.xlsx": b"PK\x03\x04\0\0",
    }
    (tmp_path / "sub").mkdir()
    files = {"train.json.gz": gzip.compress(RECORDS), "sub/stats.json": RECORDS}
    for name, content in (files | unread | dict.fromkeys(skipped, b"caf\xe9")).items():
        (tmp_path / name).write_bytes(content)
    monkeypatch.chdir(tmp_path)
    arguments = ["." if from_inside else tmp_path, "--field", "text"]
    refusal = count(cli, *arguments)
    refusal.assert_error("4 files", *unread)
    advice = shlex.split(refusal.err.partition("leave them out with ")[2].partition("; or")[0])
    result = count(cli, *arguments, *advice)
    assert result.json()[0]["records"] == 4
    assert all(name in result.err for name in skipped)
    assert "warning" not in result.err


@posix_only
def test_a_linked_folder_is_read_once(sample, tmp_path):
    for name in ("data/real", "elsewhere"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "a.jsonl").write_bytes(RECORDS)
    for name, target in {"a": "real", "b": "../elsewhere", "c": "../elsewhere", "d": "."}.items():
        (tmp_path / "data" / name).symlink_to(target)
    assert vocabdump.count(sample, tmp_path / "data", field="text").records == 4


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("**/x.txt", "c"),
        ("a/**", "ac"),
        ("a/**/x.txt", "ac"),
        ("**/b", "abc"),
        ("top/**/b/*.txt", "abc"),
        ("above/**", "abcd"),
    ],
)
def test_two_stars_are_as_in_git(sample, tmp_path, pattern, left):
    top = tmp_path / "above" / "top"
    (top / "a" / "b").mkdir(parents=True)
    for name, text in {"x.txt": "a", "a/x.txt": "b", "y.txt": "c", "a/b/x.txt": "d"}.items():
        (top / name).write_text(text)
    counts = vocabdump.count(sample, top, exclude=pattern)
    assert bytes(sorted(counts.by_id)).decode() == left
    assert ("matches nothing" in str(counts.notes)) == (left == "abcd")


def test_a_pattern_must_match_in_one_of_the_paths(cli):
    paths = [DATA / "with-readme", DATA / "with-metadata", "--field", "text"]
    result = count(cli, *paths, "--exclude", "*.py", "--exclude", "*.zip", "-q")
    assert result.err == "vocabdump: warning: --exclude *.zip matches nothing\n"


def test_one_document_to_a_file(cli, tmp_path):
    (tmp_path / "a.json").write_text('{"text": "a"}')
    (tmp_path / "b.json").write_text('{"body": "a"}')
    count(cli, tmp_path, "--field", "text").assert_error("b.json")


def test_a_source_tree(cli, sample):
    count(cli, DATA / "tree").assert_error("old.h", "older.h", "--exclude")
    assert count(cli, DATA / "tree", "--exclude", "old*.h").json()[0]["tokens"] == 27
    assert vocabdump.count(sample, DATA / "tree", exclude=["old.h", "tree/older.h"]).tokens == 27


@posix_only
def test_binary_files_links_and_excluded_folders(sample, tmp_path):
    files = {
        "a.c": b"a",
        "late.bin": b"\xe9" * 7999 + b"\0",
        "wide.bin": b"a\0\xff\xdc" * 9,
        "windows.txt": "b".encode("utf-16"),
        "build/b.c": b"\xe9",
    }
    (tmp_path / "build").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "gone.h").symlink_to("nowhere")
    assert vocabdump.count(sample, tmp_path, exclude="build/").by_id == {97: 1, 98: 1}


def test_decomposed_text_is_not_lost(sample):
    text = unicodedata.normalize("NFD", "Tiếng Việt 한국어 " * 20)
    assert vocabdump.count(sample, text).notes == ()


@posix_only
def test_a_copy_of_piped_text_does_not_outlive_the_process(tmp_path):
    arguments = command("count", SAMPLE, "--vs", SAMPLE)
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, env=environment) as process:
        process.stdin.write(b"secret " * 200_000)  # more than a pipe holds, so it is being copied
        process.stdin.flush()
        process.kill()
    assert list(tmp_path.iterdir()) == []
