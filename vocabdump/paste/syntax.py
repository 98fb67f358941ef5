"""A paste as a structure of lists, records and plain values. Nothing is evaluated, and time is linear.

JSON goes through `json`. Python's parser would refuse much of the rest (labels, numpy's `[1 2]`, `grad_fn=<…>`),
so that is scanned here: brackets nest, `:` and `=` name the value after them, and all else is a word.
"""

import json
import re
from typing import Any, NamedTuple

from vocabdump.paste.escapes import ID, unquote
from vocabdump.paste.items import unreadable


class Word(str):
    """Text that is not in quotes."""


CUT = Word("(the end of the input)")


class Numbers(list[int]):
    """Integers with no brackets of their own."""


class Field(NamedTuple):
    name: str | None
    value: Any  # a list, a Group, a Word, or a value of JSON or Python
    start: int = 0  # of the value, in the paste


class Group(NamedTuple):
    """A dict, a call, or other brackets in which something has a name."""

    opener: str  # `{`, `[`, `(`, or a call's name and `(`
    fields: list[Field]


class Line(NamedTuple):
    """It goes on for as long as a bracket is open."""

    start: int
    end: int
    fields: list[Field]


_ID = r"(?:token_id:)?-?[0-9]{1,19}(?![^\s,，、;\])}])"
_LEXEME = re.compile(
    rf"""(?P<gap>     [^\S\n]+ | [,，、;] | (?<=\))> | \x1b\[[0-9;]*m
                    | <tf\.Tensor:\ shape=\([0-9,\ ]*\),\ dtype=\w+,\ numpy= )
       | (?P<newline> \n )
       | (?P<numbers> {_ID} (?: [ \t,，、;]++ {_ID} )*+ )
       | (?P<string>  b? (?: "(?:[^"\\\n]++|\\.)*+" | '(?:[^'\\\n]++|\\.)*+' ) (?![^\s,，、;:=：\])}}]) )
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
    """The lines that hold anything, and whether the paste ends inside brackets."""
    try:
        value = json.loads(
            text, object_pairs_hook=lambda pairs: Group("{", [Field(*pair) for pair in pairs])
        )
    except (ValueError, RecursionError):
        return _Scanner(text).lines()
    return [Line(0, len(text), [Field(None, value)])], False


class _Frame:
    """An open bracket, or the line."""

    def __init__(self, opener: str, start: int) -> None:
        self.opener, self.start = opener, start
        self.fields: list[Field] = []
        self.name: str | None = None  # of the next value

    def add(self, value: Any, start: int) -> None:
        self.fields.append(Field(self.name, value, start))
        self.name = None

    def closed(self) -> Any:
        if self.opener not in ("[", "(") or any(field.name is not None for field in self.fields):
            return Group(self.opener, self.fields)
        return values_of(self.fields)


def values_of(fields: list[Field]) -> list[Any]:
    return [
        each
        for _, value, _ in fields
        for each in (value if isinstance(value, Numbers) else [value])
    ]


class _Scanner:
    def __init__(self, text: str) -> None:
        self._text = text
        self._stack = [_Frame("", 0)]
        self._lines: list[Line] = []

    def lines(self) -> tuple[list[Line], bool]:
        for match in _LEXEME.finditer(self._text):
            if match.lastgroup != "gap":
                self._take(match.lastgroup, match[0], match.start())
        innermost = self._stack[-1]
        if innermost.opener in ("[", "(") and not (
            innermost.fields and isinstance(innermost.fields[-1].value, Group)
        ):
            innermost.add(CUT, len(self._text))  # an error, if these are tokens and not a mask
        is_cut = len(self._stack) > 1
        while len(self._stack) > 1:
            self._take("close", _CLOSERS[self._stack[-1].opener[-1]], len(self._text))
        self._end_line(len(self._text))
        return self._lines, is_cut

    def _take(self, kind: str | None, lexeme: str, start: int) -> None:
        frame = self._stack[-1]
        if kind == "numbers":
            numbers = Numbers(map(int, ID.findall(lexeme)))
            frame.add(numbers if len(numbers) > 1 else numbers[0], start)
        elif kind == "string":
            frame.add(unquote(lexeme), start)
        elif kind == "open":
            self._stack.append(_Frame(lexeme, start))
        elif kind == "close" and frame.opener:
            if lexeme != _CLOSERS[frame.opener[-1]]:
                raise unreadable(self._text[frame.start :], "has brackets that do not match")
            self._stack.pop()
            self._stack[-1].add(frame.closed(), frame.start)
        elif kind == "close" and self._follows_a_field():
            pass  # the paste starts inside a larger document
        elif kind == "colon" and frame.fields and frame.name is None:
            _, name, name_start = frame.fields.pop()
            frame.name = name if isinstance(name, str) else Word(self._text[name_start:start][:100])
        elif kind == "newline":
            if not frame.opener:
                self._end_line(start)
        else:
            frame.add(
                float(lexeme) if _FLOAT.fullmatch(lexeme) else _CONSTANTS.get(lexeme, Word(lexeme)),
                start,
            )

    def _follows_a_field(self) -> bool:
        before = self._stack[-1].fields or (self._lines[-1].fields if self._lines else [])
        return any(
            field.name is not None or isinstance(field.value, Group) for field in before[-1:]
        )

    def _end_line(self, end: int) -> None:
        line = self._stack.pop()
        self._stack.append(_Frame("", end + 1))
        if line.name is not None:
            line.add(None, end)
        if line.fields:
            self._lines.append(Line(line.start, end, line.fields))
