"""Recognise a file's format by its content, and read it."""

import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, Protocol

import msgspec

from vocabdump.arguments import option
from vocabdump.readers.file_vocab import FileVocab
from vocabdump.readers.formats import key_array, tokenizer_json, vocab_json, vocab_txt
from vocabdump.readers.formats.dump_layout import layout_of
from vocabdump.readers.json_files import parse_carefully, parse_object
from vocabdump.readers.validation import refuse_stand_ins
from vocabdump.sources.file import File

EXPECTED = (
    "give a model folder, tokenizer.json, vocab.json, vocab.txt, or a tiktoken, tekken, "
    "SentencePiece or GGUF file"
)
_WRAPPED_JSON = re.compile(r'(?:(?:```|//|/\*|# ).*+\s*+)++[{[]\s*[{"]')
_JSON = re.compile(r'\{|\[\s*(?:[\[{"\]\d-]|$)')

_FOLDER = "give the model's folder or its tokenizer.json"
_ORIGINAL = "give the original model that it was converted from"
# By the first bytes of a binary file: what it is, and what to do.
_BY_START = {
    rb"PK\x03\x04": (
        "a zip archive (a PyTorch checkpoint, or a spreadsheet)",
        f"{_FOLDER}, or save the sheet as CSV",
    ),
    rb"\x80[\x02-\x05]": (
        "a pickle, which is never opened, because it can run code",
        f"{_FOLDER}; or, if you trust the file, open it in Python: "
        'vocabdump.load(pickle.load(open(PATH, "rb")))',
    ),
    rb'....\0\0\0\0\{"': ("a safetensors file, which contains weights and no vocabulary", _FOLDER),
    rb"lmgg|fmgg|tjgg": (
        "a GGML file (of whisper.cpp, or of llama.cpp before GGUF), which is not read",
        f"{_ORIGINAL}, such as openai/whisper-small",
    ),
    rb".{257}ustar": (
        "a tar archive, such as a .nemo file",
        "unpack it with `tar -xf`, and give the tokenizer file that it contains",
    ),
    rb"\x1f\x8b|\x28\xb5\x2f\xfd|\xfd7zXZ|BZh\d1AY": ("a compressed file", "unpack it first"),
}
_MERGES = r'(?:"[^"\n]*)?#version:'
_MINBPE = "in Python, its tokenizer's `vocab` maps each id to its bytes"
_SUBWORDS = (
    "tensor2tensor's .subwords format, in which one escape can span several tokens; it is not read",
    "decode its ids with that library's SubwordTextEncoder",
)
# The same for a text file.
_BY_FIRST_TEXT = {
    _MERGES: ("a list of merges, which has no ids", "give the vocab.json beside it"),
    r"""(['"])<pad>_?\1\s+\1<EOS>_?\1|### SubwordTextEncoder""": _SUBWORDS,
    r"minbpe v1": ("a minbpe model, which is not read", _MINBPE),
    r"\[\\u0000\] 0": (
        "minbpe's .vocab listing, which has lost the bytes of partial characters",
        _MINBPE,
    ),
    r"430 [0-9] *[\r\n]+[0-9]+ [0-9]+ [0-9]+\s": (
        "MNN's tokenizer.txt with its header, which is not read",
        _ORIGINAL,
    ),
}
_YAML = re.compile(r".+: \d+")
_HAS_A_MODEL = re.compile(rb'"model"\s*:\s*\{')


class Reader(Protocol):
    """A module of formats/. The larger ones are imported only when their turn comes."""

    def matches(self, file: File, /) -> bool: ...
    def read(self, file: File, spelling_override: str | None, /) -> FileVocab: ...


class JsonReader(Protocol):
    """The same for a format that is one JSON object, which is parsed only once."""

    def matches(self, document: Any, /) -> bool: ...
    def read(self, file: File, document: Any, spelling_override: str | None, /) -> FileVocab: ...


class Found(NamedTuple):
    module: object
    read: Callable[[str | None], FileVocab]  # it takes the spelling that the user gave


def read_file(file: File, spelling_override: str | None) -> FileVocab:
    """Read a vocabulary file of any format."""
    says_plain_keys = spelling_override == "literal" and file.is_text and len(file.first_lines) > 0
    if says_plain_keys and (plain := _read_plain_keys(file)):
        return plain
    refuse_stand_ins(file)
    _refuse_other_files(file)
    if _WRAPPED_JSON.match(file.first_text):
        raise file.error(
            "a comment or a Markdown fence comes before its JSON",
            "remove everything except the JSON",
        )
    if found := recognise(file):
        return found.read(spelling_override)
    if _JSON.match(file.first_text):
        document = parse_carefully(file)
        if spelling_override and vocab_json.has_only_ids(document):
            return vocab_json.read(file, document, spelling_override)
        _refuse_other_json(file, document)
        shape = "a JSON array" if isinstance(document, list) else "a config or some other JSON"
        raise file.error(f"this is {shape}, not a vocabulary", EXPECTED)
    if vocab_txt.matches(file):  # it comes last: almost any list of words passes for one
        return vocab_txt.read(file, spelling_override)
    raise file.error("this is not a vocabulary in any known format", EXPECTED)


