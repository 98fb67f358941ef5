"""Read a paste once, whatever its form, into rows of tokens."""

import re
from itertools import chain
from typing import Any, cast

from vocabdump.bytelevel import is_byte_level
from vocabdump.errors import VocabdumpError
from vocabdump.paste.items import (
    Form,
    Item,
    ItemRow,
    Pasted,
    Piece,
    Unreadable,
    check_not_mixed,
    expand_unicode,
    skipped_note,
    spelled_bytes,
    unreadable,
)
from vocabdump.paste.picker import (
    ID_FIELDS,
    NOT_TOKENS,
    TEXT_FIELDS,
    TOKEN_LISTS,
    Picker,
    are_entries,
    is_array,
    label,
    side_by_side,
)
from vocabdump.paste.real_text import MARKS
from vocabdump.paste.syntax import Compound, Field, Line, Numbers, Word, lines_of, values_of
from vocabdump.text.garbled import is_garbled
from vocabdump.text.utf8 import UNDECODABLE_BYTE, loose_bytes, text_or_none

_FENCE = re.compile(r"^[ \t]*+(?:```|~~~)[\w+-]*+[ \t\r]*+$\n?", re.MULTILINE)
_INLINE_CODE = re.compile(r"`([^`\n]++)`")
_NUMBER = re.compile("[0-9]{1,19}")
_PAIR = re.compile(r"(\S++) (\S++)")
_AS_CHARACTERS = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}
# Python's repr escapes the other Latin-1 characters, but never these.
_SURELY_A_BYTE = re.compile("[\udca1-\udcac\udcae-\udcff]")

_PROMPT = re.compile(r"\s*(?:>>>|\$ |In ?\[[0-9]*\]:)")

_FOOTER = re.compile(r"(?:Name: (?P<name>.*?), )?(?P<cut>Length: \d+, )?dtype: (?P<type>\w+)")
_ROW = re.compile(r"(?P<index>\S++(?: \S++)*+) {2,}+(?P<value>-?\d{1,19})")
_ADVICE = "print it with .tolist()"

ARROW = re.compile(r"^[ \t]*+([0-9]{1,19}) -> '", re.MULTILINE)
UNKNOWN_BYTE = "[UNK_BYTE_0x"
UNKNOWN_BYTE_NOTE = (
    "llama.cpp writes [UNK_BYTE_0x…] when a GGUF says that it is byte-level (tokenizer.ggml.model "
    "is gpt2) and its keys are not; convert the model again, or use a newer llama.cpp"
)
_MARKER = re.compile(r"\[UNK_BYTE_0x([0-7][0-9a-f]|[cd][0-9a-f]{3}|e[0-9a-f]{5}|f[0-9a-f]{7})")
_LONGEST_KEY = 64


def unfenced(text: str) -> str:
    """Remove a Markdown fence from around a text."""
    if inline := _INLINE_CODE.fullmatch(text.strip()):
        return inline[1]
    return _FENCE.sub("", text).strip() if len(_FENCE.findall(text)) > 1 else text


def parse(text: str) -> Pasted:
    """Read a paste. Raise Unreadable if it is damaged, or is bare words or running text."""
    if "\n" not in text:
        text = text.replace("\r", "\n")
    text = unfenced(text).strip()
    if pasted := _arrow_lines(text) or _series(text.splitlines()) or merges(text.splitlines()):
        return pasted
    reader = LineReader(text)
    lines, is_cut = lines_of(text)
    rows = _read_rows(reader, lines, text)
    notes = skipped_note(reader.skipped)
    if UNKNOWN_BYTE in text:
        notes += (UNKNOWN_BYTE_NOTE,)
    if is_cut:
        notes += ("the input ends inside brackets, so more may have followed",)

    if Piece not in set(map(type, chain.from_iterable(rows))):
        return Pasted(rows, Form.IDS, notes, reader.bare, reader.labelled)
    check_not_mixed(rows)
    rows = _one_reading(rows, reader.from_api)
    if not reader.from_api and (pairs := merges([_text(item) for row in rows for item in row])):
        return pairs._replace(notes=notes)
    return Pasted(rows, reader.form, notes, reader.bare, reader.labelled)


