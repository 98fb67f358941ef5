"""tiktoken rank files: on each line a token's bytes in base64, a space, and its id."""

import os
import re

from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError
from vocabdump.readers.file_vocab import FileVocab, vocab_of_bytes
from vocabdump.readers.notations import BASE64, from_base64, has_single_bytes
from vocabdump.readers.validation import check_count
from vocabdump.sources.file import AGAIN, File
from vocabdump.text.display import quote_bytes
from vocabdump.vocab.file_rules import Ranks

BASE64_WORD = r"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}[A-Za-z0-9+/=]|=)"
_LINE = re.compile(rf"{BASE64_WORD}\s+[0-9]+")
_PADDED = re.compile(r"[A-Za-z0-9+/]==?\s")
# Those of published rank files, and none as in tiktoken's cache. A list of plain keys has another.
_OWN_EXTENSIONS = (".tiktoken", ".model", "")


def matches(file: File) -> bool:
    return may_be_base64(file, _LINE)


def may_be_base64(file: File, line: re.Pattern[str]) -> bool:
    """Tell whether most lines fit a pattern of base64, and not only because words of four do."""
    fitting = file.count_first_lines(line)
    if not fitting or fitting * 2 < len(file.first_lines):
        return False
    return file.name.endswith(".tiktoken") or bool(_PADDED.search(file.first_text))


def check_base64(file: File, data: list[bytes], spelling_override: str | None) -> None:
    """Refuse a file that could also have plain keys. A vocabulary of bytes has its single bytes."""
    if spelling_override or has_single_bytes(BASE64, data):
        return
    raise file.error(
        "its keys could be plain text or base64, and as base64 they lack the single bytes",
        f"give {option('spelling', 'literal')} for plain keys, or "
        f"{option('spelling', 'byte-level')} for base64",
    )


def bad_line(file: File, problem: str) -> VocabdumpError:
    return file.error(
        problem,
        f"if the file is cut short or damaged, {AGAIN}; if its keys are plain text, give "
        f"{option('spelling', 'literal')}",
    )


def read(file: File, spelling_override: str | None) -> FileVocab:
    check_count(file, max(file.utf8.count(b"\r"), file.utf8.count(b"\n")))
    ids = []
    data = []
    for number, line in enumerate(file.utf8.splitlines(), 1):
        fields = line.split()
        if not fields:
            continue
        try:
            encoded, rank = fields
            data.append(from_base64(encoded))
            ids.append(int(rank))
        except ValueError:
            raise bad_line(
                file, f"line {number} is {quote_bytes(line)}, not base64 and a rank"
            ) from None
    if os.path.splitext(file.name)[1] not in _OWN_EXTENSIONS:
        check_base64(file, data, spelling_override)
    file_rules = Ranks(len(set(ids)))  # a line may be there twice
    return vocab_of_bytes(file, "tiktoken", data, spelling_override, file_rules, ids=ids)
