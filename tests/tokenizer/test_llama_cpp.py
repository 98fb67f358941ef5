"""The split of a GGUF file is that of llama.cpp, at the commit that the table follows."""

import json

import pytest

import vocabdump
from tests.support import encoded, pieces, write_gguf

REFUSED = {"afmoe", "kimi-k2", "superbpe"}


def test_every_pre_tokenizer_gives_the_ids_of_llama_cpp_or_is_refused(answers, corpus, tmp_path):
    recorded = answers("llama-cpp-pre.json")
    model = json.loads((corpus / "deepseek-v3" / "tokenizer.json").read_bytes())["model"]
    keys = [*sorted(model["vocab"], key=model["vocab"].get), "<mask>"]
    # Only tokens that occur in the texts can be used. A file with those alone is quick to read.
    joined = vocabdump.bytes_to_key(" ".join(recorded["texts"]).encode())
    controls = {0, 1, 2, len(keys) - 1}
    ids = [id for id, key in enumerate(keys) if id in controls or key in joined]
    types = [3 if id in controls else 1 for id in ids]
    merges = [merge if isinstance(merge, str) else " ".join(merge) for merge in model["merges"]]
    merges = [merge for merge in merges if merge.replace(" ", "") in joined]

    def encoded_with(pre):
        def more(writer):
            writer.add_token_merges(merges)
            writer.add_tokenizer_pre(pre)

        path = write_gguf(tmp_path / pre, "gpt2", [keys[id] for id in ids], types, more=more)
        rows = encoded(vocabdump.load(path), recorded["texts"])
        return [[ids[place] for place in row] for row in rows]

    for group in recorded["answers"]:
        for name in group["pre"]:
            if name in REFUSED:
                with pytest.raises(vocabdump.NoEncoderError, match=name):
                    encoded_with(name)
            else:
                assert encoded_with(name) == group["ids"], name


@pytest.mark.parametrize("pre", ["gpt-4o", "llama4", "tekken", "pixtral"])
def test_combining_marks_stay_with_their_letters(tmp_path, pre):
    assert pieces(tmp_path / "a.tiktoken", "नाव सुबह", split=pre) == ["नाव", " सुबह"]


def test_digits_are_grouped_from_the_right(tmp_path):
    keys = [*"1234", "12", "123", "34", "234"]
    merges = ["1 2", "12 3", "3 4", "2 34"]
    path = write_gguf(tmp_path / "m", "gpt2", keys, more=lambda w: w.add_token_merges(merges))
    vocab = vocabdump.load(path, split="tiny_aya")
    assert [token.text for token in vocabdump.encode(vocab, "1234").tokens] == ["1", "234"]


def test_the_tokens_of_fill_in_the_middle_stop_generation(tmp_path):
    keys = ["a", "<|fim_pad|>", "<|repo_name|>", "<|fim_prefix|>", "<sep>"]
    path = write_gguf(
        tmp_path / "m.gguf",
        "llama",
        keys,
        more=lambda writer: writer.add_uint32("tokenizer.ggml.fim_sep_token_id", 4),
    )
    assert vocabdump.special(vocabdump.load(path)).stops_by_name == [1, 2, 4]
