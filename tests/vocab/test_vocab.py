import pytest

import vocabdump
from tests.support import ENDOFTEXT, IM_END, IM_START, NIHAO, SAMPLE, ids, reference


def test_a_token_has_the_record_as_attributes(sample):
    assert sample[NIHAO].to_dict() == {
        "id": NIHAO,
        "token": "ä½łå¥½",
        "text": "你好",
        "display": "你好",
        "hex": "e4bda0e5a5bd",
        "utf8": "valid",
        "added": False,
        "special": False,
        "kind": "normal",
    }
    assert sample[NIHAO].length == 6
    assert sample[NIHAO].script == "Han"
    assert sample[NIHAO].score is None


def test_every_token_is_what_tokenizers_decodes(sample):
    tokenizer = reference(SAMPLE / "tokenizer.json")
    assert ids(sample) == list(range(tokenizer.get_vocab_size()))
    for token in sample:
        assert token.bytes.decode(errors="replace") == tokenizer.decode(
            [token.id], skip_special_tokens=False
        )
        assert token.token == tokenizer.id_to_token(token.id)


@pytest.mark.parametrize("id", [-1, 465, "no such text", 1.0, None])
def test_an_unknown_id_is_a_key_error_too(sample, id):
    assert id not in sample
    with pytest.raises(KeyError, match="has no id") as raised:
        sample[id]
    assert isinstance(raised.value, vocabdump.VocabdumpError)


def test_filters_combine(sample):
    assert ids(vocabdump.select(sample, special=True)) == [ENDOFTEXT, IM_START, IM_END]
    assert ids(vocabdump.select(sample, added=True, ids="1-460，464")) == [460, 464]
    assert ids(vocabdump.select(sample, undecodable=True, ids=[65, 200, 300])) == [200]
    assert ids(vocabdump.select(sample, ids="464-4000000000")) == [464]


@pytest.mark.parametrize("spec", ["", "5-2", "a", "1,,2", "-1"])
def test_bad_id_ranges_are_refused(sample, spec):
    with pytest.raises(vocabdump.VocabdumpError, match="100-200,305"):
        vocabdump.select(sample, ids=spec)


def test_a_token_is_in_its_own_vocabulary_only(sample):
    assert sample[NIHAO] in sample
    assert vocabdump.Token(NIHAO, "x", b"x") not in sample
    assert vocabdump.Token(9999, "x", b"x") not in sample
