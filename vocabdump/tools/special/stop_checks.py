"""Checks on where generation stops, and on the other ids in the model's configs."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import combinations, takewhile
from typing import NamedTuple

from vocabdump.sources.names import GENERATION_CONFIG, MODEL_CONFIG
from vocabdump.text.display import quote, quote_bytes
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.templates.samples import ANSWER, FOLLOW_UP, QUESTION, THINKING
from vocabdump.tools.special.findings import (
    Finding,
    NotChecked,
    error_in,
    finding,
    note_in,
    warning_in,
)
from vocabdump.tools.special.model import EncodedChat, Model
from vocabdump.vocab import Token
from vocabdump.vocab.facts import ConfigId

_BRACKETED = re.compile(r"[<\[].*\w.*[>\]]")
_ORDINARY_ANSWER = (
    'Yes, it is. Why? The reason is "simple" (see below):\n\n1. First, run this!\n2. Then\n\n'
    "- **one**\n\n```python\nprint(a[0] + {1: 2}[1]);\n```\n\n---\n\n好的，可以。\n"
)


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
        is_marker = (
            token.added and bool(token.bytes.strip()) and id != rules_of(model.vocab).unknown
        )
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
    yield error_in(
        model.templates.files[:1],
        f"Nothing ends the assistant's turn: the answer is followed by {quote(after_answer)}, "
        "which has no token that closes it. A model that is tuned on this template never learns "
        f"to stop. Make the template write {model.a_stop_token(after_answer)} after each answer.",
    )


def turn_end_not_a_stop_token(model: Model) -> Iterator[Finding]:
    end = find_turn_end(model)
    if end is None:  # that is another finding
        return
    file, stops = model.stop_or_eos()
    if end.id in model.stopping_ids:
        return
    if end.opens_user_turn and file != GENERATION_CONFIG and not rules_of(model.vocab).is_llama_cpp:
        raise model.lacks_setting()  # such as GLM, whose turn ends where the next one starts
    if model.stop_sets:
        stated = model.stops_only_at(file, stops)
    else:
        stated = f"no config gives stop ids, and the tokenizer's eos is {model.names(stops)}"
    yield warning_in(
        [model.templates.files[0], file],
        f"The chat template ends an assistant's turn with {model.name(end.id)}, but {stated}. "
        f"{model.who_runs_on(end.id)} {model.how_to_stop_at(end.id)} A base model needs no change.",
        [end.id, *stops],
    )


def eos_not_a_stop_token(model: Model) -> Iterator[Finding]:
    file, stops = model.need_stop_ids()
    eos = model.need_role("eos")
    if eos not in stops:
        yield error_in(
            [file, model.role_file("eos")],
            f"The tokenizer's eos is {model.name(eos)}, but "
            f"{model.stops_only_at(file, stops)}. {model.who_runs_on(eos)} Add {eos} to "
            "eos_token_id.",
            [eos, *stops],
        )


def stop_sets_disjoint(model: Model) -> Iterator[Finding]:
    for (file, stops), (other_file, others) in combinations(model.stop_sets.items(), 2):
        if stops and set(stops).isdisjoint(others):
            yield warning_in(
                [file, other_file],
                f"{file} stops at {model.names(stops)}, but {other_file} stops at "
                f"{model.names(others)}. transformers and vLLM follow {GENERATION_CONFIG}, and "
                f"the converter of llama.cpp can follow {MODEL_CONFIG}. Make them agree.",
                [*stops, *others],
            )


def config_id_mismatch(model: Model) -> Iterator[Finding]:
    if not model.facts.config_ids:
        raise model.lacks_setting()
    for entry in model.facts.config_ids:
        yield from _check_config_id(model, entry)
    # The file that generation follows has a check of its own. Another file may name the eos, or
    # any of that file's stop ids.
    eos = model.facts.role_id("eos")
    if eos is None or not model.stop_sets:
        return
    (_, main_stops), *others = model.stop_sets.items()
    for file, stops in others:
        if {eos, *main_stops}.isdisjoint(stops):
            yield error_in(
                [file, model.role_file("eos")],
                f"eos_token_id in {file} is {model.names(stops)}, but the tokenizer's eos is "
                f"{model.name(eos)}. Set it to {eos}.",
                [*stops, eos],
            )


def _check_config_id(model: Model, entry: ConfigId) -> Iterator[Finding]:
    where = f"{entry.key} in {entry.file} is {model.name(entry.id)}"
    if entry.id not in model.vocab:
        is_padding_row = entry.id < (model.embedding.rows or 0)
        if is_padding_row:
            where += ", which is only a padding row of the embedding"
        yield finding(
            "error" if entry.is_stop and not is_padding_row else "warning",
            [entry.file],
            f"{where}. Set it to the id of the token that is meant.",
            [entry.id],
        )
        return
    role = entry.name.removesuffix("_token_id")
    expected = model.facts.role_id(role) if role in ("bos", "pad") else None
    if expected is not None and expected != entry.id:
        yield warning_in(
            [entry.file, model.role_file(role)],
            f"{where}, but the tokenizer's {role} is {model.name(expected)}. Make them agree.",
            [entry.id, expected],
        )


def pad_is_stop_token(model: Model) -> Iterator[Finding]:
    found = _pad(model)
    if found is None:
        return
    pad, pad_file = found
    ends, what, file = _ends_of_training_text(model)
    if pad in ends:
        yield note_in(
            [pad_file, file],
            f"{model.name(pad)} is the pad token, and also {what}. That is harmless for "
            "inference. But training that masks padding by id masks it too, so the model never "
            "learns to stop. To fine-tune, pad with an unused reserved token.",
            [pad],
        )


def _ends_of_training_text(model: Model) -> tuple[list[int], str, str]:
    """Return the ids that end a text in fine-tuning, what they are, and the file that says so."""
    if model.chats:
        end = find_turn_end(model)
        ids = [end.id] if end else []
        return ids, "ends the assistant's turn", model.templates.files[0]
    eos = model.facts.role_id("eos")
    if eos is not None:
        return [eos], "the eos", model.role_file("eos")
    file, stops = model.stop_or_eos()
    return stops, "the eos", file


def _pad(model: Model) -> tuple[int, str] | None:
    """Return the pad token and its file: the tokenizer's, or else a config's."""
    for role in model.facts.roles:
        if role.name == "pad" and role.id is not None:
            return role.id, role.file
    for entry in model.facts.config_ids:
        if entry.key.endswith("pad_token_id"):
            return entry.id, entry.file
    return None


def stop_suppressed(model: Model) -> Iterator[Finding]:
    file, stops = model.stop_or_eos()
    if ids := [id for id in stops if id in model.facts.suppress_tokens]:
        yield error_in(
            [file],
            f"The stop token {model.names(ids)} is in suppress_tokens, so the model can never "
            "write it. Remove it from that list.",
            ids,
        )


def stop_is_text(model: Model) -> Iterator[Finding]:
    effect = "So it ends in the middle of any answer that has it."
    inside = "".join(model.vocab[id].text or "" for id in _inside_an_answer(model))
    for text in model.facts.settings.get("stop_strings", []):
        if text.isspace() or text in _ORDINARY_ANSWER + inside or THINKING.match(text):
            message = f"Generation stops at {quote(text)}. {effect} Remove it from stop_strings."
            yield warning_in([GENERATION_CONFIG], message)
    file, _ = model.stop_or_eos()
    if ids := _early_stops(model):
        shown = ", ".join(f"{id} {quote_bytes(model.vocab[id].bytes)}" for id in ids)
        yield warning_in(
            [file],
            f"By {file}, generation stops at {shown}, which is part of ordinary answers. {effect} "
            "Remove it from the stop ids, and stop only at tokens that mark an end.",
            ids,
        )


def _early_stops(model: Model) -> list[int]:
    """List the stop ids that are ordinary text, or that stand inside a finished answer."""
    inside = _inside_an_answer(model)
    tokens = [model.vocab[id] for id in model.stop_or_eos()[1] if id in model.vocab]
    return [
        token.id
        for token in tokens
        if token.id in inside or THINKING.match(token.token) or _is_ordinary_text(token)
    ]


def _inside_an_answer(model: Model) -> list[int]:
    """List the ids that the model writes itself, after the prompt and before the answer's text."""
    chats = model.chats
    if not chats or not chats.prompts or not chats.reasoned or ANSWER not in chats.reasoned.text:
        return []
    prompt, chat = chats.prompts[-1], chats.reasoned
    given = Counter(prompt.ids[place] for place in prompt.span_between(QUESTION, None))
    written = Counter(chat.ids[place] for place in chat.span_between(QUESTION, ANSWER))
    return list(written - given)


