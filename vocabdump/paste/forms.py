"""Read tokens out of what people paste. It is matched against fixed forms, and never evaluated."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from vocabdump.errors import VocabdumpError
from vocabdump.text.display import quote
from vocabdump.text.spelling import BYTE_PIECE
from vocabdump.text.utf8 import loose_bytes, loose_text

FORMS = (
    "accepted: ids (1 2 3 | [1, 2] | tensor([[1, 2]]) | {'input_ids': [1, 2]} | token_id:1), "
    "keys (Ġthe | ['Ġa', 'b'] | \\u0120a | \"Ġa\": 257), "
    "bytes (b'\\xe6\\xa0' | bytes:\\xe6\\xa0 | <0xE6>), or logprobs with token='...'"
)


class Key(NamedTuple):
    """A stored key; or, from an API that shows whole tokens as text, possibly that text."""

    text: str
    may_be_text: bool = False
    id: int | None = None  # given beside it, as vLLM does


Item = int | bytes | Key


class Arguments(str):
    """A paste that a shell has cut into arguments. One of them may be a key that holds a space."""

    parts: Sequence[str]

    def __new__(cls, parts: Sequence[str]) -> Self:
        joined = super().__new__(cls, " ".join(parts))
        joined.parts = parts
        return joined


class Pasted(NamedTuple):
    items: list[Item]
    form: str
    notes: tuple[str, ...] = ()


_QUOTED = r"""(?:"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')"""
_GAP = r"[\s,，、;\[\]()]"
_ID = re.compile(r"(?:token_id:)?(-?[0-9]{1,19})")
_IDS = re.compile(rf"""{_GAP}*+(?:(?:(["']?)token_id:-?[0-9]{{1,19}}\1|-?[0-9]{{1,19}})(?:{_GAP}+|\Z))+""")
_STRINGS = re.compile(rf"{_GAP}*+(?:b?{_QUOTED}{_GAP}*+)++")
_ENTRY = rf"({_QUOTED})\s*+:\s*+[0-9]++"
_ENTRIES = re.compile(rf"\{{?\s*+(?:{_ENTRY}[\s,]*+)+\}}?")
_ARRAY_CALL = re.compile(r"(?:\w+\.)*(?:\w*[Tt]ensor|[Aa]rray)\(")
_ARRAY_OPTION = re.compile(r"(?<![\w.])(?:device|dtype|shape|size|grad_fn)=(?:'[\w:]*'|\([\d, ]*\)|[\w.]+)")
_HEX_ESCAPES = re.compile(r"\\{1,2}x([0-9a-fA-F]{2})")
_UNICODE_ESCAPES = re.compile(r"(?:\\{1,2}u[0-9a-fA-F]{4})+")
_STRING_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\(?:x[0-9a-fA-F]{2}|U000[0-9a-fA-F]{5}|U0010[0-9a-fA-F]{4}|.)")
_LETTER_ESCAPES = dict(zip("nrtbfav0\\'\"/", "\n\r\t\b\f\a\v\0\\'\"/", strict=True))


def unknown_form(text: str, problem: str = "fits no known form") -> VocabdumpError:
    return VocabdumpError(f"the input {quote(text, 40)} {problem}; {FORMS}")


def parse(text: str) -> Pasted | None:
    """The items of a structured paste. None means bare words or running text."""
    text = text.strip()
    if field := re.search(r"""\binput_ids["']?\s*[:=]""", text):
        start = text.find("[", field.end())
        ids = _ids(text[start : _closing(text, start)]) if start >= 0 else None
        if not ids or not re.fullmatch(r"[\s\w.(<:=,)]*", text[field.end() : start]):
            raise unknown_form(text, "has no list of ids after input_ids")
        return ids
    if _ARRAY_CALL.match(text):
        ids = _ids(_ARRAY_OPTION.sub("", _ARRAY_CALL.sub("(", text)))
        if not ids:
            problem = "is shortened with '...' (print it with .tolist())" if "..." in text else "is not an array of ids"
            raise unknown_form(text, problem)
        return ids
    if _ENTRIES.fullmatch(text):
        return Pasted([Key(_unquote(literal)) for literal in re.findall(_ENTRY, text)], "lines of vocab.json")
    return _ids(text) or _strings(text) or _logprobs(text)


def _ids(text: str) -> Pasted | None:
    if not _IDS.fullmatch(text) or not _balanced(text):
        return None
    rows = len(re.findall(r"\[[^\[\]]*\]", text))
    notes = (f"the input has {rows} rows, which were joined into one sequence",) if rows > 1 else ()
    return Pasted([int(id) for id in _ID.findall(text)], "ids", notes)


def _balanced(text: str) -> bool:
    return text.count("[") == text.count("]") and text.count("(") == text.count(")")


def _strings(text: str) -> Pasted | None:
    if not _STRINGS.fullmatch(text) or not _balanced(re.sub(_QUOTED, "", text)):
        return None
    items = [_literal(literal) for literal in re.findall(f"b?{_QUOTED}", text)]
    if any(isinstance(item, bytes) for item in items):
        items = [Key(item.text, may_be_text=True) if isinstance(item, Key) else item for item in items]
    return Pasted(items, "a list")


def _logprobs(text: str) -> Pasted | None:
    """Only the sampled tokens count: not the alternatives, and not `bytes`, which may be encoded twice."""
    if "logprob" not in text.lower():
        return None
    items: list[Item] = [
        Key(_unquote(literal), may_be_text=True, id=int(id))
        for id, literal in re.findall(rf"\{{\s*+([0-9]{{1,19}}): Logprob\([^()'\"]*?decoded_token=({_QUOTED})", text)
    ]
    if not items:
        field = rf"""\btoken["']?\s*+[=:]\s*+({_QUOTED})"""
        sampled = [_literal(literal) for part in _without_alternatives(text) for literal in re.findall(field, part)]
        items = [Key(item.text, may_be_text=True) if isinstance(item, Key) else item for item in sampled]
    return Pasted(items, "the sampled tokens of logprobs") if items else None


def _without_alternatives(text: str) -> Iterator[str]:
    start = 0
    alternatives = re.compile(r"""top_logprobs["']?\s*+[=:]\s*+\[""")
    while match := alternatives.search(text, start):
        yield text[start : match.start()]
        start = _closing(text, match.end() - 1)
    yield text[start:]


def _closing(text: str, start: int) -> int:
    """Where the list that opens at `start` ends."""
    depth = 0
    for match in re.compile(rf"{_QUOTED}|[\[\]]").finditer(text, start):
        depth += {"[": 1, "]": -1}.get(match[0], 0)
        if depth == 0:
            return match.end()
    raise unknown_form(text, "has a list that is not closed")


def _literal(literal: str) -> Item:
    """One quoted item."""
    body = literal.removeprefix("b")[1:-1]
    # Python writes \xa0 and \xad for real characters too, but no higher byte: those are printable.
    if (
        literal.startswith("b")
        or body.startswith("bytes:")
        or re.search(r"\\\\x[0-9a-fA-F]{2}|\\x[c-fC-F][0-9a-fA-F]", body)
    ):
        return _escaped_bytes(body if literal.startswith("b") else body.removeprefix("bytes:"), literal.startswith("b"))
    text = _unquote(literal)
    return int(text.removeprefix("token_id:")) if text.startswith("token_id:") and _ID.fullmatch(text) else Key(text)


def _escaped_bytes(body: str, exact: bool) -> bytes:
    if not exact or not re.search(r"(?<!\\)\\x", body):  # doubled by a second round of quoting
        body = re.sub(r"\\\\(?=x[0-9a-fA-F]{2})", r"\\", body)

    def replace(match: re.Match[str]) -> str:
        return loose_text(bytes.fromhex(match[0][2:])) if len(match[0]) == 4 else _unescape(match)

    return loose_bytes(_STRING_ESCAPE.sub(replace, body))


def _unquote(literal: str) -> str:
    return _STRING_ESCAPE.sub(_unescape, literal[1:-1])


def _unescape(match: re.Match[str]) -> str:
    escape = match[0]
    if len(escape) == 2:
        return _LETTER_ESCAPES.get(escape[1], escape)
    return _utf16(match) if escape[1] == "u" else chr(int(escape[2:], 16))


def _utf16(match: re.Match[str]) -> str:
    try:
        return bytes.fromhex(re.sub(r"\\+u", "", match[0])).decode("utf-16-be")
    except UnicodeDecodeError:
        raise unknown_form(match[0], "is half of a surrogate pair") from None


def expand_unicode(text: str) -> str:
    r"""Turn each `\u0120` into its character."""
    return _UNICODE_ESCAPES.sub(_utf16, text)


def expand_bytes(text: str) -> str:
    r"""Turn each `\xe4`, `bytes:\xe4` and `<0xE4>` into that byte, as `loose_text` holds it."""
    text = re.sub(r"bytes:(?= ?\\{1,2}x[0-9a-fA-F]{2})", "", text)
    for pattern in (_HEX_ESCAPES, BYTE_PIECE):
        text = pattern.sub(lambda match: loose_text(bytes.fromhex(match[1])), text)
    return text


def word(text: str) -> list[Item]:
    """The items in one bare word."""
    if match := _ID.fullmatch(text):
        return [int(match[1])]
    if re.fullmatch(f"(?:{BYTE_PIECE.pattern})+", text):
        return [Key(match[0]) for match in BYTE_PIECE.finditer(text)]
    if text.startswith("bytes:") or _HEX_ESCAPES.search(text):
        return [_escaped_bytes(text.removeprefix("bytes:"), exact=False)]
    return [Key(expand_unicode(text))]


def as_bytes(text: str) -> bytes:
    """A word that is known to be bytes: hex, or any of the escaped forms."""
    digits = re.sub(r"(?i)0x|[\s,]", "", text)
    if re.fullmatch(r"(?:[0-9a-fA-F]{2})+", digits):
        return bytes.fromhex(digits)
    expanded = expand_bytes(text)
    if expanded == text:
        raise VocabdumpError(rf"{quote(text)} is not bytes; write pairs of hex digits (e4bd), \xe4\xbd or <0xE4>")
    return loose_bytes(expanded)
