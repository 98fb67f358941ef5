"""Find the tokens that their own text does not encode to. Four commands use this."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise
from typing import Literal, NamedTuple, get_args

from vocabdump.bytelevel import bytes_to_key
from vocabdump.errors import NoEncoderError
from vocabdump.notes import first_few
from vocabdump.reporter import batches
from vocabdump.text.display import quote
from vocabdump.text.utf8 import loose_texts, text_or_none
from vocabdump.tokenizer.engines.tokenizers import count_pieces, normalize, stay_whole
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.rules.rules import BPE
from vocabdump.tokenizer.run import encode_once, encoder_for
from vocabdump.vocab import Record, Table, Token, Vocab
from vocabdump.vocab.columns import extra
from vocabdump.vocab.facts import AddedToken
from vocabdump.vocab.records import token_text
from vocabdump.vocab.token import token_at

Cause = Literal["normalizer", "added_token", "pre_tokenizer", "merges", "model", "duplicate"]
CAUSES: tuple[Cause, ...] = get_args(Cause)
STAGES: dict[Cause, str] = {
    "normalizer": "the normalizer changes the text",
    "added_token": "the text contains an added token",
    "pre_tokenizer": "the pre-tokenizer splits the text",
    "merges": "the merges give other tokens",
    "model": "the model prefers other tokens",
    "duplicate": "another id has the same bytes",
}
# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han.
_WITHOUT_SPACES = re.compile(
    "[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U000323af]"
)
_RARE_HAN = "\U0002a6d6"

_RARE_SIGN = "\U0010fffd"
_RARE_LETTER = "\U00010450"
# What stands before and after a token's text, to find one that only other text produces.
_NEIGHBOURS = (
    ("100%", " x"),
    ("§", ""),
    ("", "q"),
    ("q", ""),
    ("1", "1"),
    (" ", " "),
    ("\n", "\n"),
    ("中", "中"),
)


class Unreachable(Record):
    """A token that its own text does not encode to.

    >>> found = vocabdump.unreachable(vocab)[0]
    >>> found.token.text, found.encodes_to, found.cause
    ('10', (49, 48), 'pre_tokenizer')
    """

    token: Token
    text: str | None = token_text()
    encodes_to: tuple[int, ...]
    cause: Cause  # the first stage that stands in the way
    occurs_in: str | None = None  # a longer text that does produce it, if one was found

    extra_columns = (
        extra("cause", "name"),
        extra("encodes_to", "ints", lambda found: list(found.encodes_to)),
        extra("occurs_in", "text", look="quoted"),
    )


def with_occurrences(vocab: Vocab, lost: Sequence[Unreachable]) -> list[Unreachable]:
    """Try each token between some neighbours, and give it the first text that produces it."""
    texts: dict[int, str] = {}
    for part in batches(len(lost), "encoding"):
        trials = [
            (found.token.id, f"{before}{found.token.text}{after}")
            for found in lost[part]
            for before, after in _NEIGHBOURS
        ]
        encoded = encode_once(vocab, [text for _, text in trials])
        for (id, text), ids in zip(trials, encoded, strict=True):
            if id in ids:
                texts.setdefault(id, text)
    return [replace(found, occurs_in=texts.get(found.token.id)) for found in lost]


def unreachable_among(vocab: Vocab, table: Table) -> list[Unreachable]:
    """Test some of a vocabulary's tokens."""
    if rules_of(vocab).refusal:  # that is the reason to give, and not one from the trials
        encoder_for(vocab)
    trials = _suspects(vocab, table)
    encoded = iter(encode_once(vocab, [trial.whole for each in trials.values() for trial in each]))
    failed = {}  # by row: the ids that its main trial gives
    for row, each in trials.items():
        results = list(islice(encoded, len(each)))
        if not any(table.ids[row] in ids for ids in results):
            failed[row] = results[0]
    if not failed:
        return []

    main_trials = [trials[row][0] for row in failed]
    starts = encode_once(vocab, [trial.before for trial in main_trials])
    own_ids = [
        _without_context(vocab, ids, start, trial.after)
        for ids, start, trial in zip(failed.values(), starts, main_trials, strict=True)
    ]
    tokens = [token_at(table, row) for row in failed]
    causes = _causes(vocab, main_trials, own_ids)
    return [
        Unreachable(token, tuple(ids), "duplicate" if _has_twin(vocab, token, ids) else cause)
        for token, ids, cause in zip(tokens, own_ids, causes, strict=True)
    ]


