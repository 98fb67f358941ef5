"""Pick the tokens out of lists, arrays, dicts and server replies, and name what is left."""

import re
from collections.abc import Iterable
from typing import Any

from vocabdump.paste.items import ID, Form, Item, ItemRow, Piece, Unreadable, unreadable
from vocabdump.paste.syntax import CUT, Compound, Field, Word, values_of

# The names of fields are matched in lower case.
TOKEN_LISTS = re.compile(r"(?:\w*_)?(?:ids|tokens|pieces)|sequences|\w+_token_logprobs")
NOT_TOKENS = re.compile(
    r"mask|type_ids|^(?:position|word|sequence|segment)_ids|offset|(?:^|_)top[_c]|^probs$"
    r"|^token_logprobs|^(?:stop|eos|bad|allowed|suppress)|bias|settings|params|^(?:shape|usage)$"
)
TEXT_FIELDS = ("token", "piece", "decoded_token", "token_str", "tok_str")
ID_FIELDS = ("token_id", "tokenid", "id", "token")  # of several, the first counts
_SCORE_FIELDS = ("logprob", "prob", "probs", "special")
_ARRAY = re.compile(r"(?:\w+\.)*(?:\w*(?:[Tt]ensor|[Aa]rray)|u?int[0-9]+)\(")


def label(field: Field) -> str:
    return (field.name or "").lower()


def is_array(value: Any) -> bool:
    return isinstance(value, Compound) and bool(_ARRAY.fullmatch(value.opener))


def are_entries(fields: list[Field]) -> bool:
    """Tell whether fields are like those of a vocab.json: quoted names with integers."""
    return bool(fields) and all(
        type(name) is str and type(value) is int for name, value, _ in fields
    )


def _is_name_of_tokens(name: str) -> bool:
    return bool(TOKEN_LISTS.fullmatch(name)) or name in ("", "vocab")


def has_tokens(name: str, value: Any) -> bool:
    """Tell whether a field is known to have tokens. Beside such a field, others are not read."""
    inside = value[:2] if isinstance(value, list) else [value]
    holds_records = any(isinstance(each, Compound) and not is_array(each) for each in inside)
    return (_is_name_of_tokens(name) or holds_records) and not NOT_TOKENS.search(name)


def is_logit_bias(fields: list[Field]) -> bool:
    """Tell a map from ids to biases from a vocabulary, whose ids differ and are not negative."""
    biases = [field.value for field in fields]
    are_ids = all(ID.fullmatch(field.name or "") for field in fields)
    if not (biases and are_ids and all(type(bias) in (int, float) for bias in biases)):
        return False
    is_logprobs = max(biases) <= 0 and any(bias % 1 for bias in biases)
    are_token_ids = all(type(bias) is int and bias >= 0 for bias in biases)
    return len(set(biases)) < len(biases) or not (is_logprobs or are_token_ids)


