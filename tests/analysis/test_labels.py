"""Labels for any ids, and the offsets of a decoded text."""

import pickle

import numpy
import pytest
from hypothesis import given, strategies as st

import vocabdump
from tests.support import ALL_BYTES, NEW_TOKENIZERS, SAMPLE, TEXTS, of_bytes, reference


def test_labels_have_the_shape_of_the_ids(sample):
    assert vocabdump.labels(sample, 300) == vocabdump.labels(sample, numpy.int32(300)) == "你好"
    assert vocabdump.labels(sample, [280, 160]) == ["\\xe4\\xbd", "\\xa0"]
    assert vocabdump.labels(sample, [[], (97, numpy.int8(10))]) == [[], ["a", "\\n"]]
    grid = numpy.arange(464).reshape(2, 58, 4)
    displays = numpy.array([token.display for token in sample][:464]).reshape(grid.shape)
    assert vocabdump.labels(sample, grid) == displays.tolist()


def test_no_integer_is_refused(sample):
    labels = vocabdump.labels(sample, [-1, 500, 512, 10**30, 97])
    assert labels == ["(label -1)", "(padding 500)", "(no token 512)", f"(no token {10**30})", "a"]
    assert labels[:2] == vocabdump.decode(sample, [-1, 500]).labels


@pytest.mark.parametrize("ids", ["1", [1.0], [True], None, numpy.zeros(2), {1: 2}])
def test_anything_else_is(sample, ids):
    with pytest.raises(TypeError, match="`ids` takes"):
        vocabdump.labels(sample, ids)


def test_a_batch_is_sent_to_labels(sample):
    with pytest.raises(TypeError, match="`labels`"):
        vocabdump.decode(sample, numpy.ones((2, 5), int))


@given(TEXTS)
def test_offsets_are_those_of_tiktoken(sample, text):
    from tiktoken import Encoding

    ranks = {token.bytes: token.id for token in sample if not token.added}
    theirs = Encoding("tiny", pat_str=r"(?s).+", mergeable_ranks=ranks, special_tokens={})
    ids = theirs.encode_ordinary(text)
    starts = [start for start, _ in vocabdump.decode(sample, ids).offsets]
    assert starts == theirs.decode_with_offsets(ids)[1]


@pytest.mark.skipif(NEW_TOKENIZERS, reason="tokenizers 1.x has no offsets")
@given(TEXTS)
def test_offsets_are_those_of_tokenizers(sample, text):
    text = vocabdump.encode(sample, text).text
    theirs = reference(SAMPLE / "tokenizer.json").encode(text, add_special_tokens=False)
    assert vocabdump.encode(sample, text).offsets == theirs.offsets


def test_offsets_count_each_replacement_as_python_does(tmp_path):
    vocab = of_bytes(tmp_path, ALL_BYTES)

    @given(
        st.lists(st.sampled_from(b"a\x80\x90\xa0\xbf\xc0\xc2\xe0\xe4\xed\xf0\xf4\xff"), min_size=1)
    )
    def check(data):
        stops = [len(bytes(data[:end]).decode(errors="replace")) for end in range(1, len(data) + 1)]
        assert vocabdump.decode(vocab, data).offsets == [(stop - 1, stop) for stop in stops]

    check()


def test_a_changed_text_has_no_offsets(sample):
    result = vocabdump.encode(sample, "e\u0301")
    with pytest.raises(vocabdump.VocabdumpError, match="not exactly the input"):
        result.offsets  # noqa: B018
    assert vocabdump.decode(sample, result.ids).offsets == [(0, 1), (0, 1)]


def test_a_result_is_pickled_without_its_vocabulary(sample):
    result = vocabdump.decode(sample, [300, -100])
    stored = pickle.dumps(result)
    assert len(stored) < 2000
    assert (pickle.loads(stored), pickle.loads(stored).labels) == (result, result.labels)


def test_ids_without_a_token_get_a_note(cli, sample):
    assert (sample.embedding_rows, vocabdump.load(["a"]).embedding_rows) == (512, None)
    assert "465; it is a padding row" in cli("dump", SAMPLE, "--ids", "460-470").err
    assert "no token" not in cli("dump", SAMPLE, "--ids", "460-464").err
