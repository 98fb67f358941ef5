import base64

import pytest

import vocabdump
from tests.support import ALL_BYTES, editing, write_json


@pytest.fixture
def tekken(tmp_path):
    entries = [
        {"rank": rank, "token_bytes": base64.b64encode(data).decode(), "token_str": None}
        for rank, data in enumerate([*ALL_BYTES, b"kept", b"cut"])
    ]
    config = {"default_vocab_size": 287, "default_num_special_tokens": 30, "version": "v3"}
    return write_json(tmp_path / "any.json", {"config": config, "vocab": entries})


def test_ids_are_offset_and_the_list_is_cut(tekken):
    vocab = vocabdump.load(tekken)
    assert len(vocab) == 287
    assert [vocab[id].text for id in (2, 19, 20, 95, 286)] == [
        "</s>",
        "[TOOL_CONTENT]",
        "<SPECIAL_20>",
        "A",
        "kept",
    ]
    assert [token.special for token in vocab] == [True] * 30 + [False] * 257


def test_a_newer_file_lists_its_special_tokens(tekken, cli):
    with editing(tekken) as document:
        document["config"]["version"] = "v13"
    cli("dump", tekken).assert_error("special_tokens")
    with editing(tekken) as document:
        document["special_tokens"] = [{"rank": 1, "token_str": "[THINK]", "is_control": False}]
    assert [(token.text, token.special) for token in list(vocabdump.load(tekken))[:2]] == [
        ("<SPECIAL_0>", True),
        ("[THINK]", True),
    ]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda document: document["vocab"].pop(5), "needs 257 tokens"),
        (lambda document: document["vocab"][5].update(token_bytes="*"), "entry 5"),
        (
            lambda document: document["config"].update(
                default_num_special_tokens=10**9, default_vocab_size=10**10
            ),
            "limit",
        ),
    ],
)
def test_damage_is_refused(tekken, cli, damage, cause):
    with editing(tekken) as document:
        damage(document)
    cli("dump", tekken).assert_error(tekken, cause)
