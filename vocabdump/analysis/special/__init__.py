"""`special`: will the model stop, and are its special tokens right?"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from vocabdump.analysis.special import file_checks, stop_checks, template_checks, turn_end
from vocabdump.analysis.special.findings import LEVELS, Facts, Finding, NotChecked
from vocabdump.analysis.special.result import AddedTokenInfo, SpecialReport
from vocabdump.vocab import Vocab, check_vocab
from vocabdump.vocab.records import Records

# The codes are public, and never change.
CHECKS: dict[str, Callable[[Facts], Iterator[Finding]]] = {
    "eos-not-a-stop-token": stop_checks.eos_not_a_stop_token,
    "turn-end-not-a-stop-token": turn_end.turn_end_not_a_stop_token,
    "stop-sets-disjoint": stop_checks.stop_sets_disjoint,
    "config-id-mismatch": stop_checks.config_id_mismatch,
    "stop-not-special": stop_checks.stop_not_special,
    "pad-is-stop-token": stop_checks.pad_is_stop_token,
    "ids-beyond-embedding": stop_checks.ids_beyond_embedding,
    "tag-is-special": template_checks.tag_is_special,
    "double-bos": template_checks.double_bos,
    "marker-is-normal": template_checks.marker_is_normal,
    "marker-lookalike": template_checks.marker_lookalike,
    "sidecar-left-out": file_checks.sidecar_left_out,
    "files-disagree": file_checks.files_disagree,
    "id-gaps": file_checks.id_gaps,
    "id-renumbered": file_checks.id_renumbered,
    "role-without-token": file_checks.role_without_token,
    "class-contradicts-file": file_checks.class_contradicts_file,
    "added-token-misdecodes": file_checks.added_token_misdecodes,
}


def special(vocab: Vocab) -> SpecialReport:
    """The added tokens with their flags and roles, and what is wrong with them.

    >>> vocabdump.special(vocab).findings
    []
    """
    check_vocab(vocab)
    facts = Facts(vocab)
    findings: list[Finding] = []
    not_checked = {}
    for code, check in CHECKS.items():
        try:
            findings += (replace(finding, code=code) for finding in check(facts))
        except NotChecked as reason:
            not_checked[code] = str(reason)
    findings.sort(key=lambda finding: LEVELS.index(finding.level))
    roles = _roles(facts)
    tokens = [
        AddedTokenInfo(vocab[id], token.flags, tuple(dict.fromkeys(roles.get(id, ()))))
        for id, token in vocab.facts.added.items()
    ]
    before, after = facts.around or (None, None)
    try:
        end = turn_end.find_turn_end(facts).id
    except NotChecked:
        end = None
    listed = Records(tokens, vocab.name, AddedTokenInfo)
    return SpecialReport(
        listed, findings, not_checked, facts.stop_sets, before, after, end, facts.stops_by_name
    )


def _roles(facts: Facts) -> dict[int | None, list[str]]:
    named = [(role.id, role.name) for role in facts.meta.roles if role.name != "listed"]
    for entry in facts.meta.config_ids:
        name = entry.key.rpartition(".")[2].rpartition("_token_")[0]
        named.append((entry.id, "stop" if entry.is_stop else name))
    named += [(id, "template") for id in facts.in_template]
    roles: dict[int | None, list[str]] = {}
    for id, name in named:
        roles.setdefault(id, []).append(name)
    return roles
