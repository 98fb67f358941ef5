"""Checks on whether the tokenizer's files agree with each other, and with tokenizers."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from vocabdump.analysis.special.findings import Finding, finding
from vocabdump.analysis.special.model import Model
from vocabdump.notes import Level, plural
from vocabdump.readers.rules.classes import work_in_code
from vocabdump.sources.names import TOKENIZER_CONFIG, TOKENIZER_JSON
from vocabdump.text.display import quote
from vocabdump.text.spelling import is_byte_level
from vocabdump.vocab.facts import AddedToken, Origin


def sidecar_left_out(model: Model) -> Iterator[Finding]:
    for left in model.facts.left_out:
        name = os.path.basename(left.file)
        message = f"{name} was not used: {left.reason}."
        if left.id is None:
            yield finding("error", message, [], [name])
            continue
        yield finding(
            "error",
            f"{message} Take all files from one model, or read {TOKENIZER_JSON} itself.",
            [left.id],
            [name, model.main_file],
        )


class _Dispute(NamedTuple):
    setting: str  # "id" or "special"
    file: str
    other_file: str


def files_disagree(model: Model) -> Iterator[Finding]:
    listings = model.facts.listings + model.facts.superseded
    for dispute, pairs in _disputes(listings).items():
        first, other = pairs[0]
        ours = str(getattr(first, dispute.setting)).lower()
        theirs = str(getattr(other, dispute.setting)).lower()
        more = (
            f" The same is true of {plural(len(pairs) - 1, 'other token')}."
            if len(pairs) > 1
            else ""
        )
        yield finding(
            _level_of(model, dispute, first, other),
            f"{quote(first.content)} has {dispute.setting} {ours} in {dispute.file}, but {theirs} "
            f"in {dispute.other_file}.{more} Not all loaders follow the same file. Make the files "
            "agree.",
            [token.id for pair in pairs for token in pair],
            [dispute.file, dispute.other_file],
        )


def _disputes(listings: list[AddedToken]) -> dict[_Dispute, list[tuple[AddedToken, AddedToken]]]:
    """Pair each listing with the one that decides the same token, where the two differ."""
    deciding: dict[str, AddedToken] = {}
    disputes: dict[_Dispute, list[tuple[AddedToken, AddedToken]]] = {}
    for other in sorted(listings, key=lambda token: token.origin):
        first = deciding.setdefault(other.content, other)
        if other.file == first.file:
            continue
        if other.id != first.id:
            setting = "id"
        elif {first.special, other.special} == {True, False}:
            setting = "special"
        else:
            continue
        disputes.setdefault(_Dispute(setting, first.file, other.file), []).append((first, other))
    return disputes


def _level_of(model: Model, dispute: _Dispute, first: AddedToken, other: AddedToken) -> Level:
    # A piece's type is not the special flag, and often differs from it on purpose.
    if dispute.setting == "special" and Origin.PIECE_TYPE in (first.origin, other.origin):
        return "note"
    return "warning" if other in model.facts.superseded else "error"


def id_gaps(model: Model) -> Iterator[Finding]:
    if gaps := model.vocab.table.gaps():
        spans = [str(first) if first == last else f"{first}-{last}" for first, last in gaps[:5]]
        more = " and more" if len(gaps) > 5 else ""
        yield finding(
            "warning",
            f"No token has the ids {', '.join(spans)}{more}. Converters close such gaps, which "
            "shifts the ids after them. Fill them with reserved tokens.",
            [id for gap in gaps for id in gap],
            [model.main_file],
        )


def id_renumbered(model: Model) -> Iterator[Finding]:
    if changed := model.vocab.renumbered:
        id, actual = next(iter(changed.items()))
        action = "drop" if actual is None else f"give the id {actual} to"
        yield finding(
            "warning",
            f"tokenizers ignores the ids that the files state for added tokens. It would {action} "
            f"{model.name(id)}. This affects {plural(len(changed), 'token')}. List each once, in "
            "id order, with no gaps after the model's own vocabulary.",
            changed,
            [model.facts.added[id].file for id in changed],
        )


def role_without_token(model: Model) -> Iterator[Finding]:
    missing = [role for role in model.facts.roles if role.id is None or role.is_appended]
    if not missing:
        return
    role = missing[0]
    named = "a special token" if role.name == "listed" else f"the {role.name} token"
    others = len({each.content for each in missing}) - 1
    more = f" (and {others:,} more)" if others else ""
    fact = f"{role.file} names {quote(role.content)} as {named}{more}, but no file gives it an id"
    files = [each.file for each in missing]
    if all(each.is_appended for each in missing):
        cure = "Save the tokenizer again, so that programs which read only its vocabulary have it."
        yield finding("warning", f"{fact}. transformers appends it. {cure}", [], files)
        return
    work = work_in_code(model.facts)
    if work and model.facts.pipeline is None:
        yield finding("note", f"{fact}. That may be no fault: {work}.", [], files)
        return
    advice = "Correct the spelling, or add the token."
    yield finding(
        "warning", f"{fact}, so transformers would append a new token. {advice}", [], files
    )


def added_token_misdecodes(model: Model) -> Iterator[Finding]:
    if not model.facts.byte_level_decoder:
        return
    added = model.facts.added.values()
    tokens = [
        token for token in added if not token.content.isascii() and is_byte_level(token.content)
    ]
    if ids := [token.id for token in tokens]:
        yield finding(
            "warning",
            f"The ByteLevel decoder of tokenizers 0.x reads the added {model.names(ids)} as "
            "byte-level keys, so they do not decode to the text that they match. Remove them, or "
            "decode by bytes, as vocabdump does.",
            ids,
            [token.file for token in tokens],
        )


def byte_token_is_special(model: Model) -> Iterator[Finding]:
    vocab = model.vocab
    special = [vocab[id] for id, token in model.facts.added.items() if token.special]
    ids = [
        token.id
        for token in special
        if token.kind == "byte" or (vocab.spelling == "byte-level" and len(token.bytes) == 1)
    ]
    if ids:
        yield finding(
            "warning",
            f"The byte tokens {model.names(ids)} are special. Text is spelled with them, so "
            "skip_special_tokens=True deletes characters. Set special to false for them.",
            ids,
            [model.facts.added[id].file for id in ids],
        )


def extra_tokens_as_list(model: Model) -> Iterator[Finding]:
    if model.lists_extra_tokens:
        yield finding(
            "note",
            "extra_special_tokens is a list, as transformers 5 saves it. transformers 4 cannot "
            "load that. To serve both, name the list additional_special_tokens.",
            [],
            [TOKENIZER_CONFIG],
        )
