"""Each format encodes as its own library does."""

import base64
import json
import pickle
import shutil

import pytest
import tiktoken
from hypothesis import given
from sentencepiece import SentencePieceProcessor
from tiktoken_ext import openai_public

import vocabdump
from tests.support import (
    ALL_BYTES,
    SAMPLE,
    TEXTS,
    encoded,
    expected,
    process,
    reference,
    train_sentencepiece,
    write_bare,
    write_byte_level,
    write_gguf,
    write_json,
    write_ranks,
)

SAMPLE_TOKENIZER = reference(SAMPLE / "tokenizer.json")
QWEN = {"tokenizer_class": "Qwen2Tokenizer"}


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    return vocabdump.load(write_bare(tmp_path_factory.mktemp("bare"), QWEN))


@pytest.fixture(scope="module", params=["unigram", "bpe"])
def pieces(request, tmp_path_factory):
    path = train_sentencepiece(tmp_path_factory.mktemp("pieces"), model_type=request.param)
    return vocabdump.load(path), SentencePieceProcessor(model_file=str(path))


@given(TEXTS)
def test_vocab_json_and_merges_equal_the_tokenizer_json(bare, text):
    assert encoded(bare, [text]) == expected(SAMPLE_TOKENIZER, [text])


@given(TEXTS)
def test_sentencepiece(pieces, text):
    vocab, processor = pieces
    text = f"{text}<user>{text}</s>"
    assert vocabdump.encode(vocab, text).ids == processor.encode(text)


@pytest.fixture(scope="module", params=["r50k_base", "cl100k_base", "o200k_base"])
def ranks(request, tmp_path_factory):
    """Made-up tokens under a published pattern. Given the tokens, tiktoken downloads nothing."""
    pairs = [(a + b).encode() for a in " \n\r\t'sSaT1234!/;" for b in " \n\r\t'sSaTh1234!/;"]
    tokens = [*ALL_BYTES, *pairs, b"123", b"The", b"\n\n\n"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            openai_public,
            "load_tiktoken_bpe",
            lambda *_, **__: {data: id for id, data in enumerate(tokens)},
        )
        settings = getattr(openai_public, request.param)() | {
            "special_tokens": {},
            "explicit_n_vocab": None,
        }
    split = request.param.removesuffix("_base").replace("r50k", "gpt2")
    return vocabdump.load(
        write_ranks(tmp_path_factory.mktemp("r") / "r", tokens), split=split
    ), tiktoken.Encoding(**settings)


@given(TEXTS)
def test_the_named_splits_are_those_of_tiktoken(ranks, text):
    assert vocabdump.encode(ranks[0], text).ids == ranks[1].encode_ordinary(text)


def test_an_assumption_is_announced_wherever_it_is_used(bare, cli):
    uses = [
        ["encode", "a"],
        ["explain", "a"],
        ["audit"],
        ["audit", "--list", "unreachable"],
        ["search", "你好世界"],
    ]
    for command, *more in [
        *uses,
        ["special", "--probe"],
        ["special", "--probe-text", "a"],
        ["search", "a", "--exact"],
    ]:
        assert (
            "qwen2 rules were assumed, based on the class Qwen2Tokenizer"
            in cli(command, bare.name, *more).err
        )
    assert (
        "assumed"
        not in cli("dump", bare.name).err + cli("encode", bare.name, "a", "--split", "qwen2").err
    )


@pytest.mark.parametrize(
    "config", [None, {"tokenizer_class": "OtherTokenizer"}, {"tokenizer_class": "BertTokenizer"}]
)
def test_with_nothing_to_go_on_the_split_is_asked_for(tmp_path, cli, config):
    write_bare(tmp_path, config)
    cli("encode", tmp_path, "你好").assert_error("--split")
    assert (
        cli("encode", tmp_path, "你好", "--split", r"\S+|\s+", "-f", "json").json()["tokens"][0][
            "id"
        ]
        == 300
    )
    assert vocabdump.encode(vocabdump.load(tmp_path, split=r"\S"), "你好").ids == [281, 288]