class LineReader(Picker):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.bare = True
        self._text = text
        self._found: list[tuple[str, list[ItemRow]]] = []  # rows, with the label before them
        # Values without brackets or a label. They are one row, over any number of lines.
        self._loose: list[Any] = []
        self._has_list = False

    def read(self, lines: list[Line]) -> list[ItemRow]:
        fields = [field for line in lines for field in line.fields]
        if are_entries(fields):
            return self.entries(fields)
        if _are_log_lines(lines):
            return self._log_lines(lines)
        if any(label(field) in TEXT_FIELDS and type(field.value) is str for field in fields):
            return self._records_without_brackets(lines)
        records = [field.value.fields for field in fields if isinstance(field.value, Compound)]
        self.has_records = sum(map(_has_id, records)) > 1
        self._has_list = any(map(self._is_list, fields))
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
        if NOT_TOKENS.search(label(field)):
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
        if values in ([], [None]) or NOT_TOKENS.search(name):
            self._skip(line.start, line.end)
            return True
        if not are_plain:
            if must_be_tokens or int in map(type, values):
                raise self._unreadable(line.start, line.end)
            return False
        if not name and self._has_list and set(map(type, values)) == {int}:
            self._without_lone_numbers(line)
        elif not name:
            is_pair = len(values) == 2 and list(map(type, values)).count(int) == 1
            self._loose += [values] if is_pair else values
        elif len(values) > 1 or must_be_tokens:
            self._end_loose()
            self._found.append((name, self._sequence(values)))
        else:
            return False
        self._skip(line.start, fields[0].start)
        return True

    def _end_loose(self) -> None:
        if self._loose:
            self._found.append(("", self._sequence(self._loose)))
            self._loose = []


def _read_rows(reader: LineReader, lines: list[Line], text: str) -> list[ItemRow]:
    """Read the rows, and join those that are the steps of one reply."""
    try:
        rows = reader.read(lines)
    except RecursionError:
        raise unreadable(text, "is nested too deeply") from None
    if not rows:
        raise unreadable(text, "contains no tokens")
    one_token_each = reader.from_api and all(len(row) == 1 for row in rows)
    if reader.streamed or (one_token_each and reader.form is not Form.ENTRIES):
        return [list(chain.from_iterable(rows))]
    return rows


def merges(lines: list[str]) -> Pasted | None:
    """Read the lines of a merges.txt, or return None if they are something else."""
    header = [line for line in lines[:1] if line.startswith("#version")]
    rows: list[ItemRow] = []
    for line in filter(None, map(str.strip, lines[len(header) :])):
        pair = _PAIR.fullmatch(line)
        if not pair:
            return None
        rows.append([Piece(pair[1]), Piece(pair[2])])
    if not rows or not (header or _look_like_merges(lines, rows)):
        return None
    return Pasted(rows, Form.MERGES, skipped_note(header), bare=True)


def paired_words(text: str) -> Pasted | None:
    """Read lines such as `270 ▁ea`, each one token. Return None if they are something else."""
    lines = [line.split() for line in unfenced(text).splitlines() if line.strip()]
    column = _id_column(lines)
    if column is None:
        return None
    row: ItemRow = []
    for words in lines:
        piece = words[1 - column]
        row.append(Piece(expand_unicode(piece), spelled_bytes(piece), int(words[column])))
    return Pasted([row], Form.PAIRS, bare=True)


def _id_column(lines: list[list[str]]) -> int | None:
    """Find which of two columns of words has only numbers, if just one has."""
    if set(map(len, lines)) != {2}:
        return None
    first, second = (all(map(_NUMBER.fullmatch, column)) for column in zip(*lines, strict=True))
    return None if first == second else int(second)


def _look_like_merges(lines: list[str], rows: list[ItemRow]) -> bool:
    """Tell whether lines of two words are merges, where no header says so."""
    are_json = all(
        line.rstrip(",\r ").endswith(('"', "'", "]", "}")) or ": " in line for line in lines[:2]
    )
    if len(rows) < 2 or are_json:
        return False
    if _id_column([list(map(_text, row)) for row in rows]) is not None:
        return False
    keys = "".join(_text(item) for row in rows for item in row)
    if "▁" in keys or "</w>" in keys:
        return True
    return is_byte_level(keys) and bool(MARKS.search(keys) or is_garbled(keys))


def _text(item: Item) -> str:
    return "" if isinstance(item, int) else item.text or ""


