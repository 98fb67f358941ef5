"""The result of `special`."""

from dataclasses import dataclass, field
from typing import Any

from vocabdump.analysis.special.chat import Chat
from vocabdump.analysis.special.findings import Finding
from vocabdump.notes import as_strings
from vocabdump.vocab import Token
from vocabdump.vocab.columns import extra
from vocabdump.vocab.records import Brief, Record, Records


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

    def to_dict(self) -> dict[str, Any]:
        """Return what `-f json` gives."""
        return vars(self) | {
            "tokens": [token.to_dict() for token in self.tokens],
            "findings": [finding.to_dict() for finding in self.findings],
            "ignored": [finding.to_dict() for finding in self.ignored],
            "chat": self.chat.to_dict() if self.chat else None,
            "notes": as_strings(self.notes),
        }
