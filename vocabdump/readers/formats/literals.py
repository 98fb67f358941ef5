"""A quoted Python literal on each line, whose number is the id. OpenAI's are published so."""

import re

from vocabdump.arguments import option
from vocabdump.readers.file_vocab import FileVocab, vocab_of_bytes, vocab_of_strings
from vocabdump.readers.notations import REPR
from vocabdump.readers.validation import text_lines
from vocabdump.sources.file import File
from vocabdump.text.display import LITERAL, literal_bytes, quote
from vocabdump.vocab.file_rules import OnlyTokens

FORMAT = "literals"
_LINE = re.compile(rf"\s*(?P<literal>{LITERAL}),?\s*")


def matches(file: File) -> bool:
    return file.count_first_lines(_LINE) * 2 > len(file.first_lines)


def read(file: File, spelling_override: str | None) -> FileVocab:
    data = []
    has_bytes = False
    for number, line in enumerate(text_lines(file), 1):
        match = _LINE.fullmatch(line)
        token = literal_bytes(match["literal"]) if match else REPR.read(line.strip())
        if token is None:
            raise file.error(
                f"line {number} is {quote(line)}, not a Python literal like the others",
                f"correct it, or give {option('spelling', 'literal')} if the quotes are part of "
                "the tokens",
            )
        data.append(token)
        has_bytes |= line.lstrip().startswith("b")
    if not has_bytes:
        return vocab_of_strings(file, FORMAT, list(map(bytes.decode, data)), spelling_override)
    vocab = vocab_of_bytes(file, FORMAT, data, spelling_override, OnlyTokens("this file"))
    return vocab._replace(notation=REPR.name)
