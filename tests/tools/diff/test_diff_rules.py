import json
import shutil
from pathlib import Path

import pytest

import vocabdump
from tests.support import (
    CASES,
    ENDOFTEXT,
    IM_END,
    IM_START,
    SAMPLE,
    added,
    editing,
    reference,
    write_bare,
    write_gguf,
)

TOKENIZER = json.loads((SAMPLE / "tokenizer.json").read_bytes())
MERGES = [
    merge if isinstance(merge, str) else " ".join(merge) for merge in TOKENIZER["model"]["merges"]
]
QWEN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| "
    r"?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def changes(a, b, **options):
    result = vocabdump.diff(a, vocabdump.load(b), **options)
    return [rule.what for rule in result.rules], result.same_encoding


def converted(sample, path, pre="qwen2", merges=MERGES, eos=IM_END, add_bos=False, template=None):
    def more(writer):
        writer.add_tokenizer_pre(pre)
        writer.add_eos_token_id(eos)
        writer.add_bos_token_id(ENDOFTEXT)
        writer.add_add_bos_token(add_bos)
        writer.add_chat_template(template or sample.facts.templates[0][1])
        if merges:
            writer.add_token_merges(merges)

    types = [3 if token.special else 4 if token.added else 1 for token in sample]
    return write_gguf(path, "gpt2", [token.token for token in sample], types, more=more)


@pytest.fixture
def plain(folder):
    """The sample with Qwen's pattern, and without NFC, which llama.cpp lacks."""
    respell(folder, lambda _: QWEN)
    with editing(folder / "tokenizer.json") as document:
        document["normalizer"] = None
    return folder


@pytest.mark.parametrize(
    ("fault", "found", "same"),
    [
        ({}, [], True),
        ({"eos": IM_START}, ["eos", "stop_ids"], True),
        ({"add_bos": True}, ["adds_before"], True),
        ({"template": "other"}, ["chat_template"], True),
        ({"pre": "gpt-2"}, ["split", "encoding"], False),
        ({"pre": "unheard-of"}, [], None),
        ({"merges": None}, ["merges"], False),
        ({"merges": MERGES[:-9]}, ["merges", "encoding"], False),
        (
            {"eos": IM_START, "pre": "gpt-2", "merges": None, "add_bos": True},
            ["merges", "split", "adds_before", "eos", "stop_ids"],
            False,
        ),
    ],
)
def test_a_conversion(sample, plain, tmp_path, cli, fault, found, same):
    path = converted(sample, tmp_path / "b.gguf", **fault)
    assert changes(vocabdump.load(plain), path) == (found, same)
    default, strict = cli("diff", plain, path, "-f", "json"), cli("diff", plain, path, "--strict")
    assert default.status == 0
    assert default.json()["verdict"] == "identical"
    assert strict.status == int(bool(found))
    assert all(list(rule) == ["what", "a", "b"] for rule in default.json()["rules"])
    assert (
        strict.out.splitlines()[0] == "The same tokens, and they split text in the same way."
    ) == (not fault)


def test_the_text_that_is_shown_does_split_differently(sample, folder, cli):
    with editing(folder / "tokenizer.json") as document:
        document["normalizer"] = None
    assert changes(sample, folder) == (["normalizer", "encoding"], False)
    assert cli("diff", SAMPLE, folder).out.startswith(
        "The same tokens, but they split text differently.\n"
    )
    shown = vocabdump.diff(sample, vocabdump.load(folder)).rules[-1].a
    text = json.loads(shown.partition(" is ")[0])
    assert (
        reference(SAMPLE / "tokenizer.json").encode(text).ids
        != reference(folder / "tokenizer.json").encode(text).ids
    )


def respell(folder, change):
    with editing(folder / "tokenizer.json") as document:
        pattern = document["pre_tokenizer"]["pretokenizers"][0]["pattern"]
        pattern["Regex"] = change(pattern["Regex"])


def test_two_spellings_of_one_pattern_are_no_difference(sample, folder):
    respell(folder, lambda pattern: f"(?:{pattern})")
    assert changes(sample, folder) == ([], True)


def test_the_users_text_finds_what_the_probe_does_not(sample, folder, tmp_path, cli):
    with editing(folder / "tokenizer.json") as document:
        document["normalizer"] = {"type": "Sequence", "normalizers": [document["normalizer"]]}
        document["normalizer"]["normalizers"].append(
            {"type": "Replace", "pattern": {"String": "qzq"}, "content": "x"}
        )
    assert changes(sample, folder) == ([], True)
    (tmp_path / "own.txt").write_text("the cat " * 50 + "qzq" + " and so on" * 50)
    result = cli("diff", SAMPLE, folder, "--text", tmp_path / "own.txt", "--strict", "-f", "json")
    shown = result.json()["rules"][-1]["a"].partition(" is ")[0]
    assert result.status == 1
    assert result.json()["same_encoding"] is False
    assert "qzq" in shown
    assert len(shown) < 30


def test_what_is_not_stated_is_not_the_same(sample, tmp_path, cli):
    bare = write_bare(tmp_path, {"tokenizer_class": "Qwen2Tokenizer"})
    result = vocabdump.diff(sample, vocabdump.load(bare))
    assert ([rule.what for rule in result.rules], result.same_encoding) == (["chat_template"], None)
    assert {"split", "normalizer", "encoding", "decoder"} <= result.not_compared.keys()
    cli("dump", SAMPLE, "-o", tmp_path / "dump.csv")
    assert "was not compared" in cli("diff", SAMPLE, tmp_path / "dump.csv").out.splitlines()[0]


