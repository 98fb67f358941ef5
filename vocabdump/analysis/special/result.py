"""Run every check, and gather the roles of the added tokens."""

from dataclasses import dataclass, field
from typing import Any

from vocabdump.analysis.special.findings import Finding
from vocabdump.vocab import Token
from vocabdump.vocab.brief import Brief
from vocabdump.vocab.columns import extra
from vocabdump.vocab.records import Record, Records


@dataclass(frozen=True)
class AddedTokenInfo(Record):
    """An added token, with what the model's files say of it.

    >>> vocabdump.special(vocab).tokens[2].roles
    ('eos', 'stop', 'template')
    """

    token: Token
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
    adds_before: (
        list[int] | None
    )  # what add_special_tokens=True adds; None if no post-processor can be run
    adds_after: list[int] | None
    turn_end: int | None = None  # the token that ends an assistant's turn in a rendered chat
    stops_by_name: list[int] = field(
        default_factory=list
    )  # llama.cpp also stops at these, because of their keys

    _brief = "findings stop_ids turn_end"

    def to_dict(self) -> dict[str, Any]:
        """What `-f json` gives."""
        return vars(self) | {
            "tokens": [token.to_dict() for token in self.tokens],
            "findings": [finding.to_dict() for finding in self.findings],
        }
