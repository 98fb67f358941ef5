import pytest

import vocabdump
from tests.support import (
    ALL_BYTES,
    NIHAO,
    SAMPLE,
    THINK,
    train_sentencepiece,
    write_bare,
    write_byte_level,
    write_ranks,
)
from vocabdump.tokenizer.rules.build import rules_of


def shape(tree):
    return (tree.id, *map(shape, tree.parts)) if tree.parts else tree.id


@pytest.mark.parametrize("asked", [NIHAO, "300", "你好", "ä½łå¥½", "你好".encode()])
def test_an_id_a_text_or_a_key(sample, cli, asked):
    result = vocabdump.explain(sample, asked)
    assert result.token.id == NIHAO
    assert shape(result.tree)[1] == (281, (280, 228, 189), 160)
    assert result.reachable is True
    assert cli("explain", SAMPLE, "你好", "-f", "json").json() == result.to_dict()


def test_an_ambiguous_token_says_how_it_was_read(sample):
    assert [vocabdump.explain(sample, "10", read_as=each).token.id for each in (None, "text")] == [
        10,
        457,
    ]
    assert "read_as='text' gives another" in vocabdump.explain(sample, "10").notes[0]
    assert vocabdump.explain(sample, "é", read_as="key").token.bytes == b"\xe9"


def test_the_tree_follows_the_joins_and_not_the_first_merge_that_spells_it(tmp_path):
    path = write_byte_level(
        tmp_path,
        ["bc", "ab", "abc", "cd", "bcd"],
        {"merges": ["b c", "a b", "ab c", "a bc", "c d", "b cd"]},
    )
    vocab = vocabdump.load(path)
    built, lost = vocabdump.explain(vocab, "abc"), vocabdump.explain(vocab, "bcd")
    assert (shape(built.tree), built.tree.rank) == ((258, 97, (256, 98, 99)), 3)
    assert [vocabdump.explain(vocab, text).builds for text in ("bc", "ab")] == [[258], []]
    assert lost.tree is None
    assert lost.reachable is False
    assert lost.cause == "merges"
    assert lost.encodes_to == [256, 100]
    assert 'stop at 256 "bc", 100 "d"' in lost.notes[0]


def test_builds_is_the_inverse_of_the_trees(sample):
    results = [vocabdump.explain(sample, token) for token in sample]
    down = {(part.id, each.token.id) for each in results if each.tree for part in each.tree.parts}
    assert {(each.token.id, id) for each in results for id in each.builds} == down


def test_without_split_rules_there_is_still_a_tree(tmp_path, sample):
    ranks = write_ranks(tmp_path / "r", [token.bytes for token in sample if not token.added])
    for source in (write_bare(tmp_path), ranks):
        result = vocabdump.explain(vocabdump.load(source), NIHAO)
        assert (result.tree, result.reachable) == (vocabdump.explain(sample, NIHAO).tree, None)
        assert "`split`" in result.notes[0]


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
def test_sentencepiece(tmp_path, kind):
    result = vocabdump.explain(
        vocabdump.load(train_sentencepiece(tmp_path, model_type=kind)), " the"
    )
    assert result.reachable is True
    assert (result.tree and result.tree.display) == (" the" if kind == "bpe" else None)


def test_text_that_is_no_token_gets_its_split(cli):
    result = cli("explain", SAMPLE, "你好世界", "-f", "json")
    assert result.status == 1
    assert result.json()["token"] is None
    assert result.json()["encodes_to"] == [300, 325]
    cli("explain", SAMPLE, 9999).assert_error("no id 9999")


def test_every_sort_of_token_has_a_screen(cli):
    words = {
        0: "U+0000",
        160: "no text of its own",
        280: "U+4F40-4F7F",
        457: "pre_tokenizer",
        THINK: "an added token, not special",
    }
    assert [id for id, word in words.items() if word not in cli("explain", SAMPLE, id).out] == []


@pytest.mark.parametrize(
    "name",
    [
        "qwen2.5",
        "qwen2.5-vocab-only",
        "qwen-tiktoken",
        "../corpus-extra/gguf/ggml-vocab-qwen2.gguf",
    ],
)
def test_qwen_in_every_format(real, name):
    tree = vocabdump.explain(real(name), "你好").tree
    assert shape(tree) == (108386, (56568, (8519, 160, 121), 254), (52801, (27095, 161, 98), 121))
    assert tree.rank == 108130
    assert 56568 in vocabdump.explain(real(name), 8519).builds
    lost = vocabdump.explain(real(name), 125459)
    assert lost.reachable is False
    assert lost.cause == "pre_tokenizer"
    assert lost.encodes_to == [123886, 83546]


def test_a_token_that_is_only_a_whole_word(real):
    result = vocabdump.explain(real("llama3.1"), 100769)
    assert result.tree is None
    assert result.reachable is True
    assert "only as a whole word" in result.notes[0]


def test_what_a_table_shows_can_be_pasted_back(sample):
    shown = [token for token in sample if "\\" in token.display and token.text != "\\"]
    assert len(shown) > 178
    for token in shown:
        assert vocabdump.explain(sample, token.display).token == token
    assert vocabdump.explain(sample, r'"\xe4\xbd"').token == sample[280]


def test_a_token_whose_text_is_an_escape_comes_first(tmp_path):
    vocab = vocabdump.load(write_ranks(tmp_path / "r", [*ALL_BYTES, rb"\n"]), split="gpt2")
    found = vocabdump.explain(vocab, r"\n")
    assert found.token.id == 256
    assert "with its escapes, it is id 10" in found.notes[0]


def test_a_token_that_only_other_text_produces(cli, tmp_path):
    import tiktoken

    tokens = [*ALL_BYTES, b"//", b"\n//", b"12", b"1234"]
    path = write_ranks(tmp_path / "r", tokens)
    vocab = vocabdump.load(path, split="o200k")
    found = vocabdump.explain(vocab, "\n//")
    assert (found.reachable, found.cause) == (False, "pre_tokenizer")
    engine = tiktoken.Encoding(
        "test",
        pat_str=rules_of(vocab).split[0]["pattern"]["Regex"],
        mergeable_ranks={data: id for id, data in enumerate(tokens)},
        special_tokens={},
    )
    assert 257 in engine.encode(found.occurs_in)
    assert [each.occurs_in for each in vocabdump.unreachable(vocab)] == [found.occurs_in, None]
    for command in (["explain", path, 257], ["audit", path]):
        assert "only inside other text" in cli(*command, "--split", "o200k").out