def _is_ordinary_text(token: Token) -> bool:
    """Tell a word, punctuation or white space from a marker, even if it is an added token."""
    text = token.text or ""
    if token.added and any(character.isalnum() for character in text):
        return text.strip().isalpha() and not token.special
    return not _BRACKETED.fullmatch(text)


def prompt_ends_in_stop(model: Model) -> Iterator[Finding]:
    samples = model.need_samples()
    model.need_encoder()
    if samples.prompt.failure:
        raise NotChecked(model.about_template(samples.prompt), is_stopped=True)
    prompt = model.need_chats().prompts[-1]
    written = [id for id in prompt.ids if model.vocab[id].bytes.strip()][-1:]
    added = model.around.after[-1:] if model.around else []
    shown = quote(prompt.text[prompt.text.rfind(QUESTION) :], 120)
    effect = "The model sees a finished text, and starts another one."
    if model.stopping_ids.intersection(added):
        yield warning_in(
            [model.main_file],
            f"The prompt {shown} is encoded with {model.names(added)} at its "
            f"end, which add_special_tokens=True adds, and which is a stop token. {effect} Let the "
            "tokenizer add nothing after a text.",
            added,
        )
    # A prompt that adds nothing is another finding, or else the model opens its own turn.
    if model.stopping_ids.intersection(written) and samples.prompt != samples.asked:
        yield warning_in(
            model.templates.files[:1],
            f"The prompt {shown} ends in the stop token "
            f"{model.names(written)}. {effect} End it with the opening of the assistant's turn.",
            written,
        )


