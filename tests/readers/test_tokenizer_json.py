import pytest

import vocabdump
from tests.support import (
    BYTE_LEVEL,
    added,
    all_bytes,
    editing,
    ids,
    reference,
    write_byte_level,
    write_tokenizer,
)

METASPACE = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}
SPACE_BACK = {"type": "Replace", "pattern": {"String": "▁"}, "content": " "}
FALLBACK = {
    "type": "Sequence",
    "decoders": [SPACE_BACK, {"type": "ByteFallback"}, {"type": "Fuse"}],
}
PIECES = [f"<0x{byte:02X}>" for byte in range(256)]
WORDPIECE = {
    "type": "WordPiece",
    "unk_token": "a",
    "continuing_subword_prefix": "##",
    "max_input_chars_per_word": 99,
}


@pytest.mark.parametrize(
    ("keys", "model", "decoder", "spelling"),
    [
        (["a", "Ġthe", "ä½ł", "ĊĊ", "##"], {}, BYTE_LEVEL, "byte-level"),
        (["a", "▁the", ">▁</", "<0x41>", "##"], {}, METASPACE, "metaspace"),
        (
            ["a", "▁the", "▁▁", "<0x0a>", "<0xA>", *PIECES],
            {"byte_fallback": True},
            FALLBACK,
            "metaspace",
        ),
        (
            ["a", "play", "##ing", "###"],
            WORDPIECE,
            {"type": "WordPiece", "prefix": "##", "cleanup": False},
            "wordpiece",
        ),
        (["a", "é", "你"], {}, {"type": "Fuse"}, "literal"),
    ],
)
def test_bytes_are_what_tokenizers_decodes_in_the_middle_of_a_text(
    tmp_path, keys, model, decoder, spelling
):
    path = write_tokenizer(tmp_path, keys, model, decoder=decoder)
    vocab, tokenizer = vocabdump.load(path), reference(path)
    assert vocab.spelling == spelling
    assert ["a" + token.bytes.decode(errors="replace") for token in vocab] == [
        tokenizer.decode([0, id]) for id in range(len(keys))
    ]


@pytest.mark.parametrize(
    "settings",
    [
        {"normalizer": {"type": "ByteLevel"}},
        {"model": {"byte_level": True}},
        {"pre_tokenizer": {"pretokenizers": [{"pretokenizers": [BYTE_LEVEL]}]}},
    ],
)
def test_byte_level_is_found_wherever_it_is_stated(tmp_path, settings):
    assert vocabdump.load(write_tokenizer(tmp_path, ["Ġa"], **settings))[0].text == " a"


def test_a_byte_level_post_processor_is_no_evidence_so_its_keys_have_two_readings(cli, tmp_path):
    path = write_tokenizer(tmp_path, ["a", "Ġa"], post_processor=BYTE_LEVEL)
    cli("dump", path).assert_error("--spelling byte-level", "--spelling literal")
    assert vocabdump.load(path, spelling="byte-level")[1].text == " a"


def test_the_end_of_a_word_is_a_space(tmp_path):
    path = write_tokenizer(
        tmp_path, ["the</w>", "ä½ł</w>", "th"], {"end_of_word_suffix": "</w>"}, decoder=BYTE_LEVEL
    )
    assert [token.text for token in vocabdump.load(path)] == ["the ", "你 ", "th"]


def test_unigram_keeps_scores_and_repeated_pieces(tmp_path):
    model = {"type": "Unigram", "vocab": [["<unk>", 0], ["▁a", -1.5], ["▁a", -2.5]]}
    vocab = vocabdump.load(write_tokenizer(tmp_path, [], model, decoder=METASPACE))
    assert [(token.text, token.score) for token in vocab] == [
        ("<unk>", 0),
        (" a", -1.5),
        (" a", -2.5),
    ]


def test_an_added_token_is_literal_unless_it_is_an_entry_of_the_model(tmp_path):
    tokens = [added(233, "é"), added(256, "café"), added(257, "Ġy")]
    vocab = vocabdump.load(write_byte_level(tmp_path, [], added_tokens=tokens))
    assert all_bytes(vocabdump.select(vocab, added=True)) == [
        b"\xe9",
        "café".encode(),
        "Ġy".encode(),
    ]
    path = write_tokenizer(
        tmp_path, ["▁▁"], decoder=METASPACE, added_tokens=[added(0, "▁▁"), added(1, "<a▁b>")]
    )
    assert [token.text for token in vocabdump.load(path)] == ["  ", "<a▁b>"]
    path = write_tokenizer(
        tmp_path, ["[CLS]", "[unused1]"], WORDPIECE, added_tokens=[added(0, "[CLS]")]
    )
    assert [token.text for token in vocabdump.load(path)] == ["[CLS]", " [unused1]"]


def test_ids_are_the_ones_stated(tmp_path):
    path = write_tokenizer(
        tmp_path, {"c": 4_000_000_000, "a": 0, "b": 9}, added_tokens=[added(5, "<x>")]
    )
    assert ids(vocabdump.load(path)) == [0, 5, 9, 4_000_000_000]


@pytest.mark.parametrize("tokens", [[added(97, "<x>")], [added(300, "<x>"), added(300, "<y>")]])
def test_two_keys_for_one_id_are_an_error(tmp_path, cli, tokens):
    cli("dump", write_byte_level(tmp_path, [], added_tokens=tokens)).assert_error(
        "two keys", '"<x>"'
    )


@pytest.mark.parametrize(
    "damage", [b'"a b" "c d"', b'"a b",', b'"a \xff"', b'["a", "b"', b'"a\\q"', b'"a b"]']
)
def test_damage_among_the_merges_does_not_pass(tmp_path, cli, damage):
    path = write_byte_level(tmp_path, [])
    path.write_bytes(path.read_bytes().replace(b'"merges": []', b'"merges": [%s]' % damage))
    cli("dump", path).assert_error(path)


def test_what_follows_the_merges_is_read(tmp_path):
    with editing(
        write_tokenizer(tmp_path, ["Ġ你", "Ġa", "merges"], {"merges": ["Ġ 你", "😀 ]"]})
    ) as document:
        document["model"]["byte_level"] = True
        document["added_tokens"] = [*document.pop("added_tokens"), added(3, "<你>")]
    assert [token.text for token in vocabdump.load(tmp_path)] == ["Ġ你", " a", "merges", "<你>"]
