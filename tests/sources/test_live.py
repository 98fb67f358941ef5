import pytest
import tokenizers

import vocabdump
from tests.support import NIHAO, SAMPLE, reference


def test_a_tokenizers_object(sample):
    path = str(SAMPLE / "tokenizer.json")
    for tokenizer in (tokenizers.Tokenizer.from_file(path), reference(path)):
        vocab = vocabdump.load(tokenizer)
        assert list(vocab) == list(sample)
        assert vocabdump.encode(vocab, "你好").ids == [NIHAO]


def test_a_transformers_object_with_a_token_added_in_memory(sample):
    tokenizer = pytest.importorskip("transformers").AutoTokenizer.from_pretrained(SAMPLE)
    tokenizer.add_tokens(["café"])
    vocab = vocabdump.load(tokenizer)
    assert list(vocab) == [*sample, vocabdump.Token(465, "café", "café".encode(), added=True)]
    assert "eos" in vocabdump.special(vocab).tokens[2].roles


def test_any_other_object_is_refused():
    with pytest.raises(vocabdump.VocabdumpError, match="from this int"):
        vocabdump.load(7)
