"""The texts by which to test whether a token can be reached.

Where a tokenizer adds a space or marks words, a sound token does not come from its bare text: `##ing` needs a word
before it. So it is tried beside a character with which no token can join.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from vocabdump.encoders.choose import encoder_for
from vocabdump.errors import NoEncoderError
from vocabdump.vocab import Vocab

_RARE_SIGN, _RARE_LETTER = "\U0010fffd", "\U00010450"


class Trial(NamedTuple):
    before: str
    text: str
    after: str = ""

    @property
    def whole(self) -> str:
        return self.before + self.text + self.after

    @property
    def word(self) -> str:
        """What must stay in one piece."""
        return self.text if self.before == _RARE_SIGN else self.whole


def trials_for(vocab: Vocab) -> tuple[Callable[[str], str], Callable[[str], list[Trial]]]:
    """From a token's text: one text that settles most tokens; and all trials, the most telling first."""
    rules, spelling = vocab.rules, vocab.key_spelling
    adds_space = rules.has("Prepend", "PrefixSpace") or any(
        step.get("add_prefix_space") for step in rules.split
    )
    if rules.algorithm == "wordpiece":
        start = _lone_word_start(vocab)
        return _less_space, lambda text: [
            Trial("", text[1:]) if text[0] == " " else Trial(start, text)
        ]
    if spelling.name == "metaspace" and not (spelling.prefix or spelling.suffix):
        return _less_space, lambda text: [
            Trial(_RARE_SIGN, text, _RARE_SIGN),
            Trial("", text),
            Trial("", _less_space(text)),
        ]
    if spelling.suffix and not spelling.prefix and rules.algorithm == "merges":
        return str.rstrip, _word_end_trials
    if rules.algorithm == "words":
        return str.strip, lambda text: [Trial("", text.strip(" "))]
    if adds_space or spelling.prefix or spelling.suffix:
        reason = (
            "it puts a space before the text" if adds_space else "it marks where words end or go on"
        )
        raise NoEncoderError(
            f"{reason}, so even sound tokens would not encode to themselves", subject=vocab.name
        )
    return str, lambda text: [Trial("", text)]


def _less_space(text: str) -> str:
    return text.removeprefix(" ")


def _word_end_trials(text: str) -> list[Trial]:
    if text.endswith(" "):
        return [Trial("", text[:-1])]
    endings = (_RARE_LETTER, _RARE_SIGN) if text[-1].isalnum() else (_RARE_SIGN, _RARE_LETTER)
    return [Trial("", text, ending) for ending in endings]


def _lone_word_start(vocab: Vocab) -> str:
    """A letter that is a token at the start of a word, and the start of no longer token."""
    words = sorted(
        data[1:].decode(errors="replace") for data in vocab.ordinary.data if data[:1] == b" "
    )
    lone = [
        word
        for word, following in pairwise([*words, ""])
        if len(word) == 1 and not following.startswith(word)
    ]
    letters = [
        word for word in lone if word.isalpha() and word == word.lower() and word < "\u0900"
    ]  # below Han and marks that join
    for letter, ids in zip(letters, encoder_for(vocab).encode_all(letters), strict=True):
        if [vocab[id].text for id in ids] == [" " + letter]:
            return letter
    raise NoEncoderError(
        "every letter starts a longer token, so no word can test the pieces that go on",
        subject=vocab.name,
    )
