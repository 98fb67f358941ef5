"""`audit`: what is undecodable, unreachable or missing?"""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from vocabdump.analysis.audit.round_trip import round_trip
from vocabdump.analysis.audit.under_trained import Weights, WeightsSection, ranking
from vocabdump.analysis.select import of_script
from vocabdump.arguments import check_flags, option
from vocabdump.errors import NoEncoderError
from vocabdump.notes import plural, warning
from vocabdump.readers.notations import TEXT
from vocabdump.reporter import batches
from vocabdump.text.scripts import NEUTRAL, by_script, completions, count_by_script, script_field
from vocabdump.text.utf8 import (
    NEVER_IN_TEXT,
    UTF8_CLASSES,
    classify,
    text_or_none,
    undecodable_rows,
    unfinished_tail,
)
from vocabdump.tokenizer.reachability import (
    CAUSES,
    Cause,
    Unreachable,
    unreachable_among,
    with_occurrences,
)
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.vocab import Brief, Record, Records, Table, Token, Vocab, check_vocab, tokens_of
from vocabdump.vocab.columns import extra
from vocabdump.vocab.records import as_json, token_text
from vocabdump.vocab.token import token_at
from vocabdump.weights.headers import embedding_rows

T = TypeVar("T")

DEFINITIONS = {
    "unusual": "the verdict: each problem or unusual thing, with a code and a message",
    "round_trip": "what becomes of some texts that are encoded, and decoded without special tokens",
    "ordinary": "neither added tokens nor placeholders",
    "utf8": "ordinary tokens by their UTF-8 class; all except `valid` are fragments",
    "fragments_longer_than_one_byte": "the count that is published as 'partial UTF-8 tokens'",
    "replacement_character": "valid tokens that really contain U+FFFD",
    "shown_as_replacement": (
        "tokens that decode([id]) shows with U+FFFD: all fragments, and the above"
    ),
    "missing_bytes": "bytes that have no token of their own",
    "needed_missing_bytes": "those of them that occur in valid text",
    "unreachable": "ordinary tokens that are not produced when their own text is encoded",
    "unreachable_by_script": "those of them that contain a character of the script",
    "duplicate_ids": "ids that have the same bytes as a lower id",
    "scripts": (
        "ordinary tokens that contain a character of the script; Common only if there is no other"
    ),
    "characters": "characters of the script that have an ordinary token of their own",
}

# Many vocabularies have a few unreachable tokens. This much of one script is unusual.
_UNUSUAL_SHARE = 0.1
_UNUSUAL_TOKENS = 20
_LONGEST = 5
_MAIN_SCRIPTS = 6
_REPLACEMENT = "\ufffd".encode()

_WHOLE_TOKENS = 3
_INDEXED_BYTES = 12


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
    characters: dict[str, int]
    longest: Records[Token]
    longest_by_script: dict[str, Records[Token]]
    unreachable_by_script: dict[str, int] | None
    notes: tuple[str, ...]
    round_trip: str | None
    round_trip_not_checked: str | None  # why `round_trip` is None
    unusual: list[dict[str, str]] = field(default_factory=list)
    embedding_measured: bool = False  # `embedding_rows` is from the tensor, and not from a config
    under_trained: WeightsSection | None = None  # None if no weights were read
    lost: Sequence[Unreachable] = field(default=(), repr=False, compare=False)  # for the report

    _brief = "unusual tokens added fragments unreachable needed_missing_bytes scripts"

    def to_dict(self) -> dict[str, Any]:
        """Return what `-f json` gives."""
        document = as_json(self) | {"definitions": DEFINITIONS}
        if self.under_trained is None:
            del document["under_trained"]
        return document


class _Survey(NamedTuple):
    """What one pass over the ordinary tokens finds."""

    fragments: list[bytes]
    with_replacement: int  # valid tokens that contain U+FFFD
    scripts: list[str | None]  # each token's `script`


