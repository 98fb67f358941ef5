"""The id map, draft models and extensions."""

import json
import shutil
from itertools import permutations

import gguf
import pytest

import vocabdump
from tests.support import (
    CASES,
    SAMPLE,
    added,
    editing,
    expected,
    reference,
    write_gguf,
    write_tokenizer,
)

DIFF = CASES / "diff"
SOUND = CASES / "properties" / "sound"
AFTER_SPACE = DIFF / "added-after-space"


def id_map(a, b):
    return {one.id: other.id for one, other in vocabdump.diff(a, b, quick=True).shared_tokens()}


def produced(vocab, texts):
    """Find the texts that tokenizers encodes as one token, after a character that it lacks."""
    start, *encoded = expected(
        reference(vocab.files[0]), ["\U0010fffd" + text for text in ["", *texts]]
    )
    rests = [ids[len(start) :] if ids[: len(start)] == start else [] for ids in encoded]
    return {
        text: ids[0]
        for text, ids in zip(texts, rests, strict=True)
        if len(ids) == 1 and vocab[ids[0]].text == text
    }


@pytest.mark.parametrize("names", list(permutations(["llama3.1", "mistral-v0.1", "gpt2"], 2)))
def test_each_pair_has_the_ids_that_the_tokenizers_produce(real, names):
    a, b = map(real, names)
    texts = sorted({token.text for token in a if token.text} & {token.text for token in b})
    ours, theirs = produced(a, texts), produced(b, texts)
    pairs = id_map(a, b)
    in_both = ours.keys() & theirs.keys()
    assert len(in_both) > 10_000
    assert [text for text in in_both if pairs.get(ours[text]) != theirs[text]] == []


def test_byte_pieces_are_paired_with_each_other(tmp_path):
    def load(name, keys):
        decoder = {"type": "Sequence", "decoders": [{"type": "ByteFallback"}]}
        return vocabdump.load(
            write_tokenizer(tmp_path / name, keys, {"byte_fallback": True}, decoder=decoder)
        )

    a = load("a", ["<0x2E>", ".", "<0x2C>"])
    b = load("b", [".", "<0x2E>", "<0x2C>", ","])
    assert id_map(a, b) == {0: 1, 1: 0, 2: 2}
    result = vocabdump.diff(a, b, quick=True)
    assert (result.same, result.moved, result.only_b, result.first_difference) == (1, 2, 1, 0)


def draft(cli, target, other):
    result = cli("diff", target, other, "--draft", "-f", "json")
    refusing = [engine for engine, reason in result.json()["draft"].items() if reason]
    assert result.status == bool(refusing)
    return refusing


def test_the_rows_of_the_embedding(cli):
    pair = DIFF / "draft-size" / "target", DIFF / "draft-size" / "draft"
    strict = cli("diff", *pair, "--strict", "-f", "json")
    assert strict.status == 1
    assert strict.json()["rules"] == [{"what": "embedding_rows", "a": "512 rows", "b": "384 rows"}]
    assert draft(cli, *pair) == ["vllm", "sglang"]
    assert cli("diff", *reversed(pair), "--extension").status == 0
    assert cli("diff", *pair, "--extension").status == 1
    assert (
        "embedding_rows" in cli("diff", *pair, "--no-sidecars", "-f", "json").json()["not_compared"]
    )


def test_what_each_engine_accepts(cli, folder):
    assert draft(cli, SAMPLE, folder) == []
    with editing(folder / "tokenizer.json") as document:
        document["added_tokens"].append(added(465, "<new>"))
    assert draft(cli, SAMPLE, folder) == ["llama.cpp"]
    result = cli("diff", SAMPLE, folder, "--draft", "-q")
    assert 'id 465 is "[PAD465]" in the target' in result.out
    assert "mean different things" in result.err

    shutil.copy(SAMPLE / "tokenizer.json", folder)
    with editing(folder / "config.json") as config:
        config["vocab_size"] += 129
    assert draft(cli, SAMPLE, folder) == ["llama.cpp", "vllm", "sglang"]
    (folder / "config.json").unlink()
    report = cli("diff", SAMPLE, folder, "--draft")
    assert (report.status, report.out.count("unknown, because")) == (1, 3)
    assert "not accepted" not in report.out
    assert "vLLM 0.36" in report.out


@pytest.mark.parametrize(
    ("target", "other", "refusing"),
    [
        (DIFF / "draft-template", DIFF / "draft-bytelevel", ["llama.cpp"]),
        (DIFF / "draft-nobos", DIFF / "draft-bytelevel", []),
        (DIFF / "draft-unpadded", SAMPLE, ["vllm"]),
    ],
)
def test_the_settings_that_the_engines_prefer(cli, target, other, refusing):
    assert draft(cli, target, other) == refusing


@pytest.mark.parametrize("adds_bos", [False, True])
def test_without_a_post_processor_the_config_says_whether_a_bos_is_added(cli, folder, adds_bos):
    with editing(folder / "tokenizer_config.json") as config:
        config.update(bos_token="<|endoftext|>", add_bos_token=adds_bos)
    assert gguf.SpecialVocab(folder).add_special_token["bos"] is adds_bos
    assert draft(cli, SAMPLE, folder) == (["llama.cpp"] if adds_bos else [])


