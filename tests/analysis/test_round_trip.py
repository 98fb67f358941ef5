"""The verdict of `audit`, on tokenizers that people train themselves."""

import itertools

import pytest
import tokenizers

import vocabdump
from tests.support import (
    ALL_BYTES,
    BYTE_LEVEL,
    CASES,
    NEW_TOKENIZERS,
    ROOT,
    SAMPLE,
    ids,
    write_gguf,
    write_json,
    write_tokenizer,
)

AUDIT = CASES / "audit"


def codes(source, **options):
    return [each["code"] for each in vocabdump.audit(vocabdump.load(source), **options).unusual]


@pytest.mark.parametrize(
    ("name", "expected", "said"),
    [
        ("drops-characters.json", ["drops-characters"], '"the  cat sat"'),
        ("unknown-token-missing.json", ["cannot-encode"], "[UNK]"),
        ("no-decoder.json", ["decodes-to-keys"], '"th e Ġ Ð ĸ Ġc at Ġ sat"'),
        ("loses-spaces.json", ["loses-spaces"], "between words"),
        ("special-bytes.json", ["special-bytes"], "deletes characters"),
        ("ranks-of-keys.tiktoken", ["missing-bytes"], "encoded again"),
        ("prefix-space.json", [], "Nothing unusual was found."),
        ("sound-byte-fallback.model", [], "Nothing unusual was found."),
        ("sound-characters.json", [], "Nothing unusual was found."),
    ],
)
def test_the_report_opens_with_the_verdict(cli, name, expected, said):
    unusual = cli("audit", AUDIT / name, "-f", "json").json()["unusual"]
    assert [each["code"] for each in unusual] == expected
    report = cli("audit", AUDIT / name)
    opening = report.out.partition("\n\n")[0].replace("\n", " ")
    assert report.status == 0
    assert said in opening
    assert opening.startswith(" ".join(each["message"] for each in unusual) or said)
    assert "Not checked" not in opening or name.startswith(("ranks", "unknown"))


def test_quick_says_what_it_skips(cli):
    first = cli("audit", AUDIT / "no-decoder.json", "--quick").out.splitlines()[0]
    assert first == "Nothing unusual was found. Not checked: the round trip, unreachable tokens."


def test_tokens_are_tried_inside_a_text():
    assert ids(
        each.token for each in vocabdump.unreachable(vocabdump.load(AUDIT / "prefix-space.json"))
    ) == [300]
    assert vocabdump.unreachable(vocabdump.load(AUDIT / "sound-characters.json")) == []


def test_decode_says_that_there_are_no_spaces(sample):
    assert (
        "where words end"
        in vocabdump.decode(vocabdump.load(AUDIT / "loses-spaces.json"), [4, 5]).notes[0]
    )
    assert vocabdump.decode(sample, [97, 98]).notes == ()


def test_a_missing_byte_is_a_problem_in_every_spelling(tmp_path):
    keys = [repr(data)[2:-1] for data in ALL_BYTES if data != b"\xe4"]
    assert "missing-bytes" in codes(write_gguf(tmp_path / "a.gguf", "rwkv", keys), quick=True)
    assert codes(write_json(tmp_path / "texts.json", {" ": 0, " a": 1, "你": 2})) == []


def test_a_file_that_only_the_other_generation_runs_is_no_problem(tmp_path):
    model = {"type": "WordLevel", "unk_token": "?"}
    path = write_tokenizer(
        tmp_path,
        ["?", *vocabdump.unicode_to_bytes().keys() - {"?"}],
        model,
        pre_tokenizer=BYTE_LEVEL,
        decoder=BYTE_LEVEL,
    )
    result = vocabdump.audit(vocabdump.load(path))
    assert result.unusual == []
    assert ('pip install "tokenizers<1"' in str(result.round_trip_not_checked)) == NEW_TOKENIZERS


def test_a_limit_gives_the_same_fragments_in_every_format(cli):
    arguments = ["audit", SAMPLE, "--list", "fragments", "--limit", "3"]
    table = [int(line.split()[0]) for line in cli(*arguments).out.splitlines()[1:]]
    assert table == cli(*arguments, "-f", "ids").json() == [128, 129, 130]


@pytest.mark.parametrize("name", ["t5", "mbert", "gpt2", "mistral-v0.1", "mistral-spm", "whisper"])
def test_published_models_have_no_problem(real, name):
    result = vocabdump.audit(real(name))
    assert result.round_trip
    assert not [each for each in result.unusual if each["message"].startswith("Problem")]


@pytest.mark.skipif(NEW_TOKENIZERS, reason="only tokenizers 0.x trains every kind of model")
@pytest.mark.parametrize(
    ("model", "split"),
    [
        *itertools.product(
            ["BPE", "WordLevel", "Unigram"],
            ["ByteLevel", "ByteLevel without prefix", "Metaspace", "Whitespace", "characters"],
        ),
        *itertools.product(["WordPiece"], ["Metaspace", "Whitespace", "characters"]),
    ],
)
def test_a_token_that_its_own_text_gives_is_reachable(model, split):
    steps = tokenizers.pre_tokenizers
    unknown = {"unk_token": "[UNK]"}
    is_unigram = model == "Unigram"
    theirs = tokenizers.Tokenizer(
        getattr(tokenizers.models, model)(**({} if is_unigram else unknown))
    )
    theirs.pre_tokenizer = {
        "ByteLevel": steps.ByteLevel(),
        "ByteLevel without prefix": steps.ByteLevel(add_prefix_space=False),
        "Metaspace": steps.Metaspace(),
        "Whitespace": steps.Whitespace(),
        "characters": steps.Split(tokenizers.Regex("."), "isolated"),
    }[split]
    trainer = getattr(tokenizers.trainers, f"{model.replace('BPE', 'Bpe')}Trainer")
    options = {"vocab_size": 500, "special_tokens": ["[UNK]"], "show_progress": False}
    theirs.train(
        [str(ROOT / "samples" / "text.txt")], trainer(**options | (unknown if is_unigram else {}))
    )
    vocab = vocabdump.load(theirs)
    for each in vocabdump.unreachable(vocab):
        assert each.token.id not in theirs.encode(each.token.text).ids
        assert model != "WordLevel" or split == "ByteLevel", each
