"""Our own dumps, as sources."""

import csv
import io
import re
from contextlib import suppress

import pyarrow.parquet
import pytest

import vocabdump
from tests.support import (
    ALL_BYTES,
    AWKWARD,
    FILES,
    ROOT,
    SAMPLE,
    all_bytes,
    of_bytes,
    write_json,
    write_tokenizer,
)

FORMATS = [
    ("json", False),
    ("jsonl", False),
    ("parquet", False),
    *((each, raw) for each in ("csv", "tsv") for raw in (False, True)),
]
NUMBER_LIKE = [b"\t\t", b". ", b" " * 9, b"1", b"'1", b"'"]


def records(tokens):
    return [token.to_dict() for token in tokens]


@pytest.fixture
def awkward(tmp_path):
    return of_bytes(tmp_path, list(dict.fromkeys([*ALL_BYTES, *AWKWARD, *NUMBER_LIKE])))


@pytest.mark.parametrize(("format", "raw"), FORMATS)
def test_every_format_reads_back(tmp_path, sample, awkward, format, raw):
    words = write_tokenizer(
        tmp_path, ["'", "=", "##'s", "''", "1"], decoder={"type": "WordPiece", "prefix": "##"}
    )
    others = [vocabdump.load(path) for path in (words, FILES / "userdef.gguf", FILES / "at-at")]
    for number, vocab in enumerate([sample, awkward, *others]):
        vocabdump.dump(vocab, tmp_path / f"{number}.out", format=format, raw=raw)
        back = vocabdump.load(tmp_path / f"{number}.out")
        assert records(back) == records(vocab)
        assert back.spelling == vocab.spelling
        assert back.warnings == ()
        assert vocabdump.diff(vocab, back).verdict == "identical"


@pytest.mark.parametrize(
    "name",
    [
        "dump.json",
        "dump.jsonl",
        "dump.csv",
        "dump.tsv",
        "dump-raw.csv",
        "dump-raw.tsv",
        "dump.parquet",
        "dump.map",
    ],
)
def test_the_dumps_of_every_release_open_whole(sample, name):
    paths = list(ROOT.glob(f"tests/released/*/{name}"))
    view = all_bytes if name.endswith("map") else records
    assert [view(vocabdump.load(path)) for path in paths] == [view(sample)] * max(len(paths), 1)


@pytest.mark.parametrize("format", ["json", "jsonl", "csv", "parquet"])
def test_a_list_is_a_vocabulary_with_gaps(cli, folder, sample, format):
    path = folder / f"some.{format}"
    cli(
        "decode", SAMPLE, 462, -100, 7, 7, "-o", path, "-f", "jsonl" if format == "json" else format
    )
    assert list(vocabdump.load(path)) == [sample[7], sample[462]]
    cli("encode", path, "a").assert_error("a dump lists tokens")
    for columns, lacking in [("id,text", "column hex"), ("hex,token", "column id")]:
        cli("dump", SAMPLE, "--columns", columns, "-o", folder / f"{lacking}.{format}")
        cli("dump", folder / f"{lacking}.{format}").assert_error(lacking)
    cli("dump", SAMPLE, "--columns", "hex,id", "-o", folder / f"two.{format}")
    two = vocabdump.load(folder / f"two.{format}")
    assert all_bytes(two) == all_bytes(sample)
    assert "no flags" in two.warnings[0]


def as_a_spreadsheet_saves(vocab, delimiter, raw=False):
    def retyped(cell):
        with suppress(ValueError):
            if re.fullmatch(r"[\d.eE +-]+", cell) and (number := float(cell)) < 1e308:
                return (
                    f"{number:.0f}"
                    if number < 1e11
                    else f"{number:.2E}".replace(".", "," if delimiter == ";" else ".")
                )
        return (
            cell.upper()
            if cell in ("true", "false")
            else "#NAME?"
            if cell.startswith("=")
            else cell
        )

    vocabdump.dump(vocab, written := io.BytesIO(), format="csv", raw=raw)
    rows = csv.reader(io.StringIO(written.getvalue().decode("utf-8-sig"), newline=""))
    csv.writer(saved := io.StringIO(), delimiter=delimiter).writerows(
        map(retyped, row) for row in rows
    )
    return saved.getvalue()


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_csv_that_a_spreadsheet_saved_again(tmp_path, cli, awkward, delimiter):
    path = tmp_path / "saved.csv"
    path.write_bytes(as_a_spreadsheet_saves(awkward, delimiter).encode("utf-16"))
    assert records(vocabdump.load(path)) == records(awkward)
    path.write_bytes(as_a_spreadsheet_saves(awkward, delimiter, raw=True).encode())
    cli("dump", path).assert_error("a spreadsheet or an editor has changed cells")


@pytest.mark.parametrize("format", ["json", "jsonl", "csv", "parquet"])
def test_a_dump_that_is_cut_short(tmp_path, cli, format):
    (tmp_path / "cut").write_bytes(cli("dump", SAMPLE, "-f", format).data[:-6])
    cli("dump", tmp_path / "cut").assert_error("cut short")


def test_what_is_no_whole_dump_is_named(tmp_path, cli):
    cli("dump", SAMPLE, "-o", tmp_path / "table.txt")
    cli("dump", tmp_path / "table.txt").assert_error("a table for people")
    cli("dump", SAMPLE, "--ids", 9999, "-o", tmp_path / "empty.json")
    cli("dump", tmp_path / "empty.json").assert_error("contains no tokens")
    table = pyarrow.table({"id": [0], "hex": ["61"]}, metadata={"vocabdump.format_version": "2"})
    pyarrow.parquet.write_table(table, tmp_path / "new.parquet")
    cli("dump", tmp_path / "new.parquet").assert_error("upgrade vocabdump")


def test_a_vocab_json_may_start_with_the_names_of_columns(tmp_path):
    (tmp_path / "vocab.json").write_text('{"id": 0, "token": 1, "hex": 2}')
    assert all_bytes(vocabdump.load(tmp_path)) == [b"id", b"token", b"hex"]


@pytest.mark.parametrize("format", ["csv", "tsv", "json", "jsonl", "parquet"])
@pytest.mark.parametrize("place", [0, 1])
def test_a_very_long_token_is_read_back(tmp_path, format, place):
    tokens = [b"a", b"b"]
    tokens[place] = b"\xffx" * 35_000
    vocab = vocabdump.load(write_json(tmp_path / "ids.json", dict(enumerate(map(list, tokens)))))
    vocabdump.dump(vocab, tmp_path / f"dump.{format}")
    assert all_bytes(vocabdump.load(tmp_path / f"dump.{format}")) == tokens


@pytest.mark.parametrize("options", [["-f", "map"], ["--columns", "id,hex"]])
def test_what_needs_the_flags_is_refused_without_them(cli, tmp_path, options):
    path = tmp_path / "made.json"
    cli("dump", SAMPLE, "-o", path, *options)
    assert cli("decode", path, 462, "-f", "json").json()["text"] == "<|im_end|>"
    for command, *rest in [
        ["decode", 462, "--skip-special"],
        ["ban", "--chars", "m"],
        ["dump", "--ordinary"],
        ["search", "--special"],
        ["special"],
    ]:
        cli(command, path, *rest).assert_error(path, "added or special")
