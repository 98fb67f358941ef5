"""Encode a rendered chat, and find which of its ids belong to which part of its text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from vocabdump.analysis.special.rendering import Rendering
from vocabdump.encoders.added import CuttingAdded
from vocabdump.encoders.choose import encoder_for, unmatched_controls
from vocabdump.encoders.protocol import Encoder
from vocabdump.vocab import Vocab
from vocabdump.vocab.brief import Brief


@dataclass(frozen=True, repr=False)
class Chat(Brief):
    """A short chat, rendered with the model's template and encoded with its tokenizer.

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


def chat_encoder(vocab: Vocab) -> Encoder:
    """Return an encoder for rendered chats.

    SentencePiece and tekken never match their control tokens in text. A program that renders
    templates does, so they are cut out first here.
    """
    return CuttingAdded(encoder_for(vocab), unmatched_controls(vocab))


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
    """The parts of a Rendering, encoded."""

    answered: EncodedChat
    continued: EncodedChat
    prompts: list[EncodedChat]
    has_text: bool  # false if the tokenizer could not be run, so that there are only added tokens


def encode_chats(encoder: Encoder, rendering: Rendering, has_text: bool) -> EncodedChats:
    return EncodedChats(
        EncodedChat(encoder, rendering.answered),
        EncodedChat(encoder, rendering.continued),
        [EncodedChat(encoder, text) for text in rendering.prompts],
        has_text,
    )
