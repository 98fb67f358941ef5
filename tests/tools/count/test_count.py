import csv
import gzip
import json
import math
import pickle
import re
from collections import Counter
from importlib import import_module
from itertools import islice, product
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings, strategies as st

import vocabdump
from tests.support import (
    ALL_BYTES,
    BITS,
    NEW_TOKENIZERS,
    ROOT,
    SAMPLE,
    process,
    reference,
    train_sentencepiece,
    write_json,
    write_ranks,
)
from tests.tokenizer.test_chunks import LONG_TEXTS, vocab  # noqa: F401
from vocabdump.tokenizer.run import encoder_for
from vocabdump.tools.count.stream import encode_stream

TOKENIZER = reference(SAMPLE / "tokenizer.json")
TEXT = (ROOT / "samples" / "text.txt").read_bytes().decode()
RECORDS = ["你好 世界\r\n", "", " the 饕餮 🐟<think>", "a\u2028b"]
TEXTS = st.lists(
    st.lists(st.sampled_from([*BITS, "饕", "<think>", "\u3000"])).map("".join), max_size=5
)


def expected(texts):
    return Counter(
        id for text in texts for id in TOKENIZER.encode(text, add_special_tokens=False).ids
    )


@given(TEXTS)
def test_every_figure(sample, texts):
    counts, by_id = vocabdump.count(sample, iter(texts)), expected(texts)
    assert counts.by_id == by_id
    assert counts.tokens == by_id.total()
    assert counts.distinct == len(by_id)
    assert (counts.bytes, counts.characters) == (len("".join(texts).encode()), len("".join(texts)))
    assert counts.words == sum(len(text.split()) for text in texts)
    assert counts.fragment_tokens == sum(
        times for id, times in by_id.items() if sample[id].text is None
    )


def test_renyi_efficiency(sample):
    assert vocabdump.count(sample, ["q", "z", "j"]).renyi_efficiency == pytest.approx(1)
    uneven = math.log2(0.75**2.5 + 0.25**2.5) / -1.5
    assert vocabdump.count(sample, ["q", "q", "q", "z"]).renyi_efficiency == pytest.approx(uneven)


@settings(max_examples=25)
@given(st.lists(LONG_TEXTS, min_size=1, max_size=3), st.integers(5, 90))
def test_a_stream_has_the_ids_of_each_whole_text(vocab, texts, size):  # noqa: F811
    blocks = [
        iter([text[:77], text[77:]]) if place % 2 else ([text], [True])
        for place, text in enumerate(texts)
    ]
    blocks.append(([""] * 100, [True] * 100))  # so that it is not taken for a short text
    ids = [id for batch in encode_stream(vocab, blocks, size) for id in batch.ids.tolist()]
    assert ids == [id for whole in encoder_for(vocab).encode_all(texts) for id in whole]


@pytest.mark.parametrize("joint", [" ", "", "<|im_end|>"])
def test_one_huge_line(sample, tmp_path, joint):
    text = joint.join(TEXT.split()) * (900_000 // len(TEXT))
    (tmp_path / "line.txt").write_bytes(text.encode())
    counts = vocabdump.count(sample, tmp_path / "line.txt")
    assert counts.by_id == expected([text])
    assert counts.words == len(text.split())
    assert counts.characters == len(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_one_text_as_stored(sample, tmp_path, encoding):
    (tmp_path / "a.txt").write_bytes("".join(RECORDS).encode(encoding))
    assert vocabdump.count(sample, [tmp_path / "a.txt"]).by_id == expected(["".join(RECORDS)])


def write_records(path):
    records = [{"id": 1, "text": text, "meta": {"body": text}} for text in [*RECORDS, None]]
    lines = "".join(json.dumps(record, ensure_ascii=False) + "\r\n" for record in records).encode()
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), path)
    else:
        path.write_bytes(gzip.compress(lines) if path.suffix == ".gz" else lines)
    return path


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.parquet", "a"])
@pytest.mark.parametrize("field", ["text", "meta.body"])
def test_a_record_is_one_text(sample, tmp_path, name, field):
    counts = vocabdump.count(sample, write_records(tmp_path / name), field=field)
    assert counts.by_id == expected(RECORDS)
    assert "skipped 1 value" in counts.notes[0]


