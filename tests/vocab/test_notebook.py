import sys
from collections import UserDict
from html.parser import HTMLParser

import duckdb
import numpy
import pandas
import polars
import pyarrow
import pytest

import vocabdump
from tests.support import (
    FILES,
    SAMPLE,
    added,
    of_bytes,
    reference,
    train_sentencepiece,
    write_tokenizer,
)


def results(vocab):
    counts = vocabdump.count(vocab, "饕餮 zzz 饕餮 zzz", broken=True, split_words=True)
    changes = vocabdump.diff(vocab, vocabdump.load(FILES / "added-lead-byte.json"))
    lists = [
        vocabdump.select(vocab),
        vocabdump.search(vocab, "a"),
        vocabdump.fragments(vocab),
        vocabdump.probe(vocab),
    ]
    lists += [
        vocabdump.unreachable(vocab),
        vocabdump.duplicates(vocab),
        changes.flag_changes(),
        changes.reused_tokens(),
    ]
    lists += [
        counts.used(vocab),
        counts.unused(vocab),
        counts.broken(vocab),
        counts.split_words(vocab),
    ]
    reports = [
        vocabdump.audit(vocab),
        vocabdump.special(vocab),
        vocabdump.ban(vocab, script="Han"),
        changes,
        counts,
    ]
    reports += [
        vocabdump.decode(vocab, range(400)),
        vocabdump.explain(vocab, 300),
        vocabdump.ungarble("Ġa" * 999),
    ]
    return [vocab, *lists], [*reports, vocabdump.probe_text(vocab, "<think>" * 999)]


def test_a_token_shows_its_text(sample):
    assert list(map(repr, [sample[280], sample[462]])) == [
        r"Token(id=280, bytes=b'\xe4\xbd')",
        "Token(id=462, text='<|im_end|>', added=True, special=True)",
    ]


def test_every_repr_is_short(sample):
    lists, reports = results(sample)
    assert max(len(repr(each)) for each in lists) < 3000
    assert max(len(repr(each)) for each in reports) < 900
    assert max(len(each._repr_html_()) for each in lists + reports) < 30_000


def test_html_holds_tokens_as_text(tmp_path):
    evil = "<img src=x onerror=alert(1)>"
    vocab = vocabdump.load(
        write_tokenizer(tmp_path, [evil, "a\u202eb"], added_tokens=[added(2, "<script>")])
    )
    tags, texts = set(), []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    for result in (
        vocab,
        vocabdump.decode(vocab, [0, 1, 2]),
        vocabdump.special(vocab),
        vocabdump.audit(vocab),
    ):
        parser.feed(result._repr_html_())
    assert tags <= {"table", "caption", "thead", "tbody", "tr", "th", "td", "code", "p", "br"}
    assert f'"{evil}"' in texts
    assert "\u202e" not in "".join(texts)


def test_every_list_is_a_data_frame_and_an_arrow_stream(sample, tmp_path):
    for records in results(sample)[0]:
        vocabdump.dump(records, tmp_path / "out.parquet")
        expected = polars.read_parquet(tmp_path / "out.parquet").to_dicts()
        assert (
            pyarrow.RecordBatchReader.from_stream(records).read_all().to_pylist()
            == polars.from_dataframe(records).to_dicts()
            == expected
        )
        assert pyarrow.Table.from_pandas(records.to_pandas()).to_pylist() == expected
        arrow = records.to_arrow()
        assert polars.DataFrame(arrow).to_dicts() == pyarrow.table(arrow).to_pylist() == expected
        assert duckdb.sql("select count(*) from arrow").fetchall() == [(len(expected),)]


def test_polars_takes_them_as_they_are(sample):
    assert polars.DataFrame(sample)["text"][300] == "你好"
    assert polars.DataFrame(vocabdump.search(sample, "你好"))["id"].to_list() == [
        300
    ]  # as a list of dataclasses


def test_pandas_is_optional(sample, monkeypatch):
    assert list(sample.to_pandas("id,script").columns) == ["id", "script"]
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(vocabdump.VocabdumpError, match="pip install pandas"):
        sample.to_pandas()


def test_id_of(sample, tmp_path):
    assert ["你好" in sample, b"\xe4" in sample, "ä½łå¥½" in sample, "\ud800" in sample] == [
        True,
        True,
        False,
        False,
    ]
    pieces = vocabdump.load(train_sentencepiece(tmp_path))
    assert pieces[pieces.id_of("a")].token == "a"  # and not <0x61>
    words = vocabdump.load(
        write_tokenizer(
            tmp_path,
            ["##ing", "ing", "##s"],
            {"type": "WordPiece", "continuing_subword_prefix": "##"},
        ),
        sidecars=False,
    )
    assert words.id_of("ing") == 1
    assert words.id_of(b"ing") == 0
    assert words.id_of("s") == 2


@pytest.mark.parametrize(
    ("pieces", "labels"),
    [
        ([b"\xe9", b"\xa5", b"\x95"], ["饕 1/3", "饕 2/3", "饕 3/3"]),
        ([b" \xe8\xa5", b"\xbf\xe7\x93", b"\x9c!\n"], [" 西 1/2", "西 2/2 瓜 1/2", "瓜 2/2 !\\n"]),
        ([b"\xe9", b"a"], ["\\xe9", "a"]),
    ],
)
def test_labels(tmp_path, pieces, labels):
    assert vocabdump.decode(of_bytes(tmp_path, pieces), range(len(pieces))).labels == labels


def test_a_label_inside_a_character():
    assert vocabdump.decode(vocabdump.load(SAMPLE), [280, -100, 160]).labels == [
        "你 1/2",
        "(label -100)",
        "你 2/2",
    ]


@pytest.mark.parametrize("library", [pandas, polars])
def test_a_dataframe_of_a_list_has_the_text(sample, library):
    found = vocabdump.select(sample, ids="128-255,300")  # polars looks at the first 100 rows
    assert list(library.DataFrame(found)["text"])[-1] == "你好"
    assert list(library.DataFrame(vocabdump.unreachable(sample))["text"]) == ["10", "e\u0301"]


def test_decode_takes_what_a_tokenizer_returns(sample):
    ids = [280, 160]
    encoding = reference(SAMPLE / "tokenizer.json").encode("你")
    for given in [
        numpy.array([ids]),
        [ids],
        [numpy.array(ids)],
        {"input_ids": ids, "attention_mask": [1, 1]},
        UserDict(input_ids=numpy.array([ids])),
        {"sequences": numpy.array([ids])},
        encoding,
    ]:
        assert vocabdump.decode(sample, given).text == "你"
    for given in [numpy.array([ids, ids]), {"input_ids": [ids, ids]}, {"labels": ids}]:
        with pytest.raises(vocabdump.VocabdumpError, match="pass one row"):
            vocabdump.decode(sample, given)


def test_a_slice_of_a_vocab_names_select(sample):
    with pytest.raises(vocabdump.VocabdumpError, match=r"select\(vocab, ids=range"):
        sample[3:5]
    assert list(vocabdump.select(sample, ids=range(3, 5))) == [sample[3], sample[4]]
