"""Is this real text, or byte-level keys? Two accented letters can happen to be valid UTF-8, so validity is no proof."""

import re

from vocabdump.text.spelling import ALPHABET_CLASS, key_to_bytes
from vocabdump.text.utf8 import classify, text_or_none

RUN = re.compile(f"[{ALPHABET_CLASS}]+")
MARKS = re.compile("[ĠĊĉ]")
# The stand-ins for control bytes, less Ċ and ĉ. Most are letters of Czech, Polish or Latvian.
_RISKY = "[Ā-Ĉċ-ğġ]"
_RISKY_IN_A_WORD = re.compile(f"[A-Za-z](?!čĊ){_RISKY}|{_RISKY}[A-Za-z]")

_CONTINUATION = "[¡-¬®-¿Ģ-Ń]"
_LEAD_AND_CONTINUATION = re.compile(f"[Â-ô]{_CONTINUATION}")
_TWO_CHARACTERS = re.compile(f"(?:[Â-ß]{_CONTINUATION}){{2}}")
_CLOSING = "[«»®©°±²³¹ºª·§¶´¡¿]"  # signs that follow a word
# A lead byte and continuation bytes, as people write them too. As keys, most would be rare characters.
_WRITTEN = rf"""
      [ÇÉÍÓÔÖÚÜÝß] [ŁłŃĽľĹĺİı] | ół [¡-¿]{{2}}    # SPÓŁKA, İÇİN, pół®»
    | [Ç-ÍÒ-ÔÖÚ-ß] [¡-¿]                         # weiß«, CAFÉ®
    | (?<=[A-Z]) (?!Å») (?: [Ã-Ù] [«»®] | [ÕØÙ] [¡-¿] ) (?![A-Za-z])  # LÃ», OÙ²
    | (?<=[A-ZÀ-Þ]{{2}}) (?!Ä°|Å») [Ã-Ù] [¡-¿] (?![a-z])  # IRMÃ², though Ä° is İ and Å» is Ż
    | × [«-¿] | (?<=[0-9A-Za-z]) × . | × [¢£¥] (?=[0-9]) | Å [²³] | Ø [¼½¾]
    | (?<=[A-Za-zÀ-ÿ]) (?!á[º»]) [à-ô] {_CLOSING}{{2,3}}  # café®», though tá»« is the Vietnamese từ
"""
_AS_WRITTEN = re.compile(_WRITTEN, re.VERBOSE)
# Beside accented letters that are surely real, any signs at the end of a word are taken as signs.
_AS_WRITTEN_IN_TEXT = re.compile(
    rf"""{_WRITTEN} | (?: (?<![a-zÀ-ÿ]) [Ã-Ù] [«»®] | (?<=[A-Z]) [Â-Ù] [¡-¿] | [àé] » [¹²³]
                        | (?<=[A-Za-z]) [à-ô] [¡-¿]{{2,3}} ) (?![A-Za-z])""",
    re.VERBOSE,
)


def as_key(run: str) -> str | None:
    return text_or_none(key_to_bytes(run))


def is_garbled(run: str, in_real_text: bool = False) -> bool:
    """Whether a run holds a character of several bytes, spelled in a way that people do not write."""
    written = _AS_WRITTEN_IN_TEXT if in_real_text else _AS_WRITTEN
    return bool(_TWO_CHARACTERS.search(run) or _LEAD_AND_CONTINUATION.search(written.sub(" ", run)))


def is_plainly_keys(run: str) -> bool:
    """Valid as a key, and with a sign of being one: a garbled character, or a mark such as `Ġ`."""
    if not RUN.fullmatch(run) or as_key(run) is None:
        return False
    return is_garbled(run) or bool(MARKS.search(run) and not _RISKY_IN_A_WORD.search(run))


def look_byte_level(texts: list[str]) -> bool:
    """Whether the items of a list are keys. A list may start or end inside a character."""
    fitting = "".join(text for text in texts if RUN.fullmatch(text))
    if MARKS.search(fitting):
        return True
    return is_garbled(fitting) and classify(key_to_bytes(fitting)) != "invalid"
