import json

import numpy
import pytest
from hypothesis import given, strategies as st

import vocabdump
from tests.support import PASTED, SAMPLE


def logprob(token, data, **more):
    alternative = {"token": "x", "logprob": -9.0, "bytes": [120], **dict.fromkeys(more, 120)}
    return {**more, "token": token, "logprob": -0.5, "bytes": data, "top_logprobs": [alternative]}


def reply(*content, **more):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": "你"},
        "logprobs": {"content": content},
        **more,
    }
    return {
        "id": "chatcmpl-1",
        "choices": [choice],
        "usage": {"prompt_tokens": 5, "completion_tokens": 2},
    }


def chunk(*content):
    choice = {"delta": {}, "logprobs": {"content": content} if content else None}
    return f"data: {json.dumps({'id': 'c', 'choices': [choice]})}\n\n"


LOST = [logprob("\ufffd", [228, 189]), logprob("\ufffd", [160])]
# Each is 你, as the tokens E4 BD and A0. These need no vocabulary:
SPELLED = [
    "pieces: ['ä½', 'ł']",
    "tokens = ('ä½', 'ł')",
    "```python\n['ä½', 'ł']\n```",
    "```\nä½ ł\n```",
    "`ä½ ł`",
    ">>> tokenizer.tokenize('你')\n['ä½', 'ł']",
    r"['\xe4\xbd', '\xa0']",
    r"['\xe4\xbd', '\u0142']",
    r'["\\xe4\\xbd", "\\xa0"]',
    "[('ä½', 280), ('ł', 160)]",
    "tokens: ['ä½', 'ł']\nids: [280, 160]",
    "{'tokens': ['ä½', 'ł'], 'input_ids': [280, 160]}",
    '{"tokens":[{"id":280,"piece":[228,189]},{"id":160,"piece":[160]}]}',
    json.dumps(LOST),
    repr(LOST),
    "\n".join(map(json.dumps, LOST)),
    json.dumps(reply(*LOST), indent=2),
    "reply = " + repr(reply(*LOST)),
    json.dumps(reply(logprob("ä½", [195, 164, 194, 189]), logprob("ł", [197, 130]))),
    json.dumps(reply(logprob("", [228, 189]), logprob("你", [160]))),
    json.dumps(reply(logprob("token_id:280", [228, 189]), logprob("token_id:160", [160]))),
    json.dumps(reply(*LOST, token_ids=[280, 160])),
    chunk() + chunk(LOST[0]) + chunk(LOST[1]) + "data: [DONE]",
    json.dumps(
        {"model": "m", "response": "你", "done": True, "context": [1, 2, 3], "logprobs": LOST}
    ),
    json.dumps(
        {
            "tokens": [],
            "generation_settings": {
                "samplers": ["top_k"],
                "lora": [{"id": 0}],
                "preserved_tokens": [5],
            },
            "completion_probabilities": [
                logprob("", [228, 189], id=280),
                logprob("", [160], id=160),
            ],
        }
    ),
    r"{'logprobs': {'tokens': ['bytes:\\xe4\\xbd', 'bytes:\\xa0'], "
    r"'token_logprobs': [0, -1], 'text_offset': [0, 0],"
    " 'top_logprobs': [{'x': -1.5}, {'y': -2.5}]}}",
    "ChatCompletion(id='c', choices=[Choice(index=0, "
    "logprobs=ChoiceLogprobs(content=[ChatCompletionTokenLogprob(token='\ufffd', bytes=[228, "
    "189], logprob=-1e-05, top_logprobs=[]), ChatCompletionTokenLogprob(token='\ufffd', "
    "bytes=[160], logprob=-inf, top_logprobs=[])], refusal=None))], "
    "usage=CompletionUsage(total_tokens=9))",
    "token='\ufffd' bytes=[228, 189] logprob=-0.1\ntoken='\ufffd' bytes=[160] logprob=-0.2",
]
# These need one:
NUMBERED = [
    "ids: [280, 160]",
    "Token IDs: 280, 160",
    "ids = 280 160",
    "输出：[280，160]",
    ">>> [280, 160]",
    ">>> 280 160",
    "Here's what I get:\n```\n[280, 160]\n```",
    "Output: tensor([[280, 160]], device='cuda:0')",
    "In [3]: tokenizer('你')\nOut[3]: {'input_ids': [280, 160], 'attention_mask': [1, 1]}",
    "2025-01-02 12:00:00,123 - INFO - ids: [280, 160]",
    "\x1b[32m[rank0]: [17] (Engine pid=7) INFO 01-02 12:00:00 [engine.py:39]\x1b[0m ids=[280, 160]",
    "Received request 7: prompt: 'a', params: SamplingParams(n=1, stop_token_ids=[462]), "
    "prompt_token_ids: [280, 160], lora_request: None.",
    "input_ids: 280 160\nattention_mask: 1 1\nlength: 2",
    "input_ids=[280, 160] attention_mask=[1, 1]",
    "[280, 160]  # two tokens",
    "tensor([280, 160]) torch.Size([2])",
    "[280 160]",
    "280 -> '\ufffd'\r160 -> '\ufffd'\r",
    "{'input_ids': [280, 160], 'attention_mask': [1,",
    "[{280: Logprob(logprob=-0.1)}, {160: Logprob(logprob=-0.1)},",
    '"token_ids": [280, 160],\n"finish_reason": "stop"\n}\n]',
    "[tensor(280), np.int64(160)]",
    "tf.Tensor([280 160], shape=(2,), dtype=int32)",
    "{'input_ids': <tf.Tensor: shape=(1, 2), dtype=int32, numpy=array([[280, 160]], dtype=int32)>}",
    "{'input_ids': [280, 160], 'labels': [-100, 160], 'token_type_ids': [0, 0]}",
    '{"id": 7, "text": "你", "input_ids": [280]}\n{"id": 8, "text": "", "input_ids": [160]}',
    '{"tokens":[280,160]}',
    '{"count": 2, "max_model_len": 512, "tokens": [280, 160], "token_strs": null}',
    "llama_model_load: vocab only\n   280 -> '\ufffd'\n   160 -> '\ufffd'\nTotal number of "
    "tokens: 2",
    "[None, {280: Logprob(logprob=-0.1, rank=1, decoded_token=None)}, {160: Logprob(logprob=-0.1, "
    "decoded_token='')}]",
    '[{"280": {"logprob": -0.1, "decoded_token": ""}, "9": {"logprob": -3.0}}, {"160": '
    '{"logprob": -0.1}}]',
    "CompletionOutput(index=0, text='你', token_ids=(280, 160), cumulative_logprob=-0.2, "
    "logprobs=[{280: Logprob(logprob=-0.1, decoded_token='')}, {160: Logprob(logprob=-0.1, "
    "decoded_token='你')}], finish_reason=length)",
    '{"meta_info": {"output_token_logprobs": [[-0.1, 280, null], [-0.2, 160, null]]}}',
    json.dumps(
        [logprob("\ufffd", [239, 191, 189], id=280), logprob("\ufffd", [239, 191, 189], id=160)]
    ),
]


