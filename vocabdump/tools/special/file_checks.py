"""Checks that the tokenizer loads, and that its files and the libraries agree."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from itertools import chain
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from vocabdump.errors import BrokenTokenizerError, NoEncoderError
from vocabdump.limits import TRANSFORMERS_MEMORY, TRANSFORMERS_SECONDS
from vocabdump.notes import Level, plural
from vocabdump.readers.sidecars.classes import find_class
from vocabdump.sources.names import MODEL_CONFIG, TOKENIZER_CONFIG, TOKENIZER_JSON
from vocabdump.text.display import printable, quote, spelled_out
from vocabdump.tokenizer.rules import rules
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.rules.by_class import class_around, work_in_code
from vocabdump.tokenizer.run import encoder_for, special_byte_ids
from vocabdump.tokenizer.templates.render import Child, Stopped
from vocabdump.tools.special.findings import (
    Finding,
    NotChecked,
    error_in,
    finding,
    note_in,
    warning_in,
)
from vocabdump.tools.special.model import Model
from vocabdump.tools.trials import PROBE, misdecoded_ids, token_texts
from vocabdump.vocab import named
from vocabdump.vocab.facts import MAIN_ROLES, AddedToken, Origin, Pipeline

_ROLES_BY_SIDE = {"before": ("bos", "cls"), "after": ("eos", "sep")}

_TOKEN_TEXTS = 2000  # about this many tokens are encoded too, from all over the vocabulary
_LONGEST_EXAMPLE = 80  # characters


def tokenizer_does_not_load(model: Model) -> Iterator[Finding]:
    if not isinstance(model.failure, BrokenTokenizerError):
        model.need_encoder()
        return
    file = os.path.basename(model.failure.subject)
    advice = "Correct the file, or take it from the original model again."
    if rules_of(model.vocab).algorithm == "merges":
        advice += " If you removed tokens, remove the merges that use them too."
    yield error_in([file], f"The tokenizer cannot be used: {model.failure.problem}. {advice}")


def post_processor_mismatch(model: Model) -> Iterator[Finding]:
    pipeline = model.facts.pipeline
    if pipeline is None:  # only a tokenizer.json has a post-processor
        return
    stated = dict(_stated_tokens(pipeline))
    if model.around is None and not stated:
        raise NotChecked("the post-processor cannot be run")
    file = os.path.basename(pipeline.file)
    sides = model.around._asdict() if model.around else {}
    wrong = set()
    for id in dict.fromkeys([*chain(*sides.values()), *stated]):
        is_token = (
            id in model.vocab and stated.get(id, model.vocab[id].token) == model.vocab[id].token
        )
        if not is_token:
            wrong.add(id)
            yield _stale_id(model, id, stated.get(id), file)
    for side, ids in sides.items():
        if ids and wrong.isdisjoint(ids):
            yield from _check_roles(model, side, ids, file)


def _stated_tokens(pipeline: Pipeline) -> Iterator[tuple[int, str]]:
    """List the ids that the post-processor gives together with their text."""
    for step in pipeline.steps("post_processor"):
        with suppress(msgspec.ValidationError):  # tokenizers then refuses the file
            parsed = msgspec.convert(step, _PostProcessor)
            for entry in parsed.special_tokens.values():
                yield from zip(entry.ids, entry.tokens, strict=False)
            for text, id in filter(None, [parsed.cls, parsed.sep]):
                yield id, text


class _TemplateToken(Struct):
    ids: list[int]
    tokens: list[str]


class _PostProcessor(Struct):
    special_tokens: dict[str, _TemplateToken] = {}  # in TemplateProcessing
    cls: tuple[str, int] | None = None  # in BertProcessing and RobertaProcessing
    sep: tuple[str, int] | None = None


def _stale_id(model: Model, id: int, text: str | None, file: str) -> Finding:
    added = f"id {id}" if text is None else f"id {id} for {quote(text)}"
    actual = (
        f"that id is {quote(model.vocab[id].token)}"
        if id in model.vocab
        else "no token has that id"
    )
    right = None if text is None else model.vocab.id_of_key(text)
    cure = "Correct it." if right is None else f"Change it to {right}."
    ids = [id] if right is None else [id, right]
    return error_in([file], f"The post-processor adds {added}, but {actual}. {cure}", ids)


def _check_roles(model: Model, side: str, ids: list[int], file: str) -> Iterator[Finding]:
    """Check that what is added on one side of a text is the token that a role names for it."""
    roles = [role for role in model.facts.roles if role.id is not None]
    expected = [role for role in roles if role.name in _ROLES_BY_SIDE[side]]
    # Language codes and the like are added by design, and are listed as special tokens.
    accepted = {role.id for role in roles if role in expected or role.name not in MAIN_ROLES}
    if not expected or not accepted.isdisjoint(ids):
        return
    role = expected[0]
    assert role.id is not None
    yield finding(
        "warning" if all(model.vocab[id].added for id in ids) else "error",
        [file, role.file],
        f"The post-processor adds {model.names(ids)} {side} every text, but the tokenizer's "
        f"{role.name} is {model.name(role.id)}. Make them agree.",
        [*ids, role.id],
    )


def stored_truncation(model: Model) -> Iterator[Finding]:
    pipeline = model.facts.pipeline
    if pipeline and (stored := rules.stored_truncation(pipeline)):
        yield _stored_limit(pipeline, "truncation", stored)


def stored_padding(model: Model) -> Iterator[Finding]:
    pipeline = model.facts.pipeline
    if pipeline and (stored := rules.stored_padding(pipeline)):
        yield _stored_limit(pipeline, "padding", stored)


def _stored_limit(pipeline: Pipeline, setting: str, description: str) -> Finding:
    file = os.path.basename(pipeline.file)
    return warning_in(
        [file],
        f"{file} stores {description}. save_pretrained leaves this behind after one call with "
        f"{setting}, and tokenizers then applies it to every text for whoever loads that file "
        f'directly. Unless it is intended, set "{setting}" to null.',
    )


def no_pre_tokenizer(model: Model) -> Iterator[Finding]:
    if rules_of(model.vocab).lacks_pre:
        yield warning_in(
            [model.main_file],
            'tokenizer.ggml.pre is missing or "default", so llama.cpp splits text with its '
            "fallback, which is rarely how the model was trained. Convert the model again with a "
            "current converter.",
        )


def sidecar_left_out(model: Model) -> Iterator[Finding]:
    for left in model.facts.left_out:
        name = os.path.basename(left.file)
        message = f"{name} was not used: {left.reason}."
        if left.id is None:
            yield error_in([name], message)
            continue
        yield error_in(
            [name, model.main_file],
            f"{message} Take all files from one model, or read {TOKENIZER_JSON} itself.",
            [left.id],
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
            _level_of(model, dispute, pairs),
            [dispute.file, dispute.other_file],
            f"{quote(first.content)} has {dispute.setting} {ours} in {dispute.file}, but {theirs} "
            f"in {dispute.other_file}.{more} Not all loaders follow the same file. Make the files "
            "agree.",
            [token.id for pair in pairs for token in pair],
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


def _level_of(model: Model, dispute: _Dispute, pairs: list[tuple[AddedToken, AddedToken]]) -> Level:
    first, other = pairs[0]
    # A piece's type is not the special flag, and often differs from it on purpose.
    if dispute.setting == "special" and Origin.PIECE_TYPE in (first.origin, other.origin):
        return "note"
    # transformers skips a token that a role names, whichever flag it has.
    named = {role.id for role in model.facts.roles}
    if dispute.setting == "special" and all(token.id in named for token, _ in pairs):
        return "note"
    return "warning" if other in model.facts.superseded else "error"


def id_gaps(model: Model) -> Iterator[Finding]:
    if gaps := model.vocab.table.gaps():
        spans = [str(first) if first == last else f"{first}-{last}" for first, last in gaps[:5]]
        more = " and more" if len(gaps) > 5 else ""
        yield warning_in(
            [model.main_file],
            f"No token has the ids {', '.join(spans)}{more}. Converters close such gaps, which "
            "shifts the ids after them. Fill them with reserved tokens.",
            [id for gap in gaps for id in gap],
        )


def id_renumbered(model: Model) -> Iterator[Finding]:
    if changed := rules_of(model.vocab).renumbered:
        id, actual = next(iter(changed.items()))
        action = "drop" if actual is None else f"give the id {actual} to"
        yield warning_in(
            [model.facts.added[id].file for id in changed],
            f"tokenizers ignores the ids that the files state for added tokens. It would {action} "
            f"{model.name(id)}. This affects {plural(len(changed), 'token')}. List each once, in "
            "id order, with no gaps after the model's own vocabulary.",
            changed,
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
        yield warning_in(files, f"{fact}. transformers appends it. {cure}")
        return
    work = work_in_code(model.facts)
    if work and model.facts.pipeline is None:
        yield note_in(files, f"{fact}. That may be no fault: {work}.")
        return
    advice = "Correct the spelling, or add the token."
    yield warning_in(files, f"{fact}, so transformers would append a new token. {advice}")


def added_token_misdecodes(model: Model) -> Iterator[Finding]:
    try:
        ids = misdecoded_ids(model.vocab)
    except NoEncoderError as error:
        raise NotChecked(f"the decoder cannot be run ({error.problem})", is_stopped=True) from None
    if ids:
        yield warning_in(
            [model.facts.added[id].file for id in ids],
            f"The decoder of tokenizers 0.x reads the added {model.names(ids)} as keys of the "
            "model, so they do not decode to the text that they match. Remove them, or decode by "
            "bytes, as vocabdump does.",
            ids,
        )


def byte_token_is_special(model: Model) -> Iterator[Finding]:
    if ids := special_byte_ids(model.vocab):
        yield warning_in(
            [model.facts.added[id].file for id in ids],
            f"The byte tokens {model.names(ids)} are special. Text is spelled with them, so "
            "skip_special_tokens=True deletes characters. Set special to false for them.",
            ids,
        )


def extra_tokens_as_list(model: Model) -> Iterator[Finding]:
    if model.lists_extra_tokens:
        yield note_in(
            [TOKENIZER_CONFIG],
            "extra_special_tokens is a list, as transformers 5 saves it. transformers 4 cannot "
            "load that. To serve both, name the list additional_special_tokens.",
        )


def class_contradicts_file(model: Model) -> Iterator[Finding]:
    """Check the file against the tokenizer that the installed transformers loads.

    Most classes take only the vocabulary and the merges from tokenizer.json, and use their own
    normalizer, split and model. Which class is loaded changes between versions, so it is run.
    """
    pipeline = model.facts.pipeline
    if pipeline is None or os.path.basename(pipeline.file) != TOKENIZER_JSON:
        return
    names = list(map(os.path.basename, model.vocab.files))
    configs = [name for name in (TOKENIZER_CONFIG, MODEL_CONFIG) if name in names]
    if not configs:
        raise NotChecked(f"there is no {TOKENIZER_CONFIG}")
    model.need_encoder()
    if find_spec("transformers") is None:
        raise NotChecked("it needs transformers; run `pip install transformers`")

    texts = _texts(model)
    loaded = _run_transformers(model, os.path.abspath(os.path.dirname(pipeline.file)), texts)
    library = f"transformers {loaded['version']}"
    model.notes.append(f"the file was compared with {loaded['name']} of {library}")
    # The numbers that tokenizers gives to added tokens have a check of their own.
    renumbered = rules_of(model.vocab).renumbered
    by_file = encoder_for(model.vocab).encode_all(texts)
    different = [
        (text, ours, theirs)
        for text, ours, theirs in zip(texts, by_file, loaded["ids"], strict=True)
        if [renumbered.get(id, id) for id in ours] != theirs
    ]
    if different:
        text, ours, theirs = min(different, key=lambda each: len(each[0]))
        if len(text) <= _LONGEST_EXAMPLE and all(id in model.vocab for id in theirs):
            by_class = named(model.vocab, theirs)
            example = f"For {spelled_out(text)}, the file gives {named(model.vocab, ours)}"
        else:
            by_class = model.names(theirs)
            example = f"For one of them, the file gives {model.names(ours)}"
        yield warning_in(
            [*configs, TOKENIZER_JSON],
            f"{library} loads this tokenizer as {loaded['name']}, which gives other ids than the "
            f"file for {len(different):,} of {len(texts):,} texts. {example}, and the class gives "
            f"{by_class or 'nothing'}. {_cure(model)}",
        )


def _texts(model: Model) -> list[str]:
    of_tokens = list(token_texts(model.vocab))
    chats = [chat.text for chat in model.chats.each()] if model.chats else []
    if model.own_chat:
        chats.append(model.own_chat.text)
    return [*PROBE, *chats, *of_tokens[:: len(of_tokens) // _TOKEN_TEXTS + 1]]


def _run_transformers(model: Model, folder: str, texts: list[str]) -> dict[str, Any]:
    try:
        with Child(TRANSFORMERS_SECONDS, TRANSFORMERS_MEMORY) as child:
            child.send(json.dumps({"folder": folder, "texts": texts}).encode())
            loaded: dict[str, Any] = child.receive()
    except Stopped as reason:
        raise NotChecked(f"transformers cannot be run ({reason})", is_stopped=True) from None
    if "error" not in loaded:
        return loaded
    library = f"transformers {loaded.get('version', '')}".strip()
    if "trust_remote_code" in loaded["error"]:
        raise NotChecked(f"{library} would need the model's own code, which is never run")
    if library.startswith("transformers 4") and model.lists_extra_tokens:
        raise NotChecked(f"{library} cannot load a list in extra_special_tokens; upgrade it")
    raise NotChecked(
        f"{library} cannot load the tokenizer ({printable(loaded['error'][:200])})",
        is_stopped=not loaded["lacks_package"],
    )


def _cure(model: Model) -> str:
    if model.facts.tokenizer_class in ("PreTrainedTokenizerFast", "TokenizersBackend"):
        return (
            f"The model_type in {MODEL_CONFIG} chooses that class. To keep the file's rules, load "
            "it with PreTrainedTokenizerFast itself."
        )
    cure = f"set tokenizer_class in {TOKENIZER_CONFIG} to PreTrainedTokenizerFast"
    known = find_class(model.facts)
    by_class = chain(*class_around(model.vocab, known)) if known else ()
    lost = [id for id in by_class if id not in chain(*(model.around or ()))]
    if not lost:
        return f"To keep the file's rules, {cure}."
    return (
        f"To keep the file's rules, first make its post-processor add {model.names(lost)}, and "
        f"then {cure}. In transformers 4, the present class adds that BOS or EOS itself, and "
        "PreTrainedTokenizerFast does not."
    )
