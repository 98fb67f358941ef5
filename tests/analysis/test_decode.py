import pytest
from hypothesis import given, strategies as st

import vocabdump
from tests.support import SAMPLE, reference, write_tokenizer

SAMPLE_TOKENIZER = reference(SAMPLE / "tokenizer.json")
# Each is 你, as the tokens E4 BD and A0.
PASTES = [
    "280 160",
    "280,160,",
    "280，160",
    "[280, 160]",
    "(280,\n 160)\n",
    "tensor([[280,\n         160]], device='cuda:0')",
    "tensor([ 280,  160], device='cuda:1', dtype=torch.int32)",
    "array([280, 160], dtype=int64)",
    "{'input_ids': [280, 160], 'attention_mask': [1, 1]}",
    '{"attention_mask": [[1, 1]], "input_ids": [[280, 160]]}',
    "{'input_ids': tensor([[280, 160]], device='cuda:0'), 'attention_mask': tensor([[1, 1]], "
    "device='cuda:0')}",
    "token_id:280 token_id:160",
    "['token_id:280', 'token_id:160']",
    "ä½ ł",
    "['ä½', 'ł']",
    '["\\u00e4\\u00bd", "\\u0142"]',
    "\\u00e4\\u00bd \\u0142",
    '"ä½": 280,\n"ł": 160,',
    "bytes:\\xe4\\xbd bytes:\\xa0",
    "['bytes:\\xe4\\xbd', 'bytes:\\xa0']",
    "['bytes:\\\\xe4\\\\xbd', 'bytes:\\\\xa0']",
    "[b'\\xe4\\xbd', b'\\xa0']",
    "[{280: Logprob(logprob=-0.03, rank=1, decoded_token='ä½'), 9: Logprob(logprob=-3.0, rank=2, "
    "decoded_token='x')}, {160: Logprob(logprob=-0.1, rank=1, decoded_token='ł')}]",
    "[Logprob(token='ä½', bytes=[195, 164], logprob=-0.1, top_logprobs=[TopLogprob(token='x', "
    "bytes=[120])]), Logprob(token='ł', bytes=[197, 130], logprob=-0.2, top_logprobs=[])]",
]


@pytest.mark.parametrize("paste", PASTES)
def test_what_people_paste(cli, paste):
    for result in (
        cli("decode", SAMPLE, "-f", "json", stdin=paste),
        cli("decode", SAMPLE, *paste.split(), "-f", "json"),
    ):
        assert result.json()["text"] == "你"
        assert [token["id"] for token in result.json()["tokens"]] == [280, 160]


@given(st.lists(st.integers(0, 464) | st.integers(459, 464)), st.booleans())
def test_text_and_skipping_are_those_of_tokenizers(sample, ids, skip):
    decoded = vocabdump.decode(sample, ids, skip_special=skip)
    assert decoded.bytes.decode(errors="replace") == SAMPLE_TOKENIZER.decode(
        ids, skip_special_tokens=skip
    )


def test_tokens_that_share_a_character_are_marked(sample):
    assert vocabdump.decode(sample, [97, 228, 189, 160, 323, 149, 140, 228]).shared == [
        "",
        *"你你你界界界",
        "",
    ]


def test_labels_and_padding_rows_are_shown_as_that(cli):
    result = cli("decode", SAMPLE, 97, -100, 500, "-f", "json").json()
    assert result["text"] == "a"
    assert [token["kind"] for token in result["tokens"]] == ["normal", "label", "padding"]
    cli("decode", SAMPLE, 512).assert_error("no id 512")


@pytest.mark.parametrize(("read_as", "id"), [(None, 10), ("ids", 10), ("keys", 457), ("bytes", 16)])
def test_as_overrides_the_guess(sample, read_as, id):
    assert vocabdump.decode(sample, "10", read_as=read_as).ids == [id]


def test_an_api_that_shows_text_is_read_as_text(sample):
    paste = (
        "[{'token': ' the', 'logprob': 0}, {'token': 'é', 'logprob': 0}, {'token': 'č', 'logprob': "
        "0}]"
    )
    assert vocabdump.decode(sample, paste).text == " theéč"


def test_an_id_beside_a_lost_token_recovers_it(sample):
    assert (
        vocabdump.decode(sample, "{280: Logprob(logprob=-0.1, rank=1, decoded_token='\ufffd')}").hex
        == "e4bd"
    )


def test_byte_pieces_are_bytes(sample):
    assert vocabdump.decode(sample, "<0xE4><0xBD> <0xA0>").ids == [228, 189, 160]


@pytest.mark.parametrize(
    "paste",
    [
        "",
        "[1, 2",
        "1.5 2",
        "tensor([1, ..., 2])",
        "{'attention_mask': [1]}",
        "__import__('os').getcwd()",
    ],
)
def test_input_that_fits_no_form_gets_the_accepted_ones(cli, paste):
    cli("decode", SAMPLE, stdin=paste).assert_error("accepted: ids")


def test_gpt2(real):
    decoded = vocabdump.decode(real("gpt2"), "30266 109")
    assert (decoded.text, decoded.shared) == ("東", ["東", "東"])


def test_an_argument_may_be_a_key_that_holds_a_space(tmp_path, cli):
    path = write_tokenizer(tmp_path, ["a", "b", "a b"])
    assert (
        cli("decode", path, "b", "a b", "--columns", "id", "-f", "jsonl").out
        == '{"id":1}\n{"id":2}\n'
    )


def test_a_slice_keeps_what_its_tokens_share(sample):
    tokens = vocabdump.decode(sample, [97, 280, 160, 98]).tokens
    assert tokens[:2].to_pandas("shares")["shares"].tolist() == ["", "你"]
    assert tokens[1:][1:].to_pandas("shares")["shares"].tolist() == ["你", ""]


@given(st.slices(24))
def test_a_slice_shares_what_it_shares_in_the_whole_sequence(sample, part):
    result = vocabdump.decode(
        sample, [97, 0xE9, 500, 500, 0xA5, 0x95, 280, 160, *"😀😀".encode()] + [0xE4] * 8
    )
    assert result.tokens[part].to_pandas("shares")["shares"].tolist() == result.shared[part]


@pytest.mark.parametrize(
    "other", ["length: [2]", "labels: [280, 160]", "labels: 280 160", "p: [0.5]"]
)
def test_named_lines_are_read_as_the_keys_of_a_dict(sample, other):
    for text in (f"input_ids: [280, 160]\n{other}", f"{other}\ninput_ids: 280 160"):
        assert vocabdump.decode(sample, text).ids == [280, 160]
    assert vocabdump.decode(sample, "labels: [280, 160]").ids == [280, 160]


def test_the_keys_of_a_logit_bias_are_the_ids(cli, sample):
    written = cli("ban", SAMPLE, "--chars", "你q", "--for", "logit-bias")
    assert vocabdump.decode(sample, written.out).ids == vocabdump.ban(sample, chars="你q").ids
    for text in ("{300: -100.0, 97: 2.5}", '"300": 9,\n"97": 9'):
        assert vocabdump.decode(sample, text).ids == [300, 97]
    assert vocabdump.decode(sample, '{"1": 49, "2": 50}').text == "12"
