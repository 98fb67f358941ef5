"""Files that people take for a vocabulary, and what to give instead."""

import re
import zlib

from vocabdump.sources.file import File

_FOLDER = "give the model's folder or its tokenizer.json"
# By the first bytes of a file: what it is, and what to do.
_BY_START = {
    rb"PK\x03\x04": (
        "a zip archive (a PyTorch checkpoint, or a spreadsheet)",
        f"{_FOLDER}, or save the sheet as CSV",
    ),
    rb"\x80[\x02-\x05]": ("a pickle, which is never opened", _FOLDER),
    rb'....\0\0\0\0\{"': ("a safetensors file, which contains weights and no vocabulary", _FOLDER),
    rb"lmgg|fmgg|tjgg": (
        "a GGML file (of whisper.cpp, or of llama.cpp before GGUF), which is not read",
        "give the original model that it was converted from, such as openai/whisper-small",
    ),
    rb"minbpe v1": (
        "a minbpe model, which is not read",
        "in Python, its tokenizer's `vocab` maps each id to its bytes",
    ),
    rb".{257}ustar": (
        "a tar archive, such as a .nemo file",
        "unpack it with `tar -xf`, and give the tokenizer file that it contains",
    ),
    rb"\x1f\x8b|\x28\xb5\x2f\xfd|\xfd7zXZ|BZh\d1AY": ("a compressed file", "unpack it first"),
}
_MERGES = re.compile(r'("[^"\n]*)?#version:')
_YAML = re.compile(r".+: \d+")


_MINBPE_VOCAB = "[\\u0000] 0"  # its first line


def refuse_other_files(file: File) -> None:
    """Refuse a file that is known to be something else, and say what to give instead."""
    if file.first_text.startswith(_MINBPE_VOCAB):
        raise file.error(
            "this is minbpe's .vocab listing, which has lost the bytes of partial characters",
            "in Python, its tokenizer's `vocab` maps each id to its bytes",
        )
    if _is_gzipped_merges(file):
        raise file.error(
            "this is a compressed list of merges, which has no ids", "give the model's vocab.json"
        )
    for start, (what, advice) in _BY_START.items():
        if re.match(start, file.head, re.DOTALL):
            raise file.error(f"this is {what}", advice)
    if _MERGES.match(file.first_text):
        raise file.error(
            "this is a list of merges, which has no ids", "give the vocab.json beside it"
        )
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
    return bool(_MERGES.match(start.decode(errors="replace")))