def audit(vocab: Vocab, *, quick: bool = False, weights: bool | Weights = False) -> Audit:
    """Count what is unusual in a vocabulary. `quick` skips all that runs the tokenizer.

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
    lost, why_no_reach = _attempt(unreachable, vocab, quick)
    causes = Counter(each.cause for each in lost or ())
    lost_scripts = count_by_script(script_field([each.token.bytes for each in lost or ()]))
    trip, why_no_trip = _attempt(round_trip, vocab, quick)
    weights_path = os.fspath(weights) if isinstance(weights, str | os.PathLike) else None
    embedding = embedding_rows(vocab, weights_path)
    rows = embedding.rows
    has_run = lost is not None or trip is not None
    notes = tuple(rules_of(vocab).notes if has_run else ()) + (ranked.notes if ranked else ())
    if embedding.damage:
        notes += (warning(f"the embedding was not measured: {embedding.damage}"),)
    result = Audit(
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
        unreachable=None if lost is None else {cause: causes[cause] for cause in CAUSES},
        unreachable_not_checked=why_no_reach,
        scripts=scripts,
        characters=_characters(vocab),
        longest=longest,
        longest_by_script=longest_by_script,
        unreachable_by_script=None if lost is None else dict(lost_scripts.most_common()),
        round_trip=trip.summary if trip else None,
        round_trip_not_checked=why_no_trip,
        notes=notes,
        embedding_measured=embedding.is_measured,
        under_trained=ranked.section if ranked else None,
        lost=lost or (),
    )
    verdict = _verdict(vocab, result, trip.problems if trip else {})
    return replace(result, unusual=[{"code": code, "message": text} for code, text in verdict])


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


def _characters(vocab: Vocab) -> dict[str, int]:
    found = by_script("".join(sorted(vocab.character_ids)))
    return dict(Counter({name: len(text) for name, text in found.items()}).most_common())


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
    longest_of = {}
    for name in main_scripts:
        values = {value for value in all_values if value and name in value.split("+")}
        longest_of[name] = first(row for row in longest_first if script_of[row] in values)
    return first(longest_first), longest_of


def _attempt(check: Callable[[Vocab], T], vocab: Vocab, quick: bool) -> tuple[T | None, str | None]:
    """Run a check that needs the tokenizer. Return its result, or else why it was not run."""
    if quick:
        return None, f"{option('quick', True)} skips it"
    try:
        return check(vocab), None
    except NoEncoderError as error:
        return None, error.detail if error.subject == vocab.name else str(error)


def _verdict(vocab: Vocab, result: Audit, problems: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Give the code and the message of all that is unusual, after the round trip's problems."""
    for code, problem in problems.items():
        yield code, f"Problem: {problem}"
    if result.padding_rows is not None and result.padding_rows < 0:
        rows = plural(-result.padding_rows, "row")
        yield "missing-rows", f"Problem: the embedding lacks {rows} for the highest id."
    if spells_bytes(vocab, result) and result.needed_missing_bytes:
        missing = plural(len(result.needed_missing_bytes), "byte")
        message = f"Problem: there is no token for {missing} that valid text can contain."
        if "Ġ" in vocab.character_ids and " " not in vocab and not result.fragments:
            message += (
                " Its tokens are byte-level keys, such as Ġ, that were encoded again. Write "
                "vocabdump.key_to_bytes(key) in place of key.encode()."
            )
        yield "missing-bytes", message
    for name, lost in by_harm(result):
        share = lost / result.scripts[name]
        if share >= _UNUSUAL_SHARE and lost >= _UNUSUAL_TOKENS:
            tokens = f"{share:.0%} of the {name} tokens ({lost:,} of {result.scripts[name]:,})"
            message = f"Unusual: {tokens} are unreachable; --list unreachable lists them."
            yield "unreachable-script", message
    if weights := result.under_trained:
        count = weights["flagged"] + len(weights["untrained_added"])
        if count:
            yield "under-trained", f"Unusual: the weights show {plural(count, 'untrained token')}."


def spells_bytes(vocab: Vocab, result: Audit) -> bool:
    """Tell whether a vocabulary is meant to spell any text, with a token for each byte."""
    is_byte_level = vocab.spelling == "byte-level" and vocab.facts.notation != TEXT
    return is_byte_level or vocab.key_spelling.byte_fallback or result.fragments > 0


def by_harm(result: Audit) -> list[tuple[str, int]]:
    """Count the unreachable tokens of each script, and order by both their number and share.

    A duplicate does no harm, since its text has a token. Nor does a byte piece, which is a reserve.
    """
    tokens = [each.token for each in result.lost if each.cause != "duplicate"]
    data = [token.bytes for token in tokens if token.kind != "byte"]
    lost = count_by_script(script_field(data)).most_common()
    return sorted(lost, key=lambda pair: pair[1] ** 2 / result.scripts[pair[0]], reverse=True)


