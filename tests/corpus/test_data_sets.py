"""`count` on data sets as people store them."""

import csv
import gzip
import io
import json
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pandas
import polars
import pyarrow
import pyarrow.feather
import pyarrow.parquet
import pytest
from xopen import xopen

import vocabdump
from tests.support import CASES, SAMPLE
from tests.tools.count.test_count import expected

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
    assert "skipped 1 value" in counts.notes[0]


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
        ("alpaca.json --as text", 27, ""),
        ("chat.jsonl --field messages.content", 1, ""),
        ("rows.csv --field text", 2, ""),
        ("dataset-folder --field text", 1, "dataset_info.json"),
        ("joined-bom.jsonl --field text", 2, ""),
        ("gbk.txt --encoding gbk", 2, ""),
        ("mixed-compression --field text", 82, ""),
        ("header-case --field text", 82, ""),
        ("checkpoints --field text", 41, ".ipynb_checkpoints"),
        ("hub-download --field text", 41, "README.md"),
        ("title.csv --field text", 41, ""),
        ("case-semicolon.csv --field text", 41, ""),
        ("space-after-comma.csv --field text", 2, ""),
        ("blank-text.csv --field text", 7, ""),
        ("content-parts.jsonl --field messages.content", 41, ""),
        ("content-parts.jsonl --field messages.content.text", 41, ""),
        ("json-messages.parquet --field messages.content", 16, ""),
    ],
)
def test_the_cases(cli, monkeypatch, arguments, tokens, said):
    monkeypatch.chdir(DATA)
    result = cli("count", SAMPLE, *arguments.split(), "-f", "json")
    assert result.json()[0]["tokens"] == tokens
    assert said in result.err


def test_what_cannot_be_read(cli):
    cli("count", SAMPLE, DATA / "gbk-folder", "-q").assert_error("--encoding")
    cli("count", SAMPLE, DATA / "gbk.txt").assert_error("--encoding gbk")
    cli("count", SAMPLE, DATA / "gbk.txt", "--encoding", "hex").assert_error("--encoding knows no")
    cli("count", SAMPLE, DATA / "cut.parquet", "--field", "text").assert_error("cut short")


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
    for table in ("a\nb\nc\t1", "你好,hello\n世界,world", "1 the\n2 a"):
        cli("search", SAMPLE, "--words", "-", stdin=table).assert_error("several columns")
    cli("search", SAMPLE, "--words", "-", stdin='{"word": "a"}').assert_error("--field", "word")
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


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("alpaca.json", "output; or count it as it is, with --as text"),
        ("chat.jsonl", "messages.content"),
        ("rows.csv", "one of: id, text"),
        ("checkpoints", "--field"),
        ("mixed-folder", "--encoding"),
        ("words-freq.txt --field text", "plain text"),
        ("rows.csv --field text --as text", "cannot be combined"),
        ("chats.jsonl --chat --as text", "cannot be combined"),
        ("chats.jsonl --field tools --chat", "one of: messages"),
        ("gbk.txt --list lengths", "--field"),
        ("lfs-pointer --field text", "b.parquet: this is a Git LFS pointer"),
        ("two-text-columns.csv --field text", "numbers 1 and 2"),
        ("bare-quotes.tsv --field text", "line 2 has a quote"),
        ("one-bit.arrow --field text", "damaged"),
    ],
)
def test_a_part_of_the_total_is_never_given(cli, monkeypatch, arguments, said):
    monkeypatch.chdir(DATA)
    cli("count", SAMPLE, *arguments.split()).assert_error(said)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["a", "z"])
def test_a_shard_that_is_cut_short_or_lacks_the_field(cli, tmp_path, kind, name):
    (tmp_path / f"m.{kind}").write_bytes(stored(kind, ROWS[:2]))
    other = tmp_path / f"{name}.{kind}"
    for content in (b"", stored(kind, ROWS[:2])[:-5], stored(kind, [{"id": 1, "body": "a"}])):
        other.write_bytes(content)
        cli("count", SAMPLE, tmp_path, "--field", "text").assert_error(other.name)