def _has_twin(vocab: Vocab, token: Token, encodes_to: list[int]) -> bool:
    """Tell whether another id with the same bytes stands in a token's place."""
    if token.kind == "byte":
        return vocab.id_of(token.bytes) != token.id
    twins = [vocab[id] for id in encodes_to if vocab[id].bytes == token.bytes]
    return len(encodes_to) == 1 and any(not twin.added for twin in twins)


def unreachable_added(vocab: Vocab, tokens: Sequence[AddedToken]) -> list[Unreachable]:
    """Test added tokens. One in a script without spaces must also be matched inside a text."""
    trials = []
    for token in tokens:
        # SentencePiece spells its own with `▁`.
        text = (vocab[token.id].text or "") if rules_of(vocab).sentencepiece else token.content
        trials.append((token, Trial("", text)))
        if not token.special and _WITHOUT_SPACES.match(text):
            trials.append((token, Trial(_RARE_HAN, text, _RARE_HAN)))
    encoded = encode_once(vocab, [trial.whole for _, trial in trials])
    found: dict[int, Unreachable] = {}
    for (token, trial), ids in zip(trials, encoded, strict=True):
        if token.id not in ids:
            (start,) = encode_once(vocab, [trial.before])
            own = _without_context(vocab, ids, start, trial.after)
            cause: Cause = "normalizer" if "normalized" in token.flags else "added_token"
            found.setdefault(token.id, Unreachable(vocab[token.id], tuple(own), cause))
    return list(found.values())


def note_on_unmatched(vocab: Vocab, ids: Iterable[int]) -> list[str]:
    """Explain why unreachable added tokens do come from their text when it stands alone."""
    tokens = [vocab.facts.added[id] for id in ids if id in vocab.facts.added]
    encoded = encode_once(vocab, [token.content for token in tokens])
    at_start = [token for token, ids in zip(tokens, encoded, strict=True) if token.id in ids]
    if not at_start:
        return []
    names = first_few(at_start, 3, lambda token: f"{token.id} {quote(token.content)}")
    flags = [flag for flag in ("normalized", "single_word") if flag in at_start[0].flags]
    cure = f"; set {' and '.join(flags)} to false for it" if flags else ""
    return [
        f"{names} is matched only after a space or at the start of a text, but its script is "
        f"written without spaces{cure}"
    ]


class Trial(NamedTuple):
    """A text by which to test whether a token can be reached.

    Where a tokenizer adds a space or marks words, even a good token does not come from its bare
    text: `##ing` needs a word before it. So it is tried beside a character that no token joins.
    """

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


def _suspects(vocab: Vocab, table: Table) -> dict[int, list[Trial]]:
    """Encode one text for each token. Return all the trials of each row for which that fails."""
    first_text, all_trials = _trials_for(vocab)
    suspects = {}
    for part in batches(table.size, "encoding", size=4096):
        texts = [text or "" for text in map(text_or_none, table.data[part])]
        encoded = encode_once(vocab, list(map(first_text, texts)))
        rows = range(part.start, part.stop)
        for row, id, text, ids in zip(rows, table.ids[part], texts, encoded, strict=True):
            if text and ids != [id]:
                suspects[row] = list(dict.fromkeys([*all_trials(text), Trial("", text)]))
    return suspects


def _without_context(vocab: Vocab, ids: list[int], start: list[int], after: str) -> list[int]:
    """Remove the ids of the text that a trial puts around a token's own text."""
    ids = ids[len(start) :] if ids[: len(start)] == start else ids[:]
    rest = after.encode()
    while ids and rest:
        last = vocab[ids[-1]].bytes.rstrip(b" ")
        if not last or not rest.endswith(last):
            break
        rest = rest.removesuffix(last)
        ids.pop()
    if rest and ids[-1:] == [rules_of(vocab).unknown]:
        ids.pop()
    return ids


def _causes(vocab: Vocab, trials: Sequence[Trial], encoded: Sequence[list[int]]) -> list[Cause]:
    """Find, for each failed trial, the first stage that is in the way."""
    rules = rules_of(vocab)
    # The unknown token is an added one, but it comes from the model and not from a match.
    added = {*vocab.facts.added, *(token.id for token in rules.added)} - {rules.unknown}
    causes: list[Cause] = []
    stages = zip(
        _are_normalized_away(vocab, trials), encoded, _stay_whole(vocab, trials), strict=True
    )
    for is_changed, ids, is_one_piece in stages:
        if is_changed:
            causes.append("normalizer")
        elif added.intersection(ids):
            causes.append("added_token")
        elif is_one_piece:
            causes.append("merges" if rules.algorithm in BPE else "model")
        else:
            causes.append("pre_tokenizer")
    return causes


