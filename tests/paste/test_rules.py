"""The three rules by which numbers and pieces in a paste are read."""

import json

import pytest

import vocabdump
from tests.support import PASTED, SAMPLE

PEAR = [165, 111, 111, 162, 95, 101, 289]


@pytest.mark.parametrize(
    ("paste", "ids"),
    [
        ("bytes-beside-id/paste.txt", PEAR),
        ("id-beside-key/paste.txt", [270, 275, 318, 312, 267, 313, 265, 273, 319, 314, 262, 272]),
        ("key-token/paste.json", list(range(256, 264))),
        ("whisper/out.json", PEAR),
        ("log.txt", [280, 160, 288]),
        ("typed-array.txt", [280, 160, 288]),
    ],
)
def test_reported_pastes(cli, paste, ids):
    path = PASTED / paste
    source = SAMPLE if path.parent == PASTED else path.parent
    assert cli("decode", source, "-f", "ids", stdin=path.read_bytes()).json() == ids


@pytest.mark.parametrize(
    "paste",
    [
        # One id and one piece are one token.
        "280 ä½\n160 ł\n288 å¥½",
        "ä½\t280\nł\t160\nå¥½\t288",
        "280 'ä½'\n160 'ł'\n288 'å¥½'",
        "280, b'\\xe4\\xbd'\n160, b'\\xa0'\n288, b'\\xe5\\xa5\\xbd'",
        "280 \\xe4\\xbd\n160 \\xa0\n288 好",
        "[(280, b'\\xe4\\xbd'), (160, b'\\xa0'), (288, b'\\xe5\\xa5\\xbd')]",
        "(b'\\xe4\\xbd', 280)\n(b'\\xa0', 160)\n('好', 288)",
        "[280, 160, 288]\n[b'\\xe4\\xbd', b'\\xa0', b'\\xe5\\xa5\\xbd']",
        "['ä½', 'ł', 'å¥½']\n[280, 160, 288]",
        # An id counts, whatever its text has lost.
        "token_id=280 text=''\ntoken_id=160 text='你'\ntoken_id=288 text='?'",
        "start\n[INFO] id=280 token=''\n[INFO] id=160 token='\ufffd'\n[INFO] id=288 token='好'",
        "2026-01-01 12:00:01,5 token_id: 280\nstep 1 token_id: 160\nstep 2 token_id: 288",
        '{"step": 0, "token_id": 280}\n{"step": 1, "token_id": 160}\n{"step": 2, "token_id": 288}',
        '[{"id": 280, "text": ""}, {"id": 160, "text": "\ufffd"}, {"id": 288, "text": "好"}]',
        # A number outside the list is no id.
        "(3) [280, 160, 288]",
        "Array(3) [ 280, 160, 288 ]",
        "3 [280, 160, 288]",
        "[280, 160, 288] 3",
        "3\n[280, 160, 288]",
        "[280, 160, 288] id=64",
        "request id=64\n280 160 288",
        "3 tensor([280, 160, 288])",
        "3 ['ä½', 'ł', 'å¥½']",
    ],
)
def test_each_token_is_read_once(sample, paste):
    assert vocabdump.decode(sample, paste).ids == [280, 160, 288]


@pytest.mark.parametrize(
    ("paste", "cause"),
    [
        ("280 ł\n160 ä½", "the input shows"),
        ("b'\\xe4\\xbd\\xa0' 280", "the input shows"),
        ("b'zzz' 288", "the input shows"),
        ('{"id": 280, "text": "a record of a data set"}', "the input shows"),
        ("280 ä½ 160 ł", "mixes numbers"),
        ("[280, b'\\xe4\\xbd', 160, b'\\xa0']", "mixes numbers"),
        ("[280, 160]\n['ä½', 'ł', 'å¥½']", "mixes numbers"),
        ("1 2\n[280, 160]", "1 2"),
    ],
)
def test_what_does_not_fit_together_is_refused(cli, paste, cause):
    cli("decode", SAMPLE, stdin=paste).assert_error(cause)


def test_an_object_of_integers_is_a_vocabulary(cli):
    paste = (PASTED / "key-token" / "paste.json").read_text("utf-8")
    assert vocabdump.ungarble(paste).text.split("\n") == list(json.loads(paste))


def test_a_whole_vocab_json(cli, corpus):
    paste = (corpus / "gpt2" / "vocab.json").read_bytes()
    assert len(cli("decode", corpus / "gpt2", "-f", "ids", stdin=paste).json()) == 50257


def test_raw_bytes_beside_an_id(cli):
    paste = b'[{"text": "\xe4\xbd", "id": 280}, {"text": "\xa0", "id": 160}]'
    assert cli("decode", SAMPLE, "-f", "ids", stdin=paste).json() == [280, 160]


@pytest.mark.parametrize("text", ["3 'cats'", "I have 2 'cats'", "user id=5 said so", "page 3"])
def test_prose_with_a_number_is_left_alone(text):
    assert vocabdump.ungarble(text).text == text
