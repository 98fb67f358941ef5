"""CI runs these under both generations of tokenizers."""

import pytest
import tokenizers
from hypothesis import given, strategies as st

import vocabdump
from tests.support import (
    BYTE_LEVEL,
    END_THINK,
    ENDOFTEXT,
    NEW_TOKENIZERS,
    NIHAO,
    SAMPLE,
    added,
    editing,
    reference,
    without_added_tokens_decoder,
    write_byte_level,
    write_ranks,
)

SAMPLE_TOKENIZER = reference(SAMPLE / "tokenizer.json")


@given(
    st.lists(st.text() | st.sampled_from(["你好", " token", "<think>", "<|im_end|>"])).map("".join)
)
def test_the_split_is_that_of_tokenizers(sample, text):
    assert (
        vocabdump.encode(sample, text).ids
        == SAMPLE_TOKENIZER.encode(text, add_special_tokens=False).ids
    )


def test_bos_comes_only_when_asked_for(folder):
    with editing(folder / "tokenizer.json") as document:
        bos, text = (
            {"SpecialToken": {"id": "bos", "type_id": 0}},
            {"Sequence": {"id": "A", "type_id": 0}},
        )
        document["post_processor"] = {
            "type": "TemplateProcessing",
            "single": [bos, text],
            "pair": [bos, text, {"Sequence": {"id": "B", "type_id": 0}}],
            "special_tokens": {
                "bos": {"id": "bos", "ids": [ENDOFTEXT], "tokens": ["<|endoftext|>"]}
            },
        }
    vocab = vocabdump.load(folder)
    assert vocabdump.encode(vocab, "你好").ids == [NIHAO]
    assert vocabdump.encode(vocab, "你好", add_special=True).ids == [ENDOFTEXT, NIHAO]


def test_stored_truncation_dropout_and_deep_sequences_do_not_change_the_split(folder):
    with editing(folder / "tokenizer.json") as document:
        document["truncation"] = {
            "max_length": 1,
            "strategy": "LongestFirst",
            "stride": 0,
            "direction": "Right",
        }
        document["model"]["dropout"] = 1.0
        document["pre_tokenizer"] = {
            "type": "Sequence",
            "pretokenizers": [document["pre_tokenizer"]],
        }
    assert vocabdump.encode(vocabdump.load(folder), "你好</think>").ids == [NIHAO, END_THINK]


def test_a_token_from_a_sidecar_is_matched(folder):
    without_added_tokens_decoder(folder)
    with editing(folder / "added_tokens.json") as document:
        document["<extra>"] = 465
    assert vocabdump.encode(vocabdump.load(folder), "a<extra>").ids == [97, 465]


def test_where_tokenizers_renumbers_the_files_id_is_shown_with_a_warning(tmp_path, cli):
    path = write_byte_level(tmp_path, [], added_tokens=[added(305, "<b>"), added(300, "<a>")])
    assert reference(path).encode("<a><b>", add_special_tokens=False).ids == [257, 256]
    result = cli("encode", path, "<a><b>", "-f", "json")
    assert [token["id"] for token in result.json()["tokens"]] == [300, 305]
    assert 'give "<a>" the id 300, shown here, but tokenizers would use 257' in result.err


def test_dropped_text_is_pointed_out(tmp_path):
    with editing(write_byte_level(tmp_path, [])) as document:
        document["model"]["vocab"]["zz"] = document["model"]["vocab"].pop("b")
    encoded = vocabdump.encode(vocabdump.load(tmp_path), "abc")
    assert encoded.text == "ac"
    assert "is not the input" in encoded.notes[0]


def test_without_split_rules_there_is_no_guess(tmp_path, cli):
    cli("encode", write_ranks(tmp_path / "r.tiktoken", [b"a"]), "a").assert_error(
        "does not state its split rules", "--split"
    )


def test_a_pipeline_that_does_not_load_is_one_line(tmp_path, cli):
    path = write_byte_level(tmp_path, [], normalizer={"type": "Unheard"})
    cli("encode", path, "a").assert_error(path, "cannot load it")
    assert "cannot load it" in cli("audit", path, "-f", "json").json()["unreachable_not_checked"]


def test_a_huge_id_is_not_handed_to_tokenizers(tmp_path, cli):
    with editing(write_byte_level(tmp_path, [])) as document:
        document["model"]["vocab"]["far"] = 4_000_000_000
    assert "have no token" in cli("audit", tmp_path, "-f", "json").json()["unreachable_not_checked"]


@pytest.mark.skipif(not NEW_TOKENIZERS, reason="only tokenizers 1.0 saves this layout")
def test_the_new_layout_gives_the_same_results(folder, sample):
    tokenizers.Tokenizer.from_file(SAMPLE / "tokenizer.json").save(folder / "tokenizer.json")
    assert '"2.0"' in (folder / "tokenizer.json").read_text(encoding="utf-8")
    vocab = vocabdump.load(folder)
    assert list(vocab) == list(sample)
    assert vocabdump.unreachable(vocab) == vocabdump.unreachable(sample)


@pytest.mark.skipif(NEW_TOKENIZERS, reason="tokenizers 1.0 runs this layout")
def test_old_tokenizers_reads_the_new_layout_but_says_that_it_cannot_run_it(tmp_path, cli):
    path = write_byte_level(
        tmp_path,
        [" a"],
        {"byte_level": True},
        version="2.0",
        pre_tokenizer=None,
        decoder=BYTE_LEVEL,
    )
    assert vocabdump.load(path)[256].text == " a"
    cli("encode", path, "a").assert_error("cannot run this layout", "tokenizers>=1")


@pytest.mark.parametrize(
    "name", ["qwen2.5", "llama3.1", "mistral-v0.1", "t5", "mbert", "whisper", "roberta"]
)
def test_real_pipelines(corpus, real, name):
    text, tokenizer = "Hello, 世界 🧑‍🚀\n  naïve</s>", reference(corpus / name / "tokenizer.json")
    for special in (False, True):
        expected = tokenizer.encode(text, add_special_tokens=special).ids
        assert vocabdump.encode(real(name), text, add_special=special).ids == expected


def test_a_file_is_encoded_exactly_and_a_file_name_gets_a_hint(tmp_path, cli):
    (tmp_path / "text").write_bytes("你好\r\n".encode("utf-8-sig"))
    assert cli("encode", SAMPLE, "--file", tmp_path / "text").out.startswith(
        '3 tokens\n300 13 10\n"你好|\\r|\\n"\n'
    )
    assert "--file" in cli("encode", SAMPLE, tmp_path / "text").err
    cli(
        "encode", SAMPLE, "--file", tmp_path / "text", "-o", tmp_path / "text", "-f", "json"
    ).assert_error("input")
    cli("encode", SAMPLE, "--file", tmp_path / "none").assert_error("cannot read it")