def _are_normalized_away(vocab: Vocab, trials: Sequence[Trial]) -> list[bool]:
    """Tell for each trial whether the normalizer changes more than the spelling of its text."""
    texts = [trial.whole for trial in trials]
    results = loose_texts(normalize(rules_of(vocab), texts))
    if vocab.spelling != "byte-level":
        mark = vocab.key_spelling.space
        texts = [text.replace(mark, " ").strip(" ") for text in texts]
        results = [text.replace(mark, " ").strip(" ") for text in results]
    elif any(step.get("type") == "ByteLevel" for step in rules_of(vocab).normalizer):
        texts = [bytes_to_key(text.encode()) for text in texts]
    # A space that it puts first is no change.
    return [result not in (text, " " + text) for text, result in zip(texts, results, strict=True)]


def _stay_whole(vocab: Vocab, trials: Sequence[Trial]) -> list[bool]:
    """Tell for each trial whether the split leaves the token's text in one piece."""
    if vocab.spelling == "byte-level":
        keys = [bytes_to_key((trial.text + trial.after).encode()) for trial in trials]
        return stay_whole(rules_of(vocab), [trial.whole for trial in trials], keys)
    counts = count_pieces(rules_of(vocab), [trial.word for trial in trials])
    return [count <= 1 for count in counts]


class Trials(NamedTuple):
    """How to test the tokens of one vocabulary. Both functions take a token's text."""

    first_text: Callable[[str], str]  # one text, which settles most tokens
    all: Callable[[str], list[Trial]]  # for the others, with the main trial first


def _trials_for(vocab: Vocab) -> Trials:
    """Choose the trials that fit a vocabulary's way of marking spaces and words."""
    rules = rules_of(vocab)
    spelling = vocab.key_spelling
    if rules.algorithm == "wordpiece" or (spelling.name == "wordpiece" and not spelling.suffix):
        return Trials(_less_space, partial(_wordpiece_trials, _lone_word_start(vocab)))
    marks_words = spelling.prefix or spelling.suffix
    if spelling.name == "metaspace" and not marks_words:
        return Trials(_less_space, _metaspace_trials)
    if spelling.suffix and not spelling.prefix and rules.algorithm == "merges":
        return Trials(str.rstrip, _word_end_trials)
    if spelling.whole_words:
        return Trials(str.strip, lambda text: [Trial("", text.strip(" "))])
    if marks_words:
        raise NoEncoderError(
            "it marks where words end or continue, so even good tokens would fail the test",
            subject=vocab.name,
        )
    has_prefix_space = any(step.get("add_prefix_space") for step in rules.split)
    if has_prefix_space or rules.has("Prepend", "PrefixSpace"):
        return Trials(str, _prefix_space_trials)
    return Trials(str, lambda text: [Trial("", text)])


def _wordpiece_trials(word_start: str, text: str) -> list[Trial]:
    return [Trial("", text[1:]) if text.startswith(" ") else Trial(word_start, text)]


def _metaspace_trials(text: str) -> list[Trial]:
    return [Trial(_RARE_SIGN, text, _RARE_SIGN), Trial("", text), Trial("", _less_space(text))]


def _prefix_space_trials(text: str) -> list[Trial]:
    """Try a token inside a text, where the tokenizer puts no space before it."""
    if text[0].isspace():
        return [Trial("a", text), Trial("1", text)]
    return [Trial("a\n", text), Trial("a" + _RARE_SIGN, text), Trial("1", text)]


def _less_space(text: str) -> str:
    return text.removeprefix(" ")


def _word_end_trials(text: str) -> list[Trial]:
    if text.endswith(" "):
        return [Trial("", text[:-1])]
    endings = (_RARE_LETTER, _RARE_SIGN) if text[-1].isalnum() else (_RARE_SIGN, _RARE_LETTER)
    return [Trial("", text, ending) for ending in endings]


def _lone_word_start(vocab: Vocab) -> str:
    """Find a short token that starts a word, and that starts no longer token."""
    words = sorted(
        data[1:].decode(errors="replace") for data in vocab.ordinary.data if data[:1] == b" "
    )
    lone = []
    for word, following in pairwise([*words, ""]):
        # From U+0900 on there are marks that join, and Han, which BERT sets apart.
        is_plain = word.isalpha() and word == word.lower() and max(word) < "\u0900"
        if is_plain and not following.startswith(word):
            lone.append(word)
    lone = sorted(lone, key=len)[:100]
    for word, ids in zip(lone, encoder_for(vocab).encode_all(lone), strict=True):
        if [vocab[id].text for id in ids] == [" " + word]:
            return word
    raise NoEncoderError(
        "every word starts a longer token, so no word can test the pieces that continue a word",
        subject=vocab.name,
    )