def test_documents_and_metadata_beside_the_shards_are_skipped(sample, tmp_path):
    (tmp_path / "part-0").write_bytes(stored("jsonl", ROWS))
    (tmp_path / "README.md").write_text("id, text\n1, a\n")
    (tmp_path / "_SUCCESS").touch()
    assert vocabdump.count(sample, tmp_path, field="text").by_id == expected(CONTENTS)


def test_a_folder_of_code_and_one_json_object_are_text(sample, tmp_path):
    files = {"a.py": "print(1)\n" * 9, "b.jsonl": '{"a": 1}\n', "c.json": '{"a": "b"}\n'}
    for name, text in files.items():
        (tmp_path / name).write_bytes(text.encode())
    assert vocabdump.count(sample, tmp_path).by_id == expected(files.values())
    assert vocabdump.count(sample, tmp_path / "c.json").records is None


@pytest.mark.parametrize("ending", ["gz", "zst", "xz", "bz2"])
def test_compressed_files_in_every_command(cli, tmp_path, ending):
    for name, content in (("a.jsonl", stored("jsonl", ROWS)), ("a.txt", "你好世界".encode())):
        with xopen(tmp_path / f"{name}.{ending}", "wb", threads=0) as file:
            file.write(content)
    data, text = tmp_path / f"a.jsonl.{ending}", tmp_path / f"a.txt.{ending}"
    rows = cli("count", SAMPLE, data, "--field", "text", "-f", "json").json()
    assert rows[0]["tokens"] == expected(CONTENTS).total()
    assert cli("encode", SAMPLE, "--file", text, "-f", "json").json()["text"] == "你好世界"
    assert cli("encode", SAMPLE, "-f", "json", stdin=text.read_bytes()).json()["text"] == "你好世界"
    assert cli("search", SAMPLE, "--words", text, "-f", "json").json()[0]["word"] == "你好世界"
    assert (
        cli("diff", SAMPLE, SAMPLE, "--text", text, "-f", "json").json()["own_text"]["lines"] == 1
    )
    data.write_bytes(data.read_bytes()[:-9])
    cli("count", SAMPLE, data, "--field", "text").assert_error("cut short")
    assert cli("encode", SAMPLE, "-f", "json", stdin="BZh9 a").json()["text"] == "BZh9 a"


def test_two_threads_count_csv_at_once(sample):
    data = stored("csv", ROWS * 3)
    limit = csv.field_size_limit()
    with ThreadPoolExecutor(4) as pool:
        totals = pool.map(
            lambda _: vocabdump.count(sample, io.BytesIO(data), field="text"), range(8)
        )
        assert {counts.tokens for counts in totals} == {3 * expected(CONTENTS).total()}
    assert csv.field_size_limit() == limit


def test_lengths(cli):
    arguments = ["count", DATA / "record-lengths", DATA / "record-lengths" / "data.jsonl"]
    arguments += ["--field", "text", "-f", "json"]
    (row,) = cli(*arguments).json()
    assert [row[name] for name in ("records", "median_length", "p95_length", "max_length")] == [
        6,
        11,
        42,
        42,
    ]
    rows = cli(*arguments, "--list", "lengths").json()
    assert [(row["length"], row["records"]) for row in rows] == [
        (6, 1),
        (11, 2),
        (27, 1),
        (33, 1),
        (42, 1),
    ]
    assert rows[1]["share_up_to"] == 0.5


def test_a_records_length_is_the_sum_of_its_texts(sample):
    texts = ["", "a b " * 200_000, None, "你好", "x y " * 9000] * 2
    records = [{"a": a, "b": [b, "z"]} for a in texts[:5] for b in texts[2:4]] * 2
    right = Counter(expected(filter(None, [each["a"], *each["b"]])).total() for each in records)
    counts = vocabdump.count(sample, records[:7], field=["a", "b"])
    counts += vocabdump.count(sample, records[7:], field=["a", "b"])
    assert {row.length: row.records for row in counts.lengths()} == right


