"""`special`: will the model stop, and are its special tokens right?"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from vocabdump.analysis.special import (
    class_check,
    file_checks,
    markers,
    stop_checks,
    template_checks,
    tokenizer_checks,
    turn_end,
)
from vocabdump.analysis.special.chat import Chat
from vocabdump.analysis.special.findings import LEVELS, Finding, NotChecked
from vocabdump.analysis.special.model import Model
from vocabdump.analysis.special.result import AddedTokenInfo, SpecialReport
from vocabdump.analysis.special.templates import roles_by_id
from vocabdump.vocab import Vocab, check_vocab
from vocabdump.vocab.records import Records

# The codes are public, and never change.
CHECKS: dict[str, Callable[[Model], Iterator[Finding]]] = {
    "tokenizer-does-not-load": tokenizer_checks.tokenizer_does_not_load,
    "marker-splits": markers.marker_splits,
    "marker-is-normal": markers.marker_is_normal,
    "marker-lookalike": markers.marker_lookalike,
    "marker-not-a-token": markers.marker_not_a_token,
    "turn-never-ends": turn_end.turn_never_ends,
    "turn-end-not-a-stop-token": turn_end.turn_end_not_a_stop_token,
    "eos-not-a-stop-token": stop_checks.eos_not_a_stop_token,
    "stop-sets-disjoint": stop_checks.stop_sets_disjoint,
    "config-id-mismatch": stop_checks.config_id_mismatch,
    "stop-not-special": stop_checks.stop_not_special,
    "pad-is-stop-token": stop_checks.pad_is_stop_token,
    "ids-beyond-embedding": stop_checks.ids_beyond_embedding,
    "tag-is-special": template_checks.tag_is_special,
    "double-bos": template_checks.double_bos,
    "post-processor-mismatch": tokenizer_checks.post_processor_mismatch,
    "stored-truncation": tokenizer_checks.stored_truncation,
    "stored-padding": tokenizer_checks.stored_padding,
    "sidecar-left-out": file_checks.sidecar_left_out,
    "files-disagree": file_checks.files_disagree,
    "id-gaps": file_checks.id_gaps,
    "id-renumbered": file_checks.id_renumbered,
    "role-without-token": file_checks.role_without_token,
    "class-contradicts-file": class_check.class_contradicts_file,
    "added-token-misdecodes": file_checks.added_token_misdecodes,
}


def special(vocab: Vocab) -> SpecialReport:
    """Load the tokenizer, encode a short chat, and report what is wrong with the special tokens.

    >>> vocabdump.special(vocab).findings
    []
    """
    check_vocab(vocab)
    model = Model(vocab)
    findings: list[Finding] = []
    not_checked = {}
    for code, check in CHECKS.items():
        try:
            findings += [replace(found, code=code) for found in check(model)]
        except NotChecked as reason:
            not_checked[code] = str(reason)
    findings.sort(key=lambda found: LEVELS.index(found.level))

    roles = roles_by_id(vocab, model.templates)
    tokens = [
        AddedTokenInfo(vocab[id], token.flags, roles.get(id, ()))
        for id, token in vocab.facts.added.items()
    ]
    end = turn_end.find_turn_end(model) if model.chats else None
    return SpecialReport(
        tokens=Records(tokens, vocab.name, AddedTokenInfo),
        findings=findings,
        not_checked=not_checked,
        stop_ids=model.stop_sets,
        adds_before=model.around.before if model.around else None,
        adds_after=model.around.after if model.around else None,
        turn_end=end.id if end else None,
        stops_by_name=vocab.rules.stops_by_name,
        chat=_chat(model, end),
        notes=tuple(vocab.rules.notes) if model.chats and model.chats.has_text else (),
    )


def _chat(model: Model, end: turn_end.TurnEnd | None) -> Chat | None:
    """Choose the chat that shows how the assistant's turn ends."""
    if model.chats is None or not model.chats.has_text:
        return None
    if end is None:
        return Chat(model.chats.continued.text, model.chats.continued.ids, None)
    return Chat(end.chat.text, end.chat.ids, end.place if end.id in model.stopping_ids else None)