def stop_not_special(model: Model) -> Iterator[Finding]:
    file, stops = model.stop_or_eos()
    added = model.facts.added
    # transformers skips every token that a role names, whatever its flag is.
    unnamed = [id for id in stops if all(role.id != id for role in model.facts.roles)]
    unnamed = [id for id in unnamed if id not in _early_stops(model)]  # those must go
    if ids := [id for id in unnamed if id in added and added[id].special is False]:
        yield warning_in(
            [file, *(added[id].file for id in ids)],
            f"The stop token {model.names(ids)} is not special, so it stays in the text after "
            "skip_special_tokens=True. Mark it as special.",
            ids,
        )


def ids_beyond_embedding(model: Model) -> Iterator[Finding]:
    rows, file, is_measured, *_ = model.embedding
    if rows is None:
        raise model.lacks_setting()
    if ids := [id for id in model.vocab.table.ids if id >= rows]:
        size = f"The embedding has {rows:,} rows" if is_measured else f"vocab_size is {rows:,}"
        basis = "" if is_measured else " That number is the config's; the weights were not read."
        yield finding(
            "error" if is_measured and not model.stopping_ids.isdisjoint(ids) else "warning",
            [file],
            f"{size}, so there is no row for {model.names(ids)}.{basis} The model fails "
            "on input that contains such a token. Resize the embedding, or remove the tokens.",
            ids,
        )


def vocab_size_mismatch(model: Model) -> Iterator[Finding]:
    embedding = model.embedding
    stated = model.facts.embedding_rows
    if embedding.damage:
        raise NotChecked(embedding.damage.summary, is_stopped=True)
    # Some multimodal models have a few more rows than their head, for tokens that they only read.
    if embedding.is_measured and stated not in (None, embedding.rows, embedding.head_rows):
        config = model.main_file if rules_of(model.vocab).is_llama_cpp else MODEL_CONFIG
        yield warning_in(
            [config, embedding.file],
            f"vocab_size is {stated:,}, but the embedding in {embedding.file} has "
            f"{embedding.rows:,} rows. Loaders refuse weights of another size than they expect. "
            "Make them agree.",
        )
