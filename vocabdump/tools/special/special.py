"""`special`: will the model stop, and are its special tokens right?"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from vocabdump.arguments import check_type, listed, option
from vocabdump.corpus.chats import Conversation, conversations_in
from vocabdump.corpus.fields import FieldError
from vocabdump.errors import VocabdumpError, did_you_mean
from vocabdump.text.display import quote
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.templates.render import need_template
from vocabdump.tokenizer.templates.samples import roles_by_id
from vocabdump.tools.special import chat_checks, file_checks, markers, stop_checks, template_checks
from vocabdump.tools.special.findings import LEVELS, Finding, NotChecked
from vocabdump.tools.special.model import Chat, Model
from vocabdump.vocab import Brief, Record, Records, Token, Vocab, check_vocab
from vocabdump.vocab.columns import extra
from vocabdump.vocab.records import as_json, token_text

# The codes are public, and never change.
CHECKS: dict[str, Callable[[Model], Iterator[Finding]]] = {
    "tokenizer-does-not-load": file_checks.tokenizer_does_not_load,
    "template-fails": template_checks.template_fails,
    "message-not-kept": chat_checks.message_not_kept,
    "tool-call-not-kept": chat_checks.tool_call_not_kept,
    "stray-text": chat_checks.stray_text,
    "chat-opens-turn": chat_checks.chat_opens_turn,
    "chat-misdecodes": chat_checks.chat_misdecodes,
    "marker-splits": markers.marker_splits,
    "marker-is-normal": markers.marker_is_normal,
    "marker-lookalike": markers.marker_lookalike,
    "marker-not-a-token": markers.marker_not_a_token,
    "turn-never-ends": stop_checks.turn_never_ends,
    "turn-end-not-a-stop-token": stop_checks.turn_end_not_a_stop_token,
    "generation-prompt-mismatch": template_checks.generation_prompt_mismatch,
    "tool-call-fails": template_checks.tool_call_fails,
    "tool-arguments-as-string": template_checks.tool_arguments_as_string,
    "tool-call-never-ends": template_checks.tool_call_never_ends,
    "tool-call-end-not-a-stop-token": template_checks.tool_call_end_not_a_stop_token,
    "eos-not-a-stop-token": stop_checks.eos_not_a_stop_token,
    "stop-sets-disjoint": stop_checks.stop_sets_disjoint,
    "config-id-mismatch": stop_checks.config_id_mismatch,
    "stop-suppressed": stop_checks.stop_suppressed,
    "stop-is-text": stop_checks.stop_is_text,
    "prompt-ends-in-stop": stop_checks.prompt_ends_in_stop,
    "stop-not-special": stop_checks.stop_not_special,
    "pad-is-stop-token": stop_checks.pad_is_stop_token,
    "ids-beyond-embedding": stop_checks.ids_beyond_embedding,
    "vocab-size-mismatch": stop_checks.vocab_size_mismatch,
    "byte-token-is-special": file_checks.byte_token_is_special,
    "tag-is-special": template_checks.tag_is_special,
    "double-bos": chat_checks.double_bos,
    "post-processor-mismatch": file_checks.post_processor_mismatch,
    "stored-truncation": file_checks.stored_truncation,
    "stored-padding": file_checks.stored_padding,
    "no-pre-tokenizer": file_checks.no_pre_tokenizer,
    "sidecar-left-out": file_checks.sidecar_left_out,
    "files-disagree": file_checks.files_disagree,
    "id-gaps": file_checks.id_gaps,
    "id-renumbered": file_checks.id_renumbered,
    "role-without-token": file_checks.role_without_token,
    "extra-tokens-as-list": file_checks.extra_tokens_as_list,
    "class-contradicts-file": file_checks.class_contradicts_file,
    "added-token-misdecodes": file_checks.added_token_misdecodes,
}


class AddedTokenInfo(Record):
    """An added token, with what the model's files say of it.

    >>> vocabdump.special(vocab).tokens[2].roles
    ('eos', 'stop', 'template')
    """

    token: Token
    text: str | None = token_text()
    flags: tuple[str, ...]  # those of lstrip, rstrip, normalized and single_word that are set
    roles: tuple[str, ...]  # bos, eos, pad, unk ...; `stop`; `template`

    extra_columns = (
        extra("roles", "texts", lambda info: list(info.roles)),
        extra("flags", "texts", lambda info: list(info.flags)),
    )


@dataclass(frozen=True, repr=False)
class SpecialReport(Brief):
    """What `special` found.

    >>> vocabdump.special(vocab).stop_ids
    {'generation_config.json': [462], 'config.json': [462]}
    """

    tokens: Records[AddedTokenInfo]
    findings: list[Finding]  # errors first
    not_checked: dict[str, str]  # a check's code -> why
    stop_ids: dict[str, list[int]]  # by file; generation follows the first
    # What add_special_tokens=True adds; None if that is not known.
    adds_before: list[int] | None
    adds_after: list[int] | None
    turn_end: int | None = None  # the token that ends an assistant's turn in a rendered chat
    # llama.cpp also stops at these, because of their keys.
    stops_by_name: list[int] = field(default_factory=list)
    chat: Chat | None = None  # None: there is no template, or it or the tokenizer cannot be run
    notes: tuple[str, ...] = ()
    # The codes in `not_checked` that a limit or a failure stopped.
    stopped: list[str] = field(default_factory=list)
    ignored: list[Finding] = field(default_factory=list)  # those that the caller accepts

    _brief = "findings stop_ids turn_end"
    to_dict = as_json


def special(
    vocab: Vocab,
    *,
    messages: Sequence[Mapping[str, Any]] | Mapping[str, Any] | None = None,
    tools: Sequence[Mapping[str, Any]] | None = None,
    ignore: str | Sequence[str] = (),
) -> SpecialReport:
    """Load the tokenizer, encode short chats, and report what is wrong with the special tokens.

    With `messages` and `tools`, the result's `chat` is yours. `messages` may also be a record, as
    `count` reads one. `ignore` gives the codes of findings that you accept.

    >>> vocabdump.special(vocab).findings
    []
    >>> vocabdump.special(vocab, messages=[{"role": "user", "content": "你好"}]).chat.text
    '<|im_start|>user\\n你好<|im_end|>\\n'
    """
    check_vocab(vocab)
    vocab.facts.need_flags("this check")
    accepted = _checked_codes(ignore)
    own_chat = None
    if messages is not None or tools is not None:
        own_chat = checked_chat(messages, tools)
        need_template(vocab)
    model = Model(vocab, own_chat)
    findings: list[Finding] = []
    not_checked = {}
    stopped = []
    for code, check in CHECKS.items():
        try:
            findings += [replace(found, code=code) for found in check(model)]
        except NotChecked as reason:
            not_checked[code] = str(reason)
            if reason.is_stopped and code not in accepted:
                stopped.append(code)
    findings.sort(key=lambda found: LEVELS.index(found.level))

    roles = roles_by_id(vocab, model.templates)
    tokens = [
        AddedTokenInfo(vocab[id], token.flags, roles.get(id, ()))
        for id, token in vocab.facts.added.items()
    ]
    end = stop_checks.find_turn_end(model) if model.chats else None
    return SpecialReport(
        tokens=Records(tokens, vocab.name, AddedTokenInfo),
        findings=[found for found in findings if found.code not in accepted],
        ignored=[found for found in findings if found.code in accepted],
        stopped=stopped,
        not_checked=not_checked,
        stop_ids=model.stop_sets,
        adds_before=model.around.before if model.around else None,
        adds_after=model.around.after if model.around else None,
        turn_end=end.id if end else None,
        stops_by_name=rules_of(vocab).stops_by_name,
        chat=_own_chat(model, own_chat) if own_chat else _chat(model, end),
        notes=(
            *(rules_of(vocab).notes if model.chats and model.chats.has_text else ()),
            *model.notes,
        ),
    )


def checked_chat(messages: Any, tools: Any = None) -> Conversation:
    """Read the user's own chat, which is a list of messages or a record that has one."""
    check_type("messages", messages, list | tuple | Mapping, "a list of messages, or a record")
    check_type("tools", tools, list | tuple | None, "a list of JSON schemas")
    record = dict(messages) if isinstance(messages, Mapping) else {"messages": messages}
    if tools is not None:
        record["tools"] = tools
    advice = 'give a list of messages with roles, or an object with "messages" and "tools"'
    try:
        chats = conversations_in(record, ["messages"])
    except FieldError as error:
        raise VocabdumpError(f"the chat {error.problem}", error.advice or advice) from None
    if not chats:
        raise VocabdumpError("the chat has no messages", advice)
    return chats[0]