class Picker:
    def __init__(self) -> None:
        self.form = Form.LIST
        self.skipped: list[str] = []
        self.labelled = False  # there is text around the tokens, or their name is not a known one
        self.from_api = False  # tokens may be shown as text
        self.streamed = False  # each document continues the one before it
        self.has_records = False  # several documents have an id, so none of them is a vocabulary

    def rows(self, value: Any, nested: bool = False) -> list[ItemRow]:
        """Read the rows in a value that stands where tokens are expected."""
        if isinstance(value, list):
            return self._sequence(value)
        is_alone = isinstance(value, Compound) and not (nested or self.has_records)
        if is_alone and is_logit_bias(value.fields):
            return self.biased_ids(value.fields)
        if is_alone and len(value.fields) > 1 and are_entries(value.fields):
            return self.entries(value.fields, in_order=value.opener == "[")
        if (item := self.item(value)) is not None:
            return [[item]]
        if not isinstance(value, Compound):
            raise _not_a_token(value)
        if is_array(value):
            return self._sequence(_positional(value))
        if not nested and are_entries(value.fields):
            return self.entries(value.fields, in_order=value.opener == "[")
        return self._record(value, nested)

    def entries(self, fields: list[Field], in_order: bool = False) -> list[ItemRow]:
        """Read lines of vocab.json or, `in_order`, a text as llama.cpp logs it: `[' a':263]`."""
        self.from_api = in_order
        pieces: ItemRow = [Piece(name, id=id) for name, id, _ in fields]
        if in_order:
            self.form = Form.LIST
            return [pieces]
        self.form = Form.ENTRIES
        return [[piece] for piece in pieces]

    def biased_ids(self, fields: list[Field]) -> list[ItemRow]:
        self.skipped.append("the bias of each id")
        return [[int(ID.findall(field.name or "")[0]) for field in fields]]

    def item(self, value: Any) -> Item | None:
        """Read a value as one token, or return None if it is not one."""
        if type(value) is int:
            return value
        if type(value) is str:
            placeholder = ID.fullmatch(value) if value.startswith("token_id:") else None
            return int(placeholder[1]) if placeholder else Piece(value)
        if isinstance(value, bytes):
            return Piece(data=value)
        if isinstance(value, Word) and re.fullmatch("0x[0-9a-fA-F]{2}", value):
            return Piece(data=bytes.fromhex(value[2:]))
        if is_array(value):
            inside = _positional(value)
            return self.item(inside[0]) if len(inside) == 1 else None
        if not isinstance(value, Compound):
            return None
        if _are_alternatives(value.fields):
            return self._sampled(value.fields)
        return self._described(value.fields)

    def _sequence(self, values: list[Any]) -> list[ItemRow]:
        """Read a list whose values are tokens, or are lists and records of tokens."""
        if set(map(type, values)) == {int}:
            return [values]
        if len(values) == 2 and (pair := self._tuple(values)):
            return [[pair]]
        if len(values) > 1 and values[0] is None and isinstance(values[1], Compound):
            self.skipped.append("None, for a first token that has no logprob")
            values = values[1:]
        items = [
            self._tuple(value) if isinstance(value, list) else self.item(value) for value in values
        ]
        rows, without_tokens = self._nested_rows(values, items)
        if without_tokens and any(item is not None for item in items):
            raise unreadable(without_tokens[0], "is among tokens, but has no id, bytes or text")
        if rows:
            self.skipped += without_tokens
        return rows

    def _nested_rows(
        self, values: list[Any], items: list[Item | None]
    ) -> tuple[list[ItemRow], list[str]]:
        """Gather the items into rows, and look inside each value that is not one token.

        Also return a short description of each record that has no tokens.
        """
        rows: list[ItemRow] = [[]]
        without_tokens = []
        for value, item in zip(values, items, strict=True):
            if item is not None:
                rows[-1].append(item)
            elif inside := self.rows(value, nested=True):
                rows += inside
                rows.append([])
            elif isinstance(value, Compound):
                names = filter(None, map(label, value.fields))
                without_tokens.append("{" + ", ".join(names) + "}")
        return list(filter(None, rows)), without_tokens

    def _tuple(self, values: list[Any]) -> Item | None:
        """Read one token that is written as `('Ġa', 257)`, or as SGLang's `(-0.5, 257, ' a')`."""
        ids = [each for each in values[:3] if type(each) is int]
        texts = [each for each in values[:3] if type(each) in (str, bytes)]
        is_pair = len(values) == 2 and len(ids) == 1 and len(texts) == 1
        is_triple = (
            len(values) == 3 and type(values[1]) is int and isinstance(values[2], str | None)
        )
        if not (is_pair or is_triple):
            return None
        self.from_api = True
        if is_pair:
            self.form = Form.PAIRS
        if texts and isinstance(texts[0], bytes):
            return Piece(data=texts[0], id=ids[-1])
        return Piece(texts[0], id=ids[-1]) if texts else ids[-1]

    def _sampled(self, fields: list[Field]) -> Item | None:
        """Read vLLM's `{id: Logprob(…), …}`, in which the sampled token comes first."""
        if len(fields) > 1:
            self.skipped.append("the alternatives to each token")
        id = fields[0].name or ""
        logprob = fields[0].value
        if not ID.fullmatch(id):
            return None
        details = logprob.fields if isinstance(logprob, Compound) else []
        return self._described([Field("id", int(id)), *details])

    def _described(self, fields: list[Field]) -> Item | None:
        """Read one token from a record that describes it."""
        named = {label(field): field.value for field in fields}
        for name, value in named.items():
            if TOKEN_LISTS.fullmatch(name) and isinstance(value, list | Compound):
                return None  # the record has several tokens
        is_scored = any(name in named for name in _SCORE_FIELDS)
        piece = self._piece(named, is_scored)
        if piece == Piece():
            return None
        self.form = Form.LOGPROBS if is_scored else Form.LIST
        self.from_api = True
        for name, value in named.items():
            if "top" in name and value and isinstance(value, list):
                self.skipped.append(name)
        return piece

    def _piece(self, named: dict[str, Any], is_scored: bool) -> Piece:
        """Collect the text, the bytes and the id that a record gives."""
        ids = [named[name] for name in ID_FIELDS if type(named.get(name)) is int]
        text_fields = (*TEXT_FIELDS, "text", "content") if is_scored or ids else TEXT_FIELDS
        texts = [named[name] for name in text_fields if isinstance(named.get(name), str | bytes)]
        shown = self.item(texts[0]) if texts else None
        piece = shown if isinstance(shown, Piece) else Piece(id=shown)
        if data := _bytes(named.get("bytes")) or _bytes(named.get("piece")):
            piece = piece._replace(data=data)
        # Many things have an `id`. It counts alone, or beside something by which it can be checked.
        names_a_token = any(
            name in named for name in (*TEXT_FIELDS, "bytes", "token_id", "tokenid")
        )
        if ids and (texts or names_a_token or is_scored or len(named) == 1):
            piece = piece._replace(id=ids[0])
        return piece

    def _record(self, record: Compound, nested: bool) -> list[ItemRow]:
        """Read the fields that are known to have tokens.

        If the outermost record has none of those, read every list in it.
        """
        found, others = self._known_fields(record)
        if not found and not nested:
            lists = list(filter(_may_be_tokens, others))
            found = [(label(field), self.rows(field.value)) for field in lists]
            self.skipped += [field.name for field in lists if field.name]
            self.labelled = True
        if found:
            others.sort(key=lambda field: not isinstance(field.value, list | Compound))
            self.skipped += [field.name or repr(field.value) for field in others]
        prompt_first = sorted(found, key=lambda each: not each[0].startswith("prompt"))
        return side_by_side(prompt_first)

    def _known_fields(
        self, record: Compound
    ) -> tuple[list[tuple[str, list[ItemRow]]], list[Field]]:
        """Return the rows of each field that has tokens, and the other fields that have a value."""
        found = []
        others = []
        for field in record.fields:
            name = label(field)
            if field.name is None and isinstance(field.value, list | Compound):
                if record.opener == "{":
                    raise unreadable(repr(field.value)[:40], "is in a dict, but has no name")
                self.labelled = True
            self.from_api |= "logprob" in name
            self.streamed |= name in ("delta", "done")
            if rows := self._field(name, field.value):
                found.append((name, rows))
            elif field.value or type(field.value) is int:
                others.append(field)
        return found, others

    def _field(self, name: str, value: Any) -> list[ItemRow]:
        if not isinstance(value, list | Compound) or not has_tokens(name, value):
            return []
        return self.rows(value, nested=not _is_name_of_tokens(name))


