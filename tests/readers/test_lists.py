"""The small formats that list tokens and little else."""

import ast

import pytest

import vocabdump
from tests.support import FILES, all_bytes, train_sentencepiece, write_json


@pytest.mark.parametrize(
    ("source", "ids", "text"),
    [
        ("rwkv/vocab_world.txt", [2, 3, 4], "山 sun"),
        ("k2", [2, 3, 4], " SUNNY DAY"),
        ("spm/m.vocab", [3, 4], " sunny"),
        ("fairseq", [0, 4, 5, 6], "<s>the sunny "),
        ("idkeyed", [1, 2], " sun山"),
        ("idbytes", [0, 1], "山"),
        ("mms", [6, 4, 5], "T E"),
        ("pipeline", [0, 1], "aa "),
    ],
)
def test_each_is_read(source, ids, text):
    vocab = vocabdump.load(FILES / source)
    assert vocabdump.decode(vocab, ids).text == text
    assert ["fairseq's numbering" in warning for warning in vocab.warnings] == [True] * (
        source == "fairseq"
    )


@pytest.mark.parametrize("content", ["<blk> 0\n  1\n{ 2\n", "<blk>\t0\r\n{\t2\r\n\t1\r\n\r\n"])
def test_a_line_with_no_key_is_the_space(tmp_path, content):
    (tmp_path / "tokens.txt").write_bytes(content.encode())
    assert all_bytes(vocabdump.load(tmp_path)) == [b"<blk>", b" ", b"{"]


def test_a_vocab_file_has_the_bytes_of_its_model(tmp_path):
    model = vocabdump.load(train_sentencepiece(tmp_path, keep_vocab=True))
    listed = vocabdump.load(tmp_path / "pieces.vocab")
    assert all_bytes(listed) == all_bytes(model)
    assert [token.score for token in listed] == pytest.approx(
        [token.score for token in model], rel=1e-4
    )
    with pytest.raises(vocabdump.NoEncoderError, match="not how text is split"):
        vocabdump.encode(listed, "a")


def test_an_adapter_names_its_base_model(cli):
    cli("dump", FILES / "peft").assert_error("adapter", "openai-community/gpt2")


def test_a_scripts_map_reads_as_far_as_it_can(tmp_path):
    path = write_json(tmp_path / "map.json", {" the": 0, "b'\\xe4\\xbd'": 1, "b''": 2, "Ġ": 4})
    vocab = vocabdump.load(path)
    assert all_bytes(vocab) == [b" the", b"\xe4\xbd", b"b''", "Ġ".encode()]
    assert "no flags" in vocab.warnings[0]
    assert all_bytes(vocabdump.load(write_json(path, {"b'a'": 0, "b' \\n'": 1}))) == [b"a", b" \n"]
    assert "bytes are lost" in vocabdump.load(write_json(path, {" a": 0, "\ufffd": 1})).warnings[0]


@pytest.mark.parametrize("source", ["rwkv/vocab_world.txt", "rwkv.gguf"])
def test_rwkv_takes_the_longest_match(source):
    vocab = vocabdump.load(FILES / source)
    text, ids = ("a山 sun", [1, 2, 3, 4]) if source.endswith("txt") else ("你", [257])
    assert vocabdump.encode(vocab, text).ids == ids


def test_a_real_list_of_sherpa(by_hand):
    vocab = vocabdump.load(by_hand("corpus-extra/sherpa"))
    assert (len(vocab), vocab[3].text) == (6257, " AS")


def test_the_real_list_of_rwkv(extra, real_texts):
    (path,) = (extra / "rwkv").iterdir()
    lines = [
        line.split(" ", 1) for line in path.read_text(encoding="utf-8").rstrip("\n").split("\n")
    ]
    values = {int(id): ast.literal_eval(rest.rpartition(" ")[0]) for id, rest in lines}
    id_of = {
        value.encode() if isinstance(value, str) else value: id for id, value in values.items()
    }
    vocab = vocabdump.load(path)
    assert {token.bytes: token.id for token in vocab} == id_of
    for text in real_texts:
        rest, expected = text[:500].encode(), []
        while rest:
            size = next(size for size in range(min(len(rest), 128), 0, -1) if rest[:size] in id_of)
            expected.append(id_of[rest[:size]])
            rest = rest[size:]
        assert vocabdump.encode(vocab, text[:500]).ids == expected


def test_lines_of_python_literals(cli):
    path = FILES / "quoted-lines" / "tokens_list.txt"
    values = map(ast.literal_eval, path.read_text("utf-8").splitlines())
    vocab = vocabdump.load(path)
    assert all_bytes(vocab) == [each if type(each) is bytes else each.encode() for each in values]
    assert vocabdump.audit(vocab).fragments == 184
    assert cli("search", path, "--exact", "茶馆", "-f", "ids").json() == [289]


@pytest.mark.parametrize(
    ("lines", "data"),
    [
        ("' a'\n'Ġ'\n'\\xa0'\n", [b" a", "Ġ".encode(), b"\xc2\xa0"]),
        ('"Ġa",\r\n"å¥½",\r\n"\\\\"\r\n', [b" a", "好".encode(), b"\\"]),
    ],
)
def test_literals_are_texts_or_keys(tmp_path, lines, data):
    (tmp_path / "list.txt").write_bytes(lines.encode())
    assert all_bytes(vocabdump.load(tmp_path / "list.txt")) == data


def test_a_line_that_is_no_literal_is_refused(cli, tmp_path):
    (tmp_path / "list.txt").write_text("'a'\n'b'\n'c\n'd'\n")
    cli("dump", tmp_path / "list.txt").assert_error("line 3", "--spelling literal")
    assert vocabdump.load(tmp_path / "list.txt", spelling="literal")[2].text == "'c"


def test_subwords_are_refused_by_name_and_by_content(cli, tmp_path):
    path = FILES / "subwords" / "vocab.demo.32.subwords"
    (tmp_path / "vocab.txt").write_bytes(path.read_bytes())
    (tmp_path / "a.subwords").write_text("'a_'\n'b'\n")
    for each in (path, tmp_path / "vocab.txt", tmp_path / "a.subwords"):
        cli("dump", each).assert_error("tensor2tensor")


def test_two_columns_take_a_split(cli):
    path = FILES / "two-column-wordpiece" / "vocab.txt"
    assert cli("encode", path, "--split", "bert-uncased", "今天犇", "-f", "ids").json() == [5, 6, 1]
    assert "0 tokens" not in cli("explain", FILES / "accents", "犇").out


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_white_space_pieces_of_a_vocab_file(cli, tmp_path, line_end):
    symbols = ["\n", "\t", "\n\n", "\r\n", ".\n", "\t\t"]
    model = train_sentencepiece(tmp_path, keep_vocab=True, user_defined_symbols=symbols)
    path = tmp_path / "pieces.vocab"
    content = path.read_bytes()
    path.write_bytes(content.replace(b"\n", line_end))
    assert all_bytes(vocabdump.load(path)) == all_bytes(vocabdump.load(model))
    path.write_bytes(content.replace(b"\n<0x41>", b"\n\n<0x41>"))
    cli("dump", path).assert_error("<0x41>", "blank")
