"""Each source of a comparison keeps its own rules, and the user's own text is reported on."""

import pytest

import vocabdump
from tests.support import (
    CASES,
    SAMPLE,
    added,
    editing,
    expected,
    reference,
    train_sentencepiece,
    write_bare,
    write_ranks,
)

DIFF = CASES / "diff"


@pytest.mark.parametrize(
    ("arguments", "status", "differing"),
    [
        ("bare wrong.gguf --split qwen2", 1, "split"),
        ("spm-beside-json/tokenizer.json spm-beside-json/spiece.model", 1, "normalizer"),
        ("limits-before limits-after", 1, "truncation"),
        ("tekken tekken-converted", 0, None),
    ],
)
def test_each_source_keeps_its_rules(cli, monkeypatch, arguments, status, differing):
    monkeypatch.chdir(DIFF)
    result = cli("diff", *arguments.split(), "--strict", "-f", "json")
    rules = [rule["what"] for rule in result.json()["rules"]]
    assert result.status == status
    if differing:
        assert differing in rules
    else:
        assert rules == []
        assert "never matches control tokens" in result.err


def test_a_split_is_only_for_the_sources_that_state_none(cli):
    bare = DIFF / "bare"
    gguf = DIFF / "wrong.gguf"
    result = cli("encode", bare, "10", "--vs", gguf, "--split", "qwen2", "-f", "json")
    assert [ids_of(each) for each in result.json()] == [[49, 48], [457]]
    assert "--split is not applied to" in result.err


def test_overriding_the_stated_split_of_one_source_gets_a_note(cli):
    result = cli("encode", DIFF / "wrong.gguf", "10", "--split", "qwen2", "-f", "json")
    assert ids_of(result.json()) == [49, 48]
    assert "--split" in result.err


def ids_of(document):
    return [token["id"] for token in document["tokens"]]


def extended(folder, content):
    with editing(folder / "tokenizer.json") as document:
        document["added_tokens"].append(added(465, content, special=False))
    return folder


def test_own_text(cli, folder, tmp_path):
    extended(folder, "oke")
    lines = ["hello\n", "a token\n", "你好\n", "the tokenizer\n"]
    path = tmp_path / "own.txt"
    path.write_bytes("".join(lines).encode())
    ours = reference(SAMPLE / "tokenizer.json")
    theirs = reference(folder / "tokenizer.json")
    found = cli("diff", SAMPLE, folder, "--text", path, "-f", "json").json()["own_text"]
    assert found["lines"] == 4
    assert found["lines_changed"] == 2
    assert found["tokens_a"] == len(expected(ours, ["".join(lines)])[0])
    assert found["tokens_b"] == len(expected(theirs, ["".join(lines)])[0])
    assert [example["line"] for example in found["examples"]] == [2, 4]
    assert "oke" in found["examples"][0]["pieces_b"]
    assert "2 of 4 lines" in cli("diff", SAMPLE, folder, "--text", path).out


def test_renumbered_ids_do_not_change_a_line(sample, folder):
    with editing(folder / "tokenizer.json") as document:
        vocab = document["model"]["vocab"]
        vocab["a"], vocab["b"] = vocab["b"], vocab["a"]
    result = vocabdump.diff(sample, vocabdump.load(folder), texts="a\nb\n")
    assert result.verdict == "moved"
    assert result.own_text["lines_changed"] == 0
    assert "encoding" not in [rule.what for rule in result.rules]


@pytest.mark.parametrize(("content", "status"), [("<|new|>", 0), ("oke", 1)])
def test_an_extension_passes_only_if_its_tokens_work(cli, folder, content, status):
    assert cli("diff", SAMPLE, extended(folder, content), "--extension").status == status


def test_an_extension_must_keep_the_rules(sample, folder):
    with editing(extended(folder, "<|new|>") / "tokenizer.json") as document:
        document["normalizer"] = {"type": "Lowercase"}
    faults = vocabdump.diff(sample, vocabdump.load(folder), extension=True).extension_faults
    assert "normalizer" in faults[0]


