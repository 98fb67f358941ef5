"""Tell a byte-level key from real text.

Read as a key, two accented letters can happen to be valid UTF-8. So validity is not proof.
"""

import re

_CONTINUATION = "[¡-¬®-¿Ģ-Ń]"
_LEAD_AND_CONTINUATION = f"[Â-ô]{_CONTINUATION}"
_TWO_CHARACTERS = f"(?:[Â-ß]{_CONTINUATION}){{2}}"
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
# In a text whose accented letters are surely real, any signs at the end of a word count as signs.
_WRITTEN_IN_TEXT = rf"""{_WRITTEN}
    | (?: (?<![a-zÀ-ÿ]) [Ã-Ù] [«»®] | (?<=[A-Z]) [Â-Ù] [¡-¿] | [àé] » [¹²³]
        | (?<=[A-Za-z]) [à-ô] [¡-¿]{{2,3}} ) (?![A-Za-z])
"""


def is_garbled(run: str, in_real_text: bool = False) -> bool:
    """Tell whether a run spells a multi-byte character in a way that people do not write.

    >>> is_garbled("å¥½"), is_garbled("SPÓŁKA"), is_garbled("café")
    (True, False, False)
    """
    written = _WRITTEN_IN_TEXT if in_real_text else _WRITTEN
    rest = re.sub(written, " ", run, flags=re.VERBOSE)
    return bool(re.search(_TWO_CHARACTERS, run) or re.search(_LEAD_AND_CONTINUATION, rest))
