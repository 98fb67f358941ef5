"""GGUF: the vocabulary, roles and chat template in its metadata, and the list of its tensors."""

import io
import os
import re
import struct
from collections.abc import Callable, Container
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple

from msgspec.structs import replace

from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError
from vocabdump.limits import MAX_FILE_BYTES, MAX_GGUF_NESTING
from vocabdump.readers.file_vocab import BYTE, NORMAL, UNUSED, FileVocab, piece_keys, typed_table
from vocabdump.readers.spelling import check_keys, evidence
from vocabdump.readers.validation import check_count
from vocabdump.sources.file import File
from vocabdump.text.display import quote
from vocabdump.text.spelling import BYTE_PIECE, SPELLINGS, Spelling
from vocabdump.text.utf8 import loose_text
from vocabdump.vocab import Table
from vocabdump.vocab.facts import AddedToken, ChatTemplate, ConfigId, FileFacts, Role
from vocabdump.vocab.file_rules import GgufSettings

_START = re.compile(rb"GGUF(?:[\0-\x08]|\Z)")  # its version follows, which no text does
_PREFIX = "tokenizer.ggml."
_SPELLINGS = {
    "gpt2": "byte-level",
    "bert": "wordpiece",
    "rwkv": "literal",
    "llama": "metaspace",
    "t5": "metaspace",
    "gemma4": "metaspace",
}
# `gpt2` stands for any BPE with merges. With these values of `pre`, its keys are not byte-level.
_SPELLINGS_BY_PRE = {
    "soprano": "literal",
    "gemma4": "metaspace",
    "granite-embed-multi-311m": "metaspace",
    "mmbert": "metaspace",
    "sarvam-moe": "metaspace",
    "domyn-small": "metaspace",
}
_RWKV_ESCAPE = re.compile(rb"\\(?:x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ROLE_NAMES = {"unknown": "unk", "padding": "pad", "seperator": "sep", "separator": "sep"}  # sic
_STOP_ROLES = ("eos", "eot", "eom")
_NO_ID = 2**32 - 1

_STRING = 8
_ARRAY = 9
_SCALARS = {
    0: "B",
    1: "b",
    2: "H",
    3: "h",
    4: "I",
    5: "i",
    6: "f",
    7: "?",
    10: "Q",
    11: "q",
    12: "d",
}
_WINDOW = 2**20
_MAX_ENTRIES = 100_000  # real files have under a hundred; it also bounds an array of arrays


def matches(file: File) -> bool:
    return bool(_START.match(file.head))


def _wanted(key: str) -> bool:
    if key == "tokenizer.huggingface.json":
        return False
    return key.startswith("tokenizer.") or key.endswith(".vocab_size")


def read(file: File, spelling_override: str | None) -> FileVocab:
    entries, tensor_rows = _read_metadata(
        file, _wanted, deferred=(_PREFIX + "merges", _PREFIX + "precompiled_charsmap")
    )
    pieces = _array(file, entries, "tokens", bytes)
    if not pieces:
        raise file.error(
            "this GGUF file has no vocabulary",
            "give the language model's own file, or its first part",
        )
    keys = piece_keys(file, pieces)
    model = _text(entries.get(_PREFIX + "model"))
    name = spelling_override or _spelling_name(file, model, _text(entries.get(_PREFIX + "pre")))

    stated_types = _array(file, entries, "token_type", int, len(keys))
    # The converter for `gpt2` knows no byte pieces, and types them as normal.
    may_lack_byte_types = not stated_types or model == "gpt2" or bool(spelling_override)
    types = _types(keys, stated_types, find_bytes=name == "metaspace" and may_lack_byte_types)
    # llama.cpp does not know `##`, so it is read as a mark only if the user asks for WordPiece.
    has_hashes = spelling_override == "wordpiece" and evidence(keys) == ["wordpiece"]
    spelling = Spelling(name, prefix="##" if has_hashes else "", byte_fallback=BYTE in types)

    table, listings = typed_table(file, keys, types, spelling)
    for token in listings:  # llama.cpp emits these as they are stored, whatever the spelling
        table.data[token.id] = token.content.encode()
    if name == "wordpiece" and not has_hashes:
        _respell_words(table, types)
    if model == "rwkv" and not spelling_override:
        _unescape(table, types)
    elif not spelling_override:
        _check_keys(file, keys, types, spelling, model)
    if scores := _array(file, entries, "scores", int | float, len(keys)):
        table.scores[:] = map(float, scores)

    settings = {
        key.removeprefix(_PREFIX): value
        for key, value in entries.items()
        if not isinstance(value, list)
    }
    facts = replace(_facts(file, settings, keys, listings), tensor_rows=tensor_rows)
    return FileVocab(
        "gguf",
        spelling,
        table,
        facts,
        GgufSettings(model, settings),
        typed_pieces=bool(stated_types),
    )


def _spelling_name(file: File, model: str, pre: str) -> str:
    if model == "gpt2" and pre in _SPELLINGS_BY_PRE:
        return _SPELLINGS_BY_PRE[pre]
    if model in _SPELLINGS:
        return _SPELLINGS[model]
    raise file.error(
        f"its tokenizer model is {quote(model)}, whose spelling is not known",
        f"if it is one of {', '.join(SPELLINGS)}, give that with {option('spelling')}",
    )


def _types(keys: list[str], stated: list[int], find_bytes: bool) -> list[int]:
    """Return each token's type, with the known mistakes of converters corrected."""
    types = stated or [NORMAL] * len(keys)
    for id, key in enumerate(keys):
        if key.startswith("[PAD") and key == f"[PAD{id}]":  # older ones type it as user-defined
            types[id] = UNUSED
        elif find_bytes and types[id] == NORMAL and BYTE_PIECE.fullmatch(key):
            types[id] = BYTE
    return types


def _check_keys(
    file: File, keys: list[str], types: list[int], spelling: Spelling, model: str
) -> None:
    own_keys = [key for key, piece_type in zip(keys, types, strict=True) if piece_type <= NORMAL]
    if spelling.name == "wordpiece":  # GGUF writes it with the marks of metaspace
        spelling = spelling._replace(name="metaspace")
    check_keys(file, own_keys, spelling, f"the tokenizer model {quote(model)}")


def _text(value: object) -> str:
    return loose_text(value) if isinstance(value, bytes) else ""


def _array(
    file: File, entries: dict[str, Any], name: str, item: Any, size: int | None = None
) -> list[Any]:
    values = entries.get(_PREFIX + name, [])
    if not isinstance(values, list) or (values and not isinstance(values[0], item)):
        raise file.damaged(f"{_PREFIX}{name} is not an array of the right type")
    if values and size is not None and len(values) != size:
        raise file.damaged(f"{_PREFIX}{name} has {len(values):,} entries for {size:,} tokens")
    return values


def _respell_words(table: Table, types: list[int]) -> None:
    """Give each token that starts a word its space.

    GGUF marks the start of a word with `▁`, and not a continuation with `##`. It leaves `[...]`
    unmarked.
    """
    for id, key in enumerate(table.keys):
        if types[id] <= NORMAL:
            if key.startswith("▁") and len(key) > 1:
                key = " " + key[1:]
            elif key.startswith("[") and key.endswith("]"):
                key = " " + key
        if types[id] != BYTE:
            table.data[id] = key.encode()


def _unescape(table: Table, types: list[int]) -> None:
    """Read RWKV's keys, which are written as the inside of a Python bytes literal."""

    def unescaped(match: re.Match[bytes]) -> bytes:
        digits, letter = match.groups()
        if digits:
            return bytes([int(digits, 16)])
        return {b"n": b"\n", b"r": b"\r", b"t": b"\t"}.get(letter, letter)

    for id, key in enumerate(table.keys):
        if types[id] <= NORMAL:
            table.data[id] = _RWKV_ESCAPE.sub(unescaped, key.encode())


def _facts(
    file: File, settings: dict[str, Any], keys: list[str], listings: list[AddedToken]
) -> FileFacts:
    roles = []
    config_ids = []
    for name, id in _token_ids(settings).items():
        role = name.removesuffix("_token_id")
        if id < len(keys):
            roles.append(Role(_ROLE_NAMES.get(role, role), keys[id], file.name, id))
        if role in _STOP_ROLES or id >= len(keys):
            config_ids.append(ConfigId(file.name, name, id, is_stop=role in _STOP_ROLES))
    adds_bos = settings.get("add_bos_token")
    return FileFacts(
        path=file.path,
        listings=listings,
        roles=roles,
        config_ids=config_ids,
        templates=_templates(file, settings),
        embedding_rows=_embedding_rows(settings),
        adds_bos=adds_bos if isinstance(adds_bos, bool) else None,
    )


def _token_ids(settings: dict[str, Any]) -> dict[str, int]:
    return {
        name: id
        for name, id in settings.items()
        if name.endswith("_token_id") and type(id) is int and 0 <= id < _NO_ID
    }


def _templates(file: File, settings: dict[str, Any]) -> list[ChatTemplate]:
    default = "tokenizer.chat_template"
    names = [name for name in settings if name.startswith(default)]
    names.sort(key=lambda name: name != default)
    return [
        ChatTemplate(file.name, loose_text(settings[name]), name[len(default) + 1 :] or "default")
        for name in names
        if isinstance(settings[name], bytes)
    ]


def _embedding_rows(settings: dict[str, Any]) -> int | None:
    """Return `ARCHITECTURE.vocab_size`."""
    for name, value in reversed(settings.items()):
        if re.fullmatch(r"[^.]*\.vocab_size", name) and type(value) is int:
            return value
    return None


class Deferred(NamedTuple):
    """A value that has been checked, but is built only when it is needed."""

    path: str
    order: str
    content: bytes  # its type, and then the value

    def read(self) -> Any:
        cursor = _Cursor(File(self.path), io.BytesIO(self.content))
        cursor.order = self.order
        return cursor.value(cursor.number("I"), keep=True)


class TensorInfo(NamedTuple):
    name: str
    shape: list[int]  # rows first
    type: int
    start: int  # in the file


def _read_metadata(
    file: File, wanted: Callable[[str], bool], deferred: Container[str] = ()
) -> tuple[dict[str, Any], int | None]:
    """Read the values of the wanted keys, with strings as bytes, and the embedding's rows."""
    with file.open() as stream:
        cursor = _Cursor(file, stream)
        tensors = _start(cursor)
        entries = _entries(cursor, wanted, deferred)
        return entries, _tensor_rows(cursor, tensors)


def _tensor_rows(cursor: "_Cursor", tensors: int) -> int | None:
    with suppress(VocabdumpError):  # people download only the start of a file for its vocabulary
        for _ in range(min(tensors, _MAX_ENTRIES)):
            info = _tensor_info(cursor)
            if info.name == "token_embd.weight" and len(info.shape) == 2:
                return info.shape[0]
    return None


def read_tensor_infos(file: File) -> list[TensorInfo]:
    """Read the list of tensors, which follows the metadata."""
    with file.open() as stream:
        cursor = _Cursor(file, stream)
        count = _start(cursor)
        entries = _entries(cursor, lambda key: key == "general.alignment", ())
        alignment = entries.get("general.alignment", 32)
        if count > _MAX_ENTRIES or type(alignment) is not int or alignment < 1:
            raise file.damaged("its list of tensors is not valid")
        if cursor.order == ">":
            raise file.error(
                "its weights are big-endian, which is not read", "give a little-endian file"
            )
        infos = [_tensor_info(cursor) for _ in range(count)]
    padding = -cursor.offset % alignment
    return [info._replace(start=cursor.offset + padding + info.start) for info in infos]


def _tensor_info(cursor: "_Cursor") -> TensorInfo:
    name = cursor.name()
    dimensions = cursor.number("I")
    if dimensions > 4:
        raise cursor.file.damaged("its list of tensors is not valid")
    shape = [cursor.number("Q") for _ in range(dimensions)]
    return TensorInfo(name, shape[::-1], type=cursor.number("I"), start=cursor.number("Q"))


def _start(cursor: "_Cursor") -> int:
    """Check the version, and return the number of tensors."""
    version = cursor.take(8)[4:]
    cursor.order = ">" if version[:2] == b"\0\0" else "<"
    (number,) = struct.unpack(cursor.order + "I", version)
    if number not in (2, 3):
        raise cursor.file.error(
            f"it is GGUF version {number}, and only 2 and 3 are known", "convert the model again"
        )
    return int(cursor.number("Q"))


def _entries(
    cursor: "_Cursor", wanted: Callable[[str], bool], deferred: Container[str]
) -> dict[str, Any]:
    entries = {}
    for _ in range(cursor.count(least_bytes=13, most=_MAX_ENTRIES)):
        key = cursor.name()
        start = cursor.offset
        value = cursor.value(cursor.number("I"), keep=wanted(key) and key not in deferred)
        if key in deferred:
            cursor.stream.seek(start)
            entries[key] = Deferred(
                cursor.file.path, cursor.order, cursor.stream.read(cursor.offset - start)
            )
        elif wanted(key):
            entries[key] = value
    return entries


class _Cursor:
    """Reads through a sliding window, and checks each length before it allocates."""

    def __init__(self, file: File, stream: BinaryIO) -> None:
        self.file = file
        self.stream = stream
        self.order = "<"
        self.size = stream.seek(0, os.SEEK_END)
        self.window = b""
        self.window_start = 0
        self.position = 0  # in the window

    @property
    def offset(self) -> int:
        return self.window_start + self.position

    def check_room(self, length: int) -> None:
        offset = self.offset
        if offset + length > self.size:
            raise self.file.damaged(
                f"at byte {offset:,} its GGUF metadata needs {length:,} more bytes, but the file "
                f"has {self.size:,}"
            )
        if offset + length > MAX_FILE_BYTES:
            raise self.file.damaged(
                f"its GGUF metadata claims more than {MAX_FILE_BYTES >> 20} MiB, the limit"
            )

    def take(self, length: int, keep: bool = True) -> bytes:
        """Move past the next bytes, and return them if `keep` is set."""
        self.check_room(length)
        if keep and self.position + length > len(self.window):
            self.window_start += self.position
            self.stream.seek(self.window_start)
            self.window = self.stream.read(max(length, _WINDOW))
            self.position = 0
        self.position += length
        return self.window[self.position - length : self.position] if keep else b""

    def name(self) -> str:
        return self.strings(1, keep=True)[0].decode(errors="replace")

    def number(self, code: str) -> Any:
        return struct.unpack(self.order + code, self.take(struct.calcsize(self.order + code)))[0]

    def count(self, least_bytes: int, most: int | None = None) -> int:
        count: int = self.number("Q")
        self.check_room(count * least_bytes)
        check_count(self.file, count)
        if most is not None and count > most:
            raise self.file.damaged(
                f"its GGUF metadata claims {count:,} entries, and the limit is {most:,}"
            )
        return count

    def strings(self, count: int, keep: bool) -> list[bytes]:
        """Move past `count` strings. The result is their content only if `keep` is set."""
        strings: list[bytes] = []
        while count:
            count -= self._strings_in_window(count, strings if keep else None)
            if count:  # the next one reaches beyond the window
                strings.append(self.take(self.number("Q"), keep))
                count -= 1
        return strings

    def _strings_in_window(self, most: int, kept: list[bytes] | None) -> int:
        """Move past the strings that lie wholly inside the window, and return their number."""
        unpack = struct.Struct(self.order + "Q").unpack_from
        window = self.window
        position = self.position
        end = len(window)
        done = 0
        while done < most and position + 8 <= end:
            stop = position + 8 + unpack(window, position)[0]
            if stop > end:
                break
            if kept is not None:
                kept.append(window[position + 8 : stop])
            position = stop
            done += 1
        self.position = position
        return done

    def value(self, value_type: int, keep: bool, depth: int = 0) -> Any:
        """Move past one value. The result is its content only if `keep` is set."""
        if value_type in _SCALARS:
            return self.number(_SCALARS[value_type])
        if value_type == _STRING:
            strings = self.strings(1, keep)
            return strings[0] if keep else None
        if value_type == _ARRAY:
            return self._array(keep, depth)
        raise self.file.damaged(f"its GGUF metadata has a value of unknown type {value_type}")

    def _array(self, keep: bool, depth: int) -> list[Any] | None:
        if depth >= MAX_GGUF_NESTING:
            raise self.file.damaged(
                f"its GGUF arrays are nested more than {MAX_GGUF_NESTING} deep, the limit"
            )
        item_type = self.number("I")
        if item_type == _STRING:
            return self.strings(self.count(least_bytes=8), keep)
        if item_type in _SCALARS:
            code = _SCALARS[item_type]
            width = struct.calcsize(self.order + code)
            count = self.count(width)
            data = self.take(count * width, keep)
            return list(struct.unpack(f"{self.order}{count}{code}", data)) if keep else None
        count = self.count(least_bytes=12, most=_MAX_ENTRIES)
        return [self.value(item_type, keep, depth + 1) for _ in range(count)]