def test_repeated_options_add_up_or_are_refused(cli, tmp_path):
    fields = ["--field", "instruction", "--field", "output", "-f", "json"]
    folder = DATA / "two-fields"
    assert cli("count", folder, folder / "data.json", *fields).json()[0]["tokens"] == 51
    columns = ["--columns", "id", "--columns", "hex", "-f", "json"]
    rows = cli("dump", SAMPLE, "--ids", "97", "--ids", "98", *columns).json()
    assert rows == [{"id": 97, "hex": "61"}, {"id": 98, "hex": "62"}]
    (tmp_path / "a").write_text("a")
    rows = cli("search", SAMPLE, "--words", tmp_path / "a", "--words", "-", "-f", "json", stdin="b")
    assert [row["word"] for row in rows.json()] == ["a", "b"]
    cli("encode", SAMPLE, "--file", "a", "--file", "b").assert_error("--file", "only once")
    cli("audit", SAMPLE, "--list", "fragments", "--list", "duplicates").assert_error("only once")


TOOL_MODEL = CASES / "special" / "sound-tools"


def lengths_of(counts):
    return [row.length for row in counts.lengths() for _ in range(row.records)]


def test_chats_in_every_form(cli):
    vocab = vocabdump.load(TOOL_MODEL)
    records = list(map(json.loads, (DATA / "chats.jsonl").read_bytes().splitlines()))
    as_strings = [{key: json.dumps(value) for key, value in each.items()} for each in records]
    for given in (DATA / "chats.jsonl", records, pandas.DataFrame(records), as_strings):
        assert lengths_of(vocabdump.count(vocab, given, field="messages", chat=True)) == [30, 290]
    turns = [{"from": "human", "value": "When is the ferry?"}, {"from": "gpt", "value": "At noon."}]
    assert vocabdump.count(vocab, {"turns": turns}, field="turns", chat=True).tokens == 30
    arguments = [DATA / "chats.jsonl", "--field", "messages", "--chat", "-f", "json"]
    both = cli("count", TOOL_MODEL, *arguments, "--vs", SAMPLE).json()
    assert both[1] == cli("count", SAMPLE, *arguments).json()[0]
    cli("count", SAMPLE, *arguments, "--no-sidecars").assert_error("no chat template")


def test_a_chat_that_the_template_refuses(folder):
    refuses = "{% if messages[0].role == 'system' %}{{ raise_exception('no system') }}{% endif %}"
    (folder / "chat_template.jinja").write_text(refuses)
    records = [
        {"messages": [{"role": role, "content": "a"}]} for role in ["user"] * 200 + ["system"]
    ]
    with pytest.raises(vocabdump.VocabdumpError, match=r"item 201.*refuses.*no system"):
        vocabdump.count(vocabdump.load(folder), records, field="messages", chat=True)


@pytest.mark.parametrize("name", ["qwen2.5", "llama3.1", "glm-5.2", "deepseek-v3"])
def test_each_length_is_that_of_apply_chat_template(corpus, real, languages, name):
    transformers = pytest.importorskip("transformers")
    tokenizer = transformers.AutoTokenizer.from_pretrained(corpus / name)
    records = list(map(json.loads, (DATA / "chats.jsonl").read_bytes().splitlines()))
    for text in languages.values():
        turns = zip(["user", "assistant"], [text[:300], text[300:40_000]], strict=True)
        records.append({"messages": [{"role": role, "content": part} for role, part in turns]})
    right = [
        len(tokenizer.apply_chat_template(each["messages"], each.get("tools"), return_dict=False))
        for each in records
    ]
    counts = vocabdump.count(real(name), records, field="messages", chat=True)
    assert lengths_of(counts) == sorted(right)


def test_the_words_of_a_field_have_the_limit_of_a_word_list(cli, monkeypatch):
    monkeypatch.setattr("vocabdump.corpus.texts.MAX_PASTE_BYTES", 1000)
    words = gzip.compress(b'{"word": "abc"}\n' * 300)
    cli("search", SAMPLE, "--words", "-", "--field", "word", stdin=words).assert_error("the limit")