def test_new_tokens_that_no_text_reaches(cli):
    sources = [DIFF / "base", DIFF / "dead-extension"]
    assert cli("diff", *sources, "--extension").status == 1
    assert '328 " lighthouse", 329 " anchor"' in cli("diff", *sources).out
    listed = cli("diff", *sources, "--list", "unreachable", "-f", "json").json()
    assert [(each["id"], each["which"]) for each in listed] == [(328, "new"), (329, "new")]


def test_harmed_tokens_are_listed(sample, folder):
    result = vocabdump.diff(sample, vocabdump.load(extended(folder, "oke")))
    listed = {each.token.text: each.which for each in result.unreachable_tokens()}
    assert listed[" tokenizer"] == "harmed"
    assert all("oke" in text for text in listed)


def test_shared_tokens_have_both_ids(cli, tmp_path):
    a = write_ranks(tmp_path / "a.tiktoken", [b"a", b"b", b"c"])
    b = write_ranks(tmp_path / "b.tiktoken", [b"a", b"x", b"b"])
    listed = cli("diff", a, b, "--list", "shared", "-f", "json").json()
    assert [(each["id"], each["id_b"]) for each in listed] == [(0, 0), (1, 2)]


def test_encode_shows_one_text_in_several_vocabularies(cli):
    lines = cli("encode", SAMPLE, "10", "--vs", DIFF / "wrong.gguf").out.splitlines()
    assert lines[0].split() == ["tiny", "2", "tokens", '"1|0"']
    assert lines[1].split() == ["wrong.gguf", "1", "token", '"10"']


def test_a_line_of_white_space_is_a_word(cli):
    rows = cli("search", SAMPLE, "--words", "-", "-f", "json", stdin="hello\n  \n").json()
    assert [row["word"] for row in rows] == ["hello", "  "]


def test_single_characters_are_needed_without_byte_fallback(tmp_path):
    vocab = vocabdump.load(train_sentencepiece(tmp_path, byte_fallback=False))
    unused = vocabdump.count(vocab, "the").unused(vocab)
    single = [each for each in unused if len(each.token.text) == 1]
    assert single
    assert all(each.needed for each in single)
    assert "no byte fallback" in unused.notes[0]


def test_real_tokens_are_compared_by_their_bytes(real):
    mistral = real("mistral-v0.1")
    by_bytes = vocabdump.compare_words(mistral, [b"ing", b"ated"])
    assert [mistral[row.ids[0]].token for row in by_bytes] == ["ing", "ated"]
    assert by_bytes[1].ids == [601]
    (encoded,) = vocabdump.compare_words(mistral, ["ing"])
    assert encoded.pieces == [" ing"]
    assert not encoded.exact


def test_a_space_that_the_tokenizer_adds_is_counted(tmp_path):
    import sentencepiece

    path = train_sentencepiece(tmp_path)
    words = ["the", "q", "好", "hello"]
    rows = vocabdump.compare_words(vocabdump.load(path), words)
    processor = sentencepiece.SentencePieceProcessor(model_file=str(path))
    assert [row.ids for row in rows] == processor.encode(words)
    assert rows[1].pieces == [" ", "q"]
    assert not rows[1].one_token
    assert any("a token of its own" in note for note in rows.notes)


def test_words_need_an_encoder(cli, tmp_path):
    cli("dump", SAMPLE, "-o", tmp_path / "dump.json")
    result = cli("search", tmp_path / "dump.json", "--words", "-", stdin="10")
    result.assert_error("not how text is split")


def test_a_python_caller_gets_the_rules_that_vs_uses(cli, tmp_path):
    bare = write_bare(tmp_path)
    vocabs = vocabdump.for_comparison(map(vocabdump.load, [SAMPLE, bare]), split="gpt2")
    result = cli("encode", SAMPLE, "10", "--vs", bare, "--split", "gpt2", "-f", "json")
    shown = [[token["id"] for token in each["tokens"]] for each in result.json()]
    assert [vocabdump.encode(vocab, "10").ids for vocab in vocabs] == shown == [[49, 48], [457]]
    assert "is not applied to" in vocabs[0].notes[-1]
