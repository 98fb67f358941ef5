"""The marks and decoders that change what a token stands for."""

import re

import pytest
import tokenizers
from hypothesis import given, strategies as st

import vocabdump
from tests.support import (
    BYTE_LEVEL,
    FILES,
    NEW_TOKENIZERS,
    ROOT,
    write_byte_level,
    write_gguf,
    write_tokenizer,
)

PIECES = [f"<0x{byte:02X}>" for byte in range(256)]


def replace(old, new, kind="String"):
    return {"type": "Replace", "pattern": {kind: old}, "content": new}


@pytest.mark.parametrize(
    ("source", "ids", "text"),
    [
        ("prefix-and-suffix.json", [268, 290], "hello world "),
        ("replace-decoder.json", [40, 124, 53, 24, 22, 40], "the cat"),
        ("ctc", [74, 62, 59, 81, 57, 55, 74], "the cat"),
        ("at-at", [0, 1, 2, 3, 4], "__start__adapt act apte "),
        ("wordlevel", [13, 128, 19], " the vocabulary is"),
        ("bytefallback-char-vocab.json", [231, 192, 163], "你"),
        ("suffix-space-vocab.json", [5], "the "),
        ("cr-token.txt", [6], " cat"),
        ("userdef.gguf", [400], "<｜tool▁call｜>"),
        ("rwkv.gguf", [257], "你"),
    ],
)
def test_what_a_token_stands_for(source, ids, text):
    vocab = vocabdump.load(FILES / source)
    assert (vocabdump.decode(vocab, ids).text, vocab.warnings) == (text, ())


@pytest.mark.parametrize("name", ["int-scores.gguf", "type0.gguf"])
def test_what_llama_cpp_loads_is_not_damaged(name):
    vocab = vocabdump.load(FILES / name)
    assert len(vocab) == 400
    assert int not in {type(token.score) for token in vocab}


def test_a_repeated_key_can_hide_the_highest_id():
    vocab = vocabdump.load(FILES / "dup-top.json")
    assert [token.text for token in vocab] == [" a", " the", " the"]
    assert "two ids" in vocab.warnings[0]


def test_keys_that_contradict_the_file_are_refused_with_the_cure(cli, tmp_path):
    decode = ["decode", FILES / "mislabelled.gguf", 259, 260, 261, 262, "-f", "json"]
    cli(*decode).assert_error("--spelling metaspace", "--spelling byte-level")
    assert cli(*decode, "--spelling", "metaspace").json()["text"] == " un thé chaud"
    for path, cure in [
        (write_tokenizer(tmp_path, ["▁a", "▁b", "é"], decoder=BYTE_LEVEL), "metaspace"),
        (write_gguf(tmp_path / "a.gguf", "llama", ["a", "Ġb", "Ġc"]), "byte-level"),
        (write_gguf(tmp_path / "b.gguf", "bert", ["a", "##b", "c"]), "wordpiece"),
    ]:
        with pytest.raises(vocabdump.VocabdumpError, match=f"spelling={cure!r}"):
            vocabdump.load(path)
        cured = vocabdump.load(path, spelling=cure)
        assert (cured[1].text.strip(), cured.warnings) == ("b", ())


@pytest.mark.parametrize(
    ("pre", "first", "texts"),
    [("sarvam-moe", "▁é", [" é", "é", "A"]), ("soprano", "éa", ["éa", "é", "<0x41>"])],
)
def test_pre_can_say_that_gpt2_is_not_byte_level(tmp_path, pre, first, texts):
    path = write_gguf(
        tmp_path / "m.gguf",
        "gpt2",
        [first, "é", "<0x41>"],
        [1] * 3,
        more=lambda w: w.add_tokenizer_pre(pre),
    )
    assert [token.text for token in vocabdump.load(path)] == texts


def test_byte_pieces_without_byte_fallback_are_noted(tmp_path):
    path = write_tokenizer(tmp_path, [*PIECES, "▁a"], decoder=replace("▁", " "))
    assert "byte fallback is off" in vocabdump.load(path).warnings[0]
    assert [vocabdump.load(path, spelling=name)[65].text for name in (None, "metaspace")] == [
        "<0x41>",
        "A",
    ]


