"""Recognise a file's format by its content, and read it."""

import re
import zlib
from typing import Any, NamedTuple, Protocol

import msgspec

from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError
from vocabdump.readers.draft import Draft
from vocabdump.readers.formats import (
    base64_lines,
    dump,
    gguf,
    json_by_id,
    key_array,
    literals,
    mms_vocab,
    rwkv,
    sentencepiece,
    tekken,
    text_map,
    tiktoken,
    tokenizer_json,
    two_columns,
    vocab_json,
    vocab_txt,
)
from vocabdump.readers.sidecars.precedence import base_model
from vocabdump.readers.validation import parse_carefully, parse_object, refuse_stand_ins
from vocabdump.sources.file import File
from vocabdump.sources.names import (
    ADAPTER_CONFIG,
    SIDECARS,
    is_vocabulary,
    only_one,
    preferred_name,
)

_EXPECTED = (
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
    rb"\x80[\x02-\x05]": ("a pickle, which is never opened", _FOLDER),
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


class FileReader(Protocol):
    """A module that reads one format. `read` is called only after `matches` has said yes."""

    def matches(self, file: File) -> bool: ...

    def read(self, file: File, spelling_override: str | None) -> Draft: ...


class JsonReader(Protocol):
    """The same, for a format that is one JSON object. That is parsed once, for all of them."""

    def matches(self, document: Any) -> bool: ...

    def read(self, file: File, document: Any, spelling_override: str | None) -> Draft: ...


class _FoundFile(NamedTuple):
    reader: FileReader

    def read(self, file: File, spelling_override: str | None) -> Draft:
        return self.reader.read(file, spelling_override)


class _FoundJson(NamedTuple):
    reader: JsonReader
    document: Any

    def read(self, file: File, spelling_override: str | None) -> Draft:
        return self.reader.read(file, self.document, spelling_override)


# The readers, in the order in which they are tried. tokenizer.json comes before the other JSON.
_BEFORE_JSON: list[FileReader] = [sentencepiece, dump]
_JSON_READERS: list[JsonReader] = [tekken, text_map, json_by_id, vocab_json, mms_vocab]
_AFTER_JSON: list[FileReader] = [
    gguf,
    key_array,
    tiktoken,
    base64_lines,
    rwkv,
    literals,
    two_columns,
]


def read_file(file: File, spelling_override: str | None) -> Draft:
    """Read a vocabulary file of any format."""
    says_plain_keys = spelling_override == "literal" and file.is_text and len(file.first_lines) > 0
    if says_plain_keys and (plain := _reader_of_plain_keys(file)):
        return plain.read(file, spelling_override)
    refuse_stand_ins(file)
    _refuse_other_files(file)
    if _WRAPPED_JSON.match(file.first_text):
        raise file.error(
            "a comment or a Markdown fence comes before its JSON",
            "remove everything except the JSON",
        )
    if found := _recognise(file):
        return found.read(file, spelling_override)
    if _JSON.match(file.first_text):
        document = parse_carefully(file)
        if spelling_override and vocab_json.has_only_ids(document):
            return vocab_json.read(file, document, spelling_override)
        _refuse_other_json(file, document)
        shape = "a JSON array" if isinstance(document, list) else "a config or some other JSON"
        raise file.error(f"this is {shape}, not a vocabulary", _EXPECTED)
    if vocab_txt.matches(file):  # it comes last, since almost any list of words passes for one
        return vocab_txt.read(file, spelling_override)
    raise file.error("this is not a vocabulary in any known format", _EXPECTED)


def _reader_of_plain_keys(file: File) -> _FoundFile | _FoundJson | None:
    """Find the reader for a file of plain keys, even if they look like another format's start."""
    try:
        msgspec.json.decode(file.utf8, type=msgspec.Raw)
    except (ValueError, RecursionError):
        return _reader_of_plain_lines(file)
    entries = parse_object(file, dict[str, Any])
    return _FoundJson(vocab_json, entries) if vocab_json.has_only_ids(entries) else None


def _reader_of_plain_lines(file: File) -> _FoundFile | None:
    if two_columns.matches(file):
        return _FoundFile(two_columns)
    lines = file.first_lines
    is_dump = _is_dump(file) and all("," in line or "\t" in line for line in lines)
    is_broken_json = _JSON.match(file.first_text) and '":' in file.first_text
    has_phrases = sum(" " in line for line in lines) * 4 > len(lines)
    return None if is_dump or is_broken_json or has_phrases else _FoundFile(vocab_txt)


def _recognise(file: File) -> _FoundFile | _FoundJson | None:
    """Find the reader for a file that is not a vocab.txt."""
    for reader in _BEFORE_JSON:
        if reader.matches(file):
            return _FoundFile(reader)
    if found := _recognise_json(file):
        return found
    for reader in _AFTER_JSON:
        if reader.matches(file):
            return _FoundFile(reader)
    return None


def _recognise_json(file: File) -> _FoundJson | None:
    document = tokenizer_json.parse(file)  # it has a parser of its own, which skips the merges
    if tokenizer_json.matches(document):
        return _FoundJson(tokenizer_json, document)
    entries = parse_object(file, dict)
    if entries:
        for reader in _JSON_READERS:
            if reader.matches(entries):
                return _FoundJson(reader, entries)
    return None


def is_own_output(path: str) -> bool:
    """Tell whether a file is a list that `dump` wrote, which another output may replace."""
    file = File(path, is_input=False)
    try:
        if not file.head or dump.matches(file):
            return True
        return text_map.matches(parse_object(file, dict) or {})
    except VocabdumpError:
        return False


def find_vocabulary(folder: dict[str, str], where: str) -> str:
    """Choose a folder's vocabulary file by its name, or else by its content. A dump comes last."""
    files = {
        name: File(path, is_input=False) for name, path in sorted(folder.items()) if "/" not in name
    }
    if name := _choose_by_name(files, where):
        return folder[name]
    if ADAPTER_CONFIG in files:
        base = base_model(files[ADAPTER_CONFIG])
        advice = f"give its base model, {base}" if base else "give its base model"
        raise VocabdumpError(
            "this is an adapter, which has no vocabulary of its own", advice, subject=where
        )
    return folder[_choose_by_content(files, where)]


def _choose_by_name(files: dict[str, File], where: str) -> str | None:
    named = list(filter(is_vocabulary, files))
    if len(named) > 1:
        named = [name for name in named if not _is_dump(files[name])]
    return preferred_name(named, where)


def _choose_by_content(files: dict[str, File], where: str) -> str:
    found = [name for name, file in files.items() if name not in SIDECARS and _is_readable(file)]
    if not found:
        raise VocabdumpError("this folder contains no vocabulary", _EXPECTED, subject=where)
    not_dumps = [name for name in found if not is_own_output(files[name].path)]
    return only_one(not_dumps or found, where)


def _is_dump(file: File) -> bool:
    try:
        return dump.matches(file)
    except VocabdumpError:
        return False


def _is_readable(file: File) -> bool:
    """Tell whether a file of an unknown name is a vocabulary."""
    try:
        found = _recognise(file)
        if found and found.reader in (key_array, literals):  # any list of labels would pass for one
            return False
        if found and found.reader in (vocab_json, two_columns):  # many other files look like these
            found.read(file, "literal")
    except VocabdumpError:
        return False
    return found is not None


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


def _is_gzipped_merges(file: File) -> bool:
    try:
        start = zlib.decompressobj(wbits=31).decompress(file.head, 200)  # 31: with a gzip header
    except zlib.error:
        return False
    return bool(re.match(_MERGES, start.decode(errors="replace")))
