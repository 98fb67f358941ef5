"""Real text comes back unchanged, and comes back from its keys."""

import pytest
from gguf.vocab import bytes_to_unicode

import vocabdump
from tests.support import PASTED

ALPHABET = bytes_to_unicode()
WORDS = """
    spółka żółć późno łódź półka góŃ już coś róż się będą pół
    příliš žluťoučký kůň úterý malá mladé dobrý též ještě může
    weiß größe fuß äußern menü öl süß maß
    café été à où déjà noël maïs ça sûr dû thé
    irmã amanhã maçã avó avô está você lã pão só é não
""".split()  # noqa: SIM905
FRAMES = [
    "{}",
    "«{}»",
    "»{}«",
    "a {}»",
    "{}«",
    "{}®",
    "{}©",
    "{}²",
    "{}°",
    "„{}“",
    "ele disse: «a {}»¹.",
    "{}®»",
]
SENTENCES = [
    'He said: "no", and left.',
    '"Yes" "No"',
    'said:"no way"',
    'Er erklärte:"größer"',
    "see note [1]",
    "x = [1, 2]",
    'print("größe")',
    "Größe: 2×½ m², 5 Å², Ø½, 3×£5",
    "ĉu vi ŝatas la ĉambron",
    "İÇİN",
    "```\nSPÓŁKA\n```",
    '{"name": "SPÓŁKA", "scores": [1, 2]}',
    '{"tags": ["a", "b"]}',
    "sum([1, 2])",
    *(PASTED / "real-text.txt").read_text(encoding="utf-8").splitlines(),
]
# These are ambiguous on their own: SÃ³ is Só, è®° is 记, and the key of Dû looks like LÃ».
AMBIGUOUS = {"LÃ©", "LÃ²", "LÃ°", "é®»", "à®»", "Dû"}


def key_of(text):
    return "".join(ALPHABET[byte] for byte in text.encode())


@pytest.mark.parametrize("case", [str.lower, str.upper, str.title])
def test_accented_letters_beside_signs(case):
    texts = {frame.format(case(word)) for word in WORDS for frame in FRAMES} - AMBIGUOUS
    assert {
        text: result for text in texts if (result := vocabdump.ungarble(text).text) != text
    } == {}
    assert {
        text: result for text in texts if (result := vocabdump.ungarble(key_of(text)).text) != text
    } == {}


@pytest.mark.parametrize("text", SENTENCES)
def test_sentences(text):
    assert vocabdump.ungarble(text).text == text
    assert vocabdump.ungarble(key_of(text)).text == text


@pytest.mark.parametrize(
    "text", ["é", "Só", "Où", "từ", "ALİ", "10μm", "я", "ש", "қазақ", "T恤", "LEGO®"]
)
def test_short_keys(text):
    assert vocabdump.ungarble(key_of(text)).text == text


def test_keys_beside_real_text():
    assert vocabdump.ungarble("SPÓŁKA ä½łå¥½").text == "SPÓŁKA 你好"
    assert vocabdump.ungarble("weiß« und cafÃ©").text == "weiß« und café"
    assert vocabdump.ungarble("['SP', 'ÓŁ', 'KA']").text == "SPÓŁKA"


def test_every_line_in_twelve_languages(languages):
    for line in (line for text in languages.values() for line in text.splitlines() if line):
        assert vocabdump.ungarble(line).text in (line, line.strip()[1:-1])
        assert vocabdump.ungarble(key_of(line)).text in (line, line[1:-1])
