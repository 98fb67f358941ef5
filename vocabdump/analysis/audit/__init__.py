"""`audit`: what is undecodable, unreachable or missing?"""

import os
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from vocabdump.analysis.audit.result import Audit
from vocabdump.analysis.audit.under_trained import Weights, ranking
from vocabdump.analysis.reachability import CAUSES, Cause, unreachable
from vocabdump.arguments import check_flags, option
from vocabdump.errors import NoEncoderError
from vocabdump.notes import warning
from vocabdump.reporter import batches
from vocabdump.text.scripts import NEUTRAL, count_by_script, script_field
from vocabdump.text.utf8 import NEVER_IN_TEXT, UTF8_CLASSES, classify, undecodable_rows
from vocabdump.vocab import Token, Vocab, check_vocab
from vocabdump.vocab.records import Records
from vocabdump.vocab.table import Table
from vocabdump.vocab.token import tokens_of
from vocabdump.weights import embedding_rows

_LONGEST = 5
_MAIN_SCRIPTS = 6
_REPLACEMENT = "\ufffd".encode()


class _Survey(NamedTuple):
    """What one pass over the ordinary tokens finds."""

    fragments: list[bytes]
    with_replacement: int  # valid tokens that contain U+FFFD
    scripts: list[str | None]  # each token's `script`


class _Reach(NamedTuple):
    by_cause: dict[Cause, int] | None = None
    by_script: dict[str, int] | None = None
    not_checked: str | None = None
    notes: tuple[str, ...] = ()


def audit(vocab: Vocab, *, quick: bool = False, weights: bool | Weights = False) -> Audit:
    """Count what is unusual in a vocabulary. `quick` skips the test for unreachable tokens.

    `weights` adds under-trained tokens. True reads the weights beside the vocabulary, and a path
    or a Hub id reads those.

    >>> vocabdump.audit(vocab, quick=True).fragments
    178
    """
    check_vocab(vocab)
    check_flags(quick=quick)
    ranked = None
    if weights:
        ranked = ranking(vocab, None if weights is True else weights, test_reach=not quick)
    table = vocab.table
    ordinary = vocab.ordinary
    survey = _survey(ordinary)
    single_bytes = [data for data in ordinary.data if len(data) == 1]
    missing = _missing_bytes(vocab, single_bytes)
    scripts = dict(count_by_script(survey.scripts).most_common())
    longest, longest_by_script = _longest(vocab, survey.scripts, list(scripts))
    reach = _reach(vocab, quick)
    weights_path = os.fspath(weights) if isinstance(weights, str | os.PathLike) else None
    embedding = embedding_rows(vocab, weights_path)
    rows = embedding.rows
    notes = reach.notes + (ranked.notes if ranked else ())
    if embedding.damage:
        notes += (warning(f"the embedding was not measured: {embedding.damage}"),)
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
        utf8=_by_class(survey.fragments) | {"valid": ordinary.size - len(survey.fragments)},
        utf8_single_byte=_by_class(single_bytes),
        fragments=len(survey.fragments),
        fragments_longer_than_one_byte=sum(len(data) > 1 for data in survey.fragments),
        replacement_character=survey.with_replacement,
        shown_as_replacement=len(survey.fragments) + survey.with_replacement,
        missing_bytes=missing,
        needed_missing_bytes=[byte for byte in missing if byte not in NEVER_IN_TEXT],
        unreachable=reach.by_cause,
        unreachable_not_checked=reach.not_checked,
        scripts=scripts,
        longest=longest,
        longest_by_script=longest_by_script,
        unreachable_by_script=reach.by_script,
        notes=notes,
        embedding_measured=embedding.is_measured,
        under_trained=ranked.section if ranked else None,
    )


def _survey(table: Table) -> _Survey:
    broken: list[bytes] = []
    with_replacement = 0
    scripts: list[str | None] = []
    for part in batches(table.size, "auditing"):
        data = table.data[part]
        broken += [data[row] for row in undecodable_rows(data)]
        if _REPLACEMENT in b"".join(data):
            with_replacement += sum(
                _REPLACEMENT in each and classify(each) == "valid" for each in data
            )
        scripts += script_field(data)
    return _Survey(broken, with_replacement, scripts)


def _by_class(tokens: list[bytes]) -> dict[str, int]:
    classes = Counter(map(classify, tokens))
    return {name: classes[name] for name in UTF8_CLASSES}


def _missing_bytes(vocab: Vocab, single_bytes: list[bytes]) -> list[int]:
    present = {*single_bytes, *(vocab[id].bytes for id in vocab.facts.added)}
    return [byte for byte in range(256) if bytes([byte]) not in present]


def _longest(
    vocab: Vocab, script_of: list[str | None], scripts: list[str]
) -> tuple[Records[Token], dict[str, Records[Token]]]:
    """Find the longest ordinary tokens: of all, and of each of the main scripts."""
    table = vocab.ordinary
    lengths = list(map(len, table.data))
    longest_first = sorted(range(table.size), key=lengths.__getitem__, reverse=True)

    def first(rows: Iterable[int]) -> Records[Token]:
        return Records(tokens_of(table.take(list(islice(rows, _LONGEST)))), vocab.name)

    main_scripts = [name for name in scripts if name not in NEUTRAL][:_MAIN_SCRIPTS]
    all_values = set(script_of)
    by_script = {}
    for name in main_scripts:
        values = {value for value in all_values if value and name in value.split("+")}
        by_script[name] = first(row for row in longest_first if script_of[row] in values)
    return first(longest_first), by_script


def _reach(vocab: Vocab, quick: bool) -> _Reach:
    """Count the unreachable tokens, or say why that is not done."""
    if quick:
        return _Reach(not_checked=f"{option('quick', True)} skips it")
    try:
        lost = unreachable(vocab)
    except NoEncoderError as error:
        return _Reach(not_checked=error.detail if error.subject == vocab.name else str(error))
    causes = Counter(each.cause for each in lost)
    scripts = count_by_script(script_field([each.token.bytes for each in lost]))
    return _Reach(
        by_cause={cause: causes[cause] for cause in CAUSES},
        by_script=dict(scripts.most_common()),
        notes=lost.notes,
    )
