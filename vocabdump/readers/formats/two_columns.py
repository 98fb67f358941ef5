"""A key and a number on each line.

The number is the key's id (k2, sherpa), its score (SentencePiece's .vocab) or its count (fairseq).
"""

import re
from itertools import pairwise

from vocabdump.readers.checks import in_id_order, text_lines
from vocabdump.readers.draft import Draft, spelled_table
from vocabdump.readers.rules.fixed import NoRules
from vocabdump.readers.spelling.from_keys import detect_spelling
from vocabdump.sources.file import File
from vocabdump.text.display import quote
from vocabdump.vocab.facts import FileFacts, Role

# A line with no key is that of the space.
_LINE = re.compile(
    r"[ \t]*?(?P<key>[^ \t]*)[ \t]+(?P<number>-?[0-9]{1,19}(?:\.[0-9]*)?(?:e[+-]?[0-9]+)?)"
    r"(?: #fairseq:\w+)?[ \t\r]*"
)
_ID_FIRST = re.compile(r"[ \t]*(?P<number>[0-9]{1,19})[ \t]+(?P<key>[^ \t]+)[ \t\r]*")
_FAIRSEQ_ROLES = {"bos": "<s>", "pad": "<pad>", "eos": "</s>", "unk": "<unk>"}


def _most_match(file: File, pattern: re.Pattern[str]) -> bool:
    fitting = file.count_first_lines(pattern)
    return fitting > 0 and fitting * 3 >= len(file.first_lines) * 2


def matches(file: File) -> bool:
    return _most_match(file, _LINE) or _most_match(file, _ID_FIRST)


def read(file: File, spelling_override: str | None) -> Draft:
    keys, numbers = _columns(file)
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
        _warn_of_fairseq(file, keys)
        keys = [*_FAIRSEQ_ROLES.values(), *keys]
        ids = list(range(len(keys)))
        roles = [
            Role(role, key, file.name, id) for id, (role, key) in enumerate(_FAIRSEQ_ROLES.items())
        ]
    ids, keys = in_id_order(file, ids, keys)
    spelling = detect_spelling(file, keys, spelling_override)
    table = spelled_table(ids, keys, spelling)
    if scores:
        table.scores[:] = scores
    facts = FileFacts(path=file.path, roles=roles)
    return Draft(format, spelling, table, facts, NoRules("this file"))


def _warn_of_fairseq(file: File, keys: list[str]) -> None:
    file.warnings.append(
        f"{file.name} gives counts and no ids, so fairseq's numbering was assumed: <s>, <pad>, "
        "</s> and <unk>, and then its lines from 4"
    )
    if all(map(str.isdigit, keys[:50])):
        file.warnings.append(
            "its keys are numbers, as for RoBERTa and BART, where each is an id of GPT-2's"
        )


def _columns(file: File) -> tuple[list[str], list[str]]:
    """Return the keys and the numbers."""
    pattern = _LINE if _most_match(file, _LINE) else _ID_FIRST
    keys = []
    numbers = []
    for number, line in enumerate(text_lines(file), 1):
        if not line.strip(" \t"):
            continue
        match = pattern.fullmatch(line)
        if not match:
            raise file.error(
                f"line {number} is {quote(line)}, not a key and a number like the others",
                "correct it",
            )
        keys.append(match["key"] or " ")
        numbers.append(match["number"])
    return keys, numbers


def _are_ids(file: File, numbers: list[int]) -> bool:
    """Tell ids from counts. Ids rise, or have hardly a gap. Counts fall, as fairseq sorts them."""
    rises = sum(before < after for before, after in pairwise(numbers))
    falls = sum(before > after for before, after in pairwise(numbers))
    if rises and not falls:
        return True
    are_dense = len(set(numbers)) == len(numbers) and max(numbers) < 2 * len(numbers)
    if are_dense and min(numbers) == 0:
        return True
    if rises * 20 < len(numbers):
        return False
    if are_dense:
        return True
    raise file.error(
        "its numbers are neither ids nor counts in descending order",
        "give each line its token's id",
    )
