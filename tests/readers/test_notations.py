"""Vocabularies that people saved with a few lines of their own."""

import base64
import json

import pytest

import vocabdump
from tests.support import ALL_BYTES, FILES, all_bytes, ids, write_json

NOTATIONS = {
    "byte-level": vocabdump.bytes_to_key,
    "hex": bytes.hex,
    "base64": lambda data: base64.b64encode(data).decode(),
    "Latin-1": lambda data: data.decode("latin-1"),
    "text with escapes": lambda data: data.decode(errors="backslashreplace"),
    "Python's repr": repr,
    "Python's repr without its quotes": lambda data: repr(data)[2:-1],
}
CONTAINERS = {
    "by id": lambda strings: json.dumps(dict(enumerate(strings))),
    "map": lambda strings: json.dumps({each: id for id, each in enumerate(strings)}),
    "array": json.dumps,
    "lines": lambda strings: "\n".join(strings) + "\n",
}
WAYS = [
    (container, notation)
    for container in CONTAINERS
    for notation in NOTATIONS
    if container != "lines" or notation not in ("Latin-1", "text with escapes")
]


def save(folder, data, container="by id", notation="hex", markers=()):
    strings = [*map(NOTATIONS[notation], data), *markers]
    path = folder / ("mine.txt" if container == "lines" else "mine.json")
    path.write_bytes(CONTAINERS[container](strings).encode())
    return path


@pytest.mark.parametrize(("container", "notation"), WAYS)
def test_each_container_takes_each_notation(cli, sample, tmp_path, container, notation):
    data = [*all_bytes(sample)[:460], b"it's \\ ", b"ends in a space "]
    result = cli("dump", save(tmp_path, data, container, notation), "-f", "json")
    assert [bytes.fromhex(record["hex"]) for record in result.json()] == data
    assert result.json()[:460] == vocabdump.select(sample, ordinary=True).to_dict()
    assert result.err.endswith(f"{notation})\n")
    markers = ["<|endoftext|>", "<｜end▁of▁sentence｜>", "[PAD]"]
    marked = vocabdump.load(save(tmp_path, data, container, notation, markers))
    assert all_bytes(marked) == [*data, *map(str.encode, markers)]


@pytest.mark.parametrize("name", ["gpt2", "smollm2"])  # SmolLM2 lacks 21 single bytes
def test_a_real_vocabulary_dumps_as_the_original(real, tmp_path, name):
    original = [(token.token, token.bytes) for token in real(name) if not token.added]
    for way in WAYS:
        vocab = vocabdump.load(save(tmp_path, [data for _, data in original], *way))
        assert [(token.token, token.bytes) for token in vocab] == original, way


@pytest.mark.parametrize("name", ["hex", "base64", "latin1", "escapes"])
def test_the_saved_cases(name):
    path = FILES / "home-made" / f"{name}.json"
    vocab = vocabdump.load(path)
    as_hex = json.loads(path.with_name("hex.json").read_bytes()).values()
    assert all_bytes(vocab) == list(map(bytes.fromhex, as_hex))
    assert ids(vocabdump.search(vocab, " 你好", exact=True)) == [265]
    assert vocabdump.audit(vocab).fragments == 138
    as_they_are = vocabdump.load(path, spelling="literal")
    assert [token.text for token in as_they_are] == list(json.loads(path.read_bytes()).values())


def test_a_token_whose_text_is_an_escape(cli, tmp_path):
    data = [*ALL_BYTES, b"\\xff", b"\\xe4\\xbd\\xa0", b"\xe4\xbd"]
    assert all_bytes(vocabdump.load(save(tmp_path, data, "array", "text with escapes"))) == data
    for container, order in [("map", data), ("array", sorted(data))]:
        path = save(tmp_path, order, container, "text with escapes")
        cli("dump", path).assert_error(path, "\\xff", "hex")


@pytest.mark.parametrize(
    "keys",
    [
        [f"{number:02}" for number in range(100)] + ["cafe", "dead"],
        [*map(chr, range(256)), "café", "über"],
        [*map(chr, range(256)), "你"],
        [*map(chr, range(32, 256))],
    ],
)
def test_keys_that_only_resemble_a_notation_stay_text(tmp_path, keys):
    vocab = vocabdump.load(write_json(tmp_path / "keys.json", dict(enumerate(keys))))
    assert [token.text for token in vocab] == keys


def test_one_entry_in_another_notation_is_named(cli, tmp_path):
    cli("dump", save(tmp_path, ALL_BYTES, markers=["PAD"])).assert_error("hex", '"PAD"')
    path = save(tmp_path, [*ALL_BYTES, "好".encode()], notation="Latin-1", markers=["你"])
    cli("dump", path).assert_error("Latin-1", '"你"')


@pytest.mark.parametrize("container", ["by id", "map", "array"])
@pytest.mark.parametrize("errors", ["ignore", "replace"])
def test_lost_fragments_are_refused(cli, tmp_path, container, errors):
    path = tmp_path / "lost.json"
    texts = [data.decode(errors=errors) for data in [*ALL_BYTES, b"ab", b"\xe4\xbd", b"cd"]]
    path.write_text(CONTAINERS[container](texts))
    cli("dump", path).assert_error(path, "are lost")
    assert vocabdump.load(path, spelling="literal")[258].text == "cd"


def test_a_vocabulary_in_a_notation_is_not_taken_for_an_old_output(cli, folder):
    save(folder, [*ALL_BYTES, *(b" a" * n for n in range(1, 99))], "map", "Latin-1").rename(
        folder / "vocab.json"
    )
    cli("dump", folder, "-o", folder / "vocab.json").assert_error("model's own files")


def test_a_map_one_level_down(cli, tmp_path):
    assert cli("search", FILES / "home-made" / "wrapped.json", "你好", "-f", "ids").json() == [23]
    both = {"stoi": {"a": 0, "\n": 1}, "itos": {"0": "a", "1": "\n"}, "size": 2, "block": 8}
    path = write_json(tmp_path / "meta.json", both | {"special_tokens": {"<end>": 2}})
    tokens = [(token.text, token.special) for token in vocabdump.load(tmp_path)]
    assert tokens == [("a", False), ("\n", False), ("<end>", True)]
    cli("dump", write_json(path, both | {"vocab": ["\n", "a"]})).assert_error('"stoi"', '"vocab"')
    cli("dump", write_json(path, both | {"special_tokens": {"<s>": 0}})).assert_error("two keys")
    config = {"id2label": {"0": "no"}, "label2id": {"no": 0}, "decoder": {"a": 1.5}}
    cli("dump", write_json(path, config)).assert_error("not a vocabulary")