def _checked_codes(codes: str | Sequence[str]) -> list[str]:
    names = listed("ignore", codes)
    for name in names:
        if name not in CHECKS:
            raise VocabdumpError(
                f"{option('ignore')} does not know the code {quote(name)}",
                did_you_mean(name, list(CHECKS)),
            )
    return names


def _chat(model: Model, end: stop_checks.TurnEnd | None) -> Chat | None:
    """Choose the chat that shows how the assistant's turn ends."""
    if model.chats is None or not model.chats.has_text:
        return None
    if end is None:
        return Chat(model.chats.continued.text, model.chats.continued.ids, None)
    return Chat(end.chat.text, end.chat.ids, end.place if end.id in model.stopping_ids else None)


def _own_chat(model: Model, request: Conversation) -> Chat:
    """Mark where generation stops after the assistant's last message in the user's chat."""
    chat = model.own_chat
    assert chat
    start = stop = None
    place = 0
    for message in request.messages:
        words = _last_words(message)
        found = chat.text.find(words, place) if words else -1
        if found < 0:  # the template has left it out, or has rewritten it
            continue
        place = found + len(words)
        if message.get("role") == "assistant":
            start, stop = place, None
        elif stop is None:
            stop = found
    if start is None:
        return Chat(chat.text, chat.ids, None)
    span = range(chat.index_at(start), len(chat.ids) if stop is None else chat.index_at(stop))
    stops = [index for index in span if chat.ids[index] in model.stopping_ids]
    return Chat(chat.text, chat.ids, stops[0] if stops else None)


def _last_words(message: Mapping[str, Any]) -> str:
    """Return the end of a message, by which it is found in the rendered text."""
    match message:
        case {"tool_calls": [*_, {"function": {"name": str(text)}}]}:
            return text
        case {"content": str(text) | [*_, {"text": str(text)}]}:
            return text.rpartition("</think>")[2].strip()
    return ""