@pytest.mark.parametrize("paste", SPELLED + NUMBERED)
def test_decode(sample, paste):
    decoded = vocabdump.decode(sample, paste)
    assert decoded.ids == [280, 160]
    assert not [note for note in decoded.notes if "warning" in note]


@pytest.mark.parametrize("paste", SPELLED)
def test_ungarble(paste):
    result = vocabdump.ungarble(paste)
    assert result.text == "你"
    assert "gone" not in str(result.notes)


@pytest.mark.parametrize("paste", NUMBERED)
def test_ungarble_does_not_ask_for_ids_that_it_was_given(cli, paste):
    assert "get the token ids" not in cli("ungarble", stdin=paste).err


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(
            (name, "你")
            for name in ["arrow.txt", "tokenize.json", "tokenize-pieces.json", "labelled-ids.txt"]
        ),
        ("escaped-list.txt", "你"),
        ("two-rows.jsonl", "你好"),
        ("vllm-none.txt", "你好"),
        ("logprob-id.json", None),
    ],
)
def test_reported_pastes_with_a_vocabulary(real, name, text):
    decoded = vocabdump.decode(real("qwen2.5"), (PASTED / name).read_text(encoding="utf-8"))
    assert decoded.text == text
    assert text or decoded.ids == [231]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("escaped-list.txt", "你", "bytes"),
        ("logprob-bytes.json", "🐟", "bytes"),
        ("labelled-keys.txt", " 苹果", '"pieces:"'),
        ("merges-lines.txt", " да\nне\nто", "merges.txt"),
        ("vocab-lines.txt", "да\nне\nто", "vocab.json"),
        ("clip-keys.txt", "blue fish 🐟 ", "keys"),
        ("unk-byte.txt", "A small boat", "tokenizer.ggml.model"),
    ],
)
def test_reported_pastes_without_one(cli, name, text, said):
    result = cli("ungarble", "-f", "json", stdin=(PASTED / name).read_bytes())
    assert result.json()["text"] == text
    assert said in result.err
    assert "gone" not in result.err


