"""Tell real text from byte-level keys.

Read as a key, two accented letters can happen to be valid UTF-8. So validity is not proof.
"""

import re

from vocabdump.text.spelling import ALPHABET_CLASS, key_to_bytes
from vocabdump.text.utf8 import classify, text_or_none

RUN = re.compile(f"[{ALPHABET_CLASS}]+")
MARKS = re.compile("[ĠĊĉ]")
# The stand-ins for control bytes, except Ċ and ĉ. Most are letters of Czech, Polish or Latvian.
_RISKY = "[Ā-Ĉċ-ğġ]"
_RISKY_IN_A_WORD = re.compile(f"[A-Za-z](?!čĊ){_RISKY}|{_RISKY}[A-Za-z]")

_CONTINUATION = "[¡-¬®-¿Ģ-Ń]"
_LEAD_AND_CONTINUATION = re.compile(f"[Â-ô]{_CONTINUATION}")
_TWO_CHARACTERS = re.compile(f"(?:[Â-ß]{_CONTINUATION}){{2}}")
_CLOSING = "[«»®©°±²³¹ºª·§¶´¡¿]"  # signs that follow a word
# Sequences of a lead byte and continuation bytes that people also write. Read as keys, most of them
# would be rare characters.
_WRITTEN = rf"""
      [ÇÉÍÓÔÖÚÜÝß] [ŁłŃĽľĹĺİı] | ół [¡-¿]{{2}}    # SPÓŁKA, İÇİN, pół®»
    | [Ç-ÍÒ-ÔÖÚ-ß] [¡-¿]                         # weiß«, CAFÉ®
    | (?<=[A-Z]) (?!Å») (?: [Ã-Ù] [«»®] | [ÕØÙ] [¡-¿] ) (?![A-Za-z])  # LÃ», OÙ²
    | (?<=[A-ZÀ-Þ]{{2}}) (?!Ä°|Å») [Ã-Ù] [¡-¿] (?![a-z])  # IRMÃ², but Ä° is İ and Å» is Ż
    | × [«-¿] | (?<=[0-9A-Za-z]) × . | × [¢£¥] (?=[0-9]) | Å [²³] | Ø [¼½¾]
    | (?<=[A-Za-zÀ-ÿ]) (?!á[º»]) [à-ô] {_CLOSING}{{2,3}}  # café®», though tá»« is the Vietnamese từ
"""
_AS_WRITTEN = re.compile(_WRITTEN, re.VERBOSE)
# In a text whose accented letters are surely real, any signs at the end of a word count as signs.
_AS_WRITTEN_IN_TEXT = re.compile(
    rf"""{_WRITTEN} | (?: (?<![a-zÀ-ÿ]) [Ã-Ù] [«»®] | (?<=[A-Z]) [Â-Ù] [¡-¿] | [àé] » [¹²³]
                        | (?<=[A-Za-z]) [à-ô] [¡-¿]{{2,3}} ) (?![A-Za-z])""",
    re.VERBOSE,
)


def as_key(run: str) -> str | None:
    """Read a run as a key, and return its text if that is valid UTF-8."""
    return text_or_none(key_to_bytes(run))


def is_garbled(run: str, in_real_text: bool = False) -> bool:
    """Tell whether a run spells a multi-byte character in a way that people do not write."""
    written = _AS_WRITTEN_IN_TEXT if in_real_text else _AS_WRITTEN
    return bool(_TWO_CHARACTERS.search(run) or _LEAD_AND_CONTINUATION.search(written.sub(" ", run)))


def is_plainly_keys(run: str) -> bool:
    """Tell whether a run is a valid key with a sign of it: a garbled character, or `Ġ`."""
    if not RUN.fullmatch(run) or as_key(run) is None:
        return False
    return is_garbled(run) or bool(MARKS.search(run) and not _RISKY_IN_A_WORD.search(run))


def look_byte_level(texts: list[str]) -> bool:
    """Tell whether the items of a list are keys. It may start or end inside a character."""
    fitting = "".join(text for text in texts if RUN.fullmatch(text))
    if MARKS.search(fitting):
        return True
    return is_garbled(fitting) and classify(key_to_bytes(fitting)) != "invalid"
