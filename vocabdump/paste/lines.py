"""Find the tokens in lines that also have labels, prompts and logs."""

import re
from typing import Any

from vocabdump.paste.items import ItemRow, Unreadable, unreadable
from vocabdump.paste.picker import (
    ID_FIELDS,
    NOT_TOKENS,
    TEXT_FIELDS,
    TOKEN_LISTS,
    Picker,
    are_entries,
    has_tokens,
    is_array,
    is_logit_bias,
    label,
    side_by_side,
)
from vocabdump.paste.syntax import Compound, Field, Line, Numbers, Word, values_of

_PROMPT = re.compile(r"\s*(?:>>>|\$ |In ?\[[0-9]*\]:)")


class LineReader(Picker):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.bare = True
        self._text = text
        self._found: list[tuple[str, list[ItemRow]]] = []  # rows, with the label before them
        # Values without brackets or a label. They are one row, over any number of lines.
        self._loose: list[Any] = []
        self._has_list = False
        self._has_named_tokens = False

    def read(self, lines: list[Line]) -> list[ItemRow]:
        fields = [field for line in lines for field in line.fields]
        if is_logit_bias(fields):
            return self.biased_ids(fields)
        if are_entries(fields):
            return self.entries(fields)
        if _are_log_lines(lines):
            return self._log_lines(lines)
        if any(label(field) in TEXT_FIELDS and type(field.value) is str for field in fields):
            return self._records_without_brackets(lines)
        records = [field.value.fields for field in fields if isinstance(field.value, Compound)]
        self.has_records = sum(map(_has_id, records)) > 1
        self._has_list = any(map(self._is_list, fields))
        self._has_named_tokens = any(
            _are_named_tokens(line) for line in lines if not self._is_prompt(line)
        )
        doubtful = self._take_lines(lines)
        has_tokens = bool(self._found)
        for line in doubtful:
            if has_tokens:
                self._skip(line.start, line.end)
            else:
                self._take_bare(line, single_too=True)
        return side_by_side(self._found)

    def _take_lines(self, lines: list[Line]) -> list[Line]:
        """Take the tokens from each line, and return the doubtful lines.

        Those are like `length: 3`, and count only if there is nothing else.
        """
        has_output = not all(map(self._is_prompt, lines))
        doubtful = []
        for line in lines:
            if self._is_prompt(line) and len(lines) > 1 and not _is_literal(line, has_output):
                self._skip(line.start, line.end)
            elif data := _bracketed(line.fields):
                self._take_bracketed(line, data)
            elif not self._take_bare(line):
                doubtful.append(line)
        self._end_loose()
        return doubtful

    def _is_ruled_out(self, field: Field) -> bool:
        """Tell whether a field's name rules it out, as it would among the keys of a dict."""
        is_other = self._has_named_tokens and not has_tokens(label(field), field.value)
        return is_other or bool(NOT_TOKENS.search(label(field)))

    def _is_prompt(self, line: Line) -> bool:
        return bool(_PROMPT.match(self._text, line.start))

    def _skip(self, start: int, end: int) -> None:
        if part := self._text[start:end].strip():
            self.labelled = True
            self.skipped.append(part)

    def _unreadable(self, start: int, end: int) -> Unreadable:
        return unreadable(
            self._text[start:end].strip(), "might be tokens, but is not in a known format"
        )

    def _log_lines(self, lines: list[Line]) -> list[ItemRow]:
        """Read one token from each line that has an id, and skip the rest."""
        records = []
        for line in lines:
            if _names_a_token(line):
                named = [field for field in line.fields if field.name is not None]
                records.append(Compound("{", named))
            else:
                self._skip(line.start, line.end)
        self.labelled = True
        self.skipped.append("the rest of each line")
        return self._sequence(records)

    def _records_without_brackets(self, lines: list[Line]) -> list[ItemRow]:
        """Read `token='a', bytes=[97], token='b'`. A name that comes again starts a new token."""
        records: list[dict[str, Field]] = [{}]
        for line in lines:
            for field in line.fields:
                if field.name is not None:
                    if field.name in records[-1]:
                        records.append({})
                    records[-1][field.name] = field
                elif not isinstance(field.value, Word):
                    raise self._unreadable(field.start, line.end)
                elif field.value not in "]})":
                    self.skipped.append(field.value)
        self.labelled = not any("prob" in name or name == "bytes" for name in records[0])
        return self._sequence([Compound("{", list(record.values())) for record in records])

    def _take_bracketed(self, line: Line, data: list[Field]) -> None:
        """Take a line whose fields include `data`, which are in brackets."""
        self._end_loose()
        self.bare = False
        if any(map(self._is_list, data)):
            line = self._without_lone_numbers(line)
            data = [field for field in data if field.name or not self._is_lone_number(field)]
        starts = {field.start for field in data}
        others = [field for field in line.fields if field.start not in starts]
        has_names = any(field.name is not None for field in line.fields)
        if has_names or not all(_is_plain(field.value) for field in others):
            self._skip(line.start, data[0].start)
        elif others:  # plain values and lists, side by side
            self._found.append(("", self._sequence(values_of(line.fields))))
            return
        for field in line.fields:
            if field.start in starts:
                self._take(line, field)
            elif field.start < data[0].start:
                continue
            elif _is_word(field, "#"):
                self._skip(field.start, line.end)
                return
            else:
                self._skip_after_data(line, field, is_last=field.start > data[-1].start)

    def _is_list(self, field: Field) -> bool:
        """Tell whether a field is a list or an array that may have tokens, and not one number."""
        is_sequence = isinstance(field.value, list) and not isinstance(field.value, Numbers)
        is_data = (is_sequence and not _is_tag(field.value)) or is_array(field.value)
        return is_data and not self._is_lone_number(field) and not NOT_TOKENS.search(label(field))

    def _is_lone_number(self, field: Field) -> bool:
        """Tell whether a field is one number, bare or in round brackets."""
        value = field.value
        if isinstance(value, Compound) and value.opener.endswith("("):
            value = values_of(value.fields)
        elif self._text[field.start] != "(":
            value = [value]
        return list(map(type, value)) == [int]

    def _without_lone_numbers(self, line: Line) -> Line:
        """Skip the numbers beside a list, such as the length in `Uint32Array(3) [1, 2, 3]`."""
        kept = []
        ends = [*(field.start for field in line.fields[1:]), line.end]
        for field, end in zip(line.fields, ends, strict=True):
            if field.name is None and self._is_lone_number(field):
                self._skip(field.start, end)
            elif field.name is None and isinstance(field.value, Numbers):
                raise self._unreadable(field.start, end)
            else:
                kept.append(field)
        return line._replace(fields=kept)

    def _skip_after_data(self, line: Line, field: Field, is_last: bool) -> None:
        """Skip a field that follows some data, unless it could be tokens itself."""
        if field.name is not None:
            self.skipped.append(field.name or field.value)
        elif isinstance(field.value, Compound):
            self.skipped.append(field.value.opener + "…")
        elif isinstance(field.value, Word) and not is_last:
            self.skipped.append(field.value)
        else:
            raise self._unreadable(field.start, line.end)

    def _take(self, line: Line, field: Field) -> None:
        self.streamed |= field.name == "data"
        if self._is_ruled_out(field):
            self.skipped.append(field.name or "")
        elif rows := self.rows(field.value):
            self._found.append((label(field), rows))
        elif isinstance(field.value, Compound) and not self.streamed:
            raise unreadable(self._text[field.start : line.end], "contains no tokens")

    def _take_bare(self, line: Line, single_too: bool = False) -> bool:
        """Take a line with no data in brackets.

        Return False, and take nothing, for a label with words or (unless `single_too`) one value.
        """
        fields = _from_last_label(line)
        values = values_of(fields)
        name = label(fields[0]) if fields else ""
        are_plain = all(map(_is_plain, values))
        must_be_tokens = single_too or bool(TOKEN_LISTS.fullmatch(name))
        if not name and not are_plain:
            raise self._unreadable(line.start, line.end)
        if values in ([], [None]) or self._is_ruled_out(fields[0]):
            self._skip(line.start, line.end)
            return True
        if not are_plain:
            if must_be_tokens or int in map(type, values):
                raise self._unreadable(line.start, line.end)
            return False
        if not name:
            self._take_loose(line, values)
        elif len(values) > 1 or must_be_tokens:
            self._end_loose()
            self._found.append((name, self._sequence(values)))
        else:
            return False
        self._skip(line.start, fields[0].start)
        return True

    def _take_loose(self, line: Line, values: list[Any]) -> None:
        """Take values that have neither brackets nor a label."""
        if self._has_list and set(map(type, values)) == {int}:
            self._without_lone_numbers(line)
        else:
            is_pair = len(values) == 2 and list(map(type, values)).count(int) == 1
            self._loose += [values] if is_pair else values

    def _end_loose(self) -> None:
        if self._loose:
            self._found.append(("", self._sequence(self._loose)))
            self._loose = []