def _one_reading(rows: list[ItemRow], from_api: bool) -> list[ItemRow]:
    r"""Decide what the strings are. `\xa0` is a byte either in all items or in none."""
    are_bytes = _escapes_are_bytes(
        [item for row in rows for item in row if isinstance(item, Piece)]
    )
    return [[_settled(item, are_bytes, from_api) for item in row] for row in rows]


def _escapes_are_bytes(pieces: list[Piece]) -> bool:
    r"""Tell whether `\xe4` means a byte. Beside `\u0142` it is a character of a key."""
    texts = [piece.text for piece in pieces if piece.text]
    joined = "".join(texts)
    if re.search("[Ā-Ń]", joined) and is_byte_level(joined.translate(_AS_CHARACTERS)):
        return False
    if any(piece.data for piece in pieces) or _SURELY_A_BYTE.search(joined):
        return True
    return any(spelled_bytes(text) is not None for text in texts)


def _settled(item: Item, are_bytes: bool, from_api: bool) -> Item:
    """Give a piece its final text and bytes."""
    if isinstance(item, int) or item.text is None:
        return item
    text = item.text
    data = item.data
    if UNKNOWN_BYTE in text:
        text = without_markers(text)
        data = None
    if are_bytes and UNDECODABLE_BYTE.search(text):
        data = data or loose_bytes(text.removeprefix("bytes:"))
    text = text.translate(_AS_CHARACTERS)
    if data and _only_repeats(data, text):
        data = None
    elif data is None:
        data = spelled_bytes(text)
    return Piece(text, data, item.id, may_be_text=from_api or are_bytes)


def _only_repeats(data: bytes, text: str) -> bool:
    """Tell whether bytes were only made from the text shown, which may be garbled or U+FFFD."""
    encoded = loose_bytes(text)
    return (
        data == encoded
        or "\ufffd".encode() in data
        or (is_garbled(text) and encoded.startswith(data))
    )


def decimal_bytes(pasted: Pasted, text: str) -> list[Item] | None:
    """Read numbers as bytes, one token to a row. Return None if they are hex, as in `10 20`."""
    are_pairs = all(len(number) % 2 == 0 for number in re.findall("[0-9]+", text))
    if pasted.bare and not pasted.labelled and are_pairs:
        return None
    for item in pasted.items:
        if not isinstance(item, int) or not 0 <= item < 256:
            raise VocabdumpError(
                f"{item} is not a byte", "the numbers in a list of bytes run from 0 to 255"
            )
    return [Piece(data=bytes(cast(list[int], row))) for row in pasted.rows]


def _from_last_label(line: Line) -> list[Field]:
    """Return a line's fields from its last named one on, and without a `>>>` prompt."""
    fields = line.fields[1:] if _is_word(line.fields[0], ">>>") else line.fields
    named = [place for place, field in enumerate(fields) if field.name is not None]
    return fields[max(named, default=0) :]


def _has_id(fields: list[Field]) -> bool:
    return any(label(field) in ID_FIELDS and type(field.value) is int for field in fields)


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


def _names_a_token(line: Line) -> bool:
    """Tell whether a line has a token's id. Many things have an `id`, so that one needs a text."""
    names = set(map(label, line.fields))
    return _has_id(line.fields) and bool(
        names & {*ID_FIELDS, *TEXT_FIELDS, "text", "bytes"} - {"id"}
    )


def _has_only_values(line: Line) -> bool:
    return all(field.name is None and _is_plain(field.value) for field in line.fields)


def _is_word(field: Field, word: str) -> bool:
    return isinstance(field.value, Word) and field.value == word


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


def _series(lines: list[str]) -> Pasted | None:
    """Read a Series of ids, or return None if the lines are something else."""
    lines = [line.strip() for line in lines if line.strip() and not line.startswith(">>>")]
    footer = _FOOTER.fullmatch(lines[-1]) if lines else None
    if footer is None:
        _refuse_bare_index(lines)
        return None
    _check_footer(footer)
    note = "read as a pandas Series; its index was left out"
    return Pasted([_values(lines[:-1])], Form.IDS, (note,), labelled=True)