@pytest.mark.parametrize(
    ("split", "cause"), [("qwen", "nearest: qwen2"), ("(", "valid regex"), ("a*", "empty text")]
)
def test_a_bad_split(cli, split, cause):
    cli("encode", SAMPLE, "a", "--split", split).assert_error(cause)


def test_a_file_that_states_its_rules_keeps_them(cli):
    assert "warning: --split is ignored" in cli("encode", SAMPLE, "a", "--split", "gpt2").err


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "no merges.txt"), (b"", "no merges"), (b"a b c\n", "line 1"), (b"\xff a\n", "UTF-8")],
)
def test_bad_merges_stop_only_what_needs_them(tmp_path, cli, content, cause):
    merges = write_bare(tmp_path, QWEN) / "merges.txt"
    merges.unlink() if content is None else merges.write_bytes(content)
    cli("encode", tmp_path, "a").assert_error(cause)
    assert cli("dump", tmp_path).status == cli("audit", tmp_path).status == 0


def test_the_rules_outlive_the_files_and_can_be_pickled(tmp_path):
    merges = write_bare(tmp_path / "m", QWEN) / "merges.txt"
    merges.write_bytes(merges.read_bytes().decode().replace("\n", "\r\n").encode("utf-16"))
    vocab = vocabdump.load(tmp_path / "m")
    shutil.rmtree(tmp_path / "m")
    assert (
        vocabdump.encode(vocab, "你好").ids
        == vocabdump.encode(pickle.loads(pickle.dumps(vocab)), "你好").ids
        == [300]
    )


@pytest.mark.parametrize(
    ("words", "ids"), [(["play"], [1, 4, 3, 2]), (["Play", "play"], [1, 4, 3, 2])]
)
def test_vocab_txt_is_lower_cased_only_if_it_has_no_capitals(tmp_path, words, ids):
    (tmp_path / "vocab.txt").write_text("\n".join(["[UNK]", "[CLS]", "[SEP]", "##ing", *words]))
    assert vocabdump.encode(vocabdump.load(tmp_path), "Playing", add_special=True).ids == ids


def test_tokens_from_a_sidecar_are_cut_out_before_tiktoken_runs(tmp_path):
    write_ranks(tmp_path / "r.tiktoken", ALL_BYTES)
    listed = {
        "256": {"content": "<a>", "lstrip": True},
        "300": {"content": "<a>b", "special": True},
    }
    write_json(tmp_path / "tokenizer_config.json", {"added_tokens_decoder": listed})
    vocab = vocabdump.load(tmp_path, split="gpt2")
    assert vocabdump.encode(vocab, "x <a> <a>b").ids == [120, 256, 32, 300]
    assert [(each.whole, each.after_skip) for each in vocabdump.probe(vocab)] == [
        (False, "<a>"),
        (True, ""),
    ]


@pytest.mark.parametrize(
    ("pre", "cause"), [("kimi-k2", "--split"), ("future", "--split"), ("gpt-2", "no merges")]
)
def test_a_gguf_that_cannot_be_run(tmp_path, cli, pre, cause):
    def more(writer):
        writer.add_tokenizer_pre(pre)
        writer.add_token_merges(["a b"] * (pre != "gpt-2"))

    cli(
        "encode", write_gguf(tmp_path / "m", "gpt2", ["a", "b", "ab"], more=more), "ab"
    ).assert_error(cause)


@pytest.mark.parametrize(("model", "kind"), [("llama", "bpe"), ("t5", "unigram")])
def test_a_gguf_equals_the_sentencepiece_model_that_it_was_made_from(tmp_path, model, kind):
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    path = train_sentencepiece(tmp_path, model_type=kind)
    proto = ModelProto.FromString(path.read_bytes())

    def more(writer):
        writer.add_token_scores([piece.score for piece in proto.pieces])
        writer.add_remove_extra_whitespaces(True)
        writer.add_precompiled_charsmap(proto.normalizer_spec.precompiled_charsmap)

    gguf = write_gguf(
        tmp_path / "m",
        model,
        [p.piece for p in proto.pieces],
        [p.type for p in proto.pieces],
        more=more,
    )
    texts = ["the tokenizer reads 你好", "hello world", *[" ｔhe  token "] * (model == "t5")]
    assert encoded(vocabdump.load(gguf), texts) == SentencePieceProcessor(
        model_file=str(path)
    ).encode(texts)
    assert "llama.cpp's" in vocabdump.encode(vocabdump.load(gguf), "a").notes[0]