def _are_alternatives(fields: list[Field]) -> bool:
    """Tell whether fields map ids to their logprobs."""
    return bool(fields) and all(
        (name or "").isdecimal() and isinstance(value, Compound | float)
        for name, value, _ in fields
    )


def side_by_side(found: Iterable[tuple[str, list[ItemRow]]]) -> list[ItemRow]:
    """Join the rows of several named fields. Ids and tokens of one shape are the same sequence."""
    kept: list[list[ItemRow]] = []
    unpaired: dict[object, int] = {}  # by its shape and whether it is ids: a place in `kept`
    for name, rows in found:
        are_ids = bool(rows) and type(rows[0][0]) is int
        shape = name.startswith("prompt"), *map(len, rows)
        partner = unpaired.pop((shape, not are_ids), None)
        if partner is None:
            unpaired[shape, are_ids] = len(kept)
            kept.append(rows)
        else:
            pairs = zip(rows, kept[partner], strict=True)
            kept[partner] = [list(map(_both, one, other)) for one, other in pairs]
    return [row for rows in kept for row in rows]


def _both(one: Item, other: Item) -> Item:
    """Combine an id and a piece that stand for the same token."""
    if isinstance(one, int):
        return other._replace(id=one) if isinstance(other, Piece) else one
    return one._replace(id=other) if isinstance(other, int) else one


def _may_be_tokens(field: Field) -> bool:
    return (isinstance(field.value, list) or is_array(field.value)) and not NOT_TOKENS.search(
        label(field)
    )


def _positional(array: Compound) -> list[Any]:
    return values_of([field for field in array.fields if field.name is None])


def _bytes(value: Any) -> bytes | None:
    if isinstance(value, list) and not all(type(each) is int and 0 <= each < 256 for each in value):
        raise unreadable(repr(value[:9]), "is not a list of bytes")
    return bytes(value) if isinstance(value, list | bytes) else None


def _not_a_token(value: Any) -> Unreadable:
    if value is CUT:
        return unreadable("[…", "has a list that is not closed")
    if value in ("...", "…"):
        return unreadable(value, "shows that a list was shortened (print it with .tolist())")
    return unreadable(str(value), "is not an id, a quoted key or bytes")
