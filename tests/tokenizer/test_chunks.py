"""A text that is encoded in chunks gets the ids of encoding it whole."""

import pytest
from hypothesis import given, settings, strategies as st

import vocabdump
from tests.support import (
    BITS,
    BYTE_LEVEL,
    ROOT,
    SAMPLE,
    added,
    train_sentencepiece,
    write_byte_level,
    write_ranks,
    write_tokenizer,
)
from vocabdump.tokenizer.chunks import Cutter
from vocabdump.tokenizer.run import encoder_for

WORDS = (ROOT / "samples" / "text.txt").read_text(encoding="utf-8").split()
PARTS = st.sampled_from(
    [*BITS, "<think>", "<|im_end|>", "<user>", "ab ab", " ab", "a b!"]
) | st.sampled_from(WORDS)
LONG_TEXTS = st.tuples(
    st.lists(PARTS, min_size=1, max_size=40), st.sampled_from(["", " ", "\n"])
).map(lambda drawn: (drawn[1].join(drawn[0]) * 600)[:600])
LETTERS = sorted(set("".join(WORDS)) | set("ab!"))


def across_words(folder):
    """Merges that span words, so that in `ab ab ab` each cut depends on the very start."""
    merges = {"merges": ["a b", "Ġ ab", "Ġab Ġab"]}
    no_split = BYTE_LEVEL | {"use_regex": False}
    return write_byte_level(
        folder,
        ["ab", " ab", " ab ab"],
        merges,
        pre_tokenizer=no_split,
        added_tokens=[added(259, "a b!", lstrip=True)],
    )


def word_pieces(folder):
    keys = ["[UNK]", "the", "ab", *LETTERS, *(f"##{letter}" for letter in LETTERS[::2])]
    model = {
        "type": "WordPiece",
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 99,
    }
    return write_tokenizer(folder, keys, model, pre_tokenizer={"type": "BertPreTokenizer"})


def word_ends(folder):
    keys = [*LETTERS, *(f"{letter}</w>" for letter in LETTERS), "ab</w>"]
    return write_tokenizer(
        folder,
        keys,
        {"end_of_word_suffix": "</w>", "merges": ["a b</w>"]},
        pre_tokenizer={"type": "WhitespaceSplit"},
    )


MAKERS = {
    "byte-level": lambda folder: SAMPLE,
    "prefix space": lambda folder: write_byte_level(
        folder, [], pre_tokenizer=BYTE_LEVEL | {"add_prefix_space": True}
    ),
    "across words": across_words,
    "wordpiece": word_pieces,
    "word ends": word_ends,
    "ranks": lambda folder: write_ranks(
        folder / "r", [t.bytes for t in vocabdump.load(SAMPLE) if not t.added]
    ),
    "sentencepiece bpe": lambda folder: train_sentencepiece(folder, model_type="bpe"),
    "sentencepiece unigram": train_sentencepiece,
}


@pytest.fixture(scope="module", params=MAKERS)
def vocab(request, tmp_path_factory):
    path = MAKERS[request.param](tmp_path_factory.mktemp("vocab"))
    return vocabdump.load(path, split="o200k" if request.param == "ranks" else None)


def in_chunks(vocab, text, size, block):
    chunks = list(
        Cutter(vocab, size).chunks(
            text[start : start + block] for start in range(0, len(text), block)
        )
    )
    encoded = encoder_for(vocab).encode_all([chunk.text for chunk in chunks])
    return [
        id for chunk, ids in zip(chunks, encoded, strict=True) for id in ids[chunk.skip :]
    ], len(chunks)


@settings(max_examples=60)
@given(LONG_TEXTS, st.integers(5, 90), st.integers(1, 700))
def test_any_text_in_any_blocks(vocab, text, size, block):
    assert in_chunks(vocab, text, size, block)[0] == encoder_for(vocab).encode_all([text])[0]


def test_plain_text_does_get_cut(vocab):
    assert in_chunks(vocab, " ".join(WORDS), 50, 100)[1] > 5


@pytest.mark.parametrize(
    "name", ["qwen2.5", "mistral-v0.1", "mistral-spm", "t5", "mbert", "mistral-tekken"]
)
def test_real_vocabularies(real, languages, name):
    text = "".join(text[:5000] for text in languages.values())
    for shape in (text, "".join(text.split())):
        ids, chunks = in_chunks(real(name), shape, 300, 4000)
        assert ids == encoder_for(real(name)).encode_all([shape])[0]
        assert chunks > 20
