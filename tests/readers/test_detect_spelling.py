"""vocab.json and vocab.txt, which do not state their spelling."""

import json
import random

import pytest

import vocabdump
from tests.support import FILES, SAMPLE, all_bytes, write_json
from vocabdump.text.garbled import is_garbled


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
        (["##_", "##Ċ", "æĺ", "å¥½"], "byte-level", "好".encode()),
        (["##ing", "über", "cafÃ©"], "wordpiece", " cafÃ©".encode()),
        ([*map(str, range(100)), "über", "cafÃ©"], "literal", "cafÃ©".encode()),
    ],
)
def test_the_keys_decide(tmp_path, keys, spelling, last):
    vocab = vocabdump.load(vocab_json(tmp_path, keys))
    assert (vocab.spelling, all_bytes(vocab)[-1]) == (spelling, last)


@pytest.mark.parametrize(
    "keys",
    [
        ["▁a", "##b"],
        ["a", "b", "č"],
        ["Ġa", "Ġb", "▁a", "▁b"],
        ["SPÓŁKA", "a"],
        ["weiß«", "a"],
        ["ä½", "the"],
        ["über", "å¥½"],
        ["##ing", "å¥½"],
    ],
)
def test_real_doubt_asks_for_the_spelling(tmp_path, cli, keys):
    path = vocab_json(tmp_path, keys)
    cli("dump", path).assert_error(path, "--spelling")
    assert [token.text for token in vocabdump.load(path, spelling="literal")] == keys


def test_only_a_newline_ends_a_line_of_vocab_txt(tmp_path):
    (tmp_path / "vocab.txt").write_bytes("a\n\u2028\n##\x85\nb\n".encode())
    assert [token.token for token in vocabdump.load(tmp_path)] == ["a", "\u2028", "##\x85", "b"]


@pytest.mark.parametrize(
    ("case", "texts"),
    [
        ("no-marks", ["好", "the", "大", "人"]),
        ("accents", ["café", "naïve", "über"]),
        ("setting-as-key", [" the", "max_length", "你好"]),
    ],
)
def test_small_vocabularies(case, texts):
    assert [token.text for token in vocabdump.load(FILES / case / "vocab.json")] == texts


def test_a_token_may_have_the_name_of_a_setting(tmp_path, cli):
    assert len(vocabdump.load(vocab_json(tmp_path, ["the", "max_length"]))) == 2
    path = write_json(tmp_path / "vocab.json", {"vocab_size": 100, "layers": 2})
    cli("dump", path).assert_error(path, "config", "--spelling")
    assert cli("dump", path, "--spelling", "byte-level", "-f", "ids").json() == [2, 100]


def check_a_few_keys(whole, tmp_path, draws):
    """A few keys give the bytes that the alphabet says, unless they could be real text."""
    keys = json.loads((whole / "tokenizer.json").read_bytes())["model"]["vocab"]
    byte_of = vocabdump.unicode_to_bytes()
    data = {key: bytes(map(byte_of.get, key)) for key in keys if set(key) <= set(byte_of)}
    everything = list(data)
    with_character = [key for key in data if not data[key].decode(errors="ignore").isascii()]
    without_stand_ins = [key for key in with_character if max(key) < "Ā"]
    rng = random.Random(0)
    for _ in range(draws):
        first = rng.choice(rng.choice([with_character, without_stand_ins]))
        drawn = list(dict.fromkeys([first, *rng.sample(everything, rng.randint(0, 4))]))
        try:
            found = all_bytes(vocabdump.load(vocab_json(tmp_path, drawn)))
        except vocabdump.VocabdumpError as error:
            assert "`spelling`" in str(error)
            assert not is_garbled(first), drawn
        else:
            assert found == [data[key] for key in drawn], drawn


def test_a_few_keys_of_the_sample(tmp_path):
    check_a_few_keys(SAMPLE, tmp_path, 200)


@pytest.mark.parametrize("name", ["gpt2", "qwen2.5", "deepseek-v3"])
def test_a_few_keys_of_a_real_vocabulary(corpus, tmp_path, name):
    check_a_few_keys(corpus / name, tmp_path, 500)


@pytest.mark.parametrize(
    ("case", "data"),
    [
        ("few-clip-keys.json", ["好 ".encode(), "😂 ".encode(), b"the ", b"\xdd "]),
        ("few-byte-pieces.json", [b"\xe4", b"\xbd", b"\xa0", "好".encode()]),
    ],
)
def test_a_few_keys_with_marks(case, data):
    assert all_bytes(vocabdump.load(FILES / "home-made" / case)) == data


def test_characters_with_a_mark_for_the_space():
    path = FILES / "home-made" / "space-mark.json"
    texts = [key.replace("Ġ", " ") for key in json.loads(path.read_bytes()).values()]
    assert [token.text for token in vocabdump.load(path)] == texts
    assert texts[260] == " café"


@pytest.mark.parametrize("letters", ["çğış", "čćđšž", "ăâîșț", "ĊĠĦŻ"])
@pytest.mark.parametrize(
    ("name", "config"),
    [
        ("tokenizer_config.json", {"tokenizer_class": "Wav2Vec2CTCTokenizer"}),
        ("config.json", {"architectures": ["Wav2Vec2ForCTC"]}),
    ],
)
def test_a_ctc_config_comes_before_the_keys(tmp_path, letters, name, config):
    vocab_json(tmp_path, ["|", *"abcdefghijk", *letters])
    write_json(tmp_path / name, config)
    assert [token.text for token in vocabdump.load(tmp_path)] == [*" abcdefghijk", *letters]


def test_a_class_settles_keys_that_could_be_either(tmp_path):
    vocab_json(tmp_path, ["a", "b", "č"])
    write_json(tmp_path / "tokenizer_config.json", {"tokenizer_class": "GPT2Tokenizer"})
    assert vocabdump.load(tmp_path)[2].text == "\r"


def test_skipping_keeps_the_delimiter_and_drops_the_roles():
    vocab = vocabdump.load(FILES / "home-made" / "ctc-saved")
    assert vocabdump.decode(vocab, [7, 8, 12, 10, 1, 4, 3], skip_special=True).text == "hi bed"
    assert [(vocab[id].added, vocab[id].special) for id in (10, 12)] == [
        (False, False),
        (True, False),
    ]


def test_a_delimiter_that_only_the_config_lists(tmp_path):
    vocab_json(tmp_path, "ab")
    listed = {"2": {"content": "|", "special": True}}
    config = {"word_delimiter_token": "|", "added_tokens_decoder": listed}
    write_json(tmp_path / "tokenizer_config.json", config)
    assert vocabdump.decode(vocabdump.load(tmp_path), [0, 2, 1], skip_special=True).text == "a b"


@pytest.mark.parametrize("case", ["ctc-saved", "ctc-turkish"])
def test_a_ctc_folder_skips_as_transformers_does(transformers, case):
    theirs = transformers.AutoTokenizer.from_pretrained(FILES / "home-made" / case)
    vocab = vocabdump.load(FILES / "home-made" / case)
    ids = [1, *range(len(vocab)), 2]
    text = theirs.decode(ids, skip_special_tokens=True, group_tokens=False)
    assert vocabdump.decode(vocab, ids, skip_special=True).text == text
