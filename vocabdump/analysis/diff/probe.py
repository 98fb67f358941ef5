"""The texts that both sides encode. They are short, so a difference is easy to see in one."""

import unicodedata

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
