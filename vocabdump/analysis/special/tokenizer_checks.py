"""Checks on the tokenizer itself: that it loads, and what it does to every text."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import msgspec
from msgspec import Struct

from vocabdump.analysis.special.findings import Finding, NotChecked, finding
from vocabdump.analysis.special.model import Model
from vocabdump.errors import BrokenTokenizerError
from vocabdump.text.display import quote
from vocabdump.vocab.facts import MAIN_ROLES, Pipeline

_ROLES_BY_SIDE = {"before": ("bos", "cls"), "after": ("eos", "sep")}


def tokenizer_does_not_load(model: Model) -> Iterator[Finding]:
    if not isinstance(model.failure, BrokenTokenizerError):
        model.need_encoder()
        return
    file = os.path.basename(model.failure.subject)
    advice = "Correct the file, or take it from the original model again."
    if model.vocab.rules.algorithm == "merges":
        advice += " If you removed tokens, remove the merges that use them too."
    yield finding(
        "error",
        f"The tokenizer cannot be used: {model.failure.problem}. {advice}",
        [],
        [file],
    )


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
    return finding("error", f"The post-processor adds {added}, but {actual}. {cure}", ids, [file])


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
        f"The post-processor adds {model.names(ids)} {side} every text, but the tokenizer's "
        f"{role.name} is {model.name(role.id)}. Make them agree.",
        [*ids, role.id],
        [file, role.file],
    )


def stored_truncation(model: Model) -> Iterator[Finding]:
    pipeline = model.facts.pipeline
    if pipeline and (stored := pipeline.truncation()):
        yield _stored_limit(pipeline, "truncation", stored)


def stored_padding(model: Model) -> Iterator[Finding]:
    pipeline = model.facts.pipeline
    if pipeline and (stored := pipeline.padding()):
        yield _stored_limit(pipeline, "padding", stored)


def _stored_limit(pipeline: Pipeline, setting: str, description: str) -> Finding:
    file = os.path.basename(pipeline.file)
    return finding(
        "warning",
        f"{file} stores {description}. save_pretrained leaves this behind after one call with "
        f"{setting}, and tokenizers then applies it to every text for whoever loads that file "
        f'directly. Unless it is intended, set "{setting}" to null.',
        [],
        [file],
    )


def no_pre_tokenizer(model: Model) -> Iterator[Finding]:
    if model.vocab.rules.lacks_pre:
        yield finding(
            "warning",
            'tokenizer.ggml.pre is missing or "default", so llama.cpp splits text with its '
            "fallback, which is rarely how the model was trained. Convert the model again with a "
            "current converter.",
            [],
            [model.main_file],
        )
