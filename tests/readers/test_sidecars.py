import os
import shutil
import sys
from pathlib import Path

import pytest

import vocabdump
from tests.support import (
    ALL_BYTES,
    FILES,
    IM_END,
    THINK,
    added,
    editing,
    encoded,
    posix_only,
    train_sentencepiece,
    without_added_tokens_decoder,
    write_json,
    write_ranks,
    write_tokenizer,
)


def flags(vocab):
    return {token.text: token.special for token in vocabdump.select(vocab, added=True)}


def test_every_sidecar_adds_tokens_and_the_flag_is_the_one_stated(tmp_path):
    write_ranks(tmp_path / "tiktoken.model", ALL_BYTES)
    listed = {
        "256": {"content": "<plain>", "special": False},
        "257": {"content": "<flagged>", "special": True},
    }
    write_json(
        tmp_path / "tokenizer_config.json", {"added_tokens_decoder": listed, "eos_token": "<plain>"}
    )
    assert flags(vocabdump.load(tmp_path)) == {"<plain>": False, "<flagged>": True}
    write_json(tmp_path / "tokenizer_config.json", {"eos_token": "<role>"})
    write_json(tmp_path / "added_tokens.json", {"<role>": 258, "<listed>": 259, "<unstated>": 260})
    roles = {
        "bos_token": {"content": "<role>"},
        "pad_token": "!",
        "additional_special_tokens": ["<listed>"],
    }
    write_json(tmp_path / "special_tokens_map.json", roles)
    vocab = vocabdump.load(tmp_path)
    special = dict.fromkeys(["!", "<role>", "<listed>"], True)
    assert flags(vocab) == special | {"<unstated>": None}
    assert vocabdump.decode(vocab, range(258, 261), skip_special=True).text == "<unstated>"
    assert flags(vocabdump.load(tmp_path, sidecars=False)) == {}


def test_tokenizer_json_decides_the_flag(folder):
    with editing(folder / "tokenizer_config.json") as config:
        config["added_tokens_decoder"][str(THINK)]["special"] = True
    assert vocabdump.load(folder)[THINK].special is False


def test_a_sidecar_of_another_vocabulary_is_left_out_with_a_warning(folder, cli, sample):
    without_added_tokens_decoder(folder)
    write_json(folder / "added_tokens.json", {"<other>": IM_END, "<new>": 465})
    assert list(vocabdump.load(folder)) == list(sample)
    assert "added_tokens.json is ignored: it gives id 462" in cli("dump", folder).err


@pytest.mark.parametrize(
    "name", ["tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"]
)
@pytest.mark.parametrize("content", ["", "[]", '{"eos_token": ', '{"eos_token": -1}'])
def test_a_broken_file_of_tokens_is_an_error(folder, cli, name, content):
    without_added_tokens_decoder(folder)
    (folder / name).write_text(content)
    cli("dump", folder).assert_error(name, "--no-sidecars")
    assert cli("dump", folder, "--no-sidecars").status == 0


@pytest.mark.parametrize("name", ["config.json", "generation_config.json", "chat_template.jinja"])
@pytest.mark.parametrize("content", [b"", b'{"\xff": '])
def test_a_broken_model_config_is_named_and_left_out(folder, cli, name, content):
    (folder / name).write_bytes(content)
    result = cli("dump", folder)
    assert result.status == 0
    assert f"{name} is ignored" in result.err


def test_added_tokens_decoder_takes_the_place_of_the_older_files():
    vocab = vocabdump.load(FILES / "stale-added")
    assert (len(vocab), vocab[262].special) == (465, False)
    assert "added_tokens.json is not read" in vocab.warnings[0]


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("stale-template", []),
        ("named-templates", ["message-not-kept", "marker-lookalike"]),
        ("text-config", []),
    ],
)
def test_templates_and_sizes_are_chosen_as_in_transformers(name, codes):
    findings = vocabdump.special(vocabdump.load(FILES / name)).findings
    assert [finding.code for finding in findings if finding.level != "note"] == codes


def test_rows_that_only_padded_vocab_size_gives():
    result = vocabdump.decode(vocabdump.load(FILES / "codeids"), [6, 8, 3])
    assert result.text == " sun"
    assert [token.kind for token in result.tokens] == ["padding", "padding", "normal"]


def test_skipping_says_when_no_file_states_special_tokens():
    result = vocabdump.decode(
        vocabdump.load(FILES / "bert" / "vocab.txt"), [2, 5], skip_special=True
    )
    assert "nothing is skipped" in result.notes[0]


def test_a_word_delimiter_needs_a_config(tmp_path):
    write_json(
        tmp_path / "vocab.json", {key: id for id, key in enumerate(["<pad>", *"|ABCDEFGHIJ"])}
    )
    with pytest.raises(vocabdump.VocabdumpError, match="word_delimiter_token"):
        vocabdump.load(tmp_path)
    assert vocabdump.load(tmp_path, spelling="literal")[1].text == "|"
    write_json(tmp_path / "config.json", {"architectures": ["HubertForCTC"]})
    assert vocabdump.decode(vocabdump.load(tmp_path), [2, 1, 3]).text == "A B"


