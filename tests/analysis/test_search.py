import copy
import pickle

import pytest
import regex
from hypothesis import given, strategies as st

import vocabdump
from tests.support import (
    ALL_BYTES,
    BYTE_LEVEL,
    CASES,
    SAMPLE,
    ids,
    of_bytes,
    reference,
    train_sentencepiece,
    write_ranks,
    write_tokenizer,
)

TOKENS = ["other", " the", "the", "The", "then", "Straße", "你好", "a\nb", "a\\nb", "x.y", "好a"]


@pytest.fixture
def vocab(tmp_path):
    return of_bytes(tmp_path, [*map(str.encode, TOKENS), "好".encode() + b"\xe4\xbd"])


@pytest.mark.parametrize(
    ("query", "options", "expected"),
    [
        ("the", {}, ["the", " the", "then", "other"]),
        ("the", {"exact": True}, ["the"]),
        ("the", {"prefix": True}, ["the", "then"]),
        ("the", {"suffix": True}, ["the", " the"]),
        ("the", {"limit": 1, "sort": "length"}, ["other"]),
        ("the", {"sort": "id", "ids": "0-1"}, ["other", " the"]),
        ("The", {"ignore_case": True, "prefix": True}, ["The", "the", "then"]),
        ("STRASSE", {"ignore_case": True}, ["Straße"]),
        ("好", {}, ["好a", "好\\xe4\\xbd", "你好"]),
        ("好", {"undecodable": True}, ["好\\xe4\\xbd"]),
        (".", {}, ["x.y"]),
        ("\\n", {}, ["a\\\\nb"]),
        ("\\n", {"escapes": True}, ["a\\nb"]),
        ("\\xbd\\xa0", {"escapes": True}, ["你好"]),
        ("E4 BD", {"hex": True}, ["好\\xe4\\xbd", "你好"]),
        ("46", {"hex": True}, []),  # the digits of 74 68, but not its bytes
        ("Ġth", {"key": True}, [" the"]),
        ("th.n?", {"regex": True, "suffix": True}, ["the", "then", " the"]),
        (r"^\p{Han}+$", {"regex": True}, ["你好"]),
        (None, {"script": "Han"}, ["好a", "好\\xe4\\xbd", "你好"]),
        ("a", {"script": "hani"}, ["好a"]),
    ],
)
def test_options(vocab, query, options, expected):
    assert [token.display for token in vocabdump.search(vocab, query, **options)] == expected


@given(st.lists(st.sampled_from(b"\0 the\xe4\xbd\xa0"), min_size=1, max_size=3).map(bytes))
def test_it_finds_what_a_plain_scan_finds(sample, needle):
    assert ids(vocabdump.search(sample, needle, sort="id")) == [
        token.id for token in sample if needle in token.bytes
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "nothing to search for"),
        ([""], "nothing to search for"),
        (["(", "--regex"], "not a valid regex"),
        (["e4b", "--hex"], "pairs of hex digits"),
        (["a", "--exact", "--prefix"], "cannot be combined"),
        (["--script", "Hanzi"], "nearest: Han"),
    ],
)
def test_a_bad_query(cli, arguments, cause):
    cli("search", SAMPLE, *arguments).assert_error(cause)


def test_without_a_whole_token_the_split_is_shown(cli, tmp_path):
    result = cli("search", SAMPLE, "你好世界")
    assert result.status == 1
    assert 'the tokenizer splits it as 300 "你好", 325 "世界"' in result.err
    result = cli(
        "search",
        write_ranks(tmp_path / "r", [b"a", b"b", b"c", b"d", b"ab", b"bcd", b"abcde"]),
        "abcd",
    )
    assert result.status == 0
    assert "fewest tokens" in result.err
    assert 'not the model\'s split) are 0 "a", 5 "bcd"' in result.err


def test_a_stored_key_is_explained(cli):
    assert 'looks like a stored key, which spells " the"' in cli("search", SAMPLE, "Ġthe").err


@pytest.mark.parametrize(
    ("name", "first"),
    [("qwen2.5", [108386]), ("glm-5.2", [109377]), ("deepseek-v3", [30594]), ("gpt2", [])],
)
def test_real_vocabularies(real, name, first):
    assert ids(vocabdump.search(real(name), "你好", limit=1)) == first


def test_an_exact_match_that_is_never_emitted_gets_a_note(cli):
    assert "never emits 457" in cli("search", SAMPLE, "10", "--exact").err
    assert len(cli("search", SAMPLE, "你好", "--exact").err.splitlines()) == 1