def test_the_table_of_entries_keeps_their_ids(cli):
    assert (
        cli("ungarble", stdin=(PASTED / "vocab-lines.txt").read_bytes()).out
        == '400  "да"\n401  "не"\n402  "то"\n'
    )


@pytest.mark.parametrize(
    "paste",
    [
        "[['Ġa', 'b'], ['Ġc']]",
        '["Ġa", "b"]\n["Ġc"]',
        '{"tokens": ["Ġa", "b"]}\n{"tokens": ["Ġc"]}',
        '{\n  "Ġab": 5,\n  "Ġc": 6,',
        '"Ġab": 5,\n"Ġc": 6\n}',
        "#version: 0.2\nĠa b\nĠ c",
        '"Ġa b",\n"Ġ c",',
        "Ġa b\nĠ c",
    ],
)
def test_entries_are_not_glued(paste):
    assert vocabdump.ungarble(paste).text == " ab\n c"


@given(st.lists(st.lists(st.integers(0, 464), min_size=3, max_size=3), min_size=2, max_size=4))
def test_no_row_is_dropped(sample, rows):
    lines = "\n".join(json.dumps({"input_ids": row, "attention_mask": [1] * 3}) for row in rows)
    for paste in (repr(rows), repr(numpy.array(rows)), str(numpy.array(rows)), lines):
        decoded = vocabdump.decode(sample, paste)
        assert decoded.ids == sum(rows, [])  # noqa: RUF017
        assert f"has {len(rows)} rows" in str(decoded.notes)


def test_the_table_shows_each_row(cli):
    assert cli("decode", SAMPLE, "[[280, 160], [288]]").out.startswith('"你"\n"好"\n')


@pytest.mark.parametrize(
    ("paste", "names"),
    [
        ("INFO ids: [1, 2]", ["INFO ids:"]),
        ("{'input_ids': [1], 'attention_mask': [1], 'labels': [2]}", ["attention_mask", "labels"]),
        (json.dumps(reply(*LOST)), ["top_logprobs", "usage"]),
        ("[1, 2]\nlength: 2", ["length: 2"]),
        ("tokens: Ġthe", ["tokens:"]),
    ],
)
def test_what_is_skipped_is_named(sample, paste, names):
    notes = str(vocabdump.decode(sample, paste).notes)
    assert all(f'"{name}"' in notes for name in names)