@posix_only
def test_a_pipe_with_the_name_of_a_sidecar_is_passed_over(folder):
    (folder / "config.json").unlink()
    os.mkfifo(folder / "config.json")
    for source in (folder, folder / "tokenizer.json"):
        vocab = vocabdump.load(source)
        assert len(vocab.files) == 4
        assert "config.json is ignored: it is not a regular file" in vocab.warnings[0]
        assert not vocabdump.load(source, sidecars=False).warnings


@pytest.mark.parametrize(
    ("folder", "text", "right"),
    [
        ("split-special", "a<|im_end|>", [64, 27, 91, 72, 76, 62, 288, 67, 91, 29]),
        ("extra-special", "a<pic>", [64, 378]),
    ],
)
def test_settings_on_which_transformers_4_and_5_agree(folder, text, right):
    assert vocabdump.encode(vocabdump.load(FILES / folder), text).ids == right


def test_llama_without_a_prefix_space(corpus, tmp_path):
    shutil.copy(corpus / "mistral-spm" / "tokenizer.model", tmp_path)
    config = {"tokenizer_class": "LlamaTokenizer", "add_prefix_space": False}
    write_json(tmp_path / "tokenizer_config.json", config)
    texts = ["Hello", " Hello", "a</s>b c"]
    assert encoded(vocabdump.load(tmp_path), texts) == [[16998], [23325], [29476, 2, 29494, 1045]]


def test_the_default_roles_of_a_class_count(corpus, tmp_path):
    for name in ("vocab.json", "merges.txt"):
        shutil.copy(corpus / "gpt2" / name, tmp_path)
    config = {
        "tokenizer_class": "GPT2Tokenizer",
        "add_bos_token": True,
        "chat_template": "{% for m in messages %}{{ m.content }}{{ eos_token }}{% endfor %}",
    }
    write_json(tmp_path / "tokenizer_config.json", config)
    vocab = vocabdump.load(tmp_path)
    assert vocabdump.encode(vocab, "Hello", add_special=True).ids == [50256, 15496]
    assert vocabdump.special(vocab).turn_end == 50256


def test_a_class_that_decodes_its_lines_in_its_own_way(cli):
    cli("decode", FILES / "variant-lines", 1, 3).assert_error("GPTNeoXJapaneseTokenizer")


def test_a_config_may_rename_placeholders():
    vocab = vocabdump.load(FILES / "renamed")
    assert [(vocab[id].text, vocab[id].special) for id in (3, 4, 5)] == [
        ("[UNUSED_TOKEN_0]", False),
        ("<|turn|>", True),
        ("<|done|>", True),
    ]
    assert vocab.warnings == ()
    assert vocabdump.encode(vocab, "<|turn|><|done|>").ids == [4, 5]
    assert vocabdump.encode(vocab, "[UNUSED_TOKEN_1]").text == " [UNUSED_TOKEN_1]"


def test_renamed_placeholders_are_those_of_transformers(transformers, tmp_path):
    train_sentencepiece(tmp_path, model_type="bpe", user_defined_symbols=["[UNUSED_1]"])
    (tmp_path / "pieces.model").rename(tmp_path / "tokenizer.model")
    entry = added(4, "<|turn|>")
    del entry["id"]
    write_json(tmp_path / "tokenizer_config.json", {"added_tokens_decoder": {"4": entry}})
    theirs = transformers.TokenizersBackend.from_pretrained(tmp_path).get_vocab()
    assert {token.token: token.id for token in vocabdump.load(tmp_path)} == theirs


@pytest.mark.parametrize(
    ("old", "new", "is_renamed"),
    [("<unused7>", "<|end|>", True), ("b", "<|end|>", False), ("<unused7>", "a", False)],
)
def test_only_a_placeholder_gets_a_new_text(tmp_path, old, new, is_renamed):
    write_tokenizer(tmp_path, ["a", old])
    config = {"added_tokens_decoder": {"1": added(1, new)}, "chat_template": "a"}
    write_json(tmp_path / "tokenizer_config.json", config)
    vocab = vocabdump.load(tmp_path)
    assert vocab[1].text == (new if is_renamed else old)
    assert bool(vocab.facts.templates) == is_renamed
    assert any("another vocabulary" in each for each in vocab.warnings) != is_renamed


@pytest.mark.parametrize("has_configs", [False, True])
def test_a_file_alone_runs_no_code_for_sidecars(folder, has_configs):
    vocabdump.load(folder)  # so that all modules are imported
    files = set()
    sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
    try:
        vocabdump.load(folder, sidecars=has_configs)
    finally:
        sys.setprofile(None)
    assert any(Path(file).parent.name == "sidecars" for file in files) == has_configs
