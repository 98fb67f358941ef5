"""Parse a paste into lists, records and plain values, in linear time. Nothing is evaluated.

JSON goes through `json`. Python's parser would refuse much of the rest (labels, numpy's `[1 2]`,
`grad_fn=<…>`), so that is scanned here. Brackets nest, `:` and `=` name the value after them, and
everything else is a word.
"""

import json
import re
from typing import Any, NamedTuple

from vocabdump.paste.items import ID, unquote, unreadable


class Word(str):
    """Text that is not in quotes."""


CUT = Word("(the end of the input)")


class Numbers(list[int]):
    """Integers with no brackets of their own."""


class Field(NamedTuple):
    name: str | None
    value: Any  # a list, a Compound, a Word, or a value of JSON or Python
    start: int = 0  # of the value, in the paste


class Compound(NamedTuple):
    """A dict, a call, or other brackets in which something has a name."""

    opener: str  # `{`, `[`, `(`, or a call's name and `(`
    fields: list[Field]

    def __repr__(self) -> str:
        """Show it briefly, for messages."""
        names = ", ".join(field.name for field in self.fields[:5] if field.name)
        return f"{self.opener}{names}…"


class Line(NamedTuple):
    """A line of the paste. It continues for as long as a bracket is open."""

    start: int
    end: int
    fields: list[Field]


_ID = r"(?:token_id:)?-?[0-9]{1,19}(?![^\s,，、;\])}])"
_LEXEME = re.compile(
    rf"""(?P<gap>     [^\S\n]+ | [,，、;] | (?<=\))> | \x1b\[[0-9;]*m
                    | <tf\.Tensor:\ shape=\([0-9,\ ]*\),\ dtype=\w+,\ numpy= )
       | (?P<newline> \n )
       | (?P<numbers> {_ID} (?: [ \t,，、;]++ {_ID} )*+ )
       | (?P<string>  b? (?: "(?:[^"\\\n]++|\\.)*+" | '(?:[^'\\\n]++|\\.)*+' )
                      (?![^\s,，、;:=：\])}}]) )
       | (?P<open>    [\[{{] | (?:[A-Za-z_][\w.]*+)?\( )
       | (?P<close>   [\])}}] )
       | (?P<colon>   [:=：] )
       | (?P<word>    (?: \\. | [^\s,，、;:=：\[\](){{}}"\x1b] )++ (?:\[[0-9]\w*\])? | . )""",
    re.VERBOSE,
)
_FLOAT = re.compile(
    r"[-+]?(?:[0-9]+\.[0-9]*(?:e[-+]?[0-9]+)?|[0-9]+e[-+][0-9]+|inf|Infinity|nan|NaN)"
)
_CONSTANTS = {
    "None": None,
    "null": None,
    "True": True,
    "true": True,
    "False": False,
    "false": False,
}
_CLOSERS = {"[": "]", "(": ")", "{": "}"}


def lines_of(text: str) -> tuple[list[Line], bool]:
    """Return the lines that are not blank, and whether the paste ends inside brackets."""
    try:
        value = json.loads(
            text, object_pairs_hook=lambda pairs: Compound("{", [Field(*pair) for pair in pairs])
        )
    except (ValueError, RecursionError):
        return _Scanner(text).lines()
    return [Line(0, len(text), [Field(None, value)])], False


class _Open:
    """An open bracket, or the line."""

    def __init__(self, opener: str, start: int) -> None:
        self.opener = opener
        self.start = start
        self.fields: list[Field] = []
        self.name: str | None = None  # of the next value

    def add(self, value: Any, start: int) -> None:
        self.fields.append(Field(self.name, value, start))
        self.name = None

    def closed(self) -> Any:
        if self.opener not in ("[", "(") or any(field.name is not None for field in self.fields):
            return Compound(self.opener, self.fields)
        return values_of(self.fields)


def values_of(fields: list[Field]) -> list[Any]:
    """List the values of fields, with each run of Numbers opened."""
    values: list[Any] = []
    for field in fields:
        if isinstance(field.value, Numbers):
            values += field.value
        else:
            values.append(field.value)
    return values


class _Scanner:
    def __init__(self, text: str) -> None:
        self._text = text
        self._stack = [_Open("", 0)]
        self._lines: list[Line] = []

    def lines(self) -> tuple[list[Line], bool]:
        for match in _LEXEME.finditer(self._text):
            if match.lastgroup != "gap":
                self._take(match.lastgroup, match[0], match.start())
        innermost = self._stack[-1]
        if innermost.opener in ("[", "(") and not (
            innermost.fields and isinstance(innermost.fields[-1].value, Compound)
        ):
            innermost.add(CUT, len(self._text))  # an error, if these are tokens and not a mask
        is_cut = len(self._stack) > 1
        while len(self._stack) > 1:
            self._take("close", _CLOSERS[self._stack[-1].opener[-1]], len(self._text))
        self._end_line(len(self._text))
        return self._lines, is_cut

    def _take(self, kind: str | None, lexeme: str, start: int) -> None:
        current = self._stack[-1]
        if kind == "numbers":
            numbers = Numbers(map(int, ID.findall(lexeme)))
            current.add(numbers if len(numbers) > 1 else numbers[0], start)
        elif kind == "string":
            current.add(unquote(lexeme), start)
        elif kind == "open":
            self._stack.append(_Open(lexeme, start))
        elif kind == "close":
            self._close(lexeme, start)
        elif kind == "colon" and current.fields and current.name is None:
            self._name_next_value(start)
        elif kind == "newline":
            if not current.opener:
                self._end_line(start)
        elif _FLOAT.fullmatch(lexeme):
            current.add(float(lexeme), start)
        else:
            current.add(_CONSTANTS.get(lexeme, Word(lexeme)), start)

    def _close(self, closer: str, start: int) -> None:
        current = self._stack[-1]
        if not current.opener:
            if not self._follows_a_field():  # else the paste starts inside a larger document
                current.add(Word(closer), start)
            return
        if closer != _CLOSERS[current.opener[-1]]:
            raise unreadable(self._text[current.start :], "has brackets that do not match")
        self._stack.pop()
        self._stack[-1].add(current.closed(), current.start)

    def _name_next_value(self, colon: int) -> None:
        """Turn the value before a colon into the name of the one after it."""
        current = self._stack[-1]
        last = current.fields.pop()
        if isinstance(last.value, str):
            current.name = last.value
        else:
            current.name = Word(self._text[last.start : colon][:100])

    def _follows_a_field(self) -> bool:
        before = self._stack[-1].fields
        if not before and self._lines:
            before = self._lines[-1].fields
        if not before:
            return False
        return before[-1].name is not None or isinstance(before[-1].value, Compound)

    def _end_line(self, end: int) -> None:
        line = self._stack.pop()
        self._stack.append(_Open("", end + 1))
        if line.name is not None:
            line.add(None, end)
        if line.fields:
            self._lines.append(Line(line.start, end, line.fields))