@pytest.mark.parametrize(
    "paste",
    [
        "ids: [1, 2, x]",
        "[1, 2] 3 x",
        "[1, 2]\nthen 3",
        "[1, None, 2]",
        "[1, 2, x] [3, 4]",
        "[1, 2)",
        "1, 2]",
        "[[1, 2], [3, 4]",
        '{"input_ids": [1]}\n{"input_ids": [2',
        '{"input_ids": [1]}\n{"text": "a"}',
        '{"prompt_tokens": 3, "total_tokens": 5}',
        '[{"token": "a", "logprob": 0}, {"logprob": 0}]',
        '[{"token": "a", "bytes": [300]}]',
        "1 -> 'a'\n2 -> 'b",
        "1 -> 'a'\n2 ->",
        "[" * 5000 + "]" * 5000,
    ],
)
def test_what_might_be_tokens_and_cannot_be_read_is_an_error(cli, paste):
    cli("decode", SAMPLE, stdin=paste).assert_error("accepted:")


def test_an_id_that_contradicts_its_token_is_refused(sample):
    paste = '{"id": 97, "token": "b", "bytes": [98], "logprob": 0}'
    with pytest.raises(vocabdump.VocabdumpError, match=r'shows "b" for id 97.*read_as'):
        vocabdump.decode(sample, paste)
    assert vocabdump.decode(sample, paste, read_as="ids").text == "a"


def test_text_that_happens_to_be_a_key_is_text(sample):
    paste = json.dumps([logprob(text, list(text.encode())) for text in ("a", "ä½", "b")])
    assert vocabdump.decode(sample, paste).text == "aä½b"


def test_an_empty_token_is_refused(sample):
    with pytest.raises(vocabdump.VocabdumpError, match="empty token"):
        vocabdump.decode(sample, json.dumps([logprob("a", None), logprob("", None)]))


@pytest.mark.parametrize(
    "paste",
    [
        "[228, 189, 160]",
        "228 189 160",
        "bytes: [[228, 189], [160]]",
        "[0xe4, 0xbd, 0xa0]",
        "e4 bd a0",
    ],
)
def test_lists_of_bytes(sample, paste):
    assert vocabdump.ungarble(paste, read_as="bytes").text == "你"
    assert vocabdump.decode(sample, paste, read_as="bytes").text == "你"


def test_numbers_are_hex_only_in_bare_pairs(cli):
    assert [vocabdump.ungarble(paste, read_as="bytes").text for paste in ("41 42", "[41, 42]")] == [
        "AB",
        ")*",
    ]
    cli("ungarble", "[1, 256]", "--as", "bytes").assert_error("256 is not a byte")


def test_llama_tokenize_prints_raw_bytes(cli):
    lines = b"   280 -> '\xe4\xbd'\n   160 -> '\xa0'\n    39 -> '\x27'\n    10 -> '\n'\n"
    for command in (["decode", SAMPLE], ["ungarble"]):
        result = cli(*command, "-f", "json", stdin=lines)
        assert result.json()["text"] == "你'\n"
        assert "warning" not in result.err


@given(
    st.lists(
        st.text("▁ab]é你", min_size=1, max_size=4).map("▁x".__add__).map(lambda key: key + "y"),
        min_size=1,
    )
)
def test_unknown_byte_markers(keys):
    def shown(character, key):
        marker = f"[UNK_BYTE_0x{character.encode().hex()}{key}]"
        return character if character.isascii() else "\ufffd" if character == "é" else marker

    paste = "".join(shown(character, key) for key in keys for character in key)
    assert vocabdump.ungarble(paste).text == "".join(keys).replace("▁", " ")


@pytest.mark.parametrize(
    ("paste", "text"),
    [
        ("blue</w> fi sh</w>", "blue fish "),
        ("ðŁĲŁ</w>", "🐟 "),
        ("['thé</w>']", "thé "),
        ("<w>a</w>", "<w>a</w>"),
    ],
)
def test_word_ends(paste, text):
    assert vocabdump.ungarble(paste).text == text
