"""BERT's vocab.txt: one key to a line, whose number, from 0, is the id."""

import re

from vocabdump.readers.file_vocab import FileVocab, vocab_of_strings
from vocabdump.readers.notations import UNQUOTED_REPR
from vocabdump.readers.validation import text_lines
from vocabdump.sources.file import File

FORMAT = "vocab.txt"
_TWO_FIELDS = re.compile(r"[^ \t][ \t]+[^ \t]|\S[,;]\S")


def matches(file: File) -> bool:
    lines = file.first_lines
    undecodable = sum(line.count("\ufffd") for line in lines)
    is_binary = "\0" in file.first_text or undecodable > len(lines) * 4
    if len(lines) < 2 or is_binary:
        return False
    with_two_fields = sum(1 for line in lines if _TWO_FIELDS.search(line))
    return with_two_fields * 4 <= len(lines)


def read(file: File, spelling_override: str | None) -> FileVocab:
    lines = text_lines(file)
    if UNQUOTED_REPR.byte_80 in lines and "\\n" in lines:  # here, a space is part of its token
        return vocab_of_strings(file, FORMAT, lines, spelling_override, may_be_texts=False)
    keys = [line.rstrip(" \t\r") or line for line in lines]
    blank = next((number for number, key in enumerate(keys, 1) if not key.strip(" \t")), None)
    if blank:
        file.warnings.append(
            f"line {blank} of {file.name} is blank; it counts as a token, as it does in "
            "transformers, so if it is there by mistake, the ids after it are too high"
        )
    spaced = next(
        (number for number, key in enumerate(keys, 1) if " " in key and key.strip(" ")), None
    )
    if spaced:
        file.warnings.append(
            f"line {spaced} of {file.name} contains a space; the whole line is read as one token"
        )
    return vocab_of_strings(file, FORMAT, keys, spelling_override, may_be_texts=False)
