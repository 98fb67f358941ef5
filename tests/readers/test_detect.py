"""A reader claims a file only on evidence that another layout cannot give by chance."""

import base64
import json
import string

import pytest
from hypothesis import given, strategies as st

import vocabdump
from tests.support import ALL_BYTES, FILES, all_bytes, ids, write_json, write_ranks

SIGNATURES = [
    *("PAR1", "GGUF", "ARROW1", "PK", "lmgg", "tjgg", "BZh91AY&SY", "mustard", "ustar", "430"),
    *("<html>", "<head>", "#version:", "minbpe", "version", "id", "hex", '"id"', "id,token,hex"),
    *("{", "[", "[]", '["', '{"', "[1", "```", "//", "vocab_size", "model", "token", "="),
]
KEYS = st.one_of(
    st.lists(keys, min_size=3, max_size=80, unique=True)
    for keys in [
        st.text(string.ascii_letters, min_size=1, max_size=8),
        st.integers(0, 9999).map(str),
        st.binary(min_size=1, max_size=6).map(lambda data: base64.b64encode(data).decode()),
        st.text("ACGT", min_size=4, max_size=4),
        st.sampled_from(SIGNATURES),
    ]
)


def lines(write_line):
    return lambda keys: "".join(f"{write_line(id, key)}\n" for id, key in enumerate(keys))


LAYOUTS = {
    "vocab.txt": lines(lambda id, key: key),
    "tokens.txt": lines(lambda id, key: f"{key} {id}"),
    "id-first.txt": lines(lambda id, key: f"{id}\t{key}"),
    "m.vocab": lines(lambda id, key: f"{key}\t{-id / 2}"),
    "dict.txt": lines(lambda id, key: f"{key} {9000 - 7 * id}"),
    "vocab.json": lambda keys: json.dumps({key: id for id, key in enumerate(keys)}),
    "vocabulary.json": json.dumps,
    "by-id.json": lambda keys: json.dumps(dict(enumerate(keys))),
}


@pytest.mark.parametrize("name", LAYOUTS)
@given(keys=KEYS)
def test_random_keys_are_read_as_written_or_refused(tmp_path, name, keys):
    path = tmp_path / name
    path.write_bytes(LAYOUTS[name](keys).encode())
    first = 4 if name == "dict.txt" else 0  # fairseq puts its own four tokens first
    for spelling in (None, "literal"):
        try:
            vocab = vocabdump.load(path, sidecars=False, spelling=spelling)
        except vocabdump.VocabdumpError as error:
            assert spelling is None or "either could be the keys" in str(error)
        else:
            read = [(token.id, token.text) for token in vocab][first:]
            assert read == list(enumerate(keys, first))


@pytest.mark.parametrize(
    ("name", "id", "text"),
    [("dna/tokens.txt", 1, "AAAC"), ("dna-counts/dict.txt", 5, "AAAC"), ("genes", 0, "PAR1")],
)
def test_keys_that_look_like_another_format(name, id, text):
    assert vocabdump.load(FILES / name)[id].text == text


def test_base64_without_its_single_bytes_has_two_readings(cli, tmp_path):
    path = write_ranks(tmp_path / "tokens.txt", [b"ab", b"cd", b"e"])
    cli("dump", path).assert_error("--spelling literal", "--spelling byte-level")
    assert all_bytes(vocabdump.load(path, spelling="byte-level")) == [b"ab", b"cd", b"e"]
    assert vocabdump.load(write_ranks(path, ALL_BYTES), spelling="literal")[97].text == "YQ=="


def test_a_base64_token_on_each_line():
    path = FILES / "base64-lines" / "vocab.txt"
    vocab = vocabdump.load(path)
    assert all_bytes(vocab) == list(map(base64.b64decode, path.read_bytes().split()))
    assert 282 in ids(vocabdump.search(vocab, "渡船"))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("mnn-header", "MNN"),
        ("bbpe", "icefall's byte alphabet"),
        ("js-ranks/ranks.json", "js-tiktoken"),
        ("score-map", "scores, not ids"),
    ],
)
def test_a_layout_that_is_not_read_is_named(cli, name, cause):
    cli("dump", FILES / name).assert_error(cause)


def test_what_decode_made_of_the_bytes_is_refused(cli, tmp_path):
    texts = [data.decode(errors="replace") for data in [*ALL_BYTES, *[b" a", b" b", b" c"]]]
    texts += [f" word{number}" for number in range(100)]
    as_map = write_json(tmp_path / "map.json", {text: id for id, text in enumerate(texts)})
    for path in (as_map, write_json(tmp_path / "by-id.json", dict(enumerate(texts)))):
        cli("dump", path).assert_error("U+FFFD", "are lost")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n", "LFS pointer"),
        ("#version: 0.2\na b\nab c\n", "merges"),
        ('{"a":0,\n"b":', "stops in the middle"),
    ],
)
def test_literal_does_not_make_a_vocabulary_of_another_file(cli, tmp_path, content, cause):
    (tmp_path / "vocab.txt").write_text(content)
    cli("dump", tmp_path, "--spelling", "literal").assert_error(cause)