@pytest.mark.parametrize(
    "step",
    [
        {"type": "New"},
        replace("a+", "a", "Regex"),
        {"type": "Strip", "content": "_", "start": 1, "stop": 0},
    ],
)
def test_a_decoder_step_that_is_not_applied_is_refused(cli, tmp_path, step):
    path = write_tokenizer(tmp_path, "a", decoder=step)
    cli("dump", path).assert_error(f'"{step["type"]}" that is not applied', "--spelling")
    assert vocabdump.load(path, spelling="literal")[0].text == "a"


def test_a_replace_after_byte_level_works_on_the_text(tmp_path):
    decoder = {"type": "Sequence", "decoders": [BYTE_LEVEL, replace("é", "\n")]}
    assert vocabdump.load(write_byte_level(tmp_path, ["aé"], decoder=decoder))[256].text == "a\n"


def recipes():
    """A model with its trainer's options, and the steps that mark and unmark spaces."""
    from tokenizers import decoders as d, normalizers as n, pre_tokenizers as p

    words, ends = p.WhitespaceSplit(), {"end_of_word_suffix": "</w>"}
    for model in ("BPE", "Unigram", "WordLevel"):
        yield model, {}, None, p.ByteLevel(add_prefix_space=False), d.ByteLevel()
        yield model, {}, None, p.Metaspace(), d.Metaspace()
        yield model, {}, None, p.Metaspace("_"), d.Metaspace("_")
        for mark in ("▁", "␣", "<sp>"):
            split = (
                p.Split(mark, "merged_with_next") if len(mark) == 1 else p.Split(mark, "isolated")
            )
            if len(mark) == 1 or model == "WordLevel":
                yield (
                    model,
                    {},
                    n.Replace(" ", mark),
                    split,
                    d.Sequence([d.Replace(mark, " "), d.Fuse()]),
                )
        yield model, {}, n.Replace(" ", "|"), p.Split("|", "isolated"), d.CTC()
        yield model, {}, None, p.Split(" ", "isolated"), d.Fuse()
    yield "WordLevel", {}, None, words, None
    yield "WordLevel", {}, None, words, d.WordPiece(cleanup=False)
    yield "BPE", ends, None, words, d.BPEDecoder()
    yield "BPE", {"end_of_word_suffix": "@@"}, None, words, d.BPEDecoder("@@")
    for prefix in ("##", "@@"):
        marks = {"continuing_subword_prefix": prefix}
        yield "WordPiece", marks, None, words, d.WordPiece(prefix, cleanup=False)
        yield "BPE", marks, None, words, d.WordPiece(prefix, cleanup=False)
        yield "BPE", marks | ends, None, words, d.Sequence([d.Replace(prefix, ""), d.BPEDecoder()])


@pytest.mark.skipif(NEW_TOKENIZERS, reason="tokenizers 1.0 has no trainers")
@pytest.mark.parametrize(
    "recipe",
    [] if NEW_TOKENIZERS else list(recipes()),
    ids=lambda each: f"{each[0]}-{type(each[4]).__name__}",
)
def test_joined_bytes_are_what_a_trained_tokenizer_decodes(tmp_path, recipe):
    model, marks, normalizer, pre_tokenizer, decoder = recipe
    tokenizer = tokenizers.Tokenizer(getattr(tokenizers.models, model)())
    for stage, step in {
        "normalizer": normalizer,
        "pre_tokenizer": pre_tokenizer,
        "decoder": decoder,
    }.items():
        if step:
            setattr(tokenizer, stage, step)
    text = (ROOT / "samples" / "text.txt").read_text(encoding="utf-8")
    words = re.findall(r"[^\W_]+", text)
    trainer = getattr(tokenizers.trainers, f"{model}Trainer".replace("BPE", "Bpe"))(
        vocab_size=400, show_progress=False, **marks
    )
    tokenizer.train_from_iterator([" ".join(words * 2), *words], trainer)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    vocab = vocabdump.load(tmp_path)
    assert vocab.warnings == ()

    @given(st.lists(st.sampled_from(words), min_size=1, max_size=6))
    def check(some):
        ids = tokenizer.encode(" ".join(some)).ids
        if isinstance(decoder, tokenizers.decoders.CTC):  # it drops repeats, which is clean-up
            ids = [id for id, before in zip(ids, [None, *ids], strict=False) if id != before]
        assert vocabdump.decode(vocab, ids).text.strip(" ") == tokenizer.decode(ids).strip(" ")

    check()