class Fragment(Brief, Record):
    """An ordinary token that is not valid UTF-8.

    >>> fragment = vocabdump.fragments(vocab)[100]
    >>> fragment.token.hex, fragment.opens, fragment.scripts[0]
    ('e4', 'U+4000-4FFF', 'Han')
    """

    token: Token
    text: str | None = token_text()
    opens: str | None  # the code points that its last bytes can start, as "U+6740-677F"
    scripts: tuple[str, ...]  # of those code points
    examples: str
    found_in: tuple[Token, ...]  # some whole tokens that contain its bytes

    _brief = "token opens scripts"
    extra_columns = (
        extra("opens", "name"),
        extra(
            "scripts",
            "name",
            lambda fragment: "+".join(fragment.scripts) or None,
            look="scripts",
            shown="detail",
        ),
        extra(
            "found_in_ids",
            "ints",
            lambda fragment: [token.id for token in fragment.found_in],
            shown="detail",
        ),
        extra("found_in", "texts", lambda fragment: [token.text for token in fragment.found_in]),
        extra("examples", "text", lambda fragment: fragment.examples or None),
    )


def fragments(vocab: Vocab, *, script: str | Sequence[str] = ()) -> Records[Fragment]:
    """List the fragments in id order. With `script`, those that contain or start its characters.

    >>> len(vocabdump.fragments(vocab))
    178
    """
    check_vocab(vocab)
    table = of_script(vocab.ordinary.take(undecodable_rows(vocab.ordinary.data)), script)
    containing = _containing(vocab.ordinary, table.data)
    found: Records[Fragment] = Records((), vocab.name, Fragment)
    for token in tokens_of(table):
        whole = tuple(tokens_of(vocab.ordinary.take(containing[token.bytes])))
        if token.utf8 in ("cut_end", "cut_both"):
            started = completions(unfinished_tail(token.bytes))
            found.append(Fragment(token, started.span, started.scripts, started.examples, whole))
        else:
            found.append(Fragment(token, None, (), "", whole))
    return found


def _containing(table: Table, wanted: Sequence[bytes]) -> dict[bytes, list[int]]:
    """Find the first whole tokens that contain each byte string, in one pass over the table."""
    rows: dict[bytes, list[int]] = {data: [] for data in wanted}
    by_start = _index_by_start(rows)
    for part in batches(table.size, "fragments"):
        for row, whole in enumerate(table.data[part], part.start):
            if whole.isascii() or text_or_none(whole) is None:
                continue
            for data in _found_in(whole, by_start):
                if len(rows[data]) < _WHOLE_TOKENS:
                    rows[data].append(row)
    return rows


def _index_by_start(wanted: Iterable[bytes]) -> dict[bytes, list[bytes]]:
    """Index byte strings by their first bytes.

    Every shorter start is in the index too, so that a search can stop at the first that is not.
    """
    by_start: dict[bytes, list[bytes]] = {}
    for data in wanted:
        for length in range(1, min(len(data), _INDEXED_BYTES)):
            by_start.setdefault(data[:length], [])
        by_start.setdefault(data[:_INDEXED_BYTES], []).append(data)
    return by_start


def _found_in(whole: bytes, by_start: dict[bytes, list[bytes]]) -> set[bytes]:
    """Find the indexed byte strings that occur in a token."""
    found = set()
    for start in range(len(whole)):
        for stop in range(start + 1, len(whole) + 1):
            candidates = by_start.get(whole[start:stop])
            if candidates is None:
                break
            for data in candidates:
                if whole.startswith(data, start):
                    found.add(data)
    return found


def unreachable(vocab: Vocab, *, script: str | Sequence[str] = ()) -> Records[Unreachable]:
    """List the ordinary tokens whose text, encoded on its own, does not give their id.

    Only tokens of valid, non-empty text are tested. Raises NoEncoderError where the test cannot be
    run, or would mean nothing.

    >>> [found.token.id for found in vocabdump.unreachable(vocab)]
    [457, 459]
    """
    check_vocab(vocab)
    lost = unreachable_among(vocab, of_script(vocab.ordinary, script))
    return Records(with_occurrences(vocab, lost), vocab.name, Unreachable, rules_of(vocab).notes)


class Group(list[Token]):
    """Tokens that have the same bytes."""

    extra_columns = (
        extra("first_id", "int", lambda group: group[0].id),
        extra("copies", "int", len),
    )


def duplicates(vocab: Vocab, *, script: str | Sequence[str] = ()) -> Records[list[Token]]:
    """List the groups of tokens that have the same bytes, each in id order.

    >>> vocabdump.duplicates(vocab)
    []
    """
    check_vocab(vocab)
    table = of_script(vocab.table, script)
    groups = {data: Group() for data, count in Counter(table.data).items() if count > 1}
    for row, data in enumerate(table.data):
        if data in groups:
            groups[data].append(token_at(table, row))
    return Records(groups.values(), vocab.name, Group)