def _check_footer(footer: re.Match[str]) -> None:
    if "int" not in footer["type"].lower():
        raise Unreadable(f"the input is a pandas Series of {footer['type']}, not of ids", _ADVICE)
    if footer["cut"]:
        raise VocabdumpError("the input is a pandas Series that was shortened", _ADVICE)
    if footer["name"] == "count":
        raise VocabdumpError("the input is a pandas Series of counts", "print its .index.tolist()")


def _values(lines: list[str]) -> ItemRow:
    rows = list(map(_ROW.fullmatch, lines))
    if len(rows) > 1 and rows[0] is None:  # the name of the index
        del rows[0]
    ids: ItemRow = [int(row["value"]) for row in rows if row]
    if not ids or len(ids) < len(rows):
        raise VocabdumpError("the input ends like a pandas Series, but has other lines", _ADVICE)
    return ids


def _refuse_bare_index(lines: list[str]) -> None:
    """Refuse two aligned columns of numbers, of which the first counts up from 0."""
    for number, line in enumerate(lines):
        row = _ROW.fullmatch(line)
        if row is None or row["index"] != str(number):
            return
    if len(lines) > 1:
        raise VocabdumpError(
            "the first column of the input counts up from 0, so it may be an index and not ids",
            f"{_ADVICE}, or put the ids on one line",
        )


def _arrow_lines(text: str) -> Pasted | None:
    """Read the output of llama-tokenize, or return None for any other text.

    Its pieces are not escaped, so they may contain quotes, newlines and undecodable bytes.
    """
    before, *parts = ARROW.split(text)
    if not parts:
        return None
    row: ItemRow = []
    others = before.splitlines()
    for id, rest in zip(parts[::2], parts[1::2], strict=True):
        end = re.search(r"'(?: \(utf-8 decode failure\))?[ \t\r]*+(?:\n(?!\s*+')|\Z)", rest)
        if end is None:
            raise unreadable(f"{id} -> '{rest}", "has a quote that is not closed")
        piece = rest[: end.start()]
        data = loose_bytes(piece) if UNDECODABLE_BYTE.search(piece) else None
        row.append(Piece(None if data else piece, data, int(id), may_be_text=True))
        others += rest[end.end() :].splitlines()
    for line in others:
        if re.match(r"\s*+[0-9]++\s*+(?:->|$)", line):
            raise unreadable(line, "might be a token, but is incomplete")
    return Pasted([row], Form.ARROWS, skipped_note(filter(None, map(str.strip, others))))


def without_markers(text: str, around: str = "") -> str:
    """Put back the keys that markers stand for, each with `around` on both sides.

    llama.cpp replaces each character outside the byte-level alphabet with a marker. The marker has
    that character's bytes in hex, and then the whole key.
    """
    parts = []
    done = 0
    while marker := _MARKER.search(text, done):
        parts.append(text[done : marker.start()])
        restored, done = _restore(text, marker, around)
        parts.append(restored)
    return "".join(parts) + text[done:]


def _restore(text: str, marker: re.Match[str], around: str) -> tuple[str, int]:
    """Return what a marker and the rest of its token stand for, and where the token ends."""
    character = text_or_none(bytes.fromhex(marker[1])) or "\ufffd"
    reach = text[marker.end() : marker.end() + _LONGEST_KEY].partition(UNKNOWN_BYTE)[0]
    # The key may contain a `]`, so what follows has to confirm where it ends.
    keys = [
        reach[:end] for end, each in enumerate(reach) if each == "]" and character in reach[:end]
    ]
    for key in reversed(keys):
        rest = key[key.index(character) :]
        if end := _end_of_token(text, marker.start(), rest, key):
            return around + rest + around, end
    if keys:  # the paste ends inside the token
        return character, marker.end() + len(keys[0]) + 1
    return marker[0], marker.end()  # the marker is damaged


def _end_of_token(text: str, place: int, characters: str, key: str) -> int | None:
    """Follow these characters of a key through the text. Return their end, if they all match."""
    for character in characters:
        if not is_byte_level(character):
            expected = f"{UNKNOWN_BYTE}{character.encode(errors='replace').hex()}{key}]"
        elif character.isascii():
            expected = character
        else:  # it was taken for a byte, which is shown as any one character, or not at all
            if not text[place : place + 1].isascii():
                place += 1
            continue
        if not text.startswith(expected, place):
            return None
        place += len(expected)
    return place
