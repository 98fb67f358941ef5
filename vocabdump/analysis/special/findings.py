"""A finding of `vocabdump special`, and the facts that its checks share."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from vocabdump.analysis.special.templates import Templates
from vocabdump.encoders.choose import added_around
from vocabdump.errors import NoEncoderError
from vocabdump.sources.names import GENERATION_CONFIG, MODEL_CONFIG
from vocabdump.text.display import quote
from vocabdump.vocab import Vocab
from vocabdump.vocab.brief import Brief

Level = Literal["error", "warning", "note"]
LEVELS: tuple[Level, ...] = ("error", "warning", "note")
_NAMED = 5


@dataclass(frozen=True, repr=False)
class Finding(Brief):
    """One thing that `special` found wrong.

    >>> vocabdump.Finding("id-gaps", "warning", "No token has the ids 3-5.", (3, 5), ("vocab.json",)).to_dict()["ids"]
    [3, 5]
    """

    code: str
    level: Level
    message: str  # what is wrong, then what to do
    ids: tuple[int, ...]
    files: tuple[str, ...]

    _brief = "level code ids message"

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"ids": list(self.ids), "files": list(self.files)}


def finding(level: Level, message: str, ids: Iterable[int], files: Iterable[str]) -> Finding:
    """What a check reports. Its code is filled in from the list of checks."""
    return Finding("", level, message, tuple(dict.fromkeys(ids)), tuple(dict.fromkeys(files)))


class NotChecked(Exception):
    """A check lacks a file that it needs. The argument says which."""


class Facts:
    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab
        self.meta = vocab.facts
        self.main_file = os.path.basename(vocab.files[0])
        self.templates = Templates(self.meta)

    def name(self, id: int) -> str:
        return f"{id} {quote(self.vocab[id].token)}" if id in self.vocab else f"{id} (no token)"

    def names(self, ids: Iterable[int]) -> str:
        ids = list(ids)
        more = f" and {len(ids) - _NAMED:,} more" if len(ids) > _NAMED else ""
        return ", ".join(map(self.name, ids[:_NAMED])) + more

    def role_file(self, name: str) -> str:
        return next(role.file for role in self.meta.roles if role.name == name)

    def need_model_ids(self) -> None:
        if self.meta.other_numbering:
            raise NotChecked("the ids of this file are not the model's")

    def need_role(self, name: str) -> int:
        id = self.meta.role_id(name)
        if id is None:
            raise NotChecked(f"no file names a token as the tokenizer's {name}")
        return id

    def need_template(self) -> Templates:
        if not self.templates.files:
            raise NotChecked("there is no chat template")
        return self.templates

    @cached_property
    def stop_sets(self) -> dict[str, list[int]]:
        return self.meta.stop_sets()

    def need_stop_ids(self) -> tuple[str, list[int]]:
        self.need_model_ids()
        if not self.stop_sets:
            raise NotChecked(f"no {GENERATION_CONFIG} or {MODEL_CONFIG} gives eos_token_id")
        return next(iter(self.stop_sets.items()))

    def stop_or_eos(self) -> tuple[str, list[int]]:
        """The stop ids or, where no config gives any, the tokenizer's eos."""
        if self.stop_sets:
            return self.need_stop_ids()
        eos = self.need_role("eos")
        return self.role_file("eos"), [eos]

    @cached_property
    def in_template(self) -> set[int]:
        added = self.meta.added.values()
        literals = self.templates.literals_among(token.content for token in added)
        return {token.id for token in added if token.content in literals} | self.templates.role_ids

    @cached_property
    def around(self) -> tuple[list[int], list[int]] | None:
        """What the tokenizer adds before and after a text; None if that is not known."""
        try:
            return added_around(self.vocab)
        except NoEncoderError:
            return None

    @cached_property
    def stops_by_name(self) -> list[int]:
        return self.vocab.rules.stops_by_name
