import pytest
from gguf.vocab import bytes_to_unicode as reference_alphabet
from hypothesis import given, strategies as st

import vocabdump
from vocabdump.text.spelling import Spelling, all_to_keys


def test_the_alphabet_is_that_of_gguf():
    assert vocabdump.bytes_to_unicode() == reference_alphabet()
    assert vocabdump.unicode_to_bytes() == {
        character: byte for byte, character in reference_alphabet().items()
    }


@given(st.lists(st.binary()))
def test_keys_round_trip_singly_and_in_bulk(data):
    keys = list(map(vocabdump.bytes_to_key, data))
    assert all_to_keys(data) == keys
    assert (
        list(map(vocabdump.key_to_bytes, keys)) == Spelling("byte-level").all_to_bytes(keys) == data
    )


def test_a_character_outside_the_alphabet_is_named():
    with pytest.raises(vocabdump.VocabdumpError, match=r"'中' \(U\+4E2D\)"):
        vocabdump.key_to_bytes("Ġ中")


def test_in_a_vocabulary_such_a_key_is_literal_text():
    keys = ["Ġa", "Ġ中", "a b", "a\0Ġ"]
    assert Spelling("byte-level").all_to_bytes(keys) == [b" a", *map(str.encode, keys[1:])]
