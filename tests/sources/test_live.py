import pickle

import numpy
import pytest
import tokenizers

import vocabdump
from tests.support import NIHAO, SAMPLE, all_bytes, reference, train_sentencepiece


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


@pytest.mark.parametrize("write", [bytes, vocabdump.bytes_to_key, bytes.hex])
@pytest.mark.parametrize(
    "contain",
    [
        list,
        lambda tokens: dict(enumerate(tokens)),
        lambda tokens: {token: numpy.int64(id) for id, token in reversed(list(enumerate(tokens)))},
        lambda tokens: {"vocab": dict(enumerate(tokens)), "merges": [(b"a", b"b")]},
    ],
)
def test_a_dict_or_a_list(sample, write, contain):
    ordinary = vocabdump.select(sample, ordinary=True)
    assert list(vocabdump.load(contain([write(token.bytes) for token in ordinary]))) == ordinary


def test_a_string_among_bytes_is_text():
    assert all_bytes(vocabdump.load({0: b"\xe4", 1: "Ġ你", 2: "\udce4"})) == [
        b"\xe4",
        "Ġ你".encode(),
        b"\xe4",
    ]


@pytest.mark.parametrize("source", [[], {}, [1, 2], ({0: b"a"}, []), {"a": "b"}, {0: None}])
def test_a_container_of_other_things_is_refused(source):
    with pytest.raises(TypeError, match="one dict or list"):
        vocabdump.load(source)


def test_the_advice_for_a_pickle_works(cli, sample, tmp_path):
    from tiktoken import Encoding

    ranks = {token.bytes: token.id for token in sample if not token.added}
    pattern = r" ?\p{L}++|\p{N}{1,2}+|\s+$|."
    theirs = Encoding("mine", pat_str=pattern, mergeable_ranks=ranks, special_tokens={"<|b|>": 470})
    (tmp_path / "tokenizer.pkl").write_bytes(pickle.dumps(theirs))
    result = cli("dump", tmp_path)
    result.assert_error("tokenizer.pkl", "never opened", "trust")
    names = {"vocabdump": vocabdump, "pickle": pickle, "PATH": tmp_path / "tokenizer.pkl"}
    vocab = eval(result.err.partition("in Python: ")[2], names)
    text = "<|b|>the 1010 你好世界 "
    assert vocabdump.encode(vocab, text).ids == theirs.encode(text, allowed_special="all")
    assert vocab[470].special


def test_a_sentencepiece_processor(tmp_path):
    from sentencepiece import SentencePieceProcessor

    path = train_sentencepiece(tmp_path)
    theirs = SentencePieceProcessor(str(path))
    vocab = vocabdump.load(theirs)
    assert list(vocab) == list(vocabdump.load(path))
    assert vocabdump.encode(vocab, "the <user> 饕").ids == theirs.encode("the <user> 饕")
