"""The figures of the audit."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from vocabdump.analysis.audit.under_trained import Weights, ranking
from vocabdump.analysis.reachability import CAUSES, Cause, Unreachable, unreachable
from vocabdump.arguments import check_flags
from vocabdump.errors import NoEncoderError
from vocabdump.progress import batches
from vocabdump.text.scripts import NEUTRAL, script_field
from vocabdump.text.utf8 import NEVER_IN_TEXT, UTF8_CLASSES, classify, undecodable_rows
from vocabdump.vocab import Token, Vocab, check_vocab
from vocabdump.vocab.brief import Brief
from vocabdump.vocab.records import Records
from vocabdump.vocab.table import Table
from vocabdump.vocab.token import tokens_of

_LONGEST = 5
_MAIN_SCRIPTS = 6
_REPLACEMENT = "\ufffd".encode()

DEFINITIONS = {
    "ordinary": "neither added nor filler",
    "utf8": "ordinary tokens by how their bytes stand to UTF-8; all but `valid` are fragments",
    "fragments_longer_than_one_byte": "the count that is published as 'partial UTF-8 tokens'",
    "replacement_character": "valid tokens that really hold U+FFFD",
    "shown_as_replacement": (
        "tokens that decode([id]) shows with U+FFFD: all fragments, and the above"
    ),
    "missing_bytes": "bytes that no token is on its own",
    "needed_missing_bytes": "those of them that occur in valid text",
    "unreachable": "ordinary tokens of valid text that, encoded alone, do not give their own id",
    "unreachable_by_script": "those of them that hold a character of the script",
    "duplicate_ids": "ids whose bytes a lower id has too",
    "scripts": (
        "ordinary tokens that hold a character of the script; Common only if there is no other"
    ),
}


@dataclass(frozen=True, repr=False)
class Audit(Brief):
    """The figures of `vocabdump audit`. `to_dict` gives their definitions too.

    >>> vocabdump.audit(vocab).utf8
    {'valid': 282, 'cut_start': 65, 'cut_end': 99, 'cut_both': 1, 'invalid': 13}
    """

    tokens: int
    ordinary: int
    added: int
    special: int
    unused: int
    highest_id: int
    gaps: list[tuple[int, int]]  # the first and last id of each run without tokens
    duplicate_ids: int
    embedding_rows: int | None
    padding_rows: int | None  # negative: too few rows for the highest id
    utf8: dict[str, int]
    utf8_single_byte: dict[str, int]
    fragments: int
    fragments_longer_than_one_byte: int
    replacement_character: int
    shown_as_replacement: int
    missing_bytes: list[int]
    needed_missing_bytes: list[int]
    unreachable: dict[Cause, int] | None
    unreachable_not_checked: str | None  # why `unreachable` is None
    scripts: dict[str, int]
    longest: Records[Token]
    longest_by_script: dict[str, Records[Token]]
    unreachable_by_script: dict[str, int] | None
    notes: tuple[str, ...]
    under_trained: dict[str, Any] | None = None  # as in the JSON; None if no weights were read

    _brief = "tokens added fragments unreachable needed_missing_bytes scripts"

    def to_dict(self) -> dict[str, Any]:
        """What `-f json` gives."""
        fields = {
            name: value for name, value in vars(self).items() if name != "under_trained" or value
        }
        return fields | {
            "gaps": [list(gap) for gap in self.gaps],
            "longest": [token.to_dict() for token in self.longest],
            "longest_by_script": {
                name: [token.to_dict() for token in tokens]
                for name, tokens in self.longest_by_script.items()
            },
            "notes": list(self.notes),
            "definitions": DEFINITIONS,
        }


def audit(vocab: Vocab, *, quick: bool = False, weights: bool | Weights = False) -> Audit:
    """Count what is odd in a vocabulary. `quick` skips the test for unreachable tokens.

    `weights` adds under-trained tokens: True reads the weights beside the vocabulary, and a path or Hub id reads those.

    >>> vocabdump.audit(vocab, quick=True).fragments
    178
    """
    check_vocab(vocab)
    check_flags(quick=quick)
    ranked = (
        ranking(vocab, None if weights is True else weights, test_reach=not quick)
        if weights
        else None
    )
    table, ordinary = vocab.table, vocab.ordinary
    broken, holding_replacement, script_of = _survey(ordinary)
    classes = Counter(map(classify, broken))
    classes["valid"] = ordinary.size - len(broken)
    single_bytes = [data for data in ordinary.data if len(data) == 1]
    single = Counter(map(classify, single_bytes))
    present = {*single_bytes, *(vocab[id].bytes for id in vocab.facts.added)}
    missing = [byte for byte in range(256) if bytes([byte]) not in present]

    scripts = _by_script(script_of)
    main_scripts = [name for name, _ in scripts.most_common() if name not in NEUTRAL][
        :_MAIN_SCRIPTS
    ]
    lengths = list(map(len, ordinary.data))
    longest_first = sorted(range(ordinary.size), key=lengths.__getitem__, reverse=True)

    def longest(wanted: set[str | None]) -> Records[Token]:
        rows = islice((row for row in longest_first if script_of[row] in wanted), _LONGEST)
        return Records(tokens_of(ordinary.take(list(rows))), vocab.name)

    rows = vocab.facts.embedding_rows
    lost, not_checked = _unreachable(vocab, quick)
    causes = Counter(each.cause for each in lost or [])
    hit = _by_script(script_field([each.token.bytes for each in lost or []]))
    return Audit(
        tokens=table.size,
        ordinary=ordinary.size,
        added=len(vocab.facts.added),
        special=table.special.count(True),
        unused=table.kinds.count("unused"),
        highest_id=table.ids[-1],
        gaps=table.gaps(),
        duplicate_ids=table.size - len(set(table.data)),
        embedding_rows=rows,
        padding_rows=None if rows is None else rows - table.ids[-1] - 1,
        utf8={name: classes[name] for name in UTF8_CLASSES},
        utf8_single_byte={name: single[name] for name in UTF8_CLASSES},
        fragments=len(broken),
        fragments_longer_than_one_byte=sum(len(data) > 1 for data in broken),
        replacement_character=holding_replacement,
        shown_as_replacement=len(broken) + holding_replacement,
        missing_bytes=missing,
        needed_missing_bytes=[byte for byte in missing if byte not in NEVER_IN_TEXT],
        unreachable=None if lost is None else {cause: causes[cause] for cause in CAUSES},
        unreachable_not_checked=not_checked,
        scripts=dict(scripts.most_common()),
        longest=longest(set(script_of)),
        longest_by_script={
            name: longest({each for each in set(script_of) if name in (each or "").split("+")})
            for name in main_scripts
        },
        unreachable_by_script=None if lost is None else dict(hit.most_common()),
        notes=(*(() if lost is None else lost.notes), *(ranked[0].notes[1:] if ranked else ())),
        under_trained=ranked[1] if ranked else None,
    )


def _survey(table: Table) -> tuple[list[bytes], int, list[str | None]]:
    """The fragments, the number of valid tokens that hold U+FFFD, and each token's `script`."""
    broken: list[bytes] = []
    holding = 0
    script_of: list[str | None] = []
    for part in batches(table.size, "auditing"):
        data = table.data[part]
        broken += (data[row] for row in undecodable_rows(data))
        if _REPLACEMENT in b"".join(data):
            holding += sum(_REPLACEMENT in each and classify(each) == "valid" for each in data)
        script_of += script_field(data)
    return broken, holding, script_of


def _unreachable(vocab: Vocab, quick: bool) -> tuple[Records[Unreachable] | None, str | None]:
    """The tokens, or else why they were not looked for."""
    try:
        return (None, "--quick skips it") if quick else (unreachable(vocab), None)
    except NoEncoderError as error:
        return None, error.detail if error.subject == vocab.name else str(error)


def _by_script(fields: Iterable[str | None]) -> Counter[str]:
    scripts: Counter[str] = Counter()
    for field, count in Counter(fields).items():
        scripts.update(dict.fromkeys(field.split("+") if field else (), count))
    return scripts