def _are_log_lines(lines: list[Line]) -> bool:
    """Tell whether each token has a line that names its id, as in `step=0 token_id=280`."""
    has_token_line = False
    for line in lines:
        names = [label(field) for field in line.fields]
        if any(names.count(name) > 1 for name in ID_FIELDS):
            return False
        lists = [label(field) for field in _bracketed(line.fields)]
        if "" in lists or any(map(TOKEN_LISTS.fullmatch, names)):
            return False
        if _names_a_token(line):
            has_token_line = True
        elif lists or set(names) & set(TEXT_FIELDS) or _has_only_values(line):
            return False
    return has_token_line


def _are_named_tokens(line: Line) -> bool:
    with_data = [field for field in line.fields if isinstance(field.value, list | Compound)]
    return any(label(field) and has_tokens(label(field), field.value) for field in with_data)


def _bracketed(fields: list[Field]) -> list[Field]:
    """Select the fields of a line that are data in brackets."""
    last_named = max((field.start for field in fields if field.name is not None), default=-1)
    data = []
    for field in fields:
        if type(field.value) not in (list, Compound) or _is_tag(field.value):
            continue
        # In `[17] ids: [1, 2]`, the first brackets belong to the label.
        is_before_a_label = label(field)[:1] in ("", "[") and field.start < last_named
        if not (is_before_a_label and len(field.value) == 1):
            data.append(field)
    return data


