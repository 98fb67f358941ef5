"""A token's bytes in base64 on each line, whose number is the id. MNN writes Qwen's that way."""

import re

from vocabdump.readers.file_vocab import FileVocab, vocab_of_bytes
from vocabdump.readers.formats.tiktoken import BASE64_WORD, bad_line, check_base64, may_be_base64
from vocabdump.readers.notations import BASE64
from vocabdump.readers.validation import text_lines
from vocabdump.sources.file import File
from vocabdump.text.display import quote
from vocabdump.vocab.file_rules import Ranks

_LINE = re.compile(BASE64_WORD)


def matches(file: File) -> bool:
    return may_be_base64(file, _LINE)


def read(file: File, spelling_override: str | None) -> FileVocab:
    data = []
    for number, line in enumerate(text_lines(file), 1):
        if not line.strip():
            raise file.error(
                f"line {number} is blank, and the ids after it depend on whether it counts",
                "remove it, or write = for an empty token",
            )
        token = BASE64.read(line.strip())
        if token is None:
            raise bad_line(file, f"line {number} is {quote(line)}, not base64")
        data.append(token)
    check_base64(file, data, spelling_override)
    vocab = vocab_of_bytes(file, "base64 lines", data, spelling_override, Ranks(len(data)))
    return vocab._replace(notation=BASE64.name)
