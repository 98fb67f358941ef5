"""What must hold for every chat: each text comes out, nothing else does, and it comes back."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise, product
from os.path import commonprefix

from vocabdump.text.display import quote
from vocabdump.tokenizer.engines.tokenizers import run_decoder
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.templates.samples import ANSWER, ARGUMENT_NAMES, FOLLOW_UP, QUESTION, TOOL
from vocabdump.tools.special.findings import Finding, NotChecked, finding, note_in, warning_in
from vocabdump.tools.special.model import Model
from vocabdump.tools.special.transcripts import BODY, NO_CONTENT, PADDING, SYSTEM, Transcript
from vocabdump.tools.trials import chat_encoder, decoded_text
from vocabdump.vocab import Vocab

_BODY_IN_JSON = json.dumps(BODY, ensure_ascii=False)[1:-1]
_KEPT = ": …"  # stands for a body that came out whole
_OF_TOOLS = ("Argument", "Result")  # how the labels of a call's texts start
_WORDS_AND_MARKERS = re.compile(r"<[^<>\s]+>|\[[^\[\]\s]+\]|\w+")
_INDENT = re.compile(r"\n  |    |\t")
_EXCERPT = 120  # characters
_CONTEXT = 12  # characters that are shown before a difference


def message_not_kept(model: Model) -> Iterator[Finding]:
    """Judge the turns of every chat first. The system message may move, so it is judged alone."""
    for is_system, (chat, text) in product((False, True), _rendered(model)):
        labels = [label for label in chat.labels if not label.startswith(_OF_TOOLS)]
        if fault := _fault(text, [label for label in labels if (label == SYSTEM) == is_system]):
            yield finding(
                "warning" if is_system else "error",
                [_file_of(model, chat)],
                f"In {chat.description}, {fault} Make the template write each message once and "
                "as it is, or decline its role with raise_exception.",
            )
            return


def tool_call_not_kept(model: Model) -> Iterator[Finding]:
    for chat, fault in islice(_faults_of_calls(model), 1):
        yield warning_in(
            [_file_of(model, chat)],
            f"In {chat.description}, {fault} Make the template write the tool's name, the "
            "arguments (with tojson) and the result as they are, whatever the call's content.",
        )


def _faults_of_calls(model: Model) -> Iterator[tuple[Transcript, str]]:
    chats = [(chat, text) for chat, text in _rendered(model) if chat.conversation.tools]
    calls = [(chat, text) for chat, text in chats if "Argument 1" in chat.labels]
    offer = next((text for chat, text in chats if "Argument 1" not in chat.labels), "")
    if not calls or not (model.templates.reads_calls or _writes_calls(calls, offer)):
        return
    for chat, text in calls:
        labels = [label for label in chat.labels if label != SYSTEM]
        if fault := _fault_of_names(text, offer) or _fault(text, labels, judged=_OF_TOOLS):
            yield chat, fault
    for chat, rendered in model.transcripts:
        if chat.description == NO_CONTENT and rendered.failure == "crashes":
            yield chat, f"the template {rendered.problem}."


def _rendered(model: Model) -> Iterator[tuple[Transcript, str]]:
    """List the chats that the template renders, with each body that it kept made short."""
    for chat, rendered in model.need_transcripts():
        text = rendered.text.replace(BODY, _KEPT)
        for label in chat.labels:
            if label.startswith(_OF_TOOLS):
                text = text.replace(label + _BODY_IN_JSON, label + _KEPT)
        yield chat, text


def _file_of(model: Model, chat: Transcript) -> str:
    return model.templates.tool_file if chat.conversation.tools else model.templates.files[0]


def _writes_calls(calls: list[tuple[Transcript, str]], offer: str) -> bool:
    """Tell whether any part of a call comes out. Many templates only list the tools."""
    has_name = calls[0][1].count(TOOL) > offer.count(TOOL)
    return has_name or any("Argument 1" in text for _, text in calls)


def _fault_of_names(text: str, offer: str) -> str | None:
    """Say what is wrong with the names in a call. `offer` is the same chat before the call."""
    shown = _excerpt(text.partition("Question 1")[2].removeprefix(_KEPT))
    for name in (TOOL, *ARGUMENT_NAMES):
        if text.count(f"'{name}': ") > offer.count(f"'{name}': "):
            return f"the arguments are written as a Python dict, which is not JSON: {shown}."
        if text.count(name) <= offer.count(name):
            return f"the name {quote(name)} is left out. After the question comes {shown}."
    return None


def _fault(text: str, labels: list[str], judged: tuple[str, ...] = ("",)) -> str | None:
    """Say what became of the first text that does not come out once, whole and in its place."""
    start = 0
    for label in labels:
        place = text.find(label + _KEPT)
        if label.startswith(judged):
            subject = f"the text {quote(label + _KEPT)}"
            if place < 0:
                return f"{subject} {_loss(text, label, start)}"
            if text.count(label + _KEPT) > 1:
                return f"{subject} is written more than once: {_excerpt(text[place:])}."
            if place < start:
                return (
                    f"{subject} comes before the message that it follows: {_excerpt(text[place:])}."
                )
        start = max(start, place)
    return None


def _loss(text: str, label: str, start: int) -> str:
    """Show how a text was changed, or else what stands in its place."""
    found = re.search(label, text, re.IGNORECASE)
    if found is None:
        return f"is left out. The template writes {_excerpt(text[start:])}."
    written = text[found.start() :]
    forms = [BODY, _BODY_IN_JSON] if label.startswith(_OF_TOOLS) else [BODY]
    shared, given = max((_shared_length(label + form, written), label + form) for form in forms)
    start = max(0, shared - _CONTEXT)
    return f"is changed: {quote(given[start:], 40)} comes out as {quote(written[start:], 40)}."


def _excerpt(text: str) -> str:
    return quote(text.replace(PADDING, "…"), _EXCERPT)


def stray_text(model: Model) -> Iterator[Finding]:
    for chat, text in _rendered(model):
        # The template's own instructions come first, and may speak of a backslash.
        turns = text.partition("Question 1")[2]
        is_plain = not chat.conversation.tools and PADDING[:30] not in turns and "Yes," not in turns
        if "\ufeff" in text:
            stray = text[max(0, text.find("\ufeff") - 30) :]
            cure = "That is U+FEFF, a byte order mark. Save the template as UTF-8 without one."
        elif "\\n" in turns and PADDING[:30] not in turns:  # a changed text is another finding
            stray = turns[max(0, turns.find("\\n") - 30) :].removeprefix(_KEPT)
            cure = 'That is a backslash and an "n" between the turns. Write a real line break.'
        elif (indent := _INDENT.search(turns)) and is_plain:
            stray = turns[max(0, indent.start() - 30) :].removeprefix(_KEPT)
            cure = "That is the template's own indentation. Start those lines at the margin."
        else:
            continue
        yield warning_in(
            [_file_of(model, chat)],
            f"In {chat.description}, the model gets stray text: {quote(stray)}. {cure}",
        )
        return


def chat_opens_turn(model: Model) -> Iterator[Finding]:
    samples = model.need_samples()
    before_question, _, rest = samples.continued.text.partition(QUESTION)
    before_answer, _, rest = rest.partition(ANSWER)
    first, to_answer, to_question = (
        set(_WORDS_AND_MARKERS.findall(text))
        for text in (before_question, before_answer, rest.partition(FOLLOW_UP)[0])
    )
    # What stands only before an answer, or only before a question, names the role of a turn.
    openers = (to_answer - to_question) | (first & to_question - to_answer)
    ends = [*model.stopping_ids, model.facts.role_id("eos")]
    openers -= {model.vocab[id].token for id in ends if id is not None and id in model.vocab}
    ending = samples.answered.text.rpartition(ANSWER)[2]
    if openers.intersection(_WORDS_AND_MARKERS.findall(ending)):
        yield warning_in(
            model.templates.files[:1],
            "A finished chat ends by opening another turn: without add_generation_prompt, the "
            f"last answer is followed by {_excerpt(ending)}. A model that is tuned on such chats "
            "learns that too. Write the opening only if add_generation_prompt is true.",
        )


def double_bos(model: Model) -> Iterator[Finding]:
    model.need_template()
    yield from _bos_written_twice(model) if model.chats else ()
    yield from _bos_added_too(model)


def _bos_written_twice(model: Model) -> Iterator[Finding]:
    """Find a second BOS. Some models open a turn with it, but then text follows."""
    bos = model.facts.role_id("bos")
    if bos is None or bos not in model.vocab:
        return
    key = model.vocab[bos].token
    for chat in model.need_chats().each():
        ids = [id for id in chat.ids if model.vocab[id].bytes.strip()]
        followers = [second for first, second in pairwise(ids) if first == bos]
        is_repeated = bos not in model.stopping_ids and any(
            model.vocab[id].special for id in followers[1:]
        )
        if ids[:2] == [bos, bos] or (is_repeated and model.need_chats().has_text):
            yield warning_in(
                model.templates.files[:1],
                f"The chat template writes the BOS {quote(key)} more than once: "
                f"{_excerpt(chat.text)}. Write it only at the start.",
                [bos],
            )
            return


def _bos_added_too(model: Model) -> Iterator[Finding]:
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
        yield note_in(
            [*model.templates.files, model.main_file],
            f"The chat template writes {model.names(ids)}, and {adder}, so a rendered chat can "
            "start with it twice. Keep it in the template, and encode the rendered text with "
            "add_special_tokens=False.",
            ids,
        )


def _starts_the_chat(model: Model, id: int) -> bool:
    if model.chats is None or id not in model.vocab:
        return id in model.templates.used_ids(model.facts)
    return model.chats.answered.text.lstrip().startswith(model.vocab[id].token)


def chat_misdecodes(model: Model) -> Iterator[Finding]:
    model.need_samples()
    model.need_encoder()
    lacking = dict.fromkeys(map(ord, _lacking_characters(model)))
    body = BODY.replace(PADDING, "").translate(lacking)
    chats = []
    texts = []
    for chat, text in _rendered(model):
        for label in chat.labels:
            text = text.replace(label + _KEPT, label.translate(lacking) + body)
        chats.append(chat)
        texts.append(text)
    for chat, text, decoded in zip(chats, texts, _round_trips(model.vocab, texts), strict=True):
        if "".join(decoded.split()) != "".join(text.split()):
            given = quote(_from_last_agreement(text, decoded), 40)
            back = quote(_from_last_agreement(decoded, text), 40)
            yield warning_in(
                [model.main_file, _file_of(model, chat)],
                f"The ids of {chat.description} do not decode to its text: {given} comes back as "
                f"{back}. Correct the tokenizer's decoder or normalizer, or let the template "
                "write only what the tokenizer knows.",
            )
            return


def _lacking_characters(model: Model) -> list[str]:
    """List the characters of the made-up texts that a model without byte tokens does not know."""
    if "byte" in model.vocab.table.kinds:
        return []
    labels = [label for chat, _ in model.need_transcripts() for label in chat.labels]
    characters = [character for character in set(chain(BODY, *labels)) if not character.isspace()]
    encoded = zip(characters, chat_encoder(model.vocab).encode_all(characters), strict=True)
    return [character for character, ids in encoded if rules_of(model.vocab).unknown in ids]


def _round_trips(vocab: Vocab, texts: list[str]) -> list[str]:
    """Encode chats, and decode their ids with the model's own decoder."""
    encoded = chat_encoder(vocab).encode_all(texts)
    if vocab.facts.pipeline:
        return run_decoder(rules_of(vocab), [[vocab[id].token for id in ids] for ids in encoded])
    return [decoded_text(vocab, ids, skip_special=False) for ids in encoded]


def _shared_length(first: str, second: str) -> int:
    return len(commonprefix([first, second]))  # noqa: RUF071


def _from_last_agreement(text: str, other: str) -> str:
    """Drop the start that two texts share apart from white space, except for a few characters."""
    shared = _shared_length("".join(text.split()), "".join(other.split()))
    places = [match.start() for match in re.finditer(r"\S|$", text)]
    return text[places[max(0, shared - _CONTEXT)] :]
