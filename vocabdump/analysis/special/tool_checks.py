"""Checks on a chat with a tool, a call and its result."""

from collections.abc import Iterator
from itertools import takewhile

from vocabdump.analysis.special.chat import EncodedChat
from vocabdump.analysis.special.findings import Finding, NotChecked, finding
from vocabdump.analysis.special.model import Model
from vocabdump.analysis.special.turn_end import assistant_openers, find_turn_end, markers_in
from vocabdump.analysis.templates import ANSWER, ARGUMENT, QUESTION, RESULT, TOOL
from vocabdump.text.display import quote


def tool_call_fails(model: Model) -> Iterator[Finding]:
    samples = model.need_samples()
    for rendered in (samples.call_answered, samples.called):
        if rendered.failure == "stopped":
            raise NotChecked(model.about_template(rendered), is_stopped=True)
        if rendered.failure == "crashes":
            advice = "Correct it, or decline tools with raise_exception."
            if not samples.call_with_string.failure:
                advice = (
                    "It takes the arguments only as a JSON string, but transformers gives a dict. "
                    "Write them with tojson unless they are a string."
                )
            yield finding(
                "error",
                f"On a chat with a tool call, the template {rendered.problem}. {advice}",
                [],
                [model.templates.tool_file],
            )
            return


def tool_arguments_as_string(model: Model) -> Iterator[Finding]:
    samples = model.need_samples()
    if samples.call_with_string.failure and not samples.call_answered.failure:
        yield finding(
            "note",
            "If a call's arguments are a JSON string, as in the OpenAI API, the template "
            f"{samples.call_with_string.problem}. Parse them before you apply it.",
            [],
            [model.templates.tool_file],
        )


def tool_call_never_ends(model: Model) -> Iterator[Finding]:
    chat = model.need_chats().call_answered
    span = call_end(chat)
    if chat and span and not _ends_of_call(model) and find_turn_end(model):
        yield finding(
            "error",
            "Nothing ends the assistant's tool call: it is followed by "
            f"{quote(chat.text[span.start : span.stop], 120)}, which has no token that closes the "
            "turn. A model that is tuned on this template goes on, and makes up the tool's result. "
            f"Make the template write {model.a_stop_token()} after each call.",
            [],
            [model.templates.tool_file],
        )


def tool_call_end_not_a_stop_token(model: Model) -> Iterator[Finding]:
    ends = _ends_of_call(model)
    if not ends or not model.stopping_ids.isdisjoint(ends):
        return
    end = ends[-1]
    turn_end = find_turn_end(model)
    if turn_end and turn_end.id in ends:  # that is another finding
        return
    file, stops = model.need_stop_ids()
    yield finding(
        "warning",
        f"The chat template ends a tool call with {model.name(end)}, but "
        f"{model.stops_only_at(file, stops)}. {model.who_runs_on(end)} {model.how_to_stop_at(end)}",
        [end, *stops],
        [model.templates.tool_file, file],
    )


def call_end(chat: EncodedChat | None) -> range | None:
    """Return the places in the text from a call's last word to the next message, if it has one."""
    if chat is None:
        return None
    question = chat.text.find(QUESTION)
    later = [chat.text.find(text, question) for text in (RESULT, ANSWER)]
    stop = min([place for place in later if place >= 0], default=len(chat.text))
    for word in (ARGUMENT, TOOL):  # some templates write only the tool's name
        if (start := chat.text.find(word, question, stop)) >= 0:
            return range(start + len(word), stop)
    return None


def _ends_of_call(model: Model) -> list[int]:
    """List the tokens that could end a call, the likeliest last."""
    chats = model.need_chats()
    at_end = _markers_after_call(model, chats.called)
    before_result = _markers_after_call(model, chats.call_answered)
    # The result's own marker may be the stop token, as in GLM.
    stops = [id for id in at_end + before_result if id in model.stopping_ids]
    return stops or at_end or before_result[:1]


def _markers_after_call(model: Model, chat: EncodedChat | None) -> list[int]:
    """List the markers after a call. Its closing tags and the next turn's opening do not count."""
    span = call_end(chat)
    if chat is None or span is None:
        return []
    chats = model.need_chats()
    openers = assistant_openers(model, chats.answered, chats.continued)
    places = range(chat.index_at(span.start), chat.index_at(span.stop))
    markers = takewhile(lambda id: id not in openers, markers_in(model, chat, places))
    before = chat.text[chat.text.find(QUESTION) : span.start]
    return [
        id
        for id in markers
        if id in model.stopping_ids or not _closes_a_tag(model.vocab[id].token, before)
    ]


def _closes_a_tag(key: str, before: str) -> bool:
    """Tell whether a token only closes the call's own brackets, as `</call>` does."""
    return "/" in key and key.replace("/", "", 1) in before
