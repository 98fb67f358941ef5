"""What do the flags of the added tokens do, and are they right?"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from vocabdump.analysis.special import file_checks as file_rules
from vocabdump.analysis.special import stop_checks as stop_rules
from vocabdump.analysis.special import template_checks as template_rules
from vocabdump.analysis.special.findings import LEVELS, Facts, Fault, Finding, NotChecked, is_stop
from vocabdump.vocab import Token, Vocab

# The codes are public, and never change.
RULES: dict[str, Callable[[Facts], Iterator[Fault]]] = {
    "eos-not-a-stop-token": stop_rules.eos_not_a_stop_token,
    "stop-sets-disjoint": stop_rules.stop_sets_disjoint,
    "config-id-mismatch": stop_rules.config_id_mismatch,
    "stop-not-special": stop_rules.stop_not_special,
    "pad-is-stop-token": stop_rules.pad_is_stop_token,
    "ids-beyond-embedding": stop_rules.ids_beyond_embedding,
    "tag-is-special": template_rules.tag_is_special,
    "double-bos": template_rules.double_bos,
    "marker-is-normal": template_rules.marker_is_normal,
    "marker-lookalike": template_rules.marker_lookalike,
    "sidecar-left-out": file_rules.sidecar_left_out,
    "files-disagree": file_rules.files_disagree,
    "id-gaps": file_rules.id_gaps,
    "id-renumbered": file_rules.id_renumbered,
    "role-without-token": file_rules.role_without_token,
    "class-contradicts-file": file_rules.class_contradicts_file,
    "added-token-misdecodes": file_rules.added_token_misdecodes,
}


@dataclass(frozen=True)
class AddedTokenInfo:
    token: Token
    flags: tuple[str, ...]  # those of lstrip, rstrip, normalized and single_word that are set
    roles: tuple[str, ...]  # bos, eos, pad, unk ...; `stop`; `template`

    def to_dict(self) -> dict[str, Any]:
        return self.token.to_dict() | {"roles": list(self.roles), "flags": list(self.flags)}


@dataclass(frozen=True)
class SpecialReport:
    tokens: list[AddedTokenInfo]
    findings: list[Finding]  # errors first
    not_checked: dict[str, str]  # a rule's code -> why
    stop_ids: dict[str, list[int]]  # by file; generation follows the first
    adds_before: list[int] | None  # what add_special_tokens=True adds; None if no post-processor can be run
    adds_after: list[int] | None

    def to_dict(self) -> dict[str, Any]:
        """What `-f json` gives."""
        return vars(self) | {
            "tokens": [token.to_dict() for token in self.tokens],
            "findings": [finding.to_dict() for finding in self.findings],
        }


def special(vocab: Vocab) -> SpecialReport:
    """The added tokens with their flags and roles, and what is wrong with them."""
    facts = Facts(vocab)
    findings, not_checked = [], {}
    for code, rule in RULES.items():
        try:
            for fault in rule(facts):
                ids, files = tuple(dict.fromkeys(fault.ids)), tuple(dict.fromkeys(fault.files))
                findings.append(Finding(code, fault.level, fault.message, ids, files))
        except NotChecked as reason:
            not_checked[code] = str(reason)
    findings.sort(key=lambda finding: LEVELS.index(finding.level))
    roles = _roles(facts)
    tokens = [
        AddedTokenInfo(vocab[id], token.flags, tuple(dict.fromkeys(roles.get(id, ()))))
        for id, token in vocab.meta.added.items()
    ]
    before, after = facts.frame or (None, None)
    return SpecialReport(tokens, findings, not_checked, facts.stop_sets, before, after)


def _roles(facts: Facts) -> dict[int | None, list[str]]:
    named = [(role.id, role.name) for role in facts.meta.roles if role.name != "listed"]
    for entry in facts.meta.config_ids:
        name = entry.key.rpartition(".")[2].rpartition("_token_")[0]
        named.append((entry.id, "stop" if is_stop(entry) else name))
    named += [(id, "template") for id in facts.in_template]
    roles: dict[int | None, list[str]] = {}
    for id, name in named:
        roles.setdefault(id, []).append(name)
    return roles
