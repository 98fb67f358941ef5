"""Which token ends an assistant's turn, and does generation stop at it?"""

from collections.abc import Iterator
from typing import NamedTuple

from vocabdump.analysis.special.findings import Facts, Finding, NotChecked, finding
from vocabdump.analysis.special.rendering import ANSWER, FOLLOW_UP, QUESTION
from vocabdump.sources.names import GENERATION_CONFIG


class TurnEnd(NamedTuple):
    id: int
    opens_next: bool  # it is no end marker, but the start of the user's turn


def find_turn_end(facts: Facts) -> TurnEnd:
    """The first added token after the assistant's text. A chat's last turn may end otherwise, and then that counts."""
    templates = facts.need_template()
    if templates.rendering is None:
        raise NotChecked(templates.failure)
    ids = {token.content: token.id for token in facts.meta.added.values() if token.content.strip()}
    ids |= {facts.vocab[id].token: id for id in facts.stops_by_name}

    def first_between(text: str, start: str, end: str) -> int | None:
        gap = text.rpartition(start)[2].partition(end)[0]
        found = [
            (gap.index(content), -len(content), id) for content, id in ids.items() if content in gap
        ]
        return min(found)[2] if found else None

    answered, continued = templates.rendering
    at_end, in_chat = (
        first_between(answered, ANSWER, FOLLOW_UP),
        first_between(continued, ANSWER, FOLLOW_UP),
    )
    after_question = first_between(continued, QUESTION, ANSWER)
    # Some templates always end with the prompt for one more answer.
    if at_end is not None and (at_end != after_question or in_chat in (None, at_end)):
        return TurnEnd(at_end, opens_next=False)
    if in_chat is None:
        raise NotChecked("in a rendered chat, no added token follows the assistant's text")
    return TurnEnd(in_chat, opens_next=in_chat != after_question)


def turn_end_not_a_stop_token(facts: Facts) -> Iterator[Finding]:
    end = find_turn_end(facts)
    file, stops = facts.stop_or_eos()
    if end.id in (*stops, *facts.stops_by_name):
        return
    if end.opens_next and file != GENERATION_CONFIG and not facts.stops_by_name:
        raise NotChecked(
            f"a turn ends where {facts.name(end.id)} starts the next one, and only a "
            f"{GENERATION_CONFIG} would say whether generation stops there"
        )
    where = (
        f"{file} stops only at"
        if facts.stop_sets
        else "no config gives stop ids, and the tokenizer's eos is"
    )
    cure = (
        "Set eot_token_id or eos_token_id to"
        if facts.stops_by_name
        else f"In {GENERATION_CONFIG}, let eos_token_id hold"
    )
    yield finding(
        "warning",
        f"The chat template ends an assistant's turn with {facts.name(end.id)}, but {where} "
        f"{facts.names(stops)}, so a chat model does not stop at the end of its answer. {cure} "
        f"{end.id}. A base model needs no change.",
        [end.id, *stops],
        [facts.templates.files[0], file],
    )