def test_a_new_token_must_decode_and_may_be_the_pad_token(cli):
    result = cli("diff", SOUND, DIFF / "misdecodes", "--extension")
    assert (result.status, "Größe" in result.out) == (1, True)
    assert cli("diff", SOUND, DIFF / "new-pad", "--extension").status == 0


@pytest.mark.parametrize("option", ["--strict", "--extension", "--draft"])
@pytest.mark.parametrize("is_first", [False, True])
def test_a_config_that_cannot_be_read_passes_nothing(cli, option, is_first):
    pair = [DIFF / "broken-config", SOUND] if is_first else [SOUND, DIFF / "broken-config"]
    result = cli("diff", *pair, option)
    assert result.status == 1
    assert "config.json was not used" in " ".join(result.out.split())
    assert "does not state it" not in result.out


def test_a_config_that_was_set_aside_passes_nothing(cli, folder):
    with editing(folder / "tokenizer_config.json") as config:
        config["added_tokens_decoder"]["97"] = {"content": "<other>", "special": True}
    assert cli("diff", SAMPLE, folder).status == 0
    assert cli("diff", SAMPLE, folder, "--strict").status == 1


def test_llama_cpp_skips_the_first_five_ids_and_compares_the_bos(cli, tmp_path):
    def model(name, keys, adds_bos=True):
        def more(writer):
            writer.add_add_bos_token(adds_bos)

        return write_gguf(tmp_path / name, "llama", list(keys), more=more)

    target = model("a", "abcdefg")
    assert draft(cli, target, model("b", "abcdXfg")) == []
    assert draft(cli, target, model("c", "abcdeXg")) == ["llama.cpp"]
    assert draft(cli, target, model("d", "abcdefg", adds_bos=False)) == ["llama.cpp"]


def test_a_token_that_is_matched_only_after_a_space(cli, tmp_path):
    base, extended = AFTER_SPACE / "base", AFTER_SPACE / "extended"
    text = (AFTER_SPACE / "text.txt").read_text(encoding="utf-8")
    assert 266 not in expected(reference(extended / "tokenizer.json"), [text])[0]
    result = cli("diff", base, extended, "--extension", "--text", AFTER_SPACE / "text.txt")
    assert result.status == cli("diff", base, extended, "--extension").status == 1
    assert "never produces there" in result.out
    assert "only after a space" in result.err
    assert vocabdump.explain(vocabdump.load(extended), 266).reachable is False

    cured = shutil.copytree(extended, tmp_path / "cured")
    with editing(cured / "tokenizer.json") as document:
        document["added_tokens"][-1]["normalized"] = False
    result = cli("diff", base, cured, "--extension", "--text", AFTER_SPACE / "text.txt")
    assert result.status == 0
    assert "shorter" in result.out


def test_a_text_that_gets_longer(cli, folder, tmp_path):
    with editing(folder / "tokenizer.json") as document:
        document["added_tokens"].append(added(465, "t tok", special=False))
        document["added_tokens"].append(added(466, "rq", special=False))
    text = tmp_path / "text.txt"
    text.write_text(" tokenizerq, tokenizerq the")
    arguments = ["diff", SAMPLE, folder, "--text", text]
    assert "got longer" in cli(*arguments, "--extension").out
    (row,) = cli(*arguments, "--list", "longer", "-f", "json").json()
    sizes = [
        len(expected(reference(each / "tokenizer.json"), [" tokenizerq"])[0])
        for each in (SAMPLE, folder)
    ]
    assert [row[name] for name in ("word", "count", "tokens_a", "tokens_b")] == [
        " tokenizerq",
        2,
        *sizes,
    ]
    cli("diff", SAMPLE, folder, "--list", "longer").assert_error("--text")
    assert "--text is ignored" in cli(*arguments, "--list", "only-b").err


def test_the_ids_that_a_gives_for_a_new_token(real):
    for a, b in [("mistral-v0.1", "gpt2"), ("gpt2", "mistral-v0.1")]:
        rows = vocabdump.diff(real(a), real(b), quick=True).only_b_tokens()[::10].to_dict()
        spelled = [vocabdump.decode(real(a), row["ids_a"]).hex for row in rows]
        assert spelled == [row["hex"] for row in rows]
    words = [row for row in rows if row["text"]]
    by_tokenizers = expected(reference(real("gpt2").files[0]), [row["text"] for row in words])
    assert [row["ids_a"] for row in words] == by_tokenizers


def test_the_first_line_names_the_cause(cli, corpus, extra):
    report = cli("diff", extra / "gguf" / "ggml-vocab-qwen2.gguf", corpus / "qwen2.5", "-f", "json")
    assert "normalizer" in report.json()["meaning"]


def test_a_word_is_counted_without_its_punctuation(cli, corpus):
    rows = cli(
        "count", corpus / "llama3.1", DIFF / "hai.txt", "--list", "split-words", "-f", "json"
    )
    assert [row["count"] for row in json.loads(rows.data) if "है" in row["word"]] == [6]
