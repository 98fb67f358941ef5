"""`count` on data sets as people store them."""

import gzip
import io
import json
import shutil

import pandas
import polars
import pyarrow
import pyarrow.feather
import pyarrow.parquet
import pytest

import vocabdump
from tests.analysis.test_count import expected
from tests.support import CASES, SAMPLE

DATA = CASES / "data"
CONTENTS = ["你好 世界", 'a "b",\r\nc', " the 饕餮 🐟<think>", "x" * 140_000]
ROWS = [{"id": number, "text": text} for number, text in enumerate(CONTENTS)]
CHATS = [
    {"messages": [{"role": "user", "content": "你好"}, {"role": "tool"}]},
    {"messages": [{"role": "user", "content": "a"}, {"role": "assistant", "content": "hello"}]},
]


def stored(kind, rows):
    """Records as the format's usual library writes them."""
    table = pyarrow.Table.from_pylist(rows)
    out = io.BytesIO()
    if kind == "json":
        return json.dumps(rows, indent=2).encode()
    if kind == "jsonl":
        return "".join(json.dumps(row) + "\n" for row in rows).encode()
    if kind in ("csv", "tsv"):
        pandas.DataFrame(rows).to_csv(out, sep="," if kind == "csv" else "\t", index=False)
    elif kind == "parquet":
        pyarrow.parquet.write_table(table, out)
    elif kind == "feather":
        pyarrow.feather.write_feather(table, out)
    else:
        with pyarrow.ipc.new_stream(out, table.schema) as writer:
            writer.write_table(table)
    return out.getvalue()


KINDS = ["json", "jsonl", "csv", "tsv", "parquet", "feather", "arrow"]


@pytest.mark.parametrize("kind", KINDS)
def test_each_format_as_a_file_in_memory_and_in_a_folder(sample, tmp_path, kind):
    path = tmp_path / f"data.{kind}"
    path.write_bytes(stored(kind, ROWS))
    with path.open("rb") as file:
        for given in (path, tmp_path, file, io.BytesIO(path.read_bytes())):
            assert vocabdump.count(sample, given, field="text").by_id == expected(CONTENTS)
        assert not file.closed


@pytest.mark.parametrize("kind", ["json", "jsonl", "csv", "arrow"])
def test_gzipped_and_piped(sample, cli, tmp_path, kind):
    path = tmp_path / f"data.{kind}.gz"
    path.write_bytes(gzip.compress(stored(kind, ROWS)))
    with gzip.open(path) as file:
        assert vocabdump.count(sample, file, field="text").by_id == expected(CONTENTS)
    (row,) = cli("count", SAMPLE, "--field", "text", "-f", "json", stdin=path.read_bytes()).json()
    assert row["tokens"] == expected(CONTENTS).total()


@pytest.mark.parametrize("kind", ["json", "jsonl", "parquet", "arrow"])
def test_a_field_passes_through_a_list(sample, kind):
    counts = vocabdump.count(sample, io.BytesIO(stored(kind, CHATS)), field="messages.content")
    assert counts.by_id == expected(["你好", "a", "hello"])
    assert "skipped 1 text" in counts.notes[0]


@pytest.mark.parametrize("kind", ["json", "jsonl", "parquet", "arrow"])
@pytest.mark.parametrize("field", ["text", "messages", "messages.text"])
def test_a_wrong_field_lists_those_that_work(sample, kind, field):
    with pytest.raises(vocabdump.VocabdumpError, match=r"one of: .*messages\.content"):
        vocabdump.count(sample, io.BytesIO(stored(kind, CHATS)), field=field)


@pytest.mark.parametrize(
    "make",
    [
        iter,
        pandas.DataFrame,
        polars.DataFrame,
        pyarrow.Table.from_pylist,
        lambda rows: pyarrow.Table.from_pylist(rows).to_pandas(),
        lambda rows: io.StringIO(stored("jsonl", rows).decode()),
    ],
)
def test_objects(sample, make):
    with_null = [*ROWS, {"id": 9, "text": None}]
    assert vocabdump.count(sample, make(with_null), field="text").by_id == expected(CONTENTS)
    assert vocabdump.count(sample, make(CHATS), field="messages.content").tokens == 3


