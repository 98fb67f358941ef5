"""Unicode scripts of characters and tokens. The data is that of `regex`."""

import sys
from array import array
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import chain, repeat

import regex

from vocabdump.errors import VocabdumpError, did_you_mean
from vocabdump.progress import batches
from vocabdump.text.utf8 import loose_text, loose_texts

# `regex` can test for a script but cannot list or name them.
NAMES = """
    Adlam Ahom Anatolian_Hieroglyphs Arabic Armenian Avestan Balinese Bamum Bassa_Vah Batak Bengali
    Beria_Erfe Bhaiksuki Bopomofo Brahmi Braille Buginese Buhid Canadian_Aboriginal Carian
    Caucasian_Albanian Chakma Cham Cherokee Chorasmian Common Coptic Cuneiform Cypriot Cypro_Minoan Cyrillic
    Deseret Devanagari Dives_Akuru Dogra Duployan Egyptian_Hieroglyphs Elbasan Elymaic Ethiopic Garay
    Georgian Glagolitic Gothic Grantha Greek Gujarati Gunjala_Gondi Gurmukhi Gurung_Khema Han Hangul
    Hanifi_Rohingya Hanunoo Hatran Hebrew Hiragana Imperial_Aramaic Inherited Inscriptional_Pahlavi
    Inscriptional_Parthian Javanese Jurchen Kaithi Kannada Katakana Kawi Kayah_Li Kharoshthi
    Khitan_Small_Script Khmer Khojki Khudawadi Kirat_Rai Lao Latin Lepcha Limbu Linear_A Linear_B Lisu
    Lycian Lydian Mahajani Makasar Malayalam Mandaic Manichaean Marchen Masaram_Gondi Medefaidrin
    Meetei_Mayek Mende_Kikakui Meroitic_Cursive Meroitic_Hieroglyphs Miao Modi Mongolian Mro Multani Myanmar
    Nabataean Nag_Mundari Nandinagari New_Tai_Lue Newa Nko Nushu Nyiakeng_Puachue_Hmong Ogham Ol_Chiki
    Ol_Onal Old_Hungarian Old_Italic Old_North_Arabian Old_Permic Old_Persian Old_Sogdian Old_South_Arabian
    Old_Turkic Old_Uyghur Oriya Osage Osmanya Pahawh_Hmong Palmyrene Pau_Cin_Hau Phags_Pa Phoenician
    Proto_Cuneiform Psalter_Pahlavi Rejang Runic Samaritan Saurashtra Seal Sharada Shavian Siddham Sidetic
    SignWriting Sinhala Sogdian Sora_Sompeng Soyombo Sundanese Sunuwar Syloti_Nagri Syriac Tagalog Tagbanwa
    Tai_Le Tai_Tham Tai_Viet Tai_Yo Takri Tamil Tangsa Tangut Telugu Thaana Thai Tibetan Tifinagh Tirhuta
    Todhri Tolong_Siki Toto Tulu_Tigalari Ugaritic Unknown Vai Vithkuqi Wancho Warang_Citi Yezidi Yi
    Zanabazar_Square
""".split()  # noqa: SIM905
_LANGUAGES = {
    "chinese": "Han",
    "cjk": "Han, Hiragana, Katakana, Hangul",
    "english": "Latin",
    "hindi": "Devanagari",
    "japanese": "Hiragana, Katakana, Han",
    "korean": "Hangul",
    "russian": "Cyrillic",
}
NEUTRAL = frozenset({"Common", "Inherited"})


def _property(name: str) -> str:
    return rf"\p{{Script={name}}}"


@cache
def _pattern(name: str) -> regex.Pattern[str] | None:
    """Matches a run of one script; None for a name that the installed `regex` does not know."""
    try:
        return regex.compile(_property(name) + "+")
    except regex.error:
        return None


