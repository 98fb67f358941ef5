"""Unicode scripts of characters and tokens. The data is that of `regex`."""

import sys
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import chain, repeat
from typing import NamedTuple

import regex

from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError, did_you_mean
from vocabdump.reporter import batches
from vocabdump.text import utf8
from vocabdump.text.display import escape

# `regex` can test for a script, but cannot list or name them.
NAMES = """
    Adlam Ahom Anatolian_Hieroglyphs Arabic Armenian Avestan Balinese Bamum Bassa_Vah Batak Bengali
    Beria_Erfe Bhaiksuki Bopomofo Brahmi Braille Buginese Buhid Canadian_Aboriginal Carian
    Caucasian_Albanian Chakma Cham Cherokee Chorasmian Common Coptic Cuneiform Cypriot Cypro_Minoan
    Cyrillic Deseret Devanagari Dives_Akuru Dogra Duployan Egyptian_Hieroglyphs Elbasan Elymaic
    Ethiopic Garay Georgian Glagolitic Gothic Grantha Greek Gujarati Gunjala_Gondi Gurmukhi
    Gurung_Khema Han Hangul Hanifi_Rohingya Hanunoo Hatran Hebrew Hiragana Imperial_Aramaic
    Inherited Inscriptional_Pahlavi Inscriptional_Parthian Javanese Jurchen Kaithi Kannada Katakana
    Kawi Kayah_Li Kharoshthi Khitan_Small_Script Khmer Khojki Khudawadi Kirat_Rai Lao Latin Lepcha
    Limbu Linear_A Linear_B Lisu Lycian Lydian Mahajani Makasar Malayalam Mandaic Manichaean Marchen
    Masaram_Gondi Medefaidrin Meetei_Mayek Mende_Kikakui Meroitic_Cursive Meroitic_Hieroglyphs Miao
    Modi Mongolian Mro Multani Myanmar Nabataean Nag_Mundari Nandinagari New_Tai_Lue Newa Nko Nushu
    Nyiakeng_Puachue_Hmong Ogham Ol_Chiki Ol_Onal Old_Hungarian Old_Italic Old_North_Arabian
    Old_Permic Old_Persian Old_Sogdian Old_South_Arabian Old_Turkic Old_Uyghur Oriya Osage Osmanya
    Pahawh_Hmong Palmyrene Pau_Cin_Hau Phags_Pa Phoenician Proto_Cuneiform Psalter_Pahlavi Rejang
    Runic Samaritan Saurashtra Seal Sharada Shavian Siddham Sidetic SignWriting Sinhala Sogdian
    Sora_Sompeng Soyombo Sundanese Sunuwar Syloti_Nagri Syriac Tagalog Tagbanwa Tai_Le Tai_Tham
    Tai_Viet Tai_Yo Takri Tamil Tangsa Tangut Telugu Thaana Thai Tibetan Tifinagh Tirhuta Todhri
    Tolong_Siki Toto Tulu_Tigalari Ugaritic Unknown Vai Vithkuqi Wancho Warang_Citi Yezidi Yi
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
EMOJI = r"\p{Extended_Pictographic}"  # the Emoji property would take digits too
NEUTRAL = frozenset({"Common", "Inherited"})
# The scripts to try first: the four most common, and then those that have come up, latest first.
_seen = ["Common", "Latin", "Han", "Unknown"]
# Maps every ASCII letter to "a" and all other ASCII to "0". Most tokens of a batch then have the
# same shape, and the scripts of each shape are looked up once.
_SHAPE = bytes(ord("a" if chr(byte).isalpha() else "0") for byte in range(128)) + bytes(
    range(128, 256)
)

_EXAMPLES = 8


def _property(name: str) -> str:
    return rf"\p{{Script={name}}}"


@cache
def _pattern(name: str) -> regex.Pattern[str] | None:
    """Compile a pattern for a run of one script. None: the installed `regex` lacks that script."""
    try:
        return regex.compile(_property(name) + "+")
    except regex.error:
        return None


def script_class(names: Iterable[str]) -> str:
    """Write the inside of a character class for scripts, given by name or ISO 15924 code."""
    parts = []
    for name in names:
        if not (regex.fullmatch(r"[A-Za-z][A-Za-z_ -]*", name) and _pattern(name)):
            raise VocabdumpError(f"{name!r} is not a Unicode script", _instead_of(name))
        parts.append(_property(name))
    return "".join(parts)


def _instead_of(name: str) -> str:
    if name.casefold() in ("hans", "hant"):
        return (
            "both are the script Han; to tell them apart, search with "
            f"{option('characters', 'gb2312')} for simplified, or big5 for traditional characters"
        )
    scripts = _LANGUAGES.get(name.casefold())
    return f"nearest: {scripts}" if scripts else did_you_mean(name, NAMES)


def characters_of_class(inside: str) -> str:
    """List all characters of a class, which is given without its brackets."""
    everything = characters(range(0xD800)) + characters(range(0xE000, 0x110000))
    return "".join(regex.findall(f"[{inside}]+", everything))


def character_class(inside: str) -> regex.Pattern[str]:
    """Compile a class that matches a character of a `loose_text`, but no undecodable byte."""
    return regex.compile(rf"[{inside}](?<![\ud800-\udfff])")


def characters(points: range) -> str:
    """Turn code points into a string. This is 3x as fast as `chr`, which counts for a plane."""
    encoding = "utf-32-le" if sys.byteorder == "little" else "utf-32-be"
    return array("I", points).tobytes().decode(encoding, "surrogatepass")


def assigned(text: str) -> str:
    """Remove unassigned and private-use code points, which have no script."""
    return regex.sub(_property("Unknown") + "+", "", text)


def _run(text: str, start: int) -> tuple[str, int]:
    """Return the script of the character at `start`, and where its run ends."""
    for name in chain(_seen, NAMES):
        pattern = _pattern(name)
        if pattern and (match := pattern.match(text, start)):
            if name not in _seen:
                _seen.insert(4, name)
            return name, match.end()
    return "Unknown", start + 1  # a script newer than NAMES


def by_script(text: str) -> dict[str, str]:
    """Group characters by script. This is fastest when they come in code point order.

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
    """A table for `str.translate`, from a character to `chr` of its script's place in NAMES."""

    def __missing__(self, point: int) -> str:
        """Fill in a whole block of 64 characters, since neighbours mostly share a script."""
        first = point - point % 64
        for name, text in by_script(characters(range(first, first + 64))).items():
            self.update(dict.fromkeys(map(ord, text), chr(NAMES.index(name))))
        return self[point]


