"""Checks on whether the tokenizer's files agree with each other, and with what tokenizers will do."""

import os
import re
from collections.abc import Iterator

from vocabdump.analysis.special.findings import Facts, Finding, NotChecked, finding
from vocabdump.sources.names import TOKENIZER_CONFIG, TOKENIZER_JSON
from vocabdump.text.display import quote
from vocabdump.text.spelling import ALPHABET_CLASS
from vocabdump.vocab.facts import AddedToken, Origin

_IN_ALPHABET = re.compile(f"[{ALPHABET_CLASS}]+")


def sidecar_left_out(facts: Facts) -> Iterator[Finding]:
    for left in facts.meta.left_out:
        name = os.path.basename(left.file)
        # A SentencePiece model may be numbered apart from its tokenizer.json by design, as XLM-R's is.
        by_design = facts.meta.typed_pieces and left.id is not None
        advice = (
            ""
            if left.id is None
            else f" Take all files from one model, or read {TOKENIZER_JSON} itself."
        )
        yield finding(
            "warning" if by_design else "error",
            f"{name} was left out: {left.reason}.{advice}",
            [] if left.id is None else [left.id],
            [name, facts.main_file] if left.id is not None else [name],
        )


def files_disagree(facts: Facts) -> Iterator[Finding]:
    listings = facts.meta.listings + facts.meta.superseded
    if len({token.file for token in listings}) < 2:
        raise NotChecked("fewer than two files list added tokens")
    by_content: dict[str, list[AddedToken]] = {}
    for token in sorted(listings, key=lambda token: token.origin):
        by_content.setdefault(token.content, []).append(token)
    disputes: dict[tuple[str, str, str], list[tuple[AddedToken, AddedToken]]] = {}
    for first, *others in by_content.values():
        for other in others:
            if other.file == first.file:
                continue
            if other.id != first.id:
                disputes.setdefault(("id", first.file, other.file), []).append((first, other))
            elif None not in (first.special, other.special) and first.special != other.special:
                disputes.setdefault(("special", first.file, other.file), []).append((first, other))
    for (field, file, other_file), pairs in disputes.items():
        first, other = pairs[0]
        values = [str(getattr(token, field)).lower() for token in pairs[0]]
        more = f" ({len(pairs) - 1:,} more tokens differ so)" if len(pairs) > 1 else ""
        # A piece's type is not the special flag, and often differs from it on purpose.
        harmless = field == "special" and Origin.PIECE_TYPE in (first.origin, other.origin)
        yield finding(
            "note" if harmless else "warning" if other in facts.meta.superseded else "error",
            f"{quote(first.content)} has {field} {values[0]} in {file}, but {values[1]} in "
            f"{other_file}{more}. Loaders differ in which they follow; make the files agree.",
            [token.id for pair in pairs for token in pair],
            [file, other_file],
        )


def id_gaps(facts: Facts) -> Iterator[Finding]:
    if gaps := facts.vocab.table.gaps():
        spans = [str(first) if first == last else f"{first}-{last}" for first, last in gaps[:5]]
        yield finding(
            "warning",
            f"No token has the ids {', '.join(spans)}{' and more' if len(gaps) > 5 else ''}. "
            "Converters close such gaps, which shifts the ids after them. Fill them with reserved "
            "tokens.",
            [id for gap in gaps for id in gap],
            [facts.main_file],
        )


def id_renumbered(facts: Facts) -> Iterator[Finding]:
    if facts.meta.pipeline is None:
        raise NotChecked(f"there is no {TOKENIZER_JSON}")
    if changed := facts.meta.renumbered():
        id, actual = next(iter(changed.items()))
        more = f", and likewise {len(changed) - 1:,} more" if len(changed) > 1 else ""
        yield finding(
            "warning",
            f"tokenizers ignores the stated ids of added tokens: it would "
            f"{'drop' if actual is None else f'give the id {actual} to'} {facts.name(id)}{more}. "
            "List them once each, in id order, with no gaps after the model's own vocabulary.",
            changed,
            [facts.meta.added[id].file for id in changed],
        )


def role_without_token(facts: Facts) -> Iterator[Finding]:
    missing = {role.content: role for role in reversed(facts.meta.roles) if role.id is None}
    if missing:
        role = next(reversed(missing.values()))
        named = "a special token" if role.name == "listed" else f"the {role.name} token"
        more = f" (and {len(missing) - 1:,} more)" if len(missing) > 1 else ""
        yield finding(
            "warning",
            f"{role.file} names {quote(role.content)} as {named}{more}, but no file gives it an "
            "id, so transformers would append a new token. Correct the spelling, or add the token.",
            [],
            [role.file for role in missing.values()],
        )


def class_contradicts_file(facts: Facts) -> Iterator[Finding]:
    name = facts.meta.tokenizer_class
    if name is None:
        raise NotChecked(f"no {TOKENIZER_CONFIG} gives tokenizer_class")
    if re.fullmatch("(Code)?LlamaTokenizer(Fast)?", name) and facts.meta.byte_level_decoder:
        yield finding(
            "warning",
            f"tokenizer_class is {name}, a metaspace class, but the vocabulary is byte-level. "
            "Some versions of transformers 5 then drop spaces or show Ġ. Set it to "
            "PreTrainedTokenizerFast.",
            [],
            [TOKENIZER_CONFIG, facts.main_file],
        )


def added_token_misdecodes(facts: Facts) -> Iterator[Finding]:
    if not facts.meta.byte_level_decoder:
        return
    tokens = [
        t
        for t in facts.meta.added.values()
        if not t.content.isascii() and _IN_ALPHABET.fullmatch(t.content)
    ]
    if ids := [token.id for token in tokens]:
        yield finding(
            "warning",
            f"The ByteLevel decoder of tokenizers 0.x reads the added {facts.names(ids)} as "
            "byte-level keys, so they do not decode to the text that they match. Remove them, or "
            "decode by bytes, as vocabdump does.",
            ids,
            [token.file for token in tokens],
        )
