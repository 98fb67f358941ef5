"""Search for a text that two tokenizers encode differently, and describe the difference."""

import operator
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from vocabdump.notes import first_few
from vocabdump.text.display import quote, quote_bytes
from vocabdump.text.utf8 import text_or_none
from vocabdump.tokenizer.chunks import encode_long, encode_texts
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.vocab import Vocab

_SHORT = 8  # tokens; a longer example is shortened
_BATCH = 2048
# Tells from the ids of A and of B whether they count as different.
Differ = Callable[[list[int], list[int]], bool]
_COMBINING = re.compile("[\u0300-\u036f\u3099\u309a\u1100-\u11ff]")
_NAMED = 8

_WORDS = """
    running | Hello, world! | the cat sat | don't | I'M | we'll've | it’s | HTTPServer
    camelCaseWord | snake_case_name | naïve café | Größe | Łódź | příliš | İstanbul
    Việt Nam | Привет, мир | ёЖИК | Ελλάδα | שָׁלוֹם | مَرْحَبًا | ٣٤٥ | नमस्ते दुनिया
    বাংলা | தமிழ் | สวัสดีครับ | ສະບາຍດີ | ሰላም | 你好，世界。 | 我在北京学Python3 | 𠀀龘
    こんにちは世界 | カタカナー | ｶﾀｶﾅ | 안녕하세요 | ＡＢＣ１２３ | １０ | ﬁne | ½ x² ™
    Å | 🙂 | 👩‍💻👍🏽 | 🇫🇷! | … — «a» | €5 £3 | 1 | 12 | 123 | 1234 | 1234567
    in 2025 | 3.14159 | 1,000,000 | x1y22 | 10th | 0x1F | -5% | f(x) | a.b.c | x+=1; | i<=10
    ==== | ... | ?! | #include <a.h> | https://a.org/b?c=d | a@b.org | $HOME/`x` | "a" 'b'
"""
_SPACING = [
    "a b",
    "a  b",
    "a   b",
    " a",
    "  a",
    "a ",
    "a  ",
    " ",
    "  ",
    " " * 20,
    "\n",
    "a\nb",
    "a\n\nb",
    "a \n b",
    "a\r\nb",
    "a\tb",
    "\t\t",
    "end.\n\nNext",
    "}\n}\n",
    "a:\n    b",
    "*/\n//",
    "a\xa0b",
    "a\u3000b",
    "a\u200bb",
]
_PLAIN = [text.strip() for line in _WORDS.strip().splitlines() for text in line.split("|")]
_DECOMPOSED = [other for text in _PLAIN if (other := unicodedata.normalize("NFD", text)) != text]
PROBE = [*_PLAIN, *_DECOMPOSED, *_SPACING, *(f"a {text}." for text in _PLAIN), "\n".join(_PLAIN)]


def added_token_texts(a: Vocab, b: Vocab) -> Iterator[str]:
    """Make texts that contain the added tokens which both sides have."""
    for vocab, other in ((a, b), (b, a)):
        for token in rules_of(vocab).added:
            is_shared = token.id in other and other[token.id].bytes == vocab[token.id].bytes
            if is_shared and token.content.strip():
                yield f"a{token.content}b"
                yield f"a {token.content} b"


def token_texts(vocab: Vocab) -> Iterator[str]:
    return filter(None, map(text_or_none, vocab.ordinary.data))


def pieces_differ(a: Vocab, b: Vocab) -> Differ:
    """Compare by bytes, so that a token which only has another id is no difference."""
    return lambda ids_a, ids_b: a.bytes_of(ids_a) != b.bytes_of(ids_b)


def encode_both(
    a: Vocab, b: Vocab, texts: Iterable[str]
) -> Iterator[tuple[str, list[int], list[int]]]:
    """Give each text with its ids in A and in B. The texts are encoded a batch at a time."""
    rest = iter(texts)
    while batch := list(islice(rest, _BATCH)):
        yield from zip(batch, encode_texts(a, batch), encode_texts(b, batch), strict=True)


def first_split_differently(
    a: Vocab, b: Vocab, texts: Iterable[str], differ: Differ = operator.ne
) -> str | None:
    """Find the first text that the two encode differently, and shorten it."""
    for text, ours, theirs in encode_both(a, b, texts):
        if differ(ours, theirs):
            return _shortened(a, b, text, differ)
    return None


def _shortened(a: Vocab, b: Vocab, text: str, differ: Differ) -> str:
    """Cut the ends off a text for as long as the two still encode it differently."""

    def still_differs(part: str) -> bool:
        return differ(encode_long(a, part), encode_long(b, part))

    step = len(text) // 2
    while step and max(len(encode_long(a, text)), len(encode_long(b, text))) > _SHORT:
        shorter = next(filter(still_differs, [text[:-step], text[step:]]), None)
        if shorter:
            text = shorter
            step = min(step, len(text) // 2)
        else:
            step //= 2
    return text


def both_splits(a: Vocab, b: Vocab, text: str) -> tuple[str, str]:
    """Describe how each side encodes a text."""
    return (
        f"{spelled_out(text)} is encoded as {named(a, encode_long(a, text))}",
        f"{spelled_out(text)} is encoded as {named(b, encode_long(b, text))}",
    )


def spelled_out(text: str) -> str:
    """Quote a text with its combining marks escaped, or two forms of a letter would look alike."""
    return _COMBINING.sub(lambda mark: f"\\u{ord(mark[0]):04x}", quote(text))


def named(vocab: Vocab, ids: Iterable[int]) -> str:
    """List the first few of some ids, each with its text."""

    def name(id: int) -> str:
        return f"{id} {quote_bytes(vocab[id].bytes, 30)}" if id in vocab else str(id)

    return first_few(list(ids), _NAMED, name) or "nothing"
