"""Pick the tokens out of lists, arrays, dicts and the replies of servers, and keep the names of what is left."""

import re
from collections.abc import Iterable
from typing import Any

from vocabdump.paste.escapes import ID
from vocabdump.paste.items import ENTRIES, Item, Piece, Row, Unreadable, unreadable
from vocabdump.paste.syntax import CUT, Field, Group, Word, values_of

# The names of fields are matched in lower case.
TOKEN_LISTS = re.compile(r"(?:\w*_)?(?:ids|tokens|pieces)|sequences|\w+_token_logprobs")
NOT_TOKENS = re.compile(
    r"mask|type_ids|^(?:position|word|sequence|segment)_ids|offset|(?:^|_)top[_c]|^probs$|^token_logprobs"
    r"|^(?:stop|eos|bad|allowed|suppress)|bias|settings|params|^(?:shape|usage)$"
)
TEXT_FIELDS = ("token", "piece", "decoded_token", "token_str", "tok_str")
_ID_FIELDS = ("id", "token_id", "tokenid", "token")
_ARRAY = re.compile(r"(?:\w+\.)*(?:\w*(?:[Tt]ensor|[Aa]rray)|u?int[0-9]+)\(")


def label(field: Field) -> str:
    return (field.name or "").lower()


def is_array(value: Any) -> bool:
    return isinstance(value, Group) and bool(_ARRAY.fullmatch(value.opener))


def are_entries(fields: list[Field]) -> bool:
    return bool(fields) and all(
        type(name) is str and type(value) is int for name, value, _ in fields
    )


