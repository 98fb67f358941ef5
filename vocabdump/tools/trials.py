"""What several tools try on a tokenizer: texts that show its rules, chats, and its decoder."""

import unicodedata
from collections.abc import Iterator

from vocabdump.bytelevel import is_byte_level, key_to_bytes
from vocabdump.text.utf8 import text_or_none
from vocabdump.tokenizer.engines.added_tokens import CuttingAdded, Encoder
from vocabdump.tokenizer.engines.tokenizers import TokenizersEncoder, run_decoder
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.run import encoder_for, joined_text
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import AddedToken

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


def token_texts(vocab: Vocab) -> Iterator[str]:
    return filter(None, map(text_or_none, vocab.ordinary.data))


def unmatched_controls(vocab: Vocab) -> list[AddedToken]:
    """List the special tokens that the format never matches in text: SentencePiece and tekken."""
    if not rules_of(vocab).skips_controls:
        return []
    matched = {token.id for token in rules_of(vocab).added}
    return [
        token for token in vocab.facts.added.values() if token.special and token.id not in matched
    ]


def chat_encoder(vocab: Vocab) -> Encoder:
    """Return an encoder for rendered chats.

    SentencePiece and tekken never match their control tokens in text. A program that renders
    templates does, so they are cut out first here.
    """
    return CuttingAdded(encoder_for(vocab), unmatched_controls(vocab))


def decoded_text(vocab: Vocab, ids: list[int], skip_special: bool) -> str:
    """Decode as the tokenizer does. If it has no decoder of its own, join the bytes."""
    encoder = encoder_for(vocab)
    if isinstance(encoder, TokenizersEncoder) and vocab.facts.pipeline:
        return encoder.decode(ids, skip_special)
    return joined_text(vocab, ids, skip_special)


def misdecoded_ids(vocab: Vocab) -> list[int]:
    """List the added tokens that the model's decoder does not turn back into their text.

    The usual case is `café`, which ByteLevel reads as a key. One that really is a key, as Falcon's
    `Ċ` for the newline is, comes back rightly.
    """
    tokens = [vocab[id] for id in vocab.facts.added if vocab[id].text]
    if vocab.facts.byte_level_decoder:  # this also holds without a tokenizer.json that loads
        keys = [token for token in tokens if is_byte_level(token.token)]
        return [token.id for token in keys if key_to_bytes(token.token) != token.bytes]
    if vocab.facts.pipeline is None:
        return []
    decoded = run_decoder(rules_of(vocab), [[token.token] for token in tokens])
    pairs = zip(tokens, decoded, strict=True)
    return [token.id for token, text in pairs if text.split() != str(token.text).split()]
