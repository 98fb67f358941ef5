"""The model that `special` checks, with its encoded chats."""

import html
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from vocabdump.corpus.chats import Conversation
from vocabdump.errors import BrokenTokenizerError, NoEncoderError, VocabdumpError
from vocabdump.notes import first_few
from vocabdump.sources.names import GENERATION_CONFIG, MODEL_CONFIG
from vocabdump.text.display import quote
from vocabdump.tokenizer.engines.added_tokens import CuttingAdded, Encoder
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.rules.rules import Around
from vocabdump.tokenizer.run import added_around, encoder_for
from vocabdump.tokenizer.templates.render import Rendered
from vocabdump.tokenizer.templates.samples import Samples, Templates
from vocabdump.tools.special.findings import NotChecked
from vocabdump.tools.special.transcripts import Transcript, long_chats, transcripts
from vocabdump.tools.trials import chat_encoder
from vocabdump.vocab import Brief, Vocab
from vocabdump.vocab.records import as_json
from vocabdump.weights.headers import EmbeddingRows, embedding_rows

_NAMED = 5


class EncodedChat:
    """A text and its ids.

    Not every engine gives offsets. So a place in the text is found among the ids by encoding the
    text up to there.
    """

    def __init__(self, encoder: Encoder, text: str) -> None:
        self.text = text
        self._encoder = encoder
        (self.ids,) = encoder.encode_all([text])

    def index_at(self, place: int) -> int:
        """Count the tokens that lie wholly before a place in the text."""
        (before,) = self._encoder.encode_all([self.text[:place]])
        index = 0
        for ours, theirs in zip(self.ids, before, strict=False):
            if ours != theirs:
                break
            index += 1
        return index

    def span_between(self, first: str | None, second: str | None) -> range:
        """Return the places in `ids` between two messages. None stands for an end of the chat."""
        start = self.text.rfind(first) + len(first) if first and first in self.text else 0
        stop = self.text.find(second, start) if second else -1
        return range(self.index_at(start), len(self.ids) if stop < 0 else self.index_at(stop))


class EncodedChats(NamedTuple):
    """The made-up chats that could be rendered, encoded."""

    answered: EncodedChat
    continued: EncodedChat
    prompts: list[EncodedChat]
    called: EncodedChat | None
    call_answered: EncodedChat | None
    reasoned: EncodedChat | None
    has_text: bool  # false if the tokenizer could not be run, so that there are only added tokens

    def each(self) -> list[EncodedChat]:
        chats = [self.continued, self.answered, *self.prompts, self.called, self.call_answered]
        return [chat for chat in chats if chat]


class Model:
    def __init__(self, vocab: Vocab, own_chat: Conversation | None) -> None:
        self.vocab = vocab
        self.facts = vocab.facts
        self.main_file = os.path.basename(vocab.files[0])
        self.stop_sets = vocab.facts.stop_sets()
        self.lists_extra_tokens = isinstance(self.facts.settings.get("extra_special_tokens"), list)
        self.notes: list[str] = []
        self.failure: NoEncoderError | None = None  # why the tokenizer cannot be run
        self.templates = Templates(vocab.facts, own_chat, self._load_encoder, long_chats)
        chats = transcripts(False, self.templates.reads_calls)
        self.transcripts = list(zip(chats, self.templates.long, strict=False))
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
                return _encode_chats(chat_encoder(self.vocab), samples, has_text=True)
            except NoEncoderError as error:
                self.failure = error
        added = [*self.vocab.facts.added.values(), *rules_of(self.vocab).added]
        return _encode_chats(CuttingAdded(_DropsText(), added), samples, has_text=False)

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
            is_a_finding = templates.problem.failure == "leaves out the answer"
            raise NotChecked(self.about_template(templates.problem), is_stopped=not is_a_finding)
        assert templates.samples
        return templates.samples

    def need_transcripts(self) -> list[tuple[Transcript, Rendered]]:
        """Return the long chats that the template renders. A crash has a finding of its own."""
        self.need_template()
        pairs = self.transcripts
        done = [(chat, rendered) for chat, rendered in pairs if not rendered.failure]
        failures = [rendered for _, rendered in pairs if rendered.failure == "stopped"]
        if all(chat.conversation.tools for chat, _ in done):
            failures.append(pairs[0][1])
        if failures:
            raise NotChecked(self.about_template(failures[0]), is_stopped=True)
        return done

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
                is_stopped=is_broken or rules_of(self.vocab).is_llama_cpp,
            )

    def need_stop_ids(self) -> tuple[str, list[int]]:
        """Return the file that generation follows, and its stop ids."""
        if not self.stop_sets:
            raise self.lacks_setting()
        return next(iter(self.stop_sets.items()))

    def lacks_setting(self) -> NotChecked:
        """Give one reason for all checks that need the model's configs."""
        if rules_of(self.vocab).is_llama_cpp:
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
        ids = set(rules_of(self.vocab).stops_by_name)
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

    def a_stop_token(self, written: str) -> str:
        """Name the token that a template should end a turn with, where it has `written` now."""
        meant = html.unescape(written)
        escaped = {
            meant.index(token.content): id
            for id, token in self.facts.added.items()
            if token.content in meant and token.content not in written
        }
        if escaped:
            return f"{self.name(escaped[min(escaped)])}, without escaping it as HTML,"
        used = self.templates.used_ids(self.facts)
        eos = self.facts.role_id("eos")
        best_first = sorted(self.stopping_ids, key=lambda id: (id not in used, id != eos, id))
        return self.name(best_first[0]) if best_first else "a stop token"

    def stops_only_at(self, file: str, stops: list[int]) -> str:
        if stops:
            return f"{file} stops only at {self.names(stops)}"
        return (
            f"{file} gives no eos_token_id, and transformers does not read {MODEL_CONFIG} for it "
            "when that file exists"
        )

    def who_runs_on(self, id: int) -> str:
        """Say which engines do not stop at a token that is not among the stop ids."""
        if rules_of(self.vocab).is_llama_cpp:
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
        if rules_of(self.vocab).is_llama_cpp:
            return f"Set eot_token_id or eos_token_id to {id}."
        return f"Add {id} to eos_token_id in {GENERATION_CONFIG}."


@dataclass(frozen=True, repr=False)
class Chat(Brief):
    """A chat, rendered with the model's template and encoded with its tokenizer.

    >>> chat = vocabdump.special(vocab).chat
    >>> chat.text[:16], vocab[chat.ids[chat.stop_index]].text
    ('<|im_start|>user', '<|im_end|>')
    """

    text: str
    ids: list[int]
    stop_index: int | None  # the place in `ids` where generation stops; None if it does not

    _brief = "text ids stop_index"
    to_dict = as_json


class _DropsText:
    """Stands in for a tokenizer that cannot be run. Only the added tokens are then encoded."""

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        return [[] for _ in texts]


def _encode_chats(encoder: Encoder, samples: Samples, has_text: bool) -> EncodedChats:
    def encoded(rendered: Rendered) -> EncodedChat | None:
        return None if rendered.failure else EncodedChat(encoder, rendered.text)

    prompts = [encoded(samples.system_prompt), encoded(samples.prompt)]
    return EncodedChats(
        EncodedChat(encoder, samples.answered.text),
        EncodedChat(encoder, samples.continued.text),
        [prompt for prompt in prompts if prompt],
        encoded(samples.called),
        encoded(samples.call_answered) or encoded(samples.call_with_string),
        encoded(samples.reasoned),
        has_text,
    )
