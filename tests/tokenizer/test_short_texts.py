"""The first short texts are encoded with a part of a large model. The outcome is the same."""

import json
from unittest import mock

import pytest
from hypothesis import given, settings, strategies as st

import vocabdump
from tests.support import (
    NEW_TOKENIZERS,
    SAMPLE,
    TEXTS,
    added,
    editing,
    encoded,
    expected,
    reference,
    write_bare,
    write_json,
    write_tokenizer,
)
from vocabdump.tokenizer import run

SHORT = st.lists(
    TEXTS | st.sampled_from(["<|im_start|>", "<think>", "<s>", "a <mask>"]), max_size=3
)
FILLER = [f"filler{number}" for number in range(11_000)]  # a small model is always loaded whole


def enlarged_sample():
    document = json.loads((SAMPLE / "tokenizer.json").read_bytes())
    keys = document["model"]["vocab"]
    keys.update({key: id for id, key in enumerate(FILLER, len(keys))})
    for token in document["added_tokens"]:
        token["id"] += len(FILLER)
    return document


def write_metaspace(folder, byte_fallback):
    merges = [["▁", "▁"], ["▁", "a"], ["T", "h"], ["Th", "e"], ["▁", "The"], ["你", "好"]]
    keys = ["<unk>", "<s>", *"▁aThe你好", *map("".join, merges), *FILLER]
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


@pytest.fixture(
    scope="module", params=["sample", "whole-words", "byte-fallback", "unknown", "bare"]
)
def large(request, tmp_path_factory):
    """A way to load a vocabulary afresh, and the same one as tokenizers runs it."""
    folder = tmp_path_factory.mktemp("short")
    document = enlarged_sample()
    if request.param == "whole-words":
        document["model"]["ignore_merges"] = True
        del document["model"]["merges"][100:]
    if request.param == "bare":
        document["added_tokens"] = []
        write_json(write_bare(folder) / "vocab.json", document["model"]["vocab"])
        whole = reference(write_json(folder / "whole.json", document))
        return lambda: vocabdump.load(folder / "vocab.json", split="qwen2"), whole
    if request.param in ("byte-fallback", "unknown"):
        path = write_metaspace(folder, byte_fallback=request.param == "byte-fallback")
    else:
        path = write_json(folder / "tokenizer.json", document)
    return lambda: vocabdump.load(path), reference(path)


def encoded_by_a_part(vocab, texts):
    """Encode, and make sure that the short path ran and the whole model was not loaded."""
    with (
        mock.patch.object(run, "encode_short", wraps=run.encode_short) as short,
        mock.patch.object(run, "encoder_for", side_effect=AssertionError("it was loaded whole")),
    ):
        ids = encoded(vocab, texts)
    assert short.call_count == len(texts)
    return ids


@settings(max_examples=25)
@given(SHORT.map("".join))
def test_the_ids_are_those_of_the_whole_model(large, text):
    load, whole = large
    assert encoded_by_a_part(load(), [text]) == expected(whole, [text])


@pytest.mark.parametrize("name", ["qwen2.5", "llama3.1", "glm-5.2", "mistral-v0.1", "deepseek-v3"])
def test_real_vocabularies(corpus, real_texts, name):
    texts = ["".join(text[:30] for text in real_texts[:60])]
    whole = reference(corpus / name / "tokenizer.json")
    assert encoded_by_a_part(vocabdump.load(corpus / name), texts) == expected(whole, texts)


def outcome(vocab):
    try:
        return vocabdump.encode(vocab, "hello").ids
    except vocabdump.NoEncoderError as error:
        return str(error)


@pytest.mark.parametrize(
    ("merge", "is_refused"),
    [
        ("z no-such-key", True),
        ("q z", True),  # their result is no key
        ("q z x", True),
        (["q", "z", "x"], True),
        (["h", "e"], not NEW_TOKENIZERS),  # the others are strings
    ],
)
def test_every_call_has_the_same_outcome(tmp_path, merge, is_refused):
    path = write_json(tmp_path / "tokenizer.json", enlarged_sample())
    with editing(path) as document:
        document["model"]["merges"].append(merge)
    vocab = vocabdump.load(path)
    first, *later = (outcome(vocab) for _ in range(10))
    assert later == [first] * 9
    assert isinstance(first, str) == is_refused