def _is_tag(value: Any) -> bool:
    """Tell whether brackets are a log's, as in `[INFO]` or `(pid=7)`, or an array's shape."""
    if isinstance(value, Compound):
        is_named_in_quotes = any(type(field.name) is str for field in value.fields)
        is_plain_bracket = value.opener in ("[", "(")
        return value.opener == "torch.Size(" or (is_plain_bracket and not is_named_in_quotes)
    kinds = [
        int if isinstance(each, Word) and each.startswith("0x") else type(each) for each in value
    ]
    has_data = any(kind in (str, bytes, list, Compound) for kind in kinds)
    return Word in kinds and kinds.count(int) < 2 and not has_data


def _names_a_token(line: Line) -> bool:
    """Tell whether a line has a token's id. Many things have an `id`, so that one needs a text."""
    names = set(map(label, line.fields))
    return _has_id(line.fields) and bool(
        names & {*ID_FIELDS, *TEXT_FIELDS, "text", "bytes"} - {"id"}
    )


def _has_id(fields: list[Field]) -> bool:
    return any(label(field) in ID_FIELDS and type(field.value) is int for field in fields)


def _has_only_values(line: Line) -> bool:
    return all(field.name is None and _is_plain(field.value) for field in line.fields)


def _is_plain(value: Any) -> bool:
    return type(value) in (int, str, bytes, Numbers)


def _is_literal(line: Line, has_output: bool) -> bool:
    """Tell whether a line that was typed at a prompt is data, and not code."""
    data = _bracketed(line.fields)
    if not data:
        return False
    is_call = any(
        isinstance(field.value, Compound) and len(field.value.opener) > 1 for field in data
    )
    is_assignment = bool(data[0].name)
    return not is_call and not (has_output and is_assignment)


def _is_word(field: Field, word: str) -> bool:
    return isinstance(field.value, Word) and field.value == word


def _from_last_label(line: Line) -> list[Field]:
    """Return a line's fields from its last named one on, and without a `>>>` prompt."""
    fields = line.fields[1:] if _is_word(line.fields[0], ">>>") else line.fields
    named = [place for place, field in enumerate(fields) if field.name is not None]
    return fields[max(named, default=0) :]
