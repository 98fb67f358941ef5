"""A model of only the keys that a text can use gives the ids of the whole model."""

import json

import pytest
from hypothesis import given, settings, strategies as st

import vocabdump
from tests.support import (
    SAMPLE,
    TEXTS,
    added,
    encoded,
    expected,
    reference,
    write_bare,
    write_byte_level,
    write_json,
    write_tokenizer,
)
from vocabdump.encoders.choose import encoder_for
from vocabdump.encoders.short_texts import can_shrink, encode_short

SHORT = st.lists(
    TEXTS | st.sampled_from(["<|im_start|>", "<think>", "<s>", "a <mask>"]), max_size=3
)


@pytest.fixture(
    scope="module", params=["sample", "whole-words", "byte-fallback", "unknown", "bare"]
)
def small(request, tmp_path_factory):
    """A vocabulary, and the same one as tokenizers runs it."""
    folder = tmp_path_factory.mktemp("short")
    path = SAMPLE / "tokenizer.json"
    if request.param == "bare":
        vocab = vocabdump.load(write_bare(folder), split="qwen2")
        return vocab, encoder_for(vocab).encode_all
    if request.param == "whole-words":
        document = json.loads(path.read_bytes())
        document["model"]["ignore_merges"] = True
        del document["model"]["merges"][100:]
        path = write_json(folder / "tokenizer.json", document)
    elif request.param != "sample":
        path = write_metaspace(folder, byte_fallback=request.param == "byte-fallback")
    tokenizer = reference(path)
    return vocabdump.load(path), lambda texts: expected(tokenizer, texts)


def write_metaspace(folder, byte_fallback):
    merges = [["▁", "▁"], ["▁", "a"], ["T", "h"], ["Th", "e"], ["▁", "The"], ["你", "好"]]
    keys = ["<unk>", "<s>", *"▁aThe你好", *map("".join, merges)]
    if byte_fallback:
        keys += [f"<0x{byte:02X}>" for byte in range(256)]
    steps = [
        {"type": "Prepend", "prepend": "▁"},
        {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
    ]
    return write_tokenizer(
        folder,
        keys,
        {"merges": merges, "unk_token": "<unk>", "fuse_unk": True, "byte_fallback": byte_fallback},
        normalizer={"type": "Sequence", "normalizers": steps},
        added_tokens=[added(1, "<s>"), added(len(keys), "<mask>", lstrip=True)],
    )


@settings(max_examples=40)
@given(SHORT.map("".join))
def test_the_ids_are_those_of_the_whole_model(small, text):
    vocab, encode_whole = small
    assert can_shrink(vocab)
    assert encode_short(vocab, [text]) == encode_whole([text])


@pytest.mark.parametrize("name", ["qwen2.5", "llama3.1", "glm-5.2", "mistral-v0.1", "deepseek-v3"])
def test_real_vocabularies(real, corpus, real_texts, name):
    texts = [text[:40] for text in real_texts[:60]]
    assert can_shrink(real(name))
    whole = reference(corpus / name / "tokenizer.json")
    assert encode_short(real(name), texts) == expected(whole, texts)


def test_keys_with_a_suffix_need_the_whole_model(tmp_path):
    path = write_tokenizer(tmp_path, ["a", "a</w>"], {"end_of_word_suffix": "</w>"})
    assert not can_shrink(vocabdump.load(path))


def test_a_loop_of_calls_loads_the_whole_model(tmp_path):
    from vocabdump.encoders import choose

    vocab = vocabdump.load(write_byte_level(tmp_path, [f"w{id}" for id in range(11_000)]))
    assert vocabdump.encode(vocab, "a").ids == [97]
    assert vocab not in choose._encoders
    assert encoded(vocab, ["a"] * 10) == [[97]] * 10
    assert vocab in choose._encoders
