"""The model that `special` checks, with all that several checks need to know of it."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from vocabdump.analysis.special.chat import (
    EncodedChat,
    EncodedChats,
    added_tokens_encoder,
    encode_chats,
)
from vocabdump.analysis.special.findings import NotChecked
from vocabdump.analysis.templates import Samples, Templates
from vocabdump.analysis.templates.render import Rendered, Request
from vocabdump.encoders.choose import added_around, chat_encoder, encoder_for
from vocabdump.errors import BrokenTokenizerError, NoEncoderError, VocabdumpError
from vocabdump.notes import first_few
from vocabdump.sources.names import GENERATION_CONFIG, MODEL_CONFIG
from vocabdump.text.display import quote
from vocabdump.vocab import Vocab
from vocabdump.vocab.rules import Around
from vocabdump.weights import EmbeddingRows, embedding_rows

_NAMED = 5


class Model:
    def __init__(self, vocab: Vocab, own_chat: Request | None) -> None:
        self.vocab = vocab
        self.facts = vocab.facts
        self.main_file = os.path.basename(vocab.files[0])
        self.stop_sets = vocab.facts.stop_sets()
        self.lists_extra_tokens = isinstance(self.facts.settings.get("extra_special_tokens"), list)
        self.notes: list[str] = []
        self.failure: NoEncoderError | None = None  # why the tokenizer cannot be run
        self.templates = Templates(vocab.facts, own_chat, meanwhile=self._load_encoder)
        self.chats: EncodedChats | None = None
        if self.templates.samples and not self.templates.problem:
            self.chats = self._encode(self.templates.samples)
        self.own_chat = self._encode_own(self.templates.own_chat) if own_chat else None

    def _load_encoder(self) -> None:
        try:
            encoder_for(self.vocab)
        except NoEncoderError as error:
            self.failure = error

    def _encode(self, samples: Samples) -> EncodedChats:
        if self.failure is None:
            try:
                return encode_chats(chat_encoder(self.vocab), samples, has_text=True)
            except NoEncoderError as error:
                self.failure = error
        return encode_chats(added_tokens_encoder(self.vocab), samples, has_text=False)

    def _encode_own(self, rendered: Rendered | None) -> EncodedChat:
        assert rendered
        if rendered.failure:
            raise VocabdumpError(
                f"with these messages, its chat template {rendered.problem}",
                "check the messages, and run `special` without them to check the template",
                subject=self.vocab.name,
            )
        return EncodedChat(chat_encoder(self.vocab), rendered.text)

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

    def about_template(self, rendered: Rendered) -> str:
        return f"the chat template in {self.templates.files[0]} {rendered.problem}"

    def need_samples(self) -> Samples:
        templates = self.need_template()
        if templates.problem:
            raise NotChecked(self.about_template(templates.problem), is_stopped=True)
        assert templates.samples
        return templates.samples

    def need_chats(self) -> EncodedChats:
        self.need_samples()
        assert self.chats
        return self.chats

    def need_encoder(self) -> None:
        if self.failure:
            # A GGUF file has all that llama.cpp needs, so no optional file is missing there.
            is_broken = isinstance(self.failure, BrokenTokenizerError)
            raise NotChecked(
                f"the tokenizer cannot be run ({self.failure.problem})",
                is_stopped=is_broken or self.vocab.rules.is_llama_cpp,
            )

    def need_stop_ids(self) -> tuple[str, list[int]]:
        """Return the file that generation follows, and its stop ids."""
        if not self.stop_sets:
            raise self.lacks_setting()
        return next(iter(self.stop_sets.items()))

    def lacks_setting(self) -> NotChecked:
        """Give one reason for all checks that need the model's configs."""
        if self.vocab.rules.is_llama_cpp:
            return NotChecked(f"{self.main_file} does not have the settings to check")
        return NotChecked(f"no {MODEL_CONFIG} or {GENERATION_CONFIG} has the settings to check")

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

    @cached_property
    def embedding(self) -> EmbeddingRows:
        return embedding_rows(self.vocab)

    def a_stop_token(self) -> str:
        """Name the token that a template should end a turn with."""
        with suppress(NotChecked, IndexError):
            return self.name(self.stop_or_eos()[1][0])
        return "a stop token"

    def stops_only_at(self, file: str, stops: list[int]) -> str:
        if stops:
            return f"{file} stops only at {self.names(stops)}"
        return (
            f"{file} gives no eos_token_id, and transformers does not read {MODEL_CONFIG} for it "
            "when that file exists"
        )

    def who_runs_on(self, id: int) -> str:
        """Say which engines do not stop at a token that is not among the stop ids."""
        if self.vocab.rules.is_llama_cpp:
            return "So llama.cpp does not stop there."
        unused = [entry.key for entry in self.facts.config_ids if entry.id == id]
        ignored = "eot_token_id is not used. " if "eot_token_id" in unused else ""
        if id == self.facts.role_id("eos"):
            return (
                f"{ignored}So generate() in transformers does not stop there. vLLM does, because "
                "it also stops at the tokenizer's eos."
            )
        return f"{ignored}So neither transformers nor vLLM stops there."

    def how_to_stop_at(self, id: int) -> str:
        if self.vocab.rules.is_llama_cpp:
            return f"Set eot_token_id or eos_token_id to {id}."
        return f"Add {id} to eos_token_id in {GENERATION_CONFIG}."