def recognise(file: File) -> Found | None:
    """Find the format of a file that is not a vocab.txt."""
    if not file.is_text:
        from vocabdump.readers.formats import sentencepiece

        if sentencepiece.matches(file):
            return Found(sentencepiece, partial(sentencepiece.read, file))
    if layout_of(file):
        from vocabdump.readers.formats import dump

        return Found(dump, partial(dump.read, file))
    if file.first_text.startswith("{") and _HAS_A_MODEL.search(file.utf8):
        document = tokenizer_json.parse(file)  # this parser skips the merges
        if tokenizer_json.matches(document):
            return Found(tokenizer_json, partial(tokenizer_json.read, file, document))
    if entries := parse_object(file, dict):
        for json_reader in _json_readers():
            if json_reader.matches(entries):
                return Found(json_reader, partial(json_reader.read, file, entries))
    reader = next((reader for reader in _readers() if reader.matches(file)), None)
    return Found(reader, partial(reader.read, file)) if reader else None


def _json_readers() -> Iterator[JsonReader]:
    from vocabdump.readers.formats import json_by_id, nested

    yield from (nested, json_by_id, vocab_json)
    from vocabdump.readers.formats import mms_vocab, tekken

    yield from (tekken, mms_vocab)


def _readers() -> Iterator[Reader]:
    from vocabdump.readers.formats import gguf

    yield gguf
    from vocabdump.readers.formats import base64_lines, literals, rwkv, tiktoken, two_columns

    yield from (key_array, tiktoken, base64_lines, rwkv, literals, two_columns)


def _read_plain_keys(file: File) -> FileVocab | None:
    """Read a file of plain keys, even if they look like another format's start."""
    try:
        msgspec.json.decode(file.utf8, type=msgspec.Raw)
    except (ValueError, RecursionError):
        return _read_plain_lines(file)
    entries = parse_object(file, dict[str, Any]) or {}
    return vocab_json.read(file, entries, "literal") if vocab_json.has_only_ids(entries) else None


def _read_plain_lines(file: File) -> FileVocab | None:
    from vocabdump.readers.formats import two_columns

    if two_columns.matches(file):
        return two_columns.read(file, "literal")
    lines = file.first_lines
    is_dump = layout_of(file) is not None and all("," in line or "\t" in line for line in lines)
    is_broken_json = _JSON.match(file.first_text) and '":' in file.first_text
    has_phrases = sum(" " in line for line in lines) * 4 > len(lines)
    return None if is_dump or is_broken_json or has_phrases else vocab_txt.read(file, "literal")


def _refuse_other_files(file: File) -> None:
    """Refuse a file that is known to be something else, and say what to give instead."""
    if _is_gzipped_merges(file):
        raise file.error(
            "this is a compressed list of merges, which has no ids", "give the model's vocab.json"
        )
    for start, (what, advice) in _BY_START.items():
        if re.match(start, file.head, re.DOTALL) and not file.is_text:
            raise file.error(f"this is {what}", advice)
    for first_text, (what, advice) in _BY_FIRST_TEXT.items():
        if re.match(first_text, file.first_text):
            raise file.error(f"this is {what}", advice)
    if file.name.endswith(".subwords"):
        raise file.error(f"this is {_SUBWORDS[0]}", _SUBWORDS[1])
    if len(file.first_lines) > 2 and all(map(_YAML.fullmatch, file.first_lines[:-1])):
        raise file.error(
            "this is YAML, as Marian writes a vocabulary, which is not read",
            "give the model's vocab.json",
        )


def _is_gzipped_merges(file: File) -> bool:
    try:
        start = zlib.decompressobj(wbits=31).decompress(file.head, 200)  # 31: with a gzip header
    except zlib.error:
        return False
    return bool(re.match(_MERGES, start.decode(errors="replace")))


def _refuse_other_json(file: File, document: object) -> None:
    """Refuse a JSON object that may have a vocabulary, and say how to read that."""
    if vocab_json.has_only_ids(document):
        raise file.error(
            "its keys look like the settings of a config, not a vocabulary",
            f"give the model's folder, or a {option('spelling')} if they are tokens",
        )
    if isinstance(document, dict) and isinstance(document.get("bpe_ranks"), str):
        raise file.error(
            "this is js-tiktoken's JSON, which is not read", "give the encoding's .tiktoken file"
        )
