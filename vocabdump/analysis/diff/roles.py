"""Compare what surrounds the splitting: added ids, limits, roles, the template and the rows."""

import os
from collections.abc import Callable
from typing import Literal

from vocabdump import weights
from vocabdump.analysis.diff.findings import Sides, named, need
from vocabdump.encoders.choose import added_around
from vocabdump.notes import plural
from vocabdump.text.display import quote
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import Pipeline


def added(side: Literal["before", "after"], a: Vocab, b: Vocab) -> Sides:
    """Compare what `add_special_tokens=True` puts on one side of a text."""
    ours = added_around(a)
    theirs = added_around(b)
    need(ours, theirs)
    if getattr(ours, side) == getattr(theirs, side):
        return None
    return named(a, getattr(ours, side)), named(b, getattr(theirs, side))


def stored_limit(describe: Callable[[Pipeline], str | None], a: Vocab, b: Vocab) -> Sides:
    """Compare the stored truncation or padding. Only a tokenizer.json can have them."""
    ours = describe(a.rules.pipeline) if a.rules.pipeline else None
    theirs = describe(b.rules.pipeline) if b.rules.pipeline else None
    return None if ours == theirs else (ours or "none", theirs or "none")


def _role_id(vocab: Vocab, name: str) -> int | None:
    """Return the tokenizer's id for a role, or else the one that the model's configs agree on."""
    id = vocab.facts.role_id(name)
    in_configs = {entry.id for entry in vocab.facts.config_ids if entry.name == f"{name}_token_id"}
    return in_configs.pop() if id is None and len(in_configs) == 1 else id


def role(name: str, a: Vocab, b: Vocab) -> Sides:
    ours = _role_id(a, name)
    theirs = _role_id(b, name)
    need(ours, theirs)
    assert ours is not None and theirs is not None
    return None if ours == theirs else (named(a, [ours]), named(b, [theirs]))


def stop_ids(a: Vocab, b: Vocab) -> Sides:
    """Compare the stop ids. One at which llama.cpp stops by its name need not be stated."""
    ours = next(iter(a.facts.stop_sets().values()), None)
    theirs = next(iter(b.facts.stop_sets().values()), None)
    need(ours, theirs)
    assert ours is not None and theirs is not None
    b_stops_at_ours = set(ours) <= {*theirs, *b.rules.stops_by_name}
    a_stops_at_theirs = set(theirs) <= {*ours, *a.rules.stops_by_name}
    if b_stops_at_ours and a_stops_at_theirs:
        return None
    return named(a, ours), named(b, theirs)


def chat_template(a: Vocab, b: Vocab) -> Sides:
    """Compare the chat templates as text."""
    ours = _templates(a)
    theirs = _templates(b)
    need(ours or None, theirs or None)
    for one, other in zip(ours, theirs, strict=False):
        if one != other:
            place = len(os.path.commonprefix([one, other]))  # noqa: RUF071
            return _excerpt(one, place), _excerpt(other, place)
    if len(ours) != len(theirs):
        return plural(len(ours), "template"), plural(len(theirs), "template")
    return None


def _templates(vocab: Vocab) -> list[str]:
    """List the templates: the default one, and then the others in sorted order."""
    texts = [template.text.replace("\r\n", "\n").strip() for template in vocab.facts.templates]
    return texts[:1] + sorted(texts[1:])


def _excerpt(template: str, place: int) -> str:
    line = template.count("\n", 0, place) + 1
    excerpt = quote(template[max(place - 15, 0) :], 45)
    return f"{len(template):,} characters; on line {line}: {excerpt}"


def embedding_rows(a: Vocab, b: Vocab) -> Sides:
    ours = weights.embedding_rows(a).rows
    theirs = weights.embedding_rows(b).rows
    need(ours, theirs)
    return None if ours == theirs else (f"{ours:,} rows", f"{theirs:,} rows")