class Picker:
    def __init__(self) -> None:
        self.form = ""
        self.skipped: list[str] = []
        self.labelled = (
            False  # there is text round the tokens, or they have a name that we do not know
        )
        self.from_api = False  # tokens may be shown as text
        self.streamed = False  # each document goes on where the last one ended

    def rows(self, value: Any, nested: bool = False) -> list[Row]:
        """The rows in a value that stands where tokens are expected."""
        if isinstance(value, list):
            return self._sequence(value)
        if (item := self.item(value)) is not None:
            return [[item]]
        if not isinstance(value, Group):
            raise _not_a_token(value)
        if is_array(value):
            return self._sequence(_positional(value))
        if not nested and are_entries(value.fields):
            return self.entries(value.fields, in_order=value.opener == "[")
        return self._record(value, nested)

    def entries(self, fields: list[Field], in_order: bool = False) -> list[Row]:
        """Lines of vocab.json; or, in order, a text as llama.cpp logs it: `[' Hello':15043]`."""
        self.form, self.from_api = "a list" if in_order else ENTRIES, in_order
        row: Row = [Piece(name, id=id) for name, id, _ in fields]
        return [row] if in_order else [[piece] for piece in row]

    def item(self, value: Any) -> Item | None:
        """The value as one token, if it is one."""
        if type(value) is int:
            return value
        if type(value) is str:
            return (
                int(value[9:])
                if value.startswith("token_id:") and ID.fullmatch(value)
                else Piece(value)
            )
        if isinstance(value, bytes):
            return Piece(data=value)
        if isinstance(value, Word) and re.fullmatch("0x[0-9a-fA-F]{2}", value):
            return Piece(data=bytes.fromhex(value[2:]))
        if is_array(value):
            inside = _positional(value)
            return self.item(inside[0]) if len(inside) == 1 else None
        return self._described(value.fields) if isinstance(value, Group) else None

    def _sequence(self, values: list[Any]) -> list[Row]:
        if set(map(type, values)) == {int}:
            return [values]
        if len(values) > 1 and values[0] is None and isinstance(values[1], Group):
            self.skipped.append("None, for a first token that has no logprob")
            values = values[1:]
        rows: list[Row] = [[]]
        items = [
            self._tuple(value) if isinstance(value, list) else self.item(value) for value in values
        ]
        holds_tokens = items.count(None) < len(items)
        without_tokens = []
        for value, item in zip(values, items, strict=True):
            if item is not None:
                rows[-1].append(item)
            elif inside := self.rows(value, nested=True):
                rows += [*inside, []]
            elif isinstance(value, Group):
                without_tokens.append("{" + ", ".join(filter(None, map(label, value.fields))) + "}")
        if without_tokens and holds_tokens:
            raise unreadable(
                without_tokens[0], "stands among tokens, but gives no id, bytes or text"
            )
        self.skipped += without_tokens if len(rows) > 1 else []
        if {int, str} <= set(map(type, values)):
            raise unreadable(repr(values[:9]), "mixes numbers with strings")
        return list(filter(None, rows))

    def _tuple(self, values: list[Any]) -> Item | None:
        """One token as `('Ġa', 257)`, or as SGLang's `(-0.5, 257, ' a')`."""
        ids = [each for each in values[:3] if type(each) is int]
        texts = [each for each in values[:3] if type(each) is str]
        is_triple = (
            len(values) == 3 and type(values[1]) is int and isinstance(values[2], str | None)
        )
        if not is_triple and not len(values) == len(ids) * 2 == len(texts) * 2 == 2:
            return None
        self.from_api = True
        return Piece(texts[0], id=ids[-1]) if texts else ids[-1]

    def _described(self, fields: list[Field]) -> Item | None:
        """One token as a record describes it. Of vLLM's `{id: Logprob(…), …}`, the sampled token is the first."""
        if fields and all(
            (name or "").isdecimal() and isinstance(value, Group | float)
            for name, value, _ in fields
        ):
            self.skipped += ["the alternatives to each token"] * (len(fields) > 1)
            name, value, _ = fields[0]
            if not ID.fullmatch(name or ""):
                return None
            return self._described(
                [Field("id", int(name or "")), *(value.fields if isinstance(value, Group) else [])]
            )
        named = {label(field): field.value for field in fields}
        if any(
            TOKEN_LISTS.fullmatch(name) and isinstance(value, list | Group)
            for name, value in named.items()
        ):
            return None
        is_scored = any(name in named for name in ("logprob", "prob", "probs", "special"))
        texts = [named.get(name) for name in (*TEXT_FIELDS, *("text", "content") * is_scored)]
        shown = next((self.item(text) for text in texts if isinstance(text, str | bytes)), None)
        piece = shown if isinstance(shown, Piece) else Piece(id=shown)
        if data := next(
            filter(None, (_bytes(named.get(name)) for name in ("bytes", "piece"))), None
        ):
            piece = piece._replace(data=data)
        if any(name in named for name in (*TEXT_FIELDS, "bytes")) or is_scored or len(named) == 1:
            piece = piece._replace(
                id=next((named[key] for key in _ID_FIELDS if type(named.get(key)) is int), piece.id)
            )
        if piece == Piece():
            return None
        self.form, self.from_api = "the sampled tokens of logprobs" if is_scored else "a list", True
        self.skipped += (
            name
            for name, value in named.items()
            if value and isinstance(value, list) and "top" in name
        )
        return piece

    def _record(self, group: Group, nested: bool) -> list[Row]:
        """The fields that are known to hold tokens; failing those, in the outermost record, any list."""
        found, others = [], []
        for field in group.fields:
            name, value = label(field), field.value
            if field.name is None and isinstance(value, list | Group):
                if group.opener == "{":
                    raise unreadable(repr(value)[:40], "stands in a dict, but has no name")
                self.labelled = True
            self.from_api |= "logprob" in name
            self.streamed |= name in ("delta", "done")
            if rows := self._field(name, value):
                found.append((name, rows))
            elif value or type(value) is int:
                others.append(field)
        if not found and not nested:
            lists = [field for field in others if _may_be_tokens(field)]
            found = [(label(field), self.rows(field.value)) for field in lists]
            self.skipped += (field.name for field in lists if field.name)
            self.labelled = True
        if found:
            others.sort(key=lambda field: not isinstance(field.value, list | Group))
            self.skipped += (field.name or repr(field.value) for field in others)
        return side_by_side(sorted(found, key=lambda each: not each[0].startswith("prompt")))

    def _field(self, name: str, value: Any) -> list[Row]:
        if not isinstance(value, list | Group) or NOT_TOKENS.search(name):
            return []
        if TOKEN_LISTS.fullmatch(name) or name in ("", "vocab"):
            return self.rows(value)
        inside = value if isinstance(value, list) else [value]
        holds_records = any(isinstance(each, Group) and not is_array(each) for each in inside[:2])
        return self.rows(value, nested=True) if holds_records else []


def side_by_side(found: Iterable[tuple[str, list[Row]]]) -> list[Row]:
    """The rows of several named fields. Ids and tokens of the same shape are two views of one sequence."""
    kept: list[list[Row]] = []
    unpaired: dict[object, int] = {}
    for name, rows in found:
        are_ids = bool(rows) and type(rows[0][0]) is int
        shape = name.startswith("prompt"), *map(len, rows)
        partner = unpaired.pop((shape, not are_ids), None) if name else None
        if partner is None:
            unpaired[shape, are_ids] = len(kept)
            kept.append(rows)
        else:
            pairs = zip(rows, kept[partner], strict=True)
            kept[partner] = [list(map(_both, one, other)) for one, other in pairs]
    return [row for rows in kept for row in rows]


def _both(one: Item, other: Item) -> Item:
    if isinstance(one, int):
        return other._replace(id=one) if isinstance(other, Piece) else one
    return one._replace(id=other) if isinstance(other, int) else one


def _may_be_tokens(field: Field) -> bool:
    return (isinstance(field.value, list) or is_array(field.value)) and not NOT_TOKENS.search(
        label(field)
    )


def _positional(array: Group) -> list[Any]:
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
    return unreadable(str(value), "is no id, quoted key or bytes")
