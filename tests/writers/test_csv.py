import csv

import duckdb
import pandas
import pytest

import vocabdump
from tests.support import ALL_BYTES, AWKWARD, SAMPLE, of_bytes


@pytest.fixture
def vocab(tmp_path):
    return of_bytes(tmp_path, ALL_BYTES + AWKWARD)


def read(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize(("name", "delimiter"), [("out.csv", ","), ("out.tsv", "\t")])
def test_no_reader_loses_or_splits_a_row(vocab, tmp_path, name, delimiter, raw):
    path = tmp_path / name
    vocabdump.dump(vocab, path, raw=raw)
    assert path.read_bytes().startswith(b'"id"' if raw else b'\xef\xbb\xbf"id"')
    readers = {
        "csv": read(path, delimiter),
        "pandas": pandas.read_csv(path, sep=delimiter, dtype=str, keep_default_na=False).to_dict(
            "records"
        ),
        "duckdb": duckdb.sql(f"from read_csv('{path}', all_varchar=true)")
        .df()
        .fillna("")
        .to_dict("records"),
    }
    for reader, rows in readers.items():
        assert [(int(row["id"]), bytes.fromhex(row["hex"])) for row in rows] == [
            (token.id, token.bytes) for token in vocab
        ], reader
        assert any("\t" in row["hex"] for row in rows) != raw
        for field in ("token", "text", "display"):
            cells = [row[field] if raw else row[field].removeprefix("'") for row in rows]
            assert cells == [getattr(token, field) or "" for token in vocab], reader


def test_just_the_risky_cells_are_guarded(tmp_path):
    risky = [
        "=SUM",
        "-wh",
        "+1",
        "@x",
        "'s",
        "\tx",
        "\rx",
        "007",
        "1e5",
        " 12",
        ".5",
        "50%",
        "1/2",
        "TRUE",
        " false",
    ]
    safe = ["a=b", "你好", "e5", "truth", "1st", ".", " ", ""]
    dumped = vocabdump.dump(
        of_bytes(tmp_path, list(map(str.encode, risky + safe))), tmp_path / "o.csv", columns="text"
    )
    assert [row["text"] for row in read(tmp_path / "o.csv")] == [
        "'" + text for text in risky
    ] + safe
    assert dumped.notes[0].startswith(f"{len(risky)} cells")


@pytest.mark.parametrize(("name", "delimiter"), [("out.csv", ","), ("out.tsv", "\t")])
def test_hex_that_looks_like_a_number_ends_in_a_tab(tmp_path, name, delimiter):
    risky = ["02", "2e63", "20" * 12, "2dec84"]
    safe = ["e4bd", "2e", "e5", "0a", "2e2e2e", ""]
    vocab = of_bytes(tmp_path, list(map(bytes.fromhex, risky + safe)))
    vocabdump.dump(vocab, tmp_path / name)
    cells = [row["hex"] for row in read(tmp_path / name, delimiter)]
    assert cells == [each + "\t" for each in risky] + safe
    assert list(vocabdump.load(tmp_path / name)) == list(vocab)


def test_null_differs_from_empty_text(tmp_path):
    vocabdump.dump(
        of_bytes(tmp_path, [b"\xe4", b""]), tmp_path / "out.csv", columns="text,id", raw=True
    )
    assert (tmp_path / "out.csv").read_bytes() == b'"text","id"\r\n,0\r\n"",1\r\n'


def test_the_note_names_raw(cli):
    assert "--raw" in cli("dump", SAMPLE, "-f", "csv").err
    assert "--raw" not in cli("dump", SAMPLE, "-f", "csv", "--raw").err
