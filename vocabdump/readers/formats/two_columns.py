"""A key and a number on each line: its id (k2, sherpa), its score (SentencePiece's .vocab) or its count (fairseq)."""

import operator
import re
from functools import partial

from vocabdump.readers.checks import in_id_order, text_lines
from vocabdump.readers.draft import Draft, spelled_table
from vocabdump.readers.rules.from_pipeline import no_rules
from vocabdump.readers.spelling.from_keys import detect_spelling
from vocabdump.sources.file import File
from vocabdump.text.display import quote
from vocabdump.vocab.facts import Metadata, Role

# A line with no key is that of the space.
_LINE = re.compile(
    r"[ \t]*?([^ \t]*)[ \t]+(-?[0-9]{1,19}(?:\.[0-9]*)?(?:e[+-]?[0-9]+)?)(?: #fairseq:\w+)?[ \t\r]*"
)
_ID_FIRST = re.compile(r"[ \t]*([0-9]{1,19})[ \t]+([^ \t]+)[ \t\r]*")
_FAIRSEQ_ROLES = {"bos": "<s>", "pad": "<pad>", "eos": "</s>", "unk": "<unk>"}


def _most_match(file: File, pattern: re.Pattern[str]) -> bool:
    return (
        sum(bool(pattern.fullmatch(line)) for line in file.first_lines) * 3
        >= len(file.first_lines) * 2
        > 0
    )


def matches(file: File) -> bool:
    return _most_match(file, _LINE) or _most_match(file, _ID_FIRST)


def read(file: File, spelling_override: str | None) -> Draft:
    keys, numbers = extra_columns(file)
    meta = Metadata(read_rules=partial(no_rules, "this file"))
    scores = None
    if not all(map(str.isdigit, numbers)):
        format, ids, scores = (
            "sentencepiece vocab",
            list(range(len(keys))),
            list(map(float, numbers)),
        )
    elif _are_ids(file, ids := list(map(int, numbers))):
        format = "tokens.txt"
    else:
        format, keys = "fairseq", [*_FAIRSEQ_ROLES.values(), *keys]
        ids = list(range(len(keys)))
        meta.roles = [
            Role(role, key, file.name, id) for id, (role, key) in enumerate(_FAIRSEQ_ROLES.items())
        ]
        file.warnings.append(
            f"{file.name} gives counts and no ids, so fairseq's numbering was assumed: "
            "<s>, <pad>, </s> and <unk>, and then its lines from 4"
        )
        if all(map(str.isdigit, keys[4:54])):
            file.warnings.append(
                "its keys are numbers, as for RoBERTa and BART, where each is an id of GPT-2's"
            )
    ids, keys = in_id_order(file, ids, keys)
    spelling = detect_spelling(file, keys, spelling_override)
    table = spelled_table(ids, keys, spelling)
    if scores:
        table.scores[:] = scores
    return Draft(format, spelling, table, meta)


def extra_columns(file: File) -> tuple[list[str], list[str]]:
    id_first = not _most_match(file, _LINE)
    keys, numbers = [], []
    for number, line in enumerate(text_lines(file), 1):
        if line.strip(" \t"):
            match = (_ID_FIRST if id_first else _LINE).fullmatch(line)
            if not match:
                raise file.error(
                    f"line {number} is {quote(line)}, not a key and a number like the others; correct it"
                )
            keys.append(match[1 + id_first] or " ")
            numbers.append(match[2 - id_first])
    return keys, numbers


def _are_ids(file: File, numbers: list[int]) -> bool:
    """Ids rise, or are in any order with hardly a gap. Counts fall, as fairseq sorts them."""
    rises, falls = (
        sum(map(compare, numbers, numbers[1:])) for compare in (operator.lt, operator.gt)
    )
    distinct = len(set(numbers)) == len(numbers)
    if (rises and not falls) or (
        distinct and min(numbers) == 0 and max(numbers) < 2 * len(numbers)
    ):
        return True
    if rises * 20 < len(numbers):
        return False
    if distinct and max(numbers) < 2 * len(numbers):
        return True
    raise file.error(
        "its numbers are neither ids nor counts in falling order; give each line its token's id"
    )
