"""The texts by which to test whether a token can be reached.

Where a tokenizer adds a space or marks words, even a good token does not come from its bare text:
`##ing` needs a word before it. So it is tried beside a character that no token can join with.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from vocabdump.encoders.choose import encoder_for
from vocabdump.errors import NoEncoderError
from vocabdump.vocab import Vocab

_RARE_SIGN = "\U0010fffd"
_RARE_LETTER = "\U00010450"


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


class Trials(NamedTuple):
    """How to test the tokens of one vocabulary. Both functions take a token's text."""

    first_text: Callable[[str], str]  # one text, which settles most tokens
    all: Callable[[str], list[Trial]]  # for the others, with the main trial first


def trials_for(vocab: Vocab) -> Trials:
    """Choose the trials that fit a vocabulary's way of marking spaces and words."""
    rules = vocab.rules
    spelling = vocab.key_spelling
    if rules.algorithm == "wordpiece":
        return Trials(_less_space, partial(_wordpiece_trials, _lone_word_start(vocab)))
    marks_words = spelling.prefix or spelling.suffix
    if spelling.name == "metaspace" and not marks_words:
        return Trials(_less_space, _metaspace_trials)
    if spelling.suffix and not spelling.prefix and rules.algorithm == "merges":
        return Trials(str.rstrip, _word_end_trials)
    if rules.algorithm == "words":
        return Trials(str.strip, lambda text: [Trial("", text.strip(" "))])
    if rules.has("Prepend", "PrefixSpace") or any(
        step.get("add_prefix_space") for step in rules.split
    ):
        reason = "it puts a space before the text"
    elif marks_words:
        reason = "it marks where words end or continue"
    else:
        return Trials(str, lambda text: [Trial("", text)])
    raise NoEncoderError(f"{reason}, so even good tokens would fail the test", subject=vocab.name)


def _wordpiece_trials(word_start: str, text: str) -> list[Trial]:
    return [Trial("", text[1:]) if text.startswith(" ") else Trial(word_start, text)]


def _metaspace_trials(text: str) -> list[Trial]:
    return [Trial(_RARE_SIGN, text, _RARE_SIGN), Trial("", text), Trial("", _less_space(text))]


def _less_space(text: str) -> str:
    return text.removeprefix(" ")


def _word_end_trials(text: str) -> list[Trial]:
    if text.endswith(" "):
        return [Trial("", text[:-1])]
    endings = (_RARE_LETTER, _RARE_SIGN) if text[-1].isalnum() else (_RARE_SIGN, _RARE_LETTER)
    return [Trial("", text, ending) for ending in endings]


def _lone_word_start(vocab: Vocab) -> str:
    """Find a letter that is a token at the start of a word, and starts no longer token."""
    words = sorted(
        data[1:].decode(errors="replace") for data in vocab.ordinary.data if data[:1] == b" "
    )
    letters = []
    for word, following in pairwise([*words, ""]):
        # From U+0900 on there are marks that join, and Han, which BERT sets apart.
        is_plain_letter = (
            len(word) == 1 and word.isalpha() and word == word.lower() and word < "\u0900"
        )
        if is_plain_letter and not following.startswith(word):
            letters.append(word)
    for letter, ids in zip(letters, encoder_for(vocab).encode_all(letters), strict=True):
        if [vocab[id].text for id in ids] == [" " + letter]:
            return letter
    raise NoEncoderError(
        "every letter starts a longer token, so no word can test the pieces that continue a word",
        subject=vocab.name,
    )