@pytest.mark.parametrize(
    ("keys", "expected"), [(["##my", "my", "##s"], [1, 0]), (["my", "my</w>", "s</w>"], [1, 0])]
)
def test_exact_gives_the_word_form_first(tmp_path, keys, expected):
    (tmp_path / "vocab.txt").write_text("\n".join(keys))
    assert ids(vocabdump.search(vocabdump.load(tmp_path), "my", exact=True)) == expected


@pytest.mark.parametrize(
    ("folder", "word", "id"),
    [
        ("corpus/mbert", "你", 2262),
        ("corpus/mbert", "playing", 14879),
        ("corpus-extra/clip", "my", 607),
    ],
)
def test_real_words(by_hand, folder, word, id):
    assert vocabdump.search(vocabdump.load(by_hand(folder)), word, exact=True)[0].id == id


def test_only_one_script(tmp_path, cli):
    path = write_ranks(
        tmp_path / "r", [text.encode() for text in ["a", "思う", " 思想，", "思a", "1"]]
    )

    def found(*arguments):
        return [record["id"] for record in cli(*arguments, "-f", "json").json()]

    assert found("dump", path, "--script", "Han") == [1, 2, 3]
    assert (
        found("dump", path, "--only-script", "Han")
        == found("search", path, "--only-script", "Han")
        == [2]
    )
    assert found("search", path, "思", "--only-script", "Han,Hiragana") == [1, 2]


def test_ordinary_tokens(sample):
    assert ids(vocabdump.select(sample, ordinary=True, ids="458-470")) == [458, 459]
    assert not vocabdump.search(sample, "<|", ordinary=True)


def test_a_backslash_without_a_match_gets_a_hint(cli):
    assert "--escapes" in cli("search", SAMPLE, r"\n").err
    assert "--escapes" not in cli("search", SAMPLE, r"\n\n\n\n", "--escapes").err


def test_which_words_are_one_token(cli, tmp_path):
    pieces = train_sentencepiece(tmp_path, byte_fallback=False)
    (tmp_path / "words.txt").write_bytes("\ufeff你好\r\n the \r\n\r\n10\r\n饕\r\n".encode())
    rows = cli(
        "search", SAMPLE, "--words", tmp_path / "words.txt", "--vs", pieces, "-f", "json"
    ).json()
    tokenizer = reference(SAMPLE / "tokenizer.json")
    assert [row["ids"] for row in rows[::2]] == [
        tokenizer.encode(word).ids for word in ["你好", " the", "10", "饕"]
    ]
    assert [row["one_token"] for row in rows[::2]] == [True, True, False, False]
    assert (rows[3]["pieces"], rows[7]["one_token"]) == ([" the"], False)
    assert cli("search", SAMPLE, "--words", "-", stdin="饕").status == 1


def test_matches_are_tried_in_another_vocabulary(cli, tmp_path):
    other = write_ranks(tmp_path / "r", [*ALL_BYTES, "好".encode()])
    result = cli("search", SAMPLE, "好", "--vs", other)
    assert [line.split() for line in result.out.splitlines()[1:4]] == [
        ["word", "tokens", "id", "tokens", "id"],
        ['"好"', "1", "288", "1", "256"],
        ['"你好"', "1", "300", "4", "-"],
    ]
    assert "cannot encode" in result.err


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda found: pickle.loads(pickle.dumps(found))]
)
def test_a_copy_keeps_the_total_and_the_notes(sample, duplicate):
    found = vocabdump.search(sample, "好", limit=1, ids=(id for id in range(400)))
    again = duplicate(found)
    assert again == [sample[288]]
    assert again.total == 2
    assert again.notes == found.notes != ()
    assert len(pickle.dumps(found)) < 1500


def test_the_whole_word_comes_before_the_continuation(tmp_path):
    (tmp_path / "vocab.txt").write_text("[UNK]\n##play\nplay\n##plays\n")
    assert ids(vocabdump.search(vocabdump.load(tmp_path), "play")) == [2, 1, 3]


def test_a_word_that_is_stored_in_its_normalized_form(cli):
    vocab = vocabdump.load(CASES / "files" / "jamo")
    found = vocabdump.search(vocab, "등대", exact=True)
    assert [token.id for token in found] == [9]
    assert "normalizer" in found.notes[0]
    assert "no single token" not in " ".join(found.notes)
    assert 9 in [token.id for token in vocabdump.search(vocab, "등")]
    assert vocabdump.explain(vocab, "등대").token.id == 9


