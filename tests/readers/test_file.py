"""Files as editors save them, and as failed downloads leave them."""

import gzip
import json
from dataclasses import replace

import pytest

import vocabdump
from tests.support import SAMPLE, all_bytes, editing, write_json, write_ranks

WHOLE = (SAMPLE / "tokenizer.json").read_bytes()
SAVED_AS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 BE": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "UTF-16 without BOM": lambda text: text.encode("utf-16-le"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "blank lines at the end": lambda text: (text + "\n  \n").encode(),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_every_text_format_reads_like_the_clean_file(folder, sample, tmp_path, save):
    ranks, words = write_ranks(tmp_path / "r.tiktoken", [b"a", b"\xe4\xbd"]), tmp_path / "vocab.txt"
    words.write_bytes("[UNK]\n你\n##ing\n".encode())
    for path in [*folder.iterdir(), ranks, words]:
        path.write_bytes(save(path.read_text(encoding="utf-8")))
    template = folder / "chat_template.jinja"  # there, a BOM is text for transformers too
    template.write_bytes(template.read_bytes().removeprefix("\ufeff".encode()))
    vocab = vocabdump.load(folder)
    assert (list(vocab), vocab.warnings) == (list(sample), ())
    report = vocabdump.special(vocab, ignore="stray-text")  # the model does get spaces at its end
    clean = vocabdump.special(sample)
    assert replace(report, chat=None, ignored=[]) == replace(clean, chat=None)
    assert report.chat.text.rstrip() == clean.chat.text.rstrip()  # a template keeps blank lines
    assert vocabdump.encode(vocab, "你好") == vocabdump.encode(sample, "你好")
    assert all_bytes(vocabdump.load(ranks)) == [b"a", b"\xe4\xbd"]
    assert [token.text for token in vocabdump.load(words)] == [" [UNK]", " 你", "ing"]


@pytest.mark.parametrize(
    "style", [{}, {"indent": "\t", "sort_keys": True}, {"separators": (",", " : ")}]
)
def test_json_layout_makes_no_difference(folder, sample, style):
    (folder / "tokenizer.json").write_text("\n " + json.dumps(json.loads(WHOLE), **style))
    assert list(vocabdump.load(folder)) == list(sample)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b" \n", "empty"),
        (WHOLE[:5000], "cut short"),
        (WHOLE[:-3], "cut short"),
        (WHOLE + b"}", "not valid JSON at line"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 7\n", "git lfs pull"),
        (b"<!DOCTYPE html>\n<html><body>Sign in</body></html>", "HTML page"),
        (b'{"vocab_size": 512, "eos_token_id": 2}', "not a vocabulary"),
        (b'{"error": "Invalid username or password."}', "not a vocabulary"),
        (b'```json\n{\n"a":0\n}\n```', "Markdown fence"),
        (b'// mine\n{"a": 0}', "a comment"),
        (b"[1, 2]", "JSON array"),
        (b"#version: 0.2\na b\n", "merges"),
        (gzip.compress(b'"bpe.txt#version: 0.2\na b\n', mtime=0), "compressed list of merges"),
        (gzip.compress(b'{"a": 0}', mtime=0), "unpack it"),
        (b'\x08\0\0\0\0\0\0\0{"a":{}}', "safetensors"),
        (b"\x80\x04}.", "a pickle"),
        (b"</s>: 0\n<unk>: 1\na: 2\nb: 3\n", "YAML"),
        (b"a 5\nb 90\nc 5\nd 70\n", "neither ids nor counts"),
        (b"a 0\nb 1\nc 1\n", "id 1 has two keys"),
        (b"1 'a' 1\n2 'bc' 1\n", "line 2"),
        (b'{"0": "a", "0": "b"}', "id 0 has two keys"),
        (b'{"0": [256]}', "from 0 to 255"),
        (b'{"eng": {"a": 0}, "fra": {"a": 0}}', "target_lang"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "any known format"),
        ('{"你": 0}'.encode("gbk"), "GBK"),
        (b'{"a": 0, "b": -1}', 'id of "b" is -1'),
        (b'{"a": 0, "b": 1, "c": 2.0}', 'id of "c" is 2.0'),
        (b'{"a": 0, "b": true}', 'id of "b" is True'),
        (b'{"a": 0, "b": "1"}', "id of \"b\" is '1'"),
        (b'{"a": 0, "b": 4294967296}', "4,294,967,295"),
        (b'{"a": 0, "b": 0}', "id 0 has two keys"),
        (b'{"\\ud800": 0}', "surrogate"),
        (b'{"a":' * 5000 + b"0" + b"}" * 5000, "nested more than 100"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_line(tmp_path, cli, content, cause):
    (tmp_path / "input").write_bytes(content)
    cli("dump", tmp_path / "input").assert_error(tmp_path / "input", cause)


def test_a_vocab_json_past_the_limit_is_refused_before_it_is_parsed(tmp_path, cli):
    (tmp_path / "vocab.json").write_bytes(b"{" + b'"a":0,' * 10_000_001)
    cli("dump", tmp_path).assert_error("more than 10,000,000 tokens")


def test_a_file_over_the_limit_is_refused_by_its_size(tmp_path, cli):
    with write_json(tmp_path / "huge.json", {"a": 0}).open("r+b") as file:
        file.truncate(513 * 2**20)
    cli("dump", tmp_path / "huge.json").assert_error("over 512 MiB")


@pytest.mark.parametrize("line", [b"a\n", b"a\r", b"= 1\r", b"\n\x03\n\x01a"])
def test_too_many_tokens_are_refused_before_they_are_read(tmp_path, cli, line):
    (tmp_path / "input").write_bytes(line * 10_000_001)
    cli("dump", tmp_path / "input").assert_error("the limit")


def test_a_key_under_two_ids_keeps_both(tmp_path):
    (tmp_path / "vocab.json").write_text('{"a": 0, "b": 1, "a": 2}')
    vocab = vocabdump.load(tmp_path)
    assert all_bytes(vocab) == [b"a", b"b", b"a"]
    assert "two ids" in vocab.warnings[0]


@pytest.mark.parametrize("name", ["tokenizer.json", "tokenizer_config.json"])
def test_the_limit_on_nesting_is_the_stated_one(cli, folder, name):
    def nest(levels):
        with editing(folder / name) as document:
            document["truncation"] = json.loads("[" * (levels - 1) + "]" * (levels - 1))

    nest(100)
    assert cli("dump", folder).status == 0
    nest(101)
    cli("dump", folder).assert_error("nested more than 100")