def test_quick_compares_tokens_only(sample, plain):
    result = vocabdump.diff(sample, vocabdump.load(plain), quick=True)
    assert result.rules == []
    assert result.same_encoding is None
    assert list(result.not_compared) == ["rules"]


@pytest.mark.parametrize(("content", "harms"), [("<|new|>", False), ("oke", True)])
def test_an_extension(sample, folder, content, harms):
    with editing(folder / "tokenizer.json") as document:
        document["added_tokens"].append(added(len(sample), content, special=False))
    result = vocabdump.diff(sample, vocabdump.load(folder))
    assert result.verdict == "extended"
    assert ("harms" in result.to_dict()["meaning"]) == harms
    assert [rule.what for rule in result.rules] == ["unreachable", "encoding"] * harms
    assert result.same_encoding is not harms


@pytest.mark.parametrize(
    ("change", "rest"),
    [
        ({}, "but they split other text in the same way"),
        ({"normalizer": None}, "and they split text differently"),
    ],
)
def test_the_first_line_after_a_loss_of_tokens(sample, folder, cli, change, rest):
    with editing(folder / "tokenizer.json") as document:
        document["added_tokens"].append(added(len(sample), "<|new|>", special=False))
    shorter = shutil.copytree(SAMPLE, folder.with_name("shorter"))
    with editing(shorter / "tokenizer.json") as document:
        document.update(change)
    assert cli("diff", folder, shorter).out.splitlines()[0] == f"B lacks some tokens of A, {rest}."


def test_reused_ids_are_listed_with_both_tokens(tmp_path, cli):
    a, b = (write_gguf(tmp_path / last, "llama", ["a", "b", last]) for last in "cd")
    (record,) = cli("diff", a, b, "--list", "reused", "-f", "json").json()
    assert record["id"] == 2
    assert record["text"] == "c"
    assert record["text_b"] == "d"
    assert record["hex_b"] == "64"


def test_real_conversions(real, extra):
    assert vocabdump.diff(real("gpt2"), real("gguf/ggml-vocab-gpt-2.gguf")).same_encoding is True
    result = vocabdump.diff(real("qwen2.5"), vocabdump.load(extra / "gguf/ggml-vocab-qwen2.gguf"))
    assert result.rules[0].what == "normalizer"
    assert result.rules[0].a[:3] == "NFC"
    assert result.rules[0].b[:4] == "none"


def test_real_merges_against_ranks(real):
    result = vocabdump.diff(real("qwen2.5"), real("qwen-tiktoken"))
    assert result.rules == []
    assert "merges" not in result.not_compared


def test_real_faults(real, corpus, tmp_path):
    folder = shutil.copytree(corpus / "qwen2.5", tmp_path / "b", copy_function=shutil.copyfile)
    with editing(folder / "tokenizer.json") as document:
        document["added_tokens"].append(added(151665, "ing", special=False))
    harm = vocabdump.diff(real("qwen2.5"), vocabdump.load(folder)).rules
    assert 2500 < int(harm[0].a.split()[-2].replace(",", "")) < 3500
    assert harm[1].b.startswith('"running" is') and harm[1].b.count(",") == 2
    with editing(folder / "tokenizer.json") as document:
        del document["added_tokens"][-1], document["model"]["merges"][1000:]
    assert changes(real("qwen2.5"), folder) == (["merges", "encoding"], False)
    assert changes(real("qwen-tiktoken"), folder) == (["merges", "unreachable", "encoding"], False)


def test_a_stop_id_at_which_llama_cpp_stops_by_name_is_no_difference(sample, plain, tmp_path):
    (plain / "generation_config.json").write_text(json.dumps({"eos_token_id": [IM_END, ENDOFTEXT]}))
    assert changes(vocabdump.load(plain), converted(sample, tmp_path / "b.gguf")) == ([], True)


@pytest.mark.parametrize(
    ("case", "what"), [("template-lost", "chat_template"), ("decoder-lost", "decoder")]
)
def test_what_b_has_lost_is_a_difference(cli, case, what):
    result = cli(
        "diff", CASES / "special" / "sound-tools", CASES / "diff" / case, "--strict", "-f", "json"
    )
    assert (result.status, [rule["what"] for rule in result.json()["rules"]]) == (1, [what])


def test_a_file_that_cannot_hold_a_template_has_not_lost_it():
    full = CASES / "diff" / "full"
    result = vocabdump.diff(vocabdump.load(full), vocabdump.load(full, sidecars=False))
    assert (result.rules, "chat_template" in result.not_compared) == ([], True)


def test_a_lost_byte_fallback_step(tmp_path):
    path = Path(shutil.copy(CASES / "audit" / "special-bytes.json", tmp_path))
    a = vocabdump.load(path)
    with editing(path) as document:
        del document["decoder"]["decoders"][0]
    (rule,) = vocabdump.diff(a, vocabdump.load(path)).rules
    assert (rule.what, "<0x" in rule.b, "<0x" in rule.a) == ("decoder", True, False)


def test_a_new_token_needs_a_row(cli):
    result = cli("diff", CASES / "diff" / "full", CASES / "diff" / "not-resized", "--extension")
    assert (result.status, "rows has none for" in result.out) == (1, True)