def test_every_vocabulary_is_searched(cli, tmp_path):
    more = ["好".encode(), "好的".encode(), "很好啊".encode(), "好a".encode()]
    other = write_ranks(tmp_path / "r", [*ALL_BYTES, *more])
    rows = cli("search", SAMPLE, "--regex", "好", "--vs", other, "-f", "json").json()
    assert [row["word"] for row in rows[::2]] == ["好", "好a", "你好", "好的", "很好啊"]
    lines = cli("search", SAMPLE, "--regex", "好", "--vs", other, "--limit", 1).out.splitlines()
    assert [" ".join(line.split()) for line in lines[2:]] == [
        '"好" 1 288 1 256',
        "one token 2 of 5 4 of 5",
        "matches 2 4",
    ]
    assert cli("search", SAMPLE, "--regex", "啊", "--vs", other).status == 0


def test_the_han_tokens_of_two_models(cli, corpus):
    arguments = ["--regex", r"\p{Han}", "--vs", corpus / "qwen2.5", "--limit", 3]
    last = cli("search", corpus / "gpt2", *arguments).out.splitlines()[-1]
    assert last.split() == ["matches", "51", "26,125"]


@pytest.mark.parametrize("options", [{}, {"regex": True}, {"exact": True, "sort": "length"}])
def test_the_token_that_is_produced_comes_before_its_twin(tmp_path, options):
    import sentencepiece

    path = train_sentencepiece(tmp_path)
    processor = sentencepiece.SentencePieceProcessor(model_file=str(path))
    found = vocabdump.search(vocabdump.load(path), "e", limit=2, **options)
    assert ids(found) == processor.piece_to_id(["e", "<0x65>"])


@pytest.mark.parametrize(
    "pattern",
    [
        r"(.)\1",
        r"(?P<a>s)(?P=a).*",
        r"t|th|the",
        r"(?<=t)h.?",
        r"(?<! )t\w*",
        r"(?=\w\w)\w+?",
        r"a(?!s)\w*",
        r"\bt\w+",
        r"(?i:T)he",
    ],
)
@pytest.mark.parametrize(
    ("flag", "anchored"),
    [("prefix", r"\A(?:{})"), ("suffix", r"(?:{})\Z"), ("exact", r"\A(?:{})\Z")],
)
def test_anchors_are_those_of_a_plain_pattern(sample, pattern, flag, anchored):
    plain = regex.compile(anchored.format(pattern))
    expected = [t.id for t in sample if plain.search(t.bytes.decode(errors="surrogateescape"))]
    assert ids(vocabdump.search(sample, pattern, regex=True, sort="id", **{flag: True})) == expected


def test_a_suffix_may_have_flags_and_a_comment(vocab):
    found = vocabdump.search(vocab, "(?xi) t h e  # an article", regex=True, suffix=True)
    assert [token.text for token in found] == ["the", "The", " the"]


def test_doubled_letters_at_the_end(real):
    assert vocabdump.search(real("gpt2"), r"(.)\1", regex=True, suffix=True).total == 1968


def test_the_longest_tokens_need_no_query(cli, sample):
    longest = sorted(sample, key=lambda token: -len(token.bytes))
    arguments = ["search", SAMPLE, "--sort", "length", "--limit", 3, "-f", "ids"]
    assert cli(*arguments).json() == ids(longest[:3])
    assert cli(*arguments, "--added").json() == ids([t for t in longest if t.added][:3])
    cli("search", SAMPLE).assert_error("nothing to search for")


def test_a_dump_takes_a_limit(cli):
    result = cli("dump", SAMPLE, "--added", "--limit", 2, "-f", "ids")
    assert result.json() == [460, 461]
    assert "the first 2 of 5" in result.err


def test_a_key_in_plain_text_is_not_the_one_that_is_produced(tmp_path):
    keys = ["ж", "Ð", "¶", "Ð¶"]  # as Command R has them
    path = write_tokenizer(tmp_path, keys, {"merges": ["Ð ¶"]}, pre_tokenizer=BYTE_LEVEL)
    vocab = vocabdump.load(path, spelling="byte-level")
    assert ids(vocabdump.search(vocab, "ж")) == [3, 0]
    assert vocab.id_of("ж") == 3


def test_the_query_of_a_comparison_passes_the_filters_too(cli):
    result = cli("search", SAMPLE, "你好", "--vs", SAMPLE, "--script", "Latin", "-f", "json")
    assert (result.status, result.json()) == (1, [])


def test_a_regex_that_would_never_end_is_stopped(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("vocabdump.analysis.search.REGEX_SECONDS", 0.05)
    (tmp_path / "a.json").write_text(f'["a", "{" " * 80}"]')
    cli("search", tmp_path / "a.json", "--regex", r"^(.|\s)*\d$").assert_error("too long")


def test_a_source_may_start_like_a_negative_number(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "-1.json").write_text('["Hello"]')
    assert cli("search", "-f", "ids", "--", "-1.json", "Hello").json() == [0]
