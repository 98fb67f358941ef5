import struct

import gguf
import pytest

import vocabdump
from tests.support import all_bytes, write_gguf, write_json

NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)


def settings(writer):
    writer.add_token_scores([0.0, -1.5, 0.0, 0.0, 0.0, 0.0])
    writer.add_token_merges(["a b"])
    writer.add_array("other.nested", [[1, 2], [3]])
    writer.add_eos_token_id(3)
    writer.add_chat_template("{{ text }}<|end|>")


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("big_endian", [False, True])
def test_both_versions_and_byte_orders(tmp_path, big_endian, version):
    keys = ["<unk>", "▁你", "<0xE4>", "<|end|>", "▁▁", "[PAD5]"]
    types = [UNKNOWN, NORMAL, BYTE, CONTROL, USER_DEFINED, USER_DEFINED]
    path = write_gguf(tmp_path / "model", "llama", keys, types, big_endian, settings)
    path.write_bytes(
        b"GGUF" + struct.pack(">I" if big_endian else "<I", version) + path.read_bytes()[8:]
    )
    write_json(tmp_path / "added_tokens.json", {"<not a sidecar>": 6})
    vocab = vocabdump.load(path)
    assert [(token.display, token.added, token.special, token.kind) for token in vocab] == [
        ("<unk>", True, True, "normal"),
        (" 你", False, False, "normal"),
        ("\\xe4", False, False, "byte"),
        ("<|end|>", True, True, "normal"),
        ("▁▁", True, False, "normal"),
        ("[PAD5]", False, False, "unused"),
    ]
    assert vocab[1].score == -1.5
    assert vocabdump.special(vocab).tokens[1].roles == ("eos", "stop", "template")


@pytest.mark.parametrize(
    ("model", "keys", "types", "expected"),
    [
        ("gpt2", ["Ġa", "Ġb", "é"], [NORMAL, CONTROL, USER_DEFINED], [" a", "Ġb", "é"]),
        (
            "bert",
            ["▁to", "ing", "[unused1]", "[CLS]"],
            [NORMAL] * 3 + [CONTROL],
            [" to", "ing", " [unused1]", "[CLS]"],
        ),
        ("llama", ["▁a", "<0x41>"], None, [" a", "A"]),
    ],
)
def test_each_model_has_its_spelling(tmp_path, model, keys, types, expected):
    assert [
        token.text for token in vocabdump.load(write_gguf(tmp_path / "m", model, keys, types))
    ] == expected


def test_an_unknown_model_is_not_guessed(tmp_path, cli):
    path = write_gguf(tmp_path / "m", "future", ["▁a"])
    cli("dump", path).assert_error('"future"', "--spelling")
    assert all_bytes(vocabdump.load(path, spelling="metaspace")) == [b" a"]


def test_weights_are_never_read(tmp_path):
    path = write_gguf(tmp_path / "m", "gpt2", ["a"])
    with path.open("r+b") as file:
        file.truncate(600 * 2**20)  # past the limit on what may be read
    assert all_bytes(vocabdump.load(path)) == [b"a"]


def test_every_cut_is_refused(tmp_path):
    path = write_gguf(tmp_path / "m", "gpt2", ["a", "b"], [NORMAL, NORMAL])
    whole = path.read_bytes()
    for size in range(4, len(whole)):
        path.write_bytes(whole[:size])
        with pytest.raises(vocabdump.VocabdumpError, match="cut short"):
            vocabdump.load(path)


@pytest.mark.parametrize("offset", [8, 16])  # the count of tokens, and the length of the first
def test_a_size_beyond_the_file_is_refused(tmp_path, cli, offset):
    path = write_gguf(tmp_path / "m", "gpt2", ["a"])
    content = bytearray(path.read_bytes())
    struct.pack_into(
        "<Q", content, content.index(b"ggml.tokens") + len(b"ggml.tokens") + offset, 2**60
    )
    path.write_bytes(content)
    cli("dump", path).assert_error("more bytes, but the file has")


def test_a_real_file_has_what_the_gguf_package_finds(corpus):
    path = corpus / "gguf" / "ggml-vocab-llama-spm.gguf"
    fields = gguf.GGUFReader(path).fields
    columns = [
        fields[f"tokenizer.ggml.{name}"].contents() for name in ("tokens", "scores", "token_type")
    ]
    assert [
        (token.token, token.score, token.special, token.kind == "byte")
        for token in vocabdump.load(path)
    ] == [
        (key, score, type in (UNKNOWN, CONTROL), type == BYTE)
        for key, score, type in zip(*columns, strict=True)
    ]
