import pytest
from tiktoken.load import load_tiktoken_bpe

import vocabdump
from tests.support import ALL_BYTES, all_bytes, write_ranks


@pytest.fixture(autouse=True)
def no_tiktoken_cache(monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")


@pytest.mark.parametrize("name", ["a.tiktoken", "tokenizer.model", "tiktoken.model"])
def test_it_reads_what_tiktoken_reads(tmp_path, name):
    path = write_ranks(tmp_path / name, [*reversed(ALL_BYTES), "你好".encode(), b""])
    vocab = vocabdump.load(tmp_path)
    assert {token.bytes: token.id for token in vocab} == load_tiktoken_bpe(str(path))
    assert vocab[256].token == "ä½łå¥½"


def test_lines_may_come_in_any_order(tmp_path):
    (tmp_path / "r").write_bytes(b"Yg== 7\n\nYQ== 0\n")
    assert all_bytes(vocabdump.load(tmp_path / "r")) == [b"a", b"b"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"Yw", "line 3"),
        (b"Y*== 2", "line 3"),
        (b"Yw== 2 3", "line 3"),
        (b"Yw== 1", "two keys"),
        (b"Yw== -2", "is -2"),
    ],
)
def test_a_damaged_line_is_named(tmp_path, cli, line, cause):
    (tmp_path / "r").write_bytes(b"YQ== 0\nYg== 1\n" + line)
    cli("dump", tmp_path / "r").assert_error(cause)
