"""Encode a rendered chat, and find which of its ids belong to which part of its text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from vocabdump.analysis.templates import Samples
from vocabdump.analysis.templates.render import Rendered
from vocabdump.encoders.tiktoken import CuttingAdded, Encoder
from vocabdump.vocab import Vocab
from vocabdump.vocab.records import Brief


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

    def to_dict(self) -> dict[str, Any]:
        """Return what `-f json` gives."""
        return dict(vars(self))


class _DropsText:
    """Stands in for a tokenizer that cannot be run. Only the added tokens are then encoded."""

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        return [[] for _ in texts]


def added_tokens_encoder(vocab: Vocab) -> Encoder:
    return CuttingAdded(_DropsText(), [*vocab.facts.added.values(), *vocab.rules.added])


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
    has_text: bool  # false if the tokenizer could not be run, so that there are only added tokens

    def each(self) -> list[EncodedChat]:
        chats = [self.continued, self.answered, *self.prompts, self.called, self.call_answered]
        return [chat for chat in chats if chat]


def encode_chats(encoder: Encoder, samples: Samples, has_text: bool) -> EncodedChats:
    def encoded(rendered: Rendered) -> EncodedChat | None:
        return None if rendered.failure else EncodedChat(encoder, rendered.text)

    prompts = [encoded(samples.system_prompt), encoded(samples.prompt)]
    return EncodedChats(
        EncodedChat(encoder, samples.answered.text),
        EncodedChat(encoder, samples.continued.text),
        [prompt for prompt in prompts if prompt],
        encoded(samples.called),
        encoded(samples.call_answered) or encoded(samples.call_with_string),
        has_text,
    )