_CODES = _ScriptCodes(dict.fromkeys(range(0xDC80, 0xDD00), ""))  # undecodable bytes have no script


@lru_cache(maxsize=4096)
def _field(codes: str) -> str | None:
    names = {NAMES[ord(code)] for code in set(codes)}
    return "+".join(sorted(names - NEUTRAL or names)) or None


def script_field(data: Sequence[bytes]) -> list[str | None]:
    """Compute the record's `script` for each token.

    Common and Inherited are named only if there is no other script.

    >>> script_field([b" the", "你a1".encode(), b"12", b""])
    ['Latin', 'Han+Latin', 'Common', None]
    """
    shapes = list(map(bytes.translate, data, repeat(_SHAPE)))
    by_shape = {shape: _field(utf8.loose_text(shape).translate(_CODES)) for shape in set(shapes)}
    return list(map(by_shape.__getitem__, shapes))


def count_by_script(script_fields: Iterable[str | None]) -> Counter[str]:
    """Count the tokens of each script, given their `script` fields."""
    scripts: Counter[str] = Counter()
    for joined, tokens in Counter(script_fields).items():
        if joined:
            scripts.update(dict.fromkeys(joined.split("+"), tokens))
    return scripts


def rows_holding(wanted: regex.Pattern[str], data: Sequence[bytes]) -> list[int]:
    """Find the tokens that contain a whole character of a `character_class`."""
    rows = []
    for part in batches(len(data), "scripts"):
        texts = utf8.loose_texts(data[part])
        rows += [row for row, text in enumerate(texts, part.start) if wanted.search(text)]
    return rows


def rows_opening(wanted: regex.Pattern[str], data: Sequence[bytes]) -> list[int]:
    """Find the tokens that end inside a character which could become one of a class."""
    tails = {row: utf8.unfinished_tail(data[row]) for row in utf8.undecodable_rows(data)}
    opening = {
        tail
        for tail in set(tails.values())
        if tail and wanted.search(characters(utf8.points_starting_with(tail)))
    }
    return [row for row, tail in tails.items() if tail in opening]


class Completions(NamedTuple):
    points: range
    scripts: tuple[str, ...]  # the one with the most characters first
    examples: str

    @property
    def span(self) -> str:
        return f"U+{self.points[0]:04X}-{self.points[-1]:04X}"


@cache
def completions(tail: bytes) -> Completions:
    r"""Describe the characters that an `unfinished_tail` can start.

    If only one byte is missing, `examples` has all of them, which is at most 64.

    >>> found = completions(b"\xe6\x9d")
    >>> found.span, found.scripts, "東" in found.examples
    ('U+6740-677F', ('Han',), True)
    """
    points = utf8.points_starting_with(tail)
    known = assigned(characters(points))
    scripts = by_script(known)
    largest_first = sorted(scripts, key=lambda name: -len(scripts[name]))
    step = 1 if len(points) <= 64 else len(known) // _EXAMPLES + 1
    spread = known[step // 2 :: step]
    examples = "".join(character for character in spread if escape(character) == character)
    return Completions(points, tuple(largest_first), examples)
