"""Files that people take for a vocabulary, and what to give instead."""

import re
import zlib

from vocabdump.sources.file import File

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
# The same for a text file.
_BY_FIRST_TEXT = {
    _MERGES: ("a list of merges, which has no ids", "give the vocab.json beside it"),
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


def refuse_other_files(file: File) -> None:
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
    if len(file.first_lines) > 2 and all(map(_YAML.fullmatch, file.first_lines[:-1])):
        raise file.error(
            "this is YAML, as Marian writes a vocabulary, which is not read",
            "give the model's vocab.json",
        )


def refuse_other_json(file: File, document: object) -> None:
    """Refuse a JSON object that has a vocabulary, but in a layout that is not read."""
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
