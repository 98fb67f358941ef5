"""vocab.json and vocab.txt, which do not state their spelling."""

import pytest

import vocabdump
from tests.support import all_bytes, write_json


def vocab_json(tmp_path, keys):
    return write_json(tmp_path / "vocab.json", {key: id for id, key in enumerate(keys)})


@pytest.mark.parametrize(
    ("keys", "spelling", "last"),
    [
        (["<｜bos｜>", "a", "##", "Ġthe"], "byte-level", b" the"),
        (["a", "ä½ł</w>", "the</w>"], "byte-level", b"the "),
        (["a", "##", "▁the"], "metaspace", b" the"),
        (["▁a", "<0xE4>"], "metaspace", b"\xe4"),
        (["play", "č", "你", "##ing"], "wordpiece", b"ing"),
        (["<pad>", "|", "E", "é"], "literal", "é".encode()),
    ],
)
def test_the_keys_decide(tmp_path, keys, spelling, last):
    vocab = vocabdump.load(vocab_json(tmp_path, keys))
    assert (vocab.spelling, all_bytes(vocab)[-1]) == (spelling, last)


@pytest.mark.parametrize("keys", [["▁a", "##b"], ["a", "b", "č"], ["Ġa", "Ġb", "▁a", "▁b"]])
def test_real_doubt_asks_for_the_spelling(tmp_path, cli, keys):
    path = vocab_json(tmp_path, keys)
    cli("dump", path).assert_error(path, "--spelling")
    assert [token.text for token in vocabdump.load(path, spelling="literal")] == keys


def test_only_a_newline_ends_a_line_of_vocab_txt(tmp_path):
    (tmp_path / "vocab.txt").write_bytes("a\n\u2028\n##\x85\nb\n".encode())
    assert [token.token for token in vocabdump.load(tmp_path)] == ["a", "\u2028", "##\x85", "b"]
