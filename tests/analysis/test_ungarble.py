import pytest
from gguf.vocab import bytes_to_unicode
from hypothesis import given, strategies as st

import vocabdump
from tests.analysis.test_decode import PASTES
from tests.support import CASES

ALPHABET = bytes_to_unicode()


@pytest.mark.parametrize(
    ("garbled", "text"),
    [
        ("ä½łæĺ¯", "你是"),
        ("åŃĹ", "字"),
        ("['Ġè', '¥¿', 'çĵľ']", " 西瓜"),
        ('"æ¸¡æ±Ł": 42789', "渡江"),
        ("?ĊĊĊ", "?\n\n\n"),
        ("I Ġthink Ġthis", "I think this"),
        ("HelloĠworld!ĊHowĠareĠyou?", "Hello world!\nHow are you?"),
        ("Hello\\u0120world\\u010a", "Hello world\n"),
        ("你好Ġworld,ĠfürĠčajĊ", "你好 world, für čaj\n"),
        ("the token ä½łå¥½ is a greeting", "the token 你好 is a greeting"),
        ("ä½łå¥½čĊ", "你好\r\n"),
        ("bytes:\\xf0\\x9f\\x98 bytes:\\x8d", "😍"),
        ("'bytes:\\\\xf0\\\\x9f\\\\x98', 'bytes:\\\\x8d'", "😍"),
        ("[b' \\xe6\\xa0', b'\\xb9']", " 根"),
        ("['▁', '<0xE0>', '<0xBC>', '<0x83>']", " ༃"),
        ("{3837: Logprob(logprob=-0.03, rank=1, decoded_token='ï¼Į')}", "，"),
        ("token='æĺ¯', bytes=[195,166,196,186,194,175], logprob=-1.0", "是"),
    ],
)
def test_garbled_input_is_read(garbled, text):
    assert vocabdump.ungarble(garbled).text == text


@pytest.mark.parametrize(
    "paste", [paste for paste in PASTES if "280" not in paste or "ä½" in paste]
)
def test_every_paste_without_ids(paste):
    assert vocabdump.ungarble(paste).text == "你"


@pytest.mark.parametrize(
    "text",
    [
        "你好",
        "für",
        "čaj",
        "č",
        "é",
        "Łódź",
        "zażółć gęślą jaźń",
        "děkuji",
        "Rīga ābols",
        "đi đâu",
        "dağ",
        "naïve café",
    ],
)
def test_real_text_is_left_alone(text):
    result = vocabdump.ungarble(text)
    assert (result.text, result.reading) == (text, "plain text, and left as it is")


@given(st.text(st.characters(min_codepoint=0x3400, max_codepoint=0xD7A3), min_size=1))
def test_reverse_spells_a_key_that_reads_back(text):
    key = vocabdump.ungarble(text, reverse=True).text
    assert key == "".join(ALPHABET[byte] for byte in text.encode())
    assert vocabdump.ungarble(key).text == text


def test_the_reading_is_said_and_can_be_chosen(cli):
    assert cli("ungarble", "åŃĹ") == (0, "字\n".encode(), "vocabdump: read as byte-level keys\n")
    assert "--as keys" in cli("ungarble", "é").err
    assert 'as a key, it would be " \\xe8\\xa5"' in cli("ungarble", "Ġè¥").err
    assert "--as keys" in cli("ungarble", "čaj").err
    assert cli("ungarble", "é", "--as", "keys", "-f", "json").json() == {
        "text": None,
        "display": "\\xe9",
        "hex": "e9",
    }


def test_lost_bytes_and_ids_are_explained(cli):
    assert "are gone; get the token ids" in cli("ungarble", "你\ufffd").err
    cli("ungarble", "[1, 2]").assert_error("decode SOURCE")
    cli("ungarble", "['Ġa', 'b").assert_error("accepted:")


def test_no_escape_sequence_reaches_the_terminal(cli):
    assert cli("ungarble", "b'\\x1b[2J\\xe4'").out == "\\u001b[2J\\xe4\n"


def as_windows_1252(text):
    """Windows keeps the five bytes that have no character there."""
    return "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in text.encode())


@pytest.mark.parametrize(
    "text", ["渡船中午出发，请带好雨伞。", "It’s here", "Über die Straße", "Привет, мир", "안녕 😀"]
)
def test_utf8_that_was_read_in_another_encoding(text):
    latin_1 = text.encode().decode("latin-1")
    for garbled, name in [(latin_1, "Latin-1"), (as_windows_1252(text), "Windows-1252")]:
        result = vocabdump.ungarble(garbled)
        assert (result.text, result.reading) == (text, f"UTF-8 that was misread as {name}")
    assert vocabdump.ungarble(f"输出 café: {latin_1}").text == f"输出 café: {text}"


def test_a_no_break_space_that_became_a_space():
    assert vocabdump.ungarble(as_windows_1252("你好世界").replace("\xa0", " ")).text == "你好世界"


@pytest.mark.parametrize(
    "text", ["«\xa0café\xa0»", "„Ich weiß“", "“café…”", "VÝŠE blížší", "IRMÃ”"]
)
def test_real_text_is_not_taken_for_misread(text):
    assert vocabdump.ungarble(text).text == text


def test_misread_text_in_every_language(languages):
    for text in languages.values():
        for line in text.splitlines()[:60]:
            assert "UTF-8 that" not in vocabdump.ungarble(f"x {line}").reading
            assert vocabdump.ungarble(as_windows_1252(f"x {line}")).text == f"x {line}"


def test_byte_keys_with_spaces_between_them():
    pasted = (CASES / "files" / "spaced-bytes" / "paste.txt").read_text(encoding="utf-8")
    assert vocabdump.ungarble(pasted).text.replace(" ", "") == "我乘渡船"
