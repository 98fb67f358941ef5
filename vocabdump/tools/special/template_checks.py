"""Checks on the chat template: that it runs, its generation prompt, tags and tool calls."""

import re
from collections.abc import Iterator
from itertools import takewhile

from vocabdump.text.display import quote
from vocabdump.tokenizer.templates.samples import (
    ANSWER,
    ARGUMENT,
    FOLLOW_UP,
    QUESTION,
    RESULT,
    THINKING,
    TOOL,
)
from vocabdump.tools.special.findings import Finding, NotChecked, error_in, note_in, warning_in
from vocabdump.tools.special.model import EncodedChat, Model
from vocabdump.tools.special.stop_checks import assistant_openers, find_turn_end, markers_in
from vocabdump.tools.special.transcripts import NO_CONTENT
from vocabdump.vocab.facts import AddedToken

# The tags that a model writes for a parser to read.
_PARSED_TAG = re.compile(
    r"think|thought|reasoning|tool[_▁ ]?call|function[_▁ ]?call|channel", re.IGNORECASE
)


def template_fails(model: Model) -> Iterator[Finding]:
    templates = model.need_template()
    samples = templates.samples
    assert samples
    if "default" not in templates.by_name:
        yield error_in(
            templates.files,
            'None of the chat templates is named "default", so apply_chat_template fails unless '
            "it is given a name. Rename one of them.",
        )
    # Templates with other names may need variables that these chats do not have.
    broken = {
        name: rendered
        for name, rendered in templates.by_name.items()
        if rendered.failure == "does not compile"
    }
    long = [rendered for chat, rendered in model.transcripts if not chat.conversation.tools]
    for rendered in (samples.answered, samples.continued, samples.prompt, *long):
        if rendered.failure == "crashes":
            broken.setdefault(model.facts.templates[0].name, rendered)
    for name, rendered in broken.items():
        file = next(each.file for each in model.facts.templates if each.name == name)
        which = "" if name == "default" else f" {quote(name)}"
        yield error_in(
            [file],
            f"The chat template{which} {rendered.problem}, so apply_chat_template fails too. "
            "Correct it.",
        )
    if not broken:
        model.need_samples()


def generation_prompt_mismatch(model: Model) -> Iterator[Finding]:
    samples = model.need_samples()
    if samples.prompt.failure:
        raise NotChecked(model.about_template(samples.prompt), is_stopped=True)
    prompt = samples.prompt.text.rpartition(QUESTION)[2]
    openings = [
        rendered.text.rpartition(ANSWER)[0].rpartition(QUESTION)[2]
        for rendered in (samples.answered, samples.continued)
    ]
    before_user = samples.continued.text.rpartition(ANSWER)[2].partition(FOLLOW_UP)[0]
    adds_nothing = samples.prompt.text == samples.asked.text
    opens_no_answer = before_user.startswith(prompt) or (
        adds_nothing and not THINKING.search(prompt)
    )
    if any(_opens_alike(prompt, opening, opens_no_answer) for opening in openings):
        return
    if any(_lacks_only_white_space(prompt, opening) for opening in openings):
        yield note_in(
            model.templates.files[:1],
            f"The generation prompt {quote(prompt, 120)} lacks the white space that ends "
            f"{quote(openings[0], 120)} in a finished chat. The model then writes it itself.",
        )
        return
    if adds_nothing:
        fault = "add_generation_prompt adds nothing"
    else:
        fault = f"With add_generation_prompt, the question is followed by {quote(prompt, 120)}"
    yield warning_in(
        model.templates.files[:1],
        f"{fault}, but in a finished chat, {quote(openings[0], 120)} stands between the question "
        "and the answer. The model is then prompted in another way than it was trained. Make the "
        "template write the same opening for both.",
    )


def _lacks_only_white_space(prompt: str, opening: str) -> bool:
    return opening.startswith(prompt) and opening.removeprefix(prompt).isspace()


def _opens_alike(prompt: str, opening: str, opens_no_answer: bool) -> bool:
    """Tell whether a generation prompt agrees with what stands before a finished answer."""
    if THINKING.search(prompt + opening):  # from that tag on, they differ on purpose
        prompt = THINKING.split(prompt)[0].rstrip()
        opening = THINKING.split(opening)[0].rstrip()
    if prompt == opening:
        return True
    if prompt.startswith(opening):  # it also starts the answer
        return bool(prompt.removeprefix(opening).strip())
    if not opening.startswith(prompt):
        return False
    # The model writes the rest itself: a space before its first word, or the answer's channel.
    rest = opening.removeprefix(prompt)
    if not rest.strip():
        return "\n" not in rest
    cuts_the_role = prompt[-1:].isalnum() and (rest[0].isalnum() or rest[0] == "\n")
    return not (opens_no_answer or cuts_the_role)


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
    return note_in(
        [*(token.file for token in tokens), *files],
        f"Skipping special tokens would remove {what}: {model.names(ids)}. Decode with "
        "skip_special_tokens=False or, if this is not intended, set special to false.",
        ids,
    )


def tool_call_fails(model: Model) -> Iterator[Finding]:
    samples = model.need_samples()
    pairs = [pair for pair in model.transcripts if pair[0].description != NO_CONTENT]
    long = [rendered for chat, rendered in pairs if chat.conversation.tools]
    for rendered in (samples.call_answered, samples.called, *long):
        if rendered.failure == "stopped":
            raise NotChecked(model.about_template(rendered), is_stopped=True)
        if rendered.failure == "crashes":
            advice = "Correct it, or decline tools with raise_exception."
            if not samples.call_with_string.failure:
                advice = (
                    "It takes the arguments only as a JSON string, but transformers gives a dict. "
                    "Write them with tojson unless they are a string."
                )
            yield error_in(
                [model.templates.tool_file],
                f"On a chat with a tool call, the template {rendered.problem}. {advice}",
            )
            return


def tool_arguments_as_string(model: Model) -> Iterator[Finding]:
    samples = model.need_samples()
    if samples.call_with_string.failure and not samples.call_answered.failure:
        yield note_in(
            [model.templates.tool_file],
            "If a call's arguments are a JSON string, as in the OpenAI API, the template "
            f"{samples.call_with_string.problem}. Parse them before you apply it.",
        )


def tool_call_never_ends(model: Model) -> Iterator[Finding]:
    chat = model.need_chats().call_answered
    span = call_end(chat)
    if chat and span and not _ends_of_call(model) and find_turn_end(model):
        after_call = chat.text[span.start : span.stop]
        yield error_in(
            [model.templates.tool_file],
            "Nothing ends the assistant's tool call: it is followed by "
            f"{quote(after_call, 120)}, which has no token that closes the "
            "turn. A model that is tuned on this template goes on, and makes up the tool's result. "
            f"Make the template write {model.a_stop_token(after_call)} after each call.",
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
    yield warning_in(
        [model.templates.tool_file, file],
        f"The chat template ends a tool call with {model.name(end)}, but "
        f"{model.stops_only_at(file, stops)}. {model.who_runs_on(end)} {model.how_to_stop_at(end)}",
        [end, *stops],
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
