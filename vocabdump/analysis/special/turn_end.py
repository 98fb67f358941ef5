"""Find the token that ends an assistant's turn, and check that generation stops at it."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from vocabdump.analysis.special.chat import EncodedChat
from vocabdump.analysis.special.findings import Finding, finding
from vocabdump.analysis.special.model import Model
from vocabdump.analysis.templates import ANSWER, FOLLOW_UP, QUESTION
from vocabdump.sources.names import GENERATION_CONFIG
from vocabdump.text.display import quote


class TurnEnd(NamedTuple):
    chat: EncodedChat  # the one that shows it best
    place: int  # in the ids of that chat
    opens_user_turn: bool  # no token closes the turn, so it ends where the next one starts

    @property
    def id(self) -> int:
        return self.chat.ids[self.place]


def find_turn_end(model: Model) -> TurnEnd | None:
    """Find the token at which generation stops after the answer, or should. None: there is none."""
    answered, continued, *_ = model.need_chats()
    openers = assistant_openers(model, answered, continued)
    at_end = _before_any(openers, _markers(model, answered, ANSWER, None))
    in_chat = _before_any(openers, _markers(model, continued, ANSWER, FOLLOW_UP))

    # The last turn may end with a token of its own. But if it first has the marker of every other
    # turn, then the model cannot know that the chat is over, and what follows does not count.
    closers = [id for id in at_end if id in in_chat]
    if at_end and next(iter(at_end)) not in in_chat:
        closers = list(at_end)
    for id in closers:
        if id in model.stopping_ids:
            return TurnEnd(answered, at_end[id], opens_user_turn=False)
    stops = [id for id in in_chat if id in model.stopping_ids]
    if closers and not stops:
        return TurnEnd(answered, at_end[closers[-1]], opens_user_turn=False)
    if not in_chat:
        return None
    id = (stops or list(in_chat))[0]
    also_ends_question = id in _markers(model, continued, QUESTION, ANSWER)
    return TurnEnd(continued, in_chat[id], opens_user_turn=not also_ends_question)


def _markers(
    model: Model, chat: EncodedChat, first: str | None, second: str | None
) -> dict[int, int]:
    return markers_in(model, chat, chat.span_between(first, second))


def markers_in(model: Model, chat: EncodedChat, span: range) -> dict[int, int]:
    """Map the added and stop tokens in a part of a chat to their first place, in their order."""
    places: dict[int, int] = {}
    for index in span:
        id = chat.ids[index]
        token = model.vocab[id]
        # The unknown token is an added one, but stands for ordinary text.
        is_marker = token.added and bool(token.bytes.strip()) and id != model.vocab.rules.unknown
        if is_marker or id in model.stopping_ids:
            places.setdefault(id, index)
    return places


def _before_any(openers: set[int], markers: dict[int, int]) -> dict[int, int]:
    return dict(takewhile(lambda marker: marker[0] not in openers, markers.items()))


def assistant_openers(model: Model, answered: EncodedChat, continued: EncodedChat) -> set[int]:
    """Find the tokens that open an assistant's turn. Stopping at one of them is no cure."""
    before_answer = list(_markers(model, continued, QUESTION, ANSWER))
    at_end = list(_markers(model, answered, ANSWER, None))
    in_chat = _markers(model, continued, ANSWER, FOLLOW_UP)
    # Some templates always end with the prompt for one more answer.
    if at_end and at_end[0] not in in_chat and before_answer[-len(at_end) :] == at_end:
        return set(at_end) - model.stopping_ids
    # A token that starts the whole chat and comes again before the answer opens every turn,
    # unless the chat also ends with it.
    visible = [id for id in answered.ids if model.vocab[id].bytes.strip()]
    for id in takewhile(lambda id: model.vocab[id].added, visible):
        if id in before_answer and id != visible[-1]:
            return set(before_answer[before_answer.index(id) :])
    return set()


def turn_never_ends(model: Model) -> Iterator[Finding]:
    if find_turn_end(model) is not None:
        return
    text = model.need_chats().continued.text
    after_answer = text.rpartition(ANSWER)[2].partition(FOLLOW_UP)[0]
    yield finding(
        "error",
        f"Nothing ends the assistant's turn: the answer is followed by {quote(after_answer)}, "
        "which has no token that closes it. A model that is tuned on this template never learns "
        f"to stop. Make the template write {model.a_stop_token()} after each answer.",
        [],
        model.templates.files[:1],
    )


def turn_end_not_a_stop_token(model: Model) -> Iterator[Finding]:
    end = find_turn_end(model)
    if end is None:  # that is another finding
        return
    file, stops = model.stop_or_eos()
    if end.id in model.stopping_ids:
        return
    if end.opens_user_turn and file != GENERATION_CONFIG and not model.vocab.rules.is_llama_cpp:
        raise model.lacks_setting()  # such as GLM, whose turn ends where the next one starts
    if model.stop_sets:
        stated = model.stops_only_at(file, stops)
    else:
        stated = f"no config gives stop ids, and the tokenizer's eos is {model.names(stops)}"
    yield finding(
        "warning",
        f"The chat template ends an assistant's turn with {model.name(end.id)}, but {stated}. "
        f"{model.who_runs_on(end.id)} {model.how_to_stop_at(end.id)} A base model needs no change.",
        [end.id, *stops],
        [model.templates.files[0], file],
    )
