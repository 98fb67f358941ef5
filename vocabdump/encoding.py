"""Recognise the Unicode encodings in which editors and shells save text."""

import codecs

_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def detect_encoding(head: bytes) -> str:
    """The codec that a BOM, or the NULs of UTF-16 without one, point to; else `utf-8`."""
    for mark, codec in _MARKS:
        if head.startswith(mark):
            return codec
    nuls = [byte == 0 for byte in head[:4]]
    if nuls == [False, True, False, True]:
        return "utf-16-le"
    return "utf-16-be" if nuls == [True, False, True, False] else "utf-8"