def test_a_panic_is_one_line(tmp_path):
    path = write_ranks(tmp_path / "r", ALL_BYTES)
    process("encode", path, "ab", "--split", r"\b|a").assert_error("tiktoken cannot encode")
    process("encode", write_ranks(path, [b"a"]), "ab", "--split", "gpt2").assert_error(
        "no token for the byte 62"
    )
    path = write_byte_level(
        tmp_path, ["ab"], {"merges": ["a b"], "continuing_subword_prefix": "##"}
    )
    process("encode", path, "ab").assert_error("cannot load it")


@pytest.mark.parametrize("name", ["gpt2", "roberta", "whisper", "mbert", "qwen2.5-vocab-only"])
def test_real_models_without_their_tokenizer_json(corpus, real_texts, tmp_path, name):
    for path in (corpus / name).iterdir():
        if path.name != "tokenizer.json":
            shutil.copyfile(path, tmp_path / path.name)
    vocab, tokenizer = (
        vocabdump.load(tmp_path),
        reference(corpus / name.removesuffix("-vocab-only") / "tokenizer.json"),
    )
    texts = [*real_texts, "a <mask> [MASK]<|endoftext|></s>"]
    assert encoded(vocab, texts) == expected(tokenizer, texts)
    assert vocabdump.encode(vocab, "a", add_special=True).ids == tokenizer.encode("a").ids


def test_real_clip(by_hand, real_texts):
    clip = by_hand("corpus-extra/clip")
    tokenizer = pytest.importorskip("transformers").CLIPTokenizer.from_pretrained(clip)
    assert (
        encoded(vocabdump.load(clip), real_texts)
        == tokenizer(real_texts, add_special_tokens=False).input_ids
    )


def test_real_ranks(corpus, real, real_texts):
    assert encoded(real("qwen-tiktoken"), real_texts) == expected(
        reference(corpus / "qwen2.5" / "tokenizer.json"), real_texts
    )
    document = json.loads((corpus / "mistral-tekken" / "tekken.json").read_bytes())
    used = {
        base64.b64decode(entry["token_bytes"]): entry["rank"] + 1000
        for entry in document["vocab"][:130_072]
    }
    tekken = tiktoken.Encoding(
        "", pat_str=document["config"]["pattern"], mergeable_ranks=used, special_tokens={}
    )
    assert encoded(real("mistral-tekken"), real_texts) == tekken.encode_ordinary_batch(real_texts)


@pytest.mark.parametrize(
    "name",
    [
        "bert-bge",
        "deepseek-coder",
        "falcon",
        "gemma-4",
        "gpt-2",
        "llama-bpe",
        "llama-spm",
        "phi-3",
        "qwen2",
    ],
)
def test_real_gguf_files_equal_llama_cpp(corpus, extra, name):
    (path,) = corpus.parent.glob(f"corpus*/gguf/ggml-vocab-{name}.gguf")
    marker = "\n__ggml_vocab_test__\n"
    texts = (
        (extra / "gguf" / f"{path.name}.inp")
        .read_bytes()
        .decode()
        .removesuffix(marker)
        .split(marker)
    )
    lines = (extra / "gguf" / f"{path.name}.out").read_text().splitlines()
    assert encoded(vocabdump.load(path), texts) == [list(map(int, line.split())) for line in lines]


def test_every_pattern_runs_in_tokenizers(tmp_path):
    from vocabdump.tokenizer.rules.llama_cpp import PRE_SPLITS

    write_bare(tmp_path)
    for name in {str(split): name for name, split in PRE_SPLITS.items()}.values():
        assert (
            vocabdump.encode(vocabdump.load(tmp_path, split=name), "Hi 你好, 12\n").text
            == "Hi 你好, 12\n"
        )


def test_special_tokens_that_no_file_names_cannot_be_added(cli, tmp_path):
    path = write_ranks(tmp_path / "ranks", ALL_BYTES)
    cli("encode", path, "a", "--split", "gpt2", "--add-special").assert_error("--add-special")
