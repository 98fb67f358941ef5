"""Checks on the tags and the BOS of the chat template."""

import re
from collections.abc import Iterator

from vocabdump.analysis.special.findings import Finding, NotChecked, finding
from vocabdump.analysis.special.model import Model
from vocabdump.vocab.facts import AddedToken

# The tags that a model writes for a parser to read.
_PARSED_TAG = re.compile(
    r"think|thought|reasoning|tool[_▁ ]?call|function[_▁ ]?call|channel", re.IGNORECASE
)


def tag_is_special(model: Model) -> Iterator[Finding]:
    special = [token for token in model.facts.added.values() if token.special]
    split_on = [token for token in special if token.content in model.templates.splits_on]
    parsed = [
        token for token in special if _PARSED_TAG.search(token.content) and token not in split_on
    ]
    if split_on:
        yield _skipped_tag(
            model, split_on, "the tag at which the chat template splits text", model.templates.files
        )
    if parsed:
        yield _skipped_tag(model, parsed, "a tag that a reasoning or tool parser must see", [])


def _skipped_tag(model: Model, tokens: list[AddedToken], what: str, files: list[str]) -> Finding:
    ids = [token.id for token in tokens]
    return finding(
        "note",
        f"Skipping special tokens would remove {what}: {model.names(ids)}. Decode with "
        "skip_special_tokens=False or, if this is not intended, set special to false.",
        ids,
        [*(token.file for token in tokens), *files],
    )


def double_bos(model: Model) -> Iterator[Finding]:
    templates = model.need_template()
    if model.around is None and model.facts.adds_bos is None:
        raise NotChecked("no post-processor can be run, and no file sets add_bos_token")
    bos = model.facts.role_id("bos")
    added = model.around.before if model.around else []
    if not model.facts.pipeline:  # leave out an id that is only the engine's default
        added = [id for id in added if id == bos]
    adder = "the tokenizer adds it too"
    if not added and model.facts.adds_bos and bos is not None:
        added = [bos]
        adder = "add_bos_token can make transformers 4 add it too"
    if ids := [id for id in added if _starts_the_chat(model, id)]:
        yield finding(
            "note",
            f"The chat template writes {model.names(ids)}, and {adder}, so a rendered chat can "
            "start with it twice. Keep it in the template, and encode the rendered text with "
            "add_special_tokens=False.",
            ids,
            [*templates.files, model.main_file],
        )


def _starts_the_chat(model: Model, id: int) -> bool:
    rendering = model.templates.rendering
    if rendering is None or id not in model.vocab:
        return id in model.templates.used_ids(model.facts)
    return rendering.answered.lstrip().startswith(model.vocab[id].token)
