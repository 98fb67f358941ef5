"""Tell a paste's data from its labels, log prefixes and prompts, line by line."""

import re
from typing import Any

from vocabdump.paste.items import Row, Unreadable, unreadable
from vocabdump.paste.picker import (
    NOT_TOKENS,
    TEXT_FIELDS,
    TOKEN_LISTS,
    Picker,
    are_entries,
    label,
    side_by_side,
)
from vocabdump.paste.syntax import Field, Group, Line, Numbers, Word, values_of

_PROMPT = re.compile(r"\s*(?:>>>|\$ |In ?\[[0-9]*\]:)")


class LineReader(Picker):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.bare = True
        self._text = text
        self._found: list[tuple[str, list[Row]]] = []
        self._loose: list[
            Any
        ] = []  # values with neither brackets nor a label: one row, over any number of lines

    def read(self, lines: list[Line]) -> list[Row]:
        fields = [field for line in lines for field in line.fields]
        if are_entries(fields):
            return self.entries(fields)
        if any(label(field) in TEXT_FIELDS and type(field.value) is str for field in fields):
            return self._records_without_brackets(lines)
        has_output = not all(self._is_prompt(line) for line in lines)
        single = []  # lines such as `length: 3`, which count only if there is nothing else
        for line in lines:
            if self._is_prompt(line) and len(lines) > 1 and not _is_literal(line, alone=has_output):
                self._skip(line.start, line.end)
            elif data := _bracketed(line.fields):
                self._take_bracketed(line, data)
            elif not self._take_bare(line):
                single.append(line)
        self._end_loose()
        for line in single if self._found else []:
            self._skip(line.start, line.end)
        for line in [] if self._found else single:
            self._take_bare(line, single_too=True)
        return side_by_side(self._found)

    def _is_prompt(self, line: Line) -> bool:
        return bool(_PROMPT.match(self._text, line.start))

    def _skip(self, start: int, end: int) -> None:
        if part := self._text[start:end].strip():
            self.labelled = True
            self.skipped.append(part)

    def _unreadable(self, start: int, end: int) -> Unreadable:
        return unreadable(self._text[start:end].strip(), "might be tokens, but fits no known form")

    def _records_without_brackets(self, lines: list[Line]) -> list[Row]:
        """`token='a', bytes=[97], token='b'`: a name that comes again starts the next token."""
        records: list[dict[str, Field]] = [{}]
        for line in lines:
            for field in line.fields:
                if field.name is not None:
                    records += [{}] * (field.name in records[-1])
                    records[-1][field.name] = field
                elif isinstance(field.value, Word) and field.value not in "]})":
                    self.skipped.append(field.value)
                elif not isinstance(field.value, Word):
                    raise self._unreadable(field.start, line.end)
        self.labelled = not any("prob" in name or name == "bytes" for name in records[0])
        return self._sequence([Group("{", list(record.values())) for record in records])

    def _take_bracketed(self, line: Line, data: list[Field]) -> None:
        self._end_loose()
        self.bare = False
        starts = {field.start for field in data}
        if all(
            field.name is None and (field.start in starts or _is_plain(field.value))
            for field in line.fields
        ):
            if len(data) < len(line.fields):
                self._found.append(("", self._sequence(values_of(line.fields))))
                return
        else:
            self._skip(line.start, data[0].start)
        for field in line.fields:
            if field.start in starts:
                self._take(line, field)
            elif field.start > data[0].start:
                if _is_word(field, "#"):
                    self._skip(field.start, line.end)
                    return
                if isinstance(field.value, Group) and field.name is None:
                    self.skipped.append(field.value.opener + "…")
                elif field.name is None and (
                    field.start > data[-1].start or not isinstance(field.value, Word)
                ):
                    raise self._unreadable(field.start, line.end)
                else:
                    self.skipped.append(field.name or field.value)

    def _take(self, line: Line, field: Field) -> None:
        self.streamed |= field.name == "data"
        if NOT_TOKENS.search(label(field)):
            self.skipped.append(field.name or "")
        elif rows := self.rows(field.value):
            self._found.append((label(field), rows))
        elif isinstance(field.value, Group) and not self.streamed:
            raise unreadable(self._text[field.start : line.end], "holds no tokens")

    def _take_bare(self, line: Line, single_too: bool = False) -> bool:
        """A line with no data in brackets. False if it is a label with one value, or with words."""
        fields = line.fields[_is_word(line.fields[0], ">>>") :]
        first = max(
            (place for place, field in enumerate(fields) if field.name is not None), default=0
        )
        values = values_of(fields[first:])
        name = label(fields[first]) if fields else ""
        if not name and not all(map(_is_plain, values)):
            raise self._unreadable(line.start, line.end)
        if not values or values == [None] or NOT_TOKENS.search(name):
            self._skip(line.start, line.end)
            return True
        if not name:
            self._loose += values
        elif not all(map(_is_plain, values)):
            if single_too or TOKEN_LISTS.fullmatch(name) or int in map(type, values):
                raise self._unreadable(line.start, line.end)
            return False
        elif len(values) > 1 or single_too or TOKEN_LISTS.fullmatch(name):
            self._end_loose()
            self._found.append((name, self._sequence(values)))
        else:
            return False
        self._skip(line.start, fields[first].start)
        return True

    def _end_loose(self) -> None:
        if self._loose:
            self._found.append(("", self._sequence(self._loose)))
            self._loose = []


def _is_word(field: Field, word: str) -> bool:
    return isinstance(field.value, Word) and field.value == word


def _is_plain(value: Any) -> bool:
    return type(value) in (int, str, bytes, Numbers)


def _is_literal(line: Line, alone: bool) -> bool:
    """Whether a line that was typed at a prompt is data, and not code."""
    data = _bracketed(line.fields)
    is_call = any(isinstance(field.value, Group) and len(field.value.opener) > 1 for field in data)
    return bool(data) and not is_call and not (alone and data[0].name)


def _is_tag(value: Any) -> bool:
    """Brackets as logs have them: `[INFO]`, `[engine.py:39]`, `(pid=7)`, and the shape of an array."""
    if isinstance(value, Group):
        is_named_in_quotes = any(type(field.name) is str for field in value.fields)
        return value.opener == "torch.Size(" or (
            value.opener in ("[", "(") and not is_named_in_quotes
        )
    kinds = [
        int if isinstance(each, Word) and each.startswith("0x") else type(each) for each in value
    ]
    return Word in kinds and kinds.count(int) < 2 and not {str, bytes, list, Group} & {*kinds}


def _bracketed(fields: list[Field]) -> list[Field]:
    """The fields of a line that are data in brackets. In `[17] ids: [1, 2]` the first are a label's."""
    last_named = max((field.start for field in fields if field.name is not None), default=-1)
    return [
        field
        for field in fields
        if type(field.value) in (list, Group)
        and not _is_tag(field.value)
        and not (
            label(field)[:1] in ("", "[") and field.start < last_named and len(field.value) == 1
        )
    ]