@pytest.mark.parametrize(
    ("name", "content", "field", "said"),
    [
        ("a.bin", b"\x89PNG\0\0\0\r", None, "not text"),
        ("a.txt", "你好".encode("gbk"), None, "not UTF-8"),
        ("a.txt", b"a" * 600_000 + b"\xff", None, "not UTF-8"),
        ("a.gz", gzip.compress(b"a" * 99)[:-9], None, "cut short"),
        ("a.jsonl", b'{"text": "a"}\n{"text": "b', "text", "line 2"),
        ("a.jsonl", b'{"body": "a"}', "text", "one of: body"),
        ("a.jsonl", b'{"text": [1]}', "text", "not a string"),
        ("a.jsonl", b'{"text": "\\ud800"}', "text", "surrogate"),
        ("a.parquet", None, None, "one of: text, meta.body"),
        ("a.parquet", b"PAR1\x15\0\0", "text", "Parquet"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_file_that_cannot_be_counted_is_named(cli, tmp_path, name, content, field, said):
    path = tmp_path / name
    path.write_bytes(content) if content else write_records(path)
    cli("count", SAMPLE, path, *["--field", field] * bool(field)).assert_error(name, said)


def test_in_a_folder_only_binary_files_are_skipped(cli, tmp_path):
    (tmp_path / "in" / "deep").mkdir(parents=True)
    (tmp_path / "in" / "deep" / "a.txt").write_bytes(b"hello")
    (tmp_path / "in" / "b.txt").write_bytes(b"a " * 600_000 + b"\xff")
    cli("count", SAMPLE, tmp_path / "in").assert_error("b.txt", "--encoding")
    (tmp_path / "in" / "b.txt").write_bytes(b"\x7fELF\0\0\0\xff")
    result = cli("count", SAMPLE, tmp_path / "in", "-f", "json")
    assert result.json()[0]["bytes"] == 5
    assert "b.txt" in result.err
    cli("count", SAMPLE, tmp_path / "none").assert_error("none")
    cli("count", SAMPLE, tmp_path / "in", "-o", tmp_path / "in" / "deep" / "a.txt").assert_error(
        "input"
    )


def test_a_row_for_each_vocabulary_and_path(cli, tmp_path):
    (tmp_path / "a.txt").write_bytes(b"hello")
    other = SAMPLE / "tokenizer.json"
    arguments = ["count", SAMPLE, tmp_path / "a.txt", "-", "--vs", other]
    rows = cli(*arguments, "-f", "json", stdin="你好世界").json()
    assert [(row["source"], row["file"], row["tokens"]) for row in rows] == [
        (str(source), file, tokens)
        for source in (SAMPLE, other)
        for file, tokens in ((str(tmp_path / "a.txt"), 1), ("-", 2))
    ]
    cli(*arguments, "-o", tmp_path / "out.parquet", stdin="你好世界")
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist() == rows
    assert cli(*arguments, "-f", "csv", stdin="你好世界").out.count("\n") == 5
    assert cli(*arguments, stdin="你好世界").out.count("1.00x") == 6


def test_a_real_pipe():
    result = process(
        "count",
        SAMPLE,
        "--field",
        "text",
        "-f",
        "json",
        stdin=gzip.compress(b'{"text": "hello"}\n' * 3),
    )
    assert result.json()[0]["tokens"] == 3


def test_a_count_that_is_low_because_text_is_lost(cli, tmp_path):
    model = train_sentencepiece(tmp_path, byte_fallback=False)
    result = cli("count", model, "--vs", SAMPLE, stdin="ሰላምለዓለም " * 9)
    assert "unknown tokens" in result.err
    assert "lossy" in result.out
    assert "1.00x" in result.out
    assert "too low" not in cli("count", model, stdin="the hello").err


def test_used_and_unused(sample):
    counts = vocabdump.count(sample, ["你好", "你好", "q"])
    assert [(each.token.text, each.count) for each in counts.used(sample)] == [
        ("你好", 2),
        ("q", 1),
    ]
    needed = {each.token.id for each in counts.unused(sample) if each.needed}
    parts = {sample[id].bytes for id in needed if 256 <= id < 460}
    assert needed >= {*range(256), *range(460, 465)} - {113}
    assert parts == {"你".encode(), "好".encode(), "你".encode()[:2], "好".encode()[:2]}


def test_trimming_what_is_not_needed_changes_no_split(sample, tmp_path):
    text = TEXT[:400]
    gone = {
        each.token.token for each in vocabdump.count(sample, text).unused(sample) if not each.needed
    }
    document = json.loads((SAMPLE / "tokenizer.json").read_bytes()) | {"added_tokens": []}
    model = document["model"]
    keys = [key for key in model["vocab"] if key not in gone]
    model["vocab"] = {key: id for id, key in enumerate(keys)}
    pairs = [merge.split(" ") if isinstance(merge, str) else merge for merge in model["merges"]]
    model["merges"] = [pair for pair in pairs if not gone & {*pair, "".join(pair)}]
    trimmed = reference(write_json(tmp_path / "trimmed.json", document))
    assert len(gone) > 50
    assert [keys[id] for id in trimmed.encode(text).ids] == [
        sample[id].token for id in TOKENIZER.encode(text).ids
    ]


@given(TEXTS)
def test_broken_characters(sample, texts):
    broken = Counter()
    for text in texts:
        pieces = [sample[id].bytes for id in TOKENIZER.encode(text).ids]
        owners = iter([place for place, piece in enumerate(pieces) for _ in piece])
        broken.update(
            each
            for each in b"".join(pieces).decode()
            if len({next(owners) for _ in each.encode()}) > 1
        )
    assert {
        row.character: row.count
        for row in vocabdump.count(sample, texts, broken=True).broken(sample)
    } == broken


def test_split_words(cli):
    rows = cli(
        "count",
        SAMPLE,
        "--list",
        "split-words",
        "-f",
        "json",
        stdin="the zzz, the zzz qq 12 qq qq 12 jjjj",
    ).json()
    assert [(row["word"], row["count"], row["saves"]) for row in rows] == [
        (" qq", 3, 6),
        (" zzz", 2, 6),
    ]
    assert rows[0]["ids"] == TOKENIZER.encode(" qq").ids


def test_split_words_are_exact_among_very_many_rare_ones(sample):
    rare = ["".join(letters) for letters in islice(product("jkqvxz", repeat=7), 270_000)]
    words = [*rare, *rare[::1000]]
    found = vocabdump.count(sample, words, split_words=True).split_words(sample)
    repeated = {word: count for word, count in Counter(words).items() if count > 1}
    assert {row.word: row.count for row in found} == repeated


def test_too_many_split_words_are_refused(cli, monkeypatch):
    monkeypatch.setattr("vocabdump.limits.MAX_SPLIT_WORDS", 2)
    assert cli("count", SAMPLE, "--list", "split-words", stdin=" qq zzz qq").status == 0
    result = cli("count", SAMPLE, "--list", "split-words", stdin=" qq zzz jjjj")
    result.assert_error("over 2 different words", "sample")


def test_shards_add_up(sample, tmp_path):
    shards = [
        vocabdump.count(sample, [line], broken=True, split_words=True) for line in TEXT.splitlines()
    ]
    total = sum(pickle.loads(pickle.dumps(shards)))
    whole = vocabdump.count(sample, TEXT.splitlines(), broken=True, split_words=True)
    assert (total, total.split_words(sample)) == (whole, whole.split_words(sample))
    with pytest.raises(vocabdump.VocabdumpError, match="cannot be added"):
        total + vocabdump.count(vocabdump.load(train_sentencepiece(tmp_path)), ["a"])


def test_the_manuals_dask_recipe(sample, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    manual = (ROOT / "docs" / "count.md").read_text(encoding="utf-8")
    recipe = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1].replace(
        '"Qwen/Qwen2.5-7B"', repr(str(SAMPLE))
    )
    (tmp_path / "corpus").mkdir()
    for number in range(9):
        write_records(tmp_path / "corpus" / f"{number}.jsonl.gz")
    monkeypatch.chdir(tmp_path)
    names = {}
    with distributed.Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ):
        exec(recipe, names)
    assert names["total"].by_id == expected(RECORDS * 9)
    assert Path("unused.parquet").exists()


@pytest.mark.parametrize(
    ("file", "name", "figures"),
    [
        ("zho_Hans", "gpt2", (169_499, 1_519, 152_880)),
        ("zho_Hans", "qwen2.5", (54_746, 9_088, 1_134)),
        ("tha_Thai", "qwen2.5", (139_115, 2_003, 100)),
    ],
)
def test_real_text(real, by_hand, file, name, figures):
    counts = vocabdump.count(real(name), by_hand(f"text/{file}.txt"))
    assert (counts.tokens, counts.distinct, counts.fragment_tokens, counts.notes) == (*figures, ())


@pytest.mark.parametrize(
    ("column", "name"),
    [
        ("GPT-2", "gpt2"),
        ("RoBERTa", "roberta"),
        ("Qwen", "qwen2.5"),
        ("Qwen", "qwen-tiktoken"),
        ("LLAMA", "gguf/ggml-vocab-llama-spm.gguf"),
    ],
)
def test_the_published_counts_of_petrov_et_al(real, corpus, languages, column, name):
    with open(corpus.parent / "text" / "published.csv", encoding="utf-8") as table:
        published = {
            row["file"].removesuffix(".txt"): int(row[column]) for row in csv.DictReader(table)
        }
    ours = {
        file: vocabdump.count(real(name), text.replace("\n", " ")).tokens
        for file, text in languages.items()
    }
    assert ours == published


def test_an_error_in_a_worker_thread_names_the_flag(cli, tmp_path):
    ranks = write_ranks(tmp_path / "ranks", ALL_BYTES)
    result = cli("count", ranks, "--split", "deepseek-v3", stdin="a")
    result.assert_error("give another --split")


def test_a_long_count_says_that_tokenizers_0_is_slow(cli, monkeypatch):
    assert "environment of its own" not in cli("count", SAMPLE, stdin="a").err
    monkeypatch.setattr(import_module("vocabdump.tools.count.count"), "_PATIENCE", 0)
    assert ("environment of its own" in cli("count", SAMPLE, stdin="a").err) != NEW_TOKENIZERS