@pytest.mark.parametrize(
    ("texts", "field", "said"),
    [
        (["a", "b"], "text", "has no field"),
        (str(DATA / "chat.jsonl"), "text", "pathlib.Path"),
        (ROWS, None, "one of: text"),
        (pandas.DataFrame(ROWS), None, "one of: text"),
        (polars.DataFrame(ROWS), "txt", "one of: text"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_field_that_cannot_apply_is_an_error(sample, texts, field, said):
    with pytest.raises(vocabdump.VocabdumpError, match=said):
        vocabdump.count(sample, texts, field=field)


@pytest.mark.parametrize("path", [DATA, DATA / "gbk.txt"])
def test_a_path_in_a_string_gets_a_note(sample, path):
    assert "was counted as a text" in vocabdump.count(sample, ["a", str(path)]).notes[0]


@pytest.mark.parametrize(
    ("arguments", "tokens", "said"),
    [
        ("alpaca.json --field output", 1, ""),
        ("alpaca.json", 27, "--field"),
        ("chat.jsonl --field messages.content", 1, ""),
        ("rows.csv --field text", 2, ""),
        ("dataset-folder --field text", 1, "dataset_info.json"),
        ("joined-bom.jsonl --field text", 2, ""),
        ("gbk.txt --encoding gbk", 2, ""),
        ("mixed-folder -q", 1, "--encoding"),
    ],
)
def test_the_cases(cli, monkeypatch, arguments, tokens, said):
    monkeypatch.chdir(DATA)
    result = cli("count", SAMPLE, *arguments.split(), "-f", "json")
    assert result.json()[0]["tokens"] == tokens
    assert said in result.err


def test_what_cannot_be_read(cli):
    cli("count", SAMPLE, DATA / "gbk-folder", "-q").assert_error("nothing was read", "--encoding")
    cli("count", SAMPLE, DATA / "gbk.txt").assert_error("--encoding gbk")
    cli("count", SAMPLE, DATA / "gbk.txt", "--encoding", "hex").assert_error("--encoding knows no")
    cli("count", SAMPLE, DATA / "cut.parquet", "--field", "text").assert_error("cut short")
    one_is_empty = cli("count", SAMPLE, DATA / "gbk-folder", DATA / "rows.csv", "-q")
    assert one_is_empty.status == 0
    assert "nothing was read" in one_is_empty.err


@pytest.mark.parametrize("content", ['text\n"a\nb\n', "id,text\n1,a,b\n"])
def test_a_damaged_csv_is_not_miscounted(cli, tmp_path, content):
    (tmp_path / "a.csv").write_text(content)
    cli("count", SAMPLE, tmp_path / "a.csv", "--field", "text").assert_error("line", "quotes")


@pytest.mark.parametrize("header", ["id;text", "sep=;\nid;text", "id ; text "])
def test_a_csv_as_spreadsheets_save_it(sample, header):
    file = io.BytesIO(f"{header}\r\n1;你好\r\n\r\n".encode("utf-8-sig"))
    assert vocabdump.count(sample, file, field="text").by_id == {300: 1}


def test_a_data_file_without_records_gets_a_warning(sample):
    assert "no records" in vocabdump.count(sample, io.BytesIO(b"id,text\n"), field="text").notes[0]


def test_the_other_commands_take_an_encoding(cli):
    gbk = [DATA / "gbk.txt", "--encoding", "gbk", "-f", "json"]
    assert cli("encode", SAMPLE, "--file", *gbk).json()["text"] == "你好世界"
    assert cli("search", SAMPLE, "--words", *gbk).json()[0]["word"] == "你好世界"
    assert cli("diff", SAMPLE, SAMPLE, "--text", *gbk).json()["own_text"]["tokens_a"] == 2
    cli("encode", SAMPLE, "--file", DATA / "gbk.txt").assert_error("--encoding")


@pytest.mark.parametrize("others", [[], ["--vs", SAMPLE]])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_stdin_is_read_as_encode_reads_it(cli, encoding, others):
    stdin = "你好世界\r\n".encode(encoding)
    assert len(cli("encode", SAMPLE, "-f", "json", stdin=stdin).json()["tokens"]) == 2
    assert cli("count", SAMPLE, *others, "-f", "json", stdin=stdin).json()[0]["tokens"] == 2


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--columns", "tokns"], "tokns"),
        (["--list", "used", "--columns", "id,cnt"], "cnt"),
        (["-o", "missing/out.csv"], "create its folder"),
        (["-o", "gbk.txt"], "input"),
    ],
)
def test_the_output_is_checked_before_counting(cli, tmp_path, monkeypatch, options, said):
    monkeypatch.chdir(tmp_path)
    shutil.copy(DATA / "gbk.txt", tmp_path)  # counting it would give another error
    cli("count", SAMPLE, "gbk.txt", *options).assert_error(said)


def test_every_path_is_checked_before_counting(cli, tmp_path):
    gbk = DATA / "gbk.txt"  # counting it would give another error
    cli("count", SAMPLE, gbk, tmp_path / "missing.txt").assert_error("missing.txt")


def test_a_temporary_folder_that_cannot_be_written(cli, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))
    cli("count", SAMPLE, "--vs", SAMPLE, stdin="a").assert_error("temporary folder")


def test_words_in_a_table(cli):
    cli("search", SAMPLE, "--words", DATA / "words-freq.txt").assert_error("columns", "--field")
    for table in ("a\nb\nc\t1", "你好,hello\n世界,world", "1 the\n2 a", '{"word": "a"}'):
        cli("search", SAMPLE, "--words", "-", stdin=table).assert_error("several columns")
    words = ["a b", "你好", "iPhone 15", "),", "\tif", "x"]
    rows = cli("search", SAMPLE, "--words", "-", "-f", "json", stdin="\n".join(words)).json()
    assert [row["word"] for row in rows] == words
    rows = cli("search", SAMPLE, "--words", DATA / "rows.csv", "--field", "text", "-f", "json")
    assert [row["ids"] for row in rows.json()] == [[300], [325]]


@pytest.mark.parametrize(
    ("name", "right"),
    [("series.txt", [280, 160]), ("steps.jsonl", [280, 160]), ("text-to-id.txt", [300, 298])],
)
def test_pastes_from_data_tools(sample, name, right):
    assert vocabdump.decode(sample, (DATA / name).read_text(encoding="utf-8")).ids == right


def test_a_series_is_read_or_refused(sample):
    ids = pandas.Series([280, 160, -100], index=[7, 3, 20], name="input_ids")
    assert vocabdump.decode(sample, repr(ids)).ids == [280, 160, -100]
    for paste in (
        repr(pandas.Series(range(200))),
        repr(ids.value_counts()),
        ids.reset_index(drop=True).to_string(),
    ):
        with pytest.raises(vocabdump.VocabdumpError, match="tolist"):
            vocabdump.decode(sample, paste)
