"""Checks on the markers and tags of the chat template."""

import re
import unicodedata
from collections.abc import Iterator

from vocabdump.analysis.special.findings import Facts, Finding, NotChecked, finding
from vocabdump.text.display import quote
from vocabdump.vocab.facts import Origin

# The tags that a model writes for a parser to read.
_PARSED_TAG = re.compile(
    r"think|thought|reasoning|tool[_▁ ]?call|function[_▁ ]?call|channel", re.IGNORECASE
)


def tag_is_special(facts: Facts) -> Iterator[Finding]:
    special = [token for token in facts.meta.added.values() if token.special]
    split_on = [token for token in special if token.content in facts.templates.splits_on]
    parsed = [
        token for token in special if _PARSED_TAG.search(token.content) and token not in split_on
    ]
    advice = (
        "Decode with skip_special_tokens=False or, if this is not deliberate, set special to false."
    )
    for tokens, what, files in (
        (split_on, "the tag on which the chat template splits", facts.templates.files),
        (parsed, "a tag that a reasoning or tool parser has to see", []),
    ):
        if ids := [token.id for token in tokens]:
            yield finding(
                "note",
                f"Skipping special tokens would remove {what}: {facts.names(ids)}. {advice}",
                ids,
                [*(token.file for token in tokens), *files],
            )


def double_bos(facts: Facts) -> Iterator[Finding]:
    templates = facts.need_template()
    if facts.around is None and facts.meta.adds_bos is None:
        raise NotChecked("no post-processor can be run, and no file sets add_bos_token")
    bos = facts.meta.role_id("bos")
    before = facts.around[0] if facts.around else []
    processed = (
        before if facts.meta.pipeline else [id for id in before if id == bos]
    )  # not an engine's default id
    by_setting = [bos] if facts.meta.adds_bos and bos is not None else []

    def is_written(id: int) -> bool:
        if templates.rendering is None or id not in facts.vocab:
            return id in facts.in_template
        return templates.rendering.answered.lstrip().startswith(facts.vocab[id].token)

    if ids := list(filter(is_written, processed or by_setting)):
        adder = "the tokenizer adds it" if processed else "add_bos_token asks for it"
        yield finding(
            "note",
            f"The chat template writes {facts.names(ids)}, and {adder} too, so a rendered chat "
            "can start with it twice. Encode rendered text with add_special_tokens=False, and "
            "keep it in the template.",
            ids,
            [*templates.files, facts.main_file],
        )


def marker_is_normal(facts: Facts) -> Iterator[Finding]:
    if not facts.meta.typed_pieces:
        raise NotChecked("only GGUF and SentencePiece files give each token a type")
    templates = facts.need_template()
    listed = {token.id for token in facts.meta.listings if token.origin is not Origin.ROLE}
    table, rows = facts.vocab.table, facts.vocab.row_by_key
    # `[i]` and `[name]` are subscripts in the template's own code.
    markers = [marker for marker in templates.markers if marker[0] == "<" or marker[2:].isupper()]
    used = [rows[marker] for marker in markers if marker in rows] + [
        rows[facts.vocab[id].token] for id in templates.role_ids
    ]
    if ids := sorted({table.ids[row] for row in used if table.kinds[row] == "normal"} - listed):
        yield finding(
            "error",
            f"The chat template uses {facts.names(ids)}, typed NORMAL, so a prompt's markers are "
            "split like plain text. Convert the model again, with each typed CONTROL or "
            "USER_DEFINED.",
            ids,
            [facts.main_file, *templates.files],
        )


def _skeleton(marker: str) -> str:
    """What is left of a marker when look-alike characters are made alike."""
    return re.sub("[▁ -]", "_", unicodedata.normalize("NFKC", marker)).translate(_BARS).casefold()


_BARS = str.maketrans("│∣ǀ¦", "||||")


def marker_lookalike(facts: Facts) -> Iterator[Finding]:
    templates = facts.need_template()
    contents = {token.content for token in facts.meta.added.values()}
    by_skeleton = {_skeleton(token.content): token for token in facts.meta.added.values()}
    spaced = re.findall(r"<[|｜][^<>\n]{1,80}>", templates.text)
    for marker in dict.fromkeys([*templates.markers, *spaced]):
        is_subscript = marker[0] == "[" and marker.islower()
        if (
            marker not in contents
            and not is_subscript
            and (token := by_skeleton.get(_skeleton(marker)))
        ):
            yield finding(
                "warning",
                f"The chat template has {quote(marker)}, which is no added token and will be "
                f"split, but looks like {facts.name(token.id)}. Copy the token's exact characters "
                "into the template.",
                [token.id],
                [*templates.files, token.file],
            )
