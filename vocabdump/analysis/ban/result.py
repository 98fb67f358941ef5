"""The result of `ban`: the ids to ban, and what banning them costs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from vocabdump.arguments import check_choice
from vocabdump.errors import VocabdumpError
from vocabdump.vocab import Token
from vocabdump.vocab.records import Brief, Records

Consumer = Literal["ids", "transformers", "llama.cpp", "logit-bias"]
EMOJI = r"\p{Extended_Pictographic}"  # the Emoji property would take digits too
LOGIT_BIAS_CAP = 1024  # in vLLM and at OpenAI


@dataclass(frozen=True, repr=False)
class BanList(Brief):
    """With `ids` banned, only the added tokens that the model needs can spell a target.

    >>> vocabdump.ban(vocab, chars="q").for_consumer("transformers")
    {'suppress_tokens': [113]}
    """

    ids: list[int]
    holding: list[int]  # those that contain a target
    opening: list[int]  # the others: they end inside a character that could become one
    added_holding: Records[Token]  # added tokens that contain a target, but that the model needs
    cost: dict[str, str]  # by script, the other characters that can no longer be spelled
    added_opening: Records[Token] = field(default_factory=Records)  # those that can start one
    bans_replacement: bool = field(default=False, repr=False)  # U+FFFD is a target
    bans_space: bool = field(default=False, repr=False)
    _suppressed: Sequence[int] = ()  # the model's own `suppress_tokens`
    _unread_config: VocabdumpError | None = field(default=None, compare=False)

    _brief = "ids added_holding added_opening"

    def for_consumer(self, consumer: Consumer) -> Any:
        """Return the list in the form that an engine takes, ready for `json.dumps`."""
        check_choice("consumer", consumer, Consumer)
        match consumer:
            case "transformers":
                if self._unread_config:
                    raise self._unread_config
                # This list takes the place of the model's own.
                return {"suppress_tokens": sorted({*self.ids, *self._suppressed})}
            case "llama.cpp":
                return [[id, False] for id in self.ids]
            case "logit-bias":
                return {str(id): -100 for id in self.ids}
        return self.ids
