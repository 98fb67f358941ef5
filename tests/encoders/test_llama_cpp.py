"""The split of a GGUF file is that of llama.cpp, at the commit that the table follows."""

import json

import pytest

import vocabdump
from tests.support import write_bare, write_gguf
from vocabdump.encoders.choose import encode_once
from vocabdump.encoders.tokenizers import split_pieces

REFUSED = {"afmoe", "kimi-k2", "superbpe"}


def test_every_pre_tokenizer_gives_the_ids_of_llama_cpp_or_is_refused(answers, corpus, tmp_path):
    recorded = answers("llama-cpp-pre.json")
    model = json.loads((corpus / "deepseek-v3" / "tokenizer.json").read_bytes())["model"]
    keys = [*sorted(model["vocab"], key=model["vocab"].get), "<mask>"]
    types = [3, 3, 3, *[1] * (len(keys) - 4), 3]
    merges = [merge if isinstance(merge, str) else " ".join(merge) for merge in model["merges"]]
    path = write_gguf(
        tmp_path / "m", "gpt2", keys, types, more=lambda w: w.add_token_merges(merges)
    )
    vocab = vocabdump.load(path)
    source = vocab.rule_source
    refused = set()
    for group in recorded["answers"]:
        for name in group["pre"]:
            rules = source._replace(settings=source.settings | {"pre": name.encode()})
            with_pre = vocab.with_rules(rules)
            if with_pre.rules.refusal:
                refused.add(name)
                continue
            with_pre.rules.read_merges = lambda: vocab.rules.merges  # they are read only once
            assert encode_once(with_pre, recorded["texts"]) == group["ids"], name
    assert refused == REFUSED


@pytest.mark.parametrize("pre", ["gpt-4o", "llama4", "tekken", "pixtral"])
def test_combining_marks_stay_with_their_letters(tmp_path, pre):
    vocab = vocabdump.load(write_bare(tmp_path), split=pre)
    assert split_pieces(vocab.rules, "नाव सुबह") == ["नाव".encode(), " सुबह".encode()]


def test_digits_are_grouped_from_the_right(tmp_path):
    vocab = vocabdump.load(write_bare(tmp_path), split="tiny_aya")
    assert split_pieces(vocab.rules, "1234abc") == [b"1", b"234", b"abc"]


def test_the_tokens_of_fill_in_the_middle_stop_generation(tmp_path):
    keys = ["a", "<|fim_pad|>", "<|repo_name|>", "<|fim_prefix|>", "<sep>"]
    path = write_gguf(
        tmp_path / "m.gguf",
        "llama",
        keys,
        more=lambda writer: writer.add_uint32("tokenizer.ggml.fim_sep_token_id", 4),
    )
    assert vocabdump.special(vocabdump.load(path)).stops_by_name == [1, 2, 4]