def script_class(names: Iterable[str]) -> str:
    """The inside of a `regex` character class for these scripts, given by name or ISO 15924 code."""
    parts = []
    for name in names:
        if not (regex.fullmatch(r"[A-Za-z][A-Za-z_ -]*", name) and _pattern(name)):
            scripts = _LANGUAGES.get(name.casefold())
            hint = f"nearest: {scripts}" if scripts else did_you_mean(name, NAMES)
            raise VocabdumpError(f"{name!r} is not a Unicode script; {hint}")
        parts.append(_property(name))
    return "".join(parts)


def character_class(inside: str) -> regex.Pattern[str]:
    """Matches one of these characters in a `loose_text`, but never a stray byte."""
    return regex.compile(rf"[{inside}](?<![\ud800-\udfff])")


def characters(points: range) -> str:
    """The code points as a string. This way is 3x as fast as `chr`, which counts for a whole plane."""
    return array("I", points).tobytes().decode(f"utf-32-{sys.byteorder[0]}e", "surrogatepass")


def assigned(text: str) -> str:
    """`text` without unassigned and private-use code points, which have no script."""
    return regex.sub(_property("Unknown") + "+", "", text)


_seen = [
    "Common",
    "Latin",
    "Han",
    "Unknown",
]  # tried first, then the latest others that have come up


def _run(text: str, start: int) -> tuple[str, int]:
    """The script of the character at `start`, and where its run ends."""
    for name in chain(_seen, NAMES):
        pattern = _pattern(name)
        if pattern and (match := pattern.match(text, start)):
            if name not in _seen:
                _seen.insert(4, name)
            return name, match.end()
    return "Unknown", start + 1  # a script newer than NAMES


def by_script(text: str) -> dict[str, str]:
    """Sort the characters of `text` by script. It is fastest when they come in code point order.

    >>> by_script("a1你好")
    {'Latin': 'a', 'Common': '1', 'Han': '你好'}
    """
    runs: dict[str, list[str]] = {}
    start = 0
    while start < len(text):
        name, end = _run(text, start)
        runs.setdefault(name, []).append(text[start:end])
        start = end
    return {name: "".join(parts) for name, parts in runs.items()}


class _ScriptCodes(dict[int, str]):
    """A table for `str.translate` that turns a character into `chr` of its script's place in NAMES."""

    def __missing__(self, point: int) -> str:
        """Neighbours mostly share a script, so a whole block is filled at once."""
        first = point - point % 64
        for name, text in by_script(characters(range(first, first + 64))).items():
            self.update(dict.fromkeys(map(ord, text), chr(NAMES.index(name))))
        return self[point]


_CODES = _ScriptCodes(dict.fromkeys(range(0xDC80, 0xDD00), ""))
# With all ASCII letters made alike, and all other ASCII too, most tokens of a batch have the same shape.
_SHAPE = bytes(
    byte if byte > 127 else ord("a" if chr(byte).isalpha() else "0") for byte in range(256)
)


@lru_cache(maxsize=4096)
def _field(codes: str, with_neutral: bool) -> str | None:
    names = {NAMES[ord(code)] for code in set(codes)}
    return "+".join(sorted(names if with_neutral else names - NEUTRAL or names)) or None


def script_field(data: Sequence[bytes], with_neutral: bool = False) -> list[str | None]:
    """The record's `script` for each of these tokens. `with_neutral` names Common and Inherited beside others too.

    >>> script_field([b" the", "你a1".encode(), b"12", b""]), script_field([b" the"], with_neutral=True)
    (['Latin', 'Han+Latin', 'Common', None], ['Common+Latin'])
    """
    shapes = list(map(bytes.translate, data, repeat(_SHAPE)))
    fields = {
        shape: _field(loose_text(shape).translate(_CODES), with_neutral) for shape in set(shapes)
    }
    return list(map(fields.__getitem__, shapes))


def rows_holding(wanted: regex.Pattern[str], data: Sequence[bytes]) -> list[int]:
    """The tokens that hold a whole character of a `character_class`."""
    return [
        row
        for part in batches(len(data), "scripts")
        for row, text in enumerate(loose_texts(data[part]), part.start)
        if wanted.search(text)
    ]
