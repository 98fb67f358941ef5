"""Why a tokenizer stores 你好 as `ä½łå¥½`, and how to get it back.

A byte-level tokenizer works on the bytes of UTF-8, so one of its tokens may be half a character. A
vocab.json can store only text. So each of the 256 bytes gets one printable letter, and a token's
*key* is its bytes, spelled in those letters:

    text    你         好
    bytes   e4 bd a0   e5 a5 bd
    key     ä  ½  ł    å  ¥  ½

A byte that is a visible character in Latin-1 stands for that character: e4 is `ä`. The other 68
bytes would be white space or control characters. In their order, they get the letters from U+0100
on. That is why a space (20) is `Ġ`, a newline (0a) is `Ċ`, and a0 is `ł`.
"""

import codecs

from vocabdump.arguments import check_type
from vocabdump.errors import VocabdumpError


def bytes_to_unicode() -> dict[int, str]:
    """Return the byte-level alphabet: the character that stands for each byte in a key.

    >>> bytes_to_unicode()[32]
    'Ġ'
    """
    visible = {*range(0x21, 0x7F), *range(0xA1, 0x100)} - {0xAD}  # AD is the soft hyphen
    stand_ins = iter(range(0x100, 0x200))
    return {byte: chr(byte if byte in visible else next(stand_ins)) for byte in range(256)}


def unicode_to_bytes() -> dict[str, int]:
    """Return the byte that each character of the byte-level alphabet stands for.

    >>> unicode_to_bytes()["Ġ"]
    32
    """
    return {character: byte for byte, character in bytes_to_unicode().items()}


# The same two tables, in the form that Python's codecs apply to a whole string at once.
ALPHABET = "".join(bytes_to_unicode().values())
_BYTE_OF = {ord(character): byte for character, byte in unicode_to_bytes().items()}


def bytes_to_key(data: bytes) -> str:
    """Spell bytes as a byte-level key.

    >>> bytes_to_key("你好".encode())
    'ä½łå¥½'
    """
    check_type("data", data, bytes | bytearray | memoryview, "bytes, such as text.encode()")
    return codecs.charmap_decode(data, "strict", ALPHABET)[0]


def key_to_bytes(key: str) -> bytes:
    """Return the bytes that a byte-level key stands for.

    >>> key_to_bytes("ä½łå¥½").decode()
    '你好'
    """
    check_type("key", key, str, "a string")
    try:
        return codecs.charmap_encode(key, "strict", _BYTE_OF)[0]
    except UnicodeEncodeError as error:
        character = key[error.start]
        raise VocabdumpError(
            f"{key[:60]!r} is not a byte-level key: {character!r} (U+{ord(character):04X}) is "
            "outside the 256-character alphabet",
            "for plain text, use text.encode()",
        ) from None


def is_byte_level(key: str) -> bool:
    """Tell whether every character of a key is in the byte-level alphabet."""
    return not key.strip(ALPHABET)
