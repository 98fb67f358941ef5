"""Does a text come back? Encode a few, and decode them as the model's library does by default."""

import unicodedata
from typing import NamedTuple

from vocabdump.errors import BrokenTokenizerError
from vocabdump.readers.sidecars.classes import find_class
from vocabdump.text.display import quote, spelled_out
from vocabdump.tokenizer.engines.tokenizers import run_decoder
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.run import encoder_for, joined_text, special_byte_ids
from vocabdump.vocab import Vocab, named

_TEXTS = (
    *(f"the {character} cat sat" for character in "Ж你한กሰ😀𐑐"),
    *("the cat sat", "unquestionably zigzag", "The Cat", "café", "cafe\u0301", "ＡＢ ﬁne"),
    *("in 2025", "yes, no?", "cat\nsat", "cat  sat", "Ж", "龘"),
)
# For each problem: what happens, and what to do.
_PROBLEMS = {
    "drops-characters": (
        "a character disappears, with no unknown token in its place",
        "Train with all 256 bytes, or with an unknown token.",
    ),
    "decodes-to-keys": (
        "text comes back as stored keys",
        "Give the tokenizer the decoder that undoes its pre-tokenizer or its marks.",
    ),
    "loses-spaces": (
        "the spaces between words are lost, or appear inside words",
        "Train with a ByteLevel or Metaspace pre-tokenizer, and add its decoder.",
    ),
}


class RoundTrip(NamedTuple):
    summary: str
    problems: dict[str, str]  # by their codes


def round_trip(vocab: Vocab) -> RoundTrip:
    """Say what becomes of some texts. Raise NoEncoderError if nothing here can run the model."""
    # Words of its own letters are spelled even by a vocabulary that knows no English.
    letters = "".join(sorted(filter(str.isalpha, vocab.character_ids)))
    texts = [*_TEXTS, f"{letters[5::-1]} {letters[:6]}".strip()]
    try:
        encoded = encoder_for(vocab).encode_all(texts)
        results = _decode(vocab, encoded)
    except BrokenTokenizerError as error:
        problem = f"{error.problem}. Correct the file, or train the tokenizer again."
        return RoundTrip("it fails, because the tokenizer does not run", {"cannot-encode": problem})

    examples: dict[str, str] = {}  # the first of each kind of change
    for text, ids, result in zip(texts, encoded, results, strict=True):
        if result != text:
            example = f"{spelled_out(text)} comes back as {spelled_out(result)}"
            examples.setdefault(_change(vocab, text, ids, result), example)
    problems = {
        code: f"{what}: {examples[code]}. {advice}"
        for code, (what, advice) in _PROBLEMS.items()
        if code in examples
    }
    if special := special_byte_ids(vocab):
        problems["special-bytes"] = (
            "skipping special tokens deletes characters, because the byte tokens "
            f"{named(vocab, special)} are special. Set special to false for them."
        )
    if not examples:
        return RoundTrip(f"all {len(texts)} texts come back, such as {quote(texts[0])}", problems)
    changes = [f"{example} ({change.replace('-', ' ')})" for change, example in examples.items()]
    return RoundTrip("; ".join(changes), problems)


def _decode(vocab: Vocab, encoded: list[list[int]]) -> list[str]:
    """Decode without the special tokens. A pipeline's decoder runs alone, as 1.0 hides its lack."""
    known = find_class(vocab.facts)
    if vocab.facts.pipeline is None or (known and known.split == "clip"):  # it decodes in its class
        return [joined_text(vocab, ids, skip_special=True) for ids in encoded]
    keys = [[vocab[id].token for id in ids if not vocab[id].special] for ids in encoded]
    return run_decoder(rules_of(vocab), keys)


def _change(vocab: Vocab, text: str, ids: list[int], result: str) -> str:
    """Name what has changed a text. The names in _PROBLEMS are faults, and the others are facts."""
    rules = rules_of(vocab)
    tokens = [vocab[id] for id in ids]
    marked = [token.token for token in tokens if token.token != (token.text or "").strip(" ")]
    spelled = b"".join(token.bytes for token in tokens).decode(errors="ignore")
    if any(key in result and key not in text and key not in spelled for key in marked):
        return "decodes-to-keys"
    if rules.unknown in ids:
        return "the unknown token"
    if len("".join(_words(spelled))) < len("".join(_words(text))):
        return "drops-characters"
    if any(token.special for token in tokens):
        return "special tokens are skipped"
    if _moves_spaces(text, result, sets_han_apart=rules.has("BertNormalizer")):
        return "drops-characters" if "\n" in text and " " in vocab else "loses-spaces"
    if "".join(result.split()) == "".join(text.split()):
        return "other white space"
    return "lower case" if result.split() == text.lower().split() else "normalized"


def _moves_spaces(text: str, result: str, sets_han_apart: bool) -> bool:
    """Tell whether a text of letters comes back with other words. BERT sets each Han apart."""
    letters = "".join(_words(text))
    if not letters.isalpha() or (sets_han_apart and max(letters) > "\u3000"):
        return False
    return letters == "".join(_words(result)) and _words(text) != _words(result)


def _words(text: str) -> list[str]:
    """Split a text into words, without the case, forms and accents that a normalizer may change."""
    plain = unicodedata.normalize("NFKD", text).casefold()
    return "".join(each for each in plain if not unicodedata.combining(each)).split()
