"""A key and a number on each line.

The number is the key's id (k2, sherpa), its score (SentencePiece's .vocab) or its count (fairseq).
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from vocabdump.arguments import option
from vocabdump.readers.file_vocab import FileVocab, vocab_of_strings
from vocabdump.readers.validation import text_lines
from vocabdump.sources.file import File
from vocabdump.text.display import quote
from vocabdump.vocab.facts import FileFacts, Role

_NUMBER = r"(?P<number>-?[0-9]{1,19}(?:\.[0-9]*)?(?:e[+-]?[0-9]+)?)"
# A line with no key is that of the space.
_LINE = re.compile(rf"[ \t]*?(?P<key>[^ \t]*)[ \t]+{_NUMBER}(?: #fairseq:\w+)?[ \t\r]*")
_ID_FIRST = re.compile(r"[ \t]*(?P<number>[0-9]{1,19})[ \t]+(?P<key>[^ \t]+)[ \t\r]*")
_FAIRSEQ_ROLES = {"bos": "<s>", "pad": "<pad>", "eos": "</s>", "unk": "<unk>"}


def _most_match(file: File, pattern: re.Pattern[str]) -> bool:
    fitting = file.count_first_lines(pattern)
    return fitting > 0 and fitting * 3 >= len(file.first_lines) * 2


def matches(file: File) -> bool:
    return _most_match(file, _LINE) or _most_match(file, _ID_FIRST)


def read(file: File, spelling_override: str | None) -> FileVocab:
    is_of_pieces = re.search(r"\t-[0-9]", file.first_text)
    keys, numbers = _pieces(file) if is_of_pieces else _columns(file, spelling_override)
    scores = []
    roles = []
    if not all(map(str.isdigit, numbers)):
        format = "sentencepiece vocab"
        ids = list(range(len(keys)))
        scores = list(map(float, numbers))
    elif _are_ids(file, list(map(int, numbers))):
        format = "tokens.txt"
        ids = list(map(int, numbers))
    else:
        format = "fairseq"
        _check_fairseq(file, keys, spelling_override)
        keys = [*_FAIRSEQ_ROLES.values(), *keys]
        ids = list(range(len(keys)))
        roles = [
            Role(role, key, file.name, id) for id, (role, key) in enumerate(_FAIRSEQ_ROLES.items())
        ]
    vocab = vocab_of_strings(file, format, keys, spelling_override, ids=ids, may_be_texts=False)
    if scores:
        vocab.table.scores[:] = scores
    return vocab._replace(facts=FileFacts(path=file.path, roles=roles))


def _check_fairseq(file: File, keys: list[str], spelling_override: str | None) -> None:
    if not spelling_override and all(map(str.isdigit, keys[:50])):
        raise file.error(
            "its keys are numbers, as for RoBERTa and BART, where each stands for a token of GPT-2",
            f"give the model's vocab.json, or {option('spelling', 'literal')} if the numbers "
            "themselves are the tokens",
        )
    file.warnings.append(
        f"{file.name} gives counts and no ids, so fairseq's numbering was assumed: <s>, <pad>, "
        "</s> and <unk>, and then its lines from 4"
    )


def _pieces(file: File) -> tuple[list[str], list[str]]:
    """Return the pieces and scores of SentencePiece's .vocab, which does not escape white space."""
    text = file.text().strip()
    if line_end := re.search("\r\n|[\r\n]", text):
        text = text.replace(line_end[0], "\n")
    *parts, rest = re.split(rf"\t{_NUMBER}[ \t\r]*(?:\n|\Z)", text)
    if rest:
        raise file.damaged(f"it ends with {quote(rest)}, which has no score")
    pieces = [piece.strip(" ") or " " for piece in parts[::2]]
    for piece in pieces:
        if "\n" in piece and not piece.endswith("\n"):
            raise file.error(
                f"{quote(piece)} is a piece with a newline, or else has a line without a score",
                "remove a line that is blank or has no score, or give the .model file",
            )
    return pieces, parts[1::2]


def _columns(file: File, spelling_override: str | None) -> tuple[list[str], list[str]]:
    """Return the keys and the numbers."""
    numbered = enumerate(text_lines(file), 1)
    lines = {number: line for number, line in numbered if line.strip(" \t")}
    pattern = _pattern(file, list(lines.values()), spelling_override)
    keys = []
    numbers = []
    for number, line in lines.items():
        match = pattern.fullmatch(line)
        if not match:
            raise file.error(
                f"line {number} is {quote(line)}, not a key and a number like the others",
                "correct it",
            )
        keys.append(match["key"] or " ")
        numbers.append(match["number"])
    return keys, numbers


def _pattern(file: File, lines: list[str], spelling_override: str | None) -> re.Pattern[str]:
    """Find which column has the keys. If they are all numbers, either could."""
    if not all(map(_ID_FIRST.fullmatch, lines)):
        return _LINE if _most_match(file, _LINE) else _ID_FIRST
    if not all(map(_LINE.fullmatch, lines)):
        return _ID_FIRST
    first, second = zip(*(line.split() for line in lines), strict=True)
    if not all(map(str.isdigit, second)) or not _count_up(first) or _count_up(second):
        return _LINE
    numbers = list(map(int, second))
    if len(set(numbers)) < len(numbers):  # keys do not repeat
        return _LINE
    are_falling = numbers == sorted(numbers, reverse=True)
    if spelling_override and are_falling and len(numbers) >= 10:  # so they are counts
        return _LINE
    if spelling_override and not are_falling and max(numbers) >= len(numbers):  # they are no ids
        return _ID_FIRST
    raise file.error(
        "both of its columns are numbers, so either could be the keys",
        f"write each key before its id, in id order, or give {option('spelling', 'literal')}",
    )


def _count_up(numbers: Sequence[str]) -> bool:
    return all(int(after) == int(before) + 1 for before, after in pairwise(numbers))


def _are_ids(file: File, numbers: list[int]) -> bool:
    """Tell ids from counts. Ids rise, or have hardly a gap. Counts fall, as fairseq sorts them."""
    rises = sum(before < after for before, after in pairwise(numbers))
    falls = sum(before > after for before, after in pairwise(numbers))
    if rises and not falls:
        return True
    are_dense = len(set(numbers)) == len(numbers) and max(numbers) < 2 * len(numbers)
    if are_dense and min(numbers) == 0:
        return True
    counts_down = max(numbers) - min(numbers) == falls == len(numbers) - 1
    if counts_down:
        raise file.error(
            "its numbers could be ids in falling order, or counts", "sort the lines by their ids"
        )
    if rises * 20 < len(numbers):
        return False
    if are_dense:
        return True
    raise file.error(
        "its numbers are neither ids nor counts in descending order",
        "give each line its token's id",
    )
