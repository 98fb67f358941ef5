"""Compare what stands round a text: added ids, roles, stop ids and the chat template."""

from itertools import zip_longest

from vocabdump.analysis.diff.findings import NotCompared, Sides, named, need
from vocabdump.encoders.choose import added_around
from vocabdump.text.display import quote
from vocabdump.vocab import Vocab


def added(side: int, a: Vocab, b: Vocab) -> Sides:
    """What `add_special_tokens=True` puts before a text (side 0) or after it (side 1)."""
    ours, theirs = added_around(a), added_around(b)
    need(ours, theirs)
    return (
        (named(a, ours[side]), named(b, theirs[side]))
        if ours and theirs and ours[side] != theirs[side]
        else None
    )


def _role_id(vocab: Vocab, name: str) -> int | None:
    """The tokenizer's, or else the model's."""
    id = vocab.facts.role_id(name)
    in_config = [
        entry.id
        for entry in vocab.facts.config_ids
        if entry.key.rpartition(".")[2] == f"{name}_token_id"
    ]
    return in_config[0] if id is None and len(set(in_config)) == 1 else id


def role(name: str, a: Vocab, b: Vocab) -> Sides:
    ours, theirs = _role_id(a, name), _role_id(b, name)
    need(ours, theirs)
    return (named(a, [ours or 0]), named(b, [theirs or 0])) if ours != theirs else None


def stop_ids(a: Vocab, b: Vocab) -> Sides:
    """An id that one side states is no difference if llama.cpp stops at it by name on the other."""
    if a.facts.other_numbering or b.facts.other_numbering:
        raise NotCompared("the ids of one side are not the model's")
    ours, theirs = (next(iter(vocab.facts.stop_sets().values()), None) for vocab in (a, b))
    need(ours, theirs)
    assert ours and theirs
    if {*ours} <= {*theirs, *b.rules.stops_by_name} and {*theirs} <= {
        *ours,
        *a.rules.stops_by_name,
    }:
        return None
    return named(a, ours), named(b, theirs)


def chat_template(a: Vocab, b: Vocab) -> Sides:
    """They are compared as text, the default one first."""
    ours, theirs = (
        [text.replace("\r\n", "\n").strip() for _, text in vocab.facts.templates]
        for vocab in (a, b)
    )
    need(ours or None, theirs or None)
    for one, other in zip(
        [ours[0], *sorted(ours[1:])], [theirs[0], *sorted(theirs[1:])], strict=False
    ):
        if one != other:
            place = next(
                place for place, pair in enumerate(zip_longest(one, other)) if pair[0] != pair[1]
            )
            return _excerpt(one, place), _excerpt(other, place)
    return (
        (f"{len(ours)} templates", f"{len(theirs)} templates") if len(ours) != len(theirs) else None
    )


def _excerpt(template: str, place: int) -> str:
    line = template.count("\n", 0, place) + 1
    return (
        f"{len(template):,} characters; on line {line}: {quote(template[max(place - 15, 0) :], 45)}"
    )
