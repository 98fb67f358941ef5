import pytest

import vocabdump
from tests.support import ALL_BYTES, IM_END, THINK, editing, write_json, write_ranks


def flags(vocab):
    return {token.text: token.special for token in vocabdump.select(vocab, added=True)}


def test_every_sidecar_adds_tokens_and_the_flag_is_the_one_stated(tmp_path):
    write_ranks(tmp_path / "tiktoken.model", ALL_BYTES)
    listed = {"256": {"content": "<plain>", "special": False}, "257": {"content": "<flagged>", "special": True}}
    write_json(tmp_path / "tokenizer_config.json", {"added_tokens_decoder": listed, "eos_token": "<plain>"})
    write_json(tmp_path / "added_tokens.json", {"<role>": 258, "<listed>": 259, "<unstated>": 260})
    roles = {"bos_token": {"content": "<role>"}, "pad_token": "!", "additional_special_tokens": ["<listed>"]}
    write_json(tmp_path / "special_tokens_map.json", roles)
    vocab = vocabdump.load(tmp_path)
    special = dict.fromkeys(["!", "<flagged>", "<role>", "<listed>"], True)
    assert flags(vocab) == special | {"<plain>": False, "<unstated>": None}
    assert vocabdump.decode(vocab, range(256, 261), skip_special=True).text == "<plain><unstated>"
    assert flags(vocabdump.load(tmp_path, sidecars=False)) == {}


def test_tokenizer_json_decides_the_flag(folder):
    with editing(folder / "tokenizer_config.json") as config:
        config["added_tokens_decoder"][str(THINK)]["special"] = True
    assert vocabdump.load(folder)[THINK].special is False


def test_a_sidecar_of_another_vocabulary_is_left_out_with_a_warning(folder, cli, sample):
    write_json(folder / "added_tokens.json", {"<other>": IM_END, "<new>": 465})
    assert list(vocabdump.load(folder)) == list(sample)
    assert "added_tokens.json is left out: it gives id 462" in cli("dump", folder).err


@pytest.mark.parametrize("name", ["tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"])
@pytest.mark.parametrize("content", ["", "[]", '{"eos_token": ', '{"eos_token": -1}'])
def test_a_broken_file_of_tokens_is_an_error(folder, cli, name, content):
    (folder / name).write_text(content)
    cli("dump", folder).assert_error(name, "--no-sidecars")
    assert cli("dump", folder, "--no-sidecars").status == 0


@pytest.mark.parametrize("name", ["config.json", "generation_config.json", "chat_template.jinja"])
@pytest.mark.parametrize("content", [b"", b'{"\xff": '])
def test_a_broken_model_config_is_named_and_left_out(folder, cli, name, content):
    (folder / name).write_bytes(content)
    result = cli("dump", folder)
    assert result.status == 0
    assert f"{name} is left out" in result.err
