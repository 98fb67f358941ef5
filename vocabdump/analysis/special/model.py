"""The model that `special` checks, with all that several checks need to know of it."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property

from vocabdump.analysis.special.chat import (
    EncodedChats,
    added_tokens_encoder,
    chat_encoder,
    encode_chats,
)
from vocabdump.analysis.special.findings import NotChecked
from vocabdump.analysis.special.rendering import Rendering
from vocabdump.analysis.special.templates import Templates
from vocabdump.encoders.choose import added_around, encoder_for
from vocabdump.errors import NoEncoderError
from vocabdump.notes import first_few
from vocabdump.sources.names import GENERATION_CONFIG, MODEL_CONFIG
from vocabdump.text.display import quote
from vocabdump.vocab import Vocab
from vocabdump.vocab.rules import Around

_NAMED = 5


class Model:
    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab
        self.facts = vocab.facts
        self.main_file = os.path.basename(vocab.files[0])
        self.stop_sets = vocab.facts.stop_sets()
        self.failure: NoEncoderError | None = None  # why the tokenizer cannot be run
        self.chats: EncodedChats | None = None
        # The template is rendered in another process, so the tokenizer can load meanwhile.
        with ThreadPoolExecutor(1) as pool:
            rendering = pool.submit(Templates, vocab.facts)
            try:
                encoder_for(vocab)
            except NoEncoderError as error:
                self.failure = error
            self.templates = rendering.result()
        if self.templates.rendering:
            self.chats = self._encode(self.templates.rendering)

    def _encode(self, rendering: Rendering) -> EncodedChats:
        if self.failure is None:
            try:
                return encode_chats(chat_encoder(self.vocab), rendering, has_text=True)
            except NoEncoderError as error:
                self.failure = error
        return encode_chats(added_tokens_encoder(self.vocab), rendering, has_text=False)

    def name(self, id: int) -> str:
        return f"{id} {quote(self.vocab[id].token)}" if id in self.vocab else f"{id} (no token)"

    def names(self, ids: Iterable[int]) -> str:
        return first_few(list(ids), _NAMED, self.name)

    def role_file(self, name: str) -> str:
        return next(role.file for role in self.facts.roles if role.name == name)

    def need_role(self, name: str) -> int:
        id = self.facts.role_id(name)
        if id is None:
            raise NotChecked(f"no file names the tokenizer's {name} token")
        return id

    def need_template(self) -> Templates:
        if not self.templates.files:
            raise NotChecked("there is no chat template")
        return self.templates

    def need_chats(self) -> EncodedChats:
        templates = self.need_template()
        if self.chats is None:
            raise NotChecked(templates.failure)
        return self.chats

    def need_encoder(self) -> None:
        if self.failure:
            raise NotChecked(f"the tokenizer cannot be run ({self.failure.problem})")

    def need_stop_ids(self) -> tuple[str, list[int]]:
        """Return the file that generation follows, and its stop ids."""
        if not self.stop_sets:
            raise NotChecked(f"no {GENERATION_CONFIG} or {MODEL_CONFIG} gives eos_token_id")
        return next(iter(self.stop_sets.items()))

    def stop_or_eos(self) -> tuple[str, list[int]]:
        """Return the stop ids with their file or, where no config gives any, the eos."""
        if self.stop_sets:
            return self.need_stop_ids()
        eos = self.need_role("eos")
        return self.role_file("eos"), [eos]

    @cached_property
    def stopping_ids(self) -> set[int]:
        """Every id at which generation stops, as far as the files say."""
        ids = set(self.vocab.rules.stops_by_name)
        with suppress(NotChecked):
            ids.update(self.stop_or_eos()[1])
        return ids

    @cached_property
    def around(self) -> Around | None:
        """What the tokenizer adds before and after a text, or None if that is not known."""
        try:
            return added_around(self.vocab)
        except NoEncoderError:
            return None
