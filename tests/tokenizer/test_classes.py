"""Folders without a tokenizer.json. The right ids are those that transformers 5 gives."""

import shutil

import pytest

import vocabdump
from tests.support import ALL_BYTES, CASES, pieces, train_sentencepiece, write_json, write_ranks

ENCODE = CASES / "encode"


@pytest.mark.parametrize(
    ("folder", "text", "add_special", "right"),
    [
        ("albert-spm", "Hello World", True, [2, 5, 14, 7, 7, 6, 5, 12, 6, 9, 7, 11, 3]),
        ("t5-spm", "hello", True, [3, 12, 5, 5, 4, 1]),
        ("t5-spm", "hello</s>", False, [3, 12, 5, 5, 4, 1]),
        ("mask-lstrip", "a <mask>", False, [68, 261]),
        ("no-hashes", "ACG CGT", False, [11, 32]),
        ("kimi", "the ferry leaves", False, [259, 268, 323]),
    ],
)
def test_the_class_completes_the_rules(folder, text, add_special, right):
    result = vocabdump.encode(vocabdump.load(ENCODE / folder), text, add_special=add_special)
    assert result.ids == right
    assert "assumed" in result.notes[0]


@pytest.mark.parametrize("folder", ["albert-spm", "t5-spm", "mask-lstrip", "no-hashes"])
def test_against_transformers(folder):
    transformers = pytest.importorskip("transformers")
    tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODE / folder)
    vocab = vocabdump.load(ENCODE / folder)
    for text in ["Hello World", "héllo ``world''", "ACG CGT", tokenizer.eos_token or "[SEP]"]:
        if all(id in vocab for id in tokenizer.encode(text)):
            assert vocabdump.encode(vocab, text, add_special=True).ids == tokenizer.encode(text)


def test_the_llama_class_adds_a_bos(tmp_path):
    train_sentencepiece(tmp_path)
    write_json(tmp_path / "tokenizer_config.json", {"tokenizer_class": "LlamaTokenizer"})
    assert vocabdump.encode(vocabdump.load(tmp_path), "</s>", add_special=True).ids == [1, 2]


@pytest.mark.parametrize(("legacy", "text"), [(True, " a</s> b"), (False, " a</s>b")])
def test_the_space_after_a_special_token_follows_the_setting_legacy(tmp_path, legacy, text):
    train_sentencepiece(tmp_path)
    config = {"tokenizer_class": "LlamaTokenizer", "legacy": legacy}
    write_json(tmp_path / "tokenizer_config.json", config)
    assert vocabdump.encode(vocabdump.load(tmp_path), "a</s>b").text == text


def test_a_role_alone_makes_a_control_piece_match(tmp_path):
    train_sentencepiece(tmp_path)
    assert vocabdump.encode(vocabdump.load(tmp_path), "</s>").ids != [2]
    write_json(
        tmp_path / "tokenizer_config.json", {"eos_token": {"content": "</s>", "lstrip": True}}
    )
    assert vocabdump.encode(vocabdump.load(tmp_path), "  </s>").ids == [2]


def test_kimi_keeps_han_apart_from_letters(tmp_path):
    write_json(tmp_path / "config.json", {"model_type": "kimi_k2"})
    assert pieces(tmp_path / "tiktoken.model", "ab你好Cd") == ["ab", "你好", "Cd"]


def test_the_class_of_kimi_alone_is_not_enough(tmp_path):
    shutil.copytree(ENCODE / "kimi", tmp_path / "m", ignore=shutil.ignore_patterns("config.json"))
    with pytest.raises(vocabdump.NoEncoderError, match="not known here"):
        vocabdump.encode(vocabdump.load(tmp_path / "m"), "a")


def test_the_rank_file_of_glm_4(tmp_path):
    write_ranks(tmp_path / "tokenizer.model", [*ALL_BYTES, b"12", b"123", b"1234"])
    write_json(tmp_path / "tokenizer_config.json", {"tokenizer_class": "ChatGLM4Tokenizer"})
    assert vocabdump.encode(vocabdump.load(tmp_path), "1234").ids == [257, 52]


@pytest.mark.parametrize("folder", ["marian", "m2m"])
def test_a_class_that_needs_its_sentencepiece_model(cli, tmp_path, folder):
    without_pieces = shutil.ignore_patterns("*.spm", "*.model")
    shutil.copytree(ENCODE / folder, tmp_path / "m", ignore=without_pieces)
    result = cli("encode", tmp_path / "m", "hello")
    result.assert_error("in its own Python code")
    assert "merges.txt" not in result.err


def test_language_tokens_are_not_called_misspelled():
    assert vocabdump.special(vocabdump.load(ENCODE / "m2m")).findings == []


def test_an_array_of_keys():
    assert (
        vocabdump.decode(vocabdump.load(ENCODE / "ct2"), [259, 268, 323]).text == "the ferry leaves"
    )


def test_a_list_of_labels_in_a_folder_is_not_a_vocabulary(cli, tmp_path):
    write_json(tmp_path / "labels.json", ["cat", "dog"])
    cli("dump", tmp_path).assert_error("no vocabulary")


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"lmgg" + bytes(60), "the original model"),
        (b"minbpe v1\n\n0\n101 32\n105 110\n", "minbpe"),
        (b"[\\u0000] 0\n[\\u0001] 1\n", "minbpe"),
        (b"model_config.yaml".ljust(257, b"\0") + b"ustar" + bytes(300), "tar -xf"),
    ],
)
def test_files_that_are_left_unread(cli, tmp_path, content, advice):
    (tmp_path / "file").write_bytes(content)
    cli("dump", tmp_path / "file").assert_error(advice)
