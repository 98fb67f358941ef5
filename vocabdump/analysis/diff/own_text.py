"""Compare what two tokenizers do to the user's own text."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import regex

from vocabdump.analysis.diff.splitting import encode_both, pieces_differ
from vocabdump.analysis.diff.tokens import LongerWord
from vocabdump.encoders.chunks import encode_long, encode_texts
from vocabdump.vocab import Vocab

_EXAMPLES = 5
_WORD = regex.compile(r" ?[\p{L}\p{M}\p{N}]+| ?[^\s\p{L}\p{M}\p{N}]+|\s+?(?= \S)|\s+")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def lines_of_text(text: str) -> list[str]:
    """Split a text into lines with their ends. `splitlines` would also cut at a form feed."""
    return _LINE.findall(text)


def compare_own_text(a: Vocab, b: Vocab, texts: Sequence[str]) -> dict[str, Any]:
    """Count the lines whose pieces change, and the tokens of each side.

    Each line is encoded on its own. The totals are of the whole texts, as `count` gives them.
    """
    differ = pieces_differ(a, b)
    lines = 0
    changed = 0
    examples: list[dict[str, Any]] = []
    for place, text in enumerate(texts):
        encoded = encode_both(a, b, lines_of_text(text))
        for number, (line, ours, theirs) in enumerate(encoded, 1):
            lines += 1
            if not differ(ours, theirs):
                continue
            changed += 1
            if len(examples) < _EXAMPLES:
                examples.append(
                    {
                        "input": place,
                        "line": number,
                        "text": line,
                        "pieces_a": [a[id].display for id in ours],
                        "pieces_b": [b[id].display for id in theirs],
                    }
                )
    return {
        "lines": lines,
        "lines_changed": changed,
        "tokens_a": sum(len(encode_long(a, text)) for text in texts),
        "tokens_b": sum(len(encode_long(b, text)) for text in texts),
        "examples": examples,
    }


def longer_words(a: Vocab, b: Vocab, texts: Sequence[str]) -> list[LongerWord]:
    """List the words that take more tokens in B, those that cost the most first."""
    counts = Counter(word[0] for text in texts for word in _WORD.finditer(text))
    words = list(counts)
    found = [
        LongerWord(word, counts[word], len(ours), len(theirs), _pieces(a, ours), _pieces(b, theirs))
        for word, ours, theirs in zip(words, _in_text(a, words), _in_text(b, words), strict=True)
        if len(theirs) > len(ours)
    ]
    return sorted(found, key=lambda each: (each.count * (each.tokens_a - each.tokens_b), each.word))


def _in_text(vocab: Vocab, words: list[str]) -> list[list[int]]:
    """Encode words. If the tokenizer puts a space first, that stands for a word's own space."""
    puts_space = vocab[encode_long(vocab, "a")[0]].bytes.startswith(b" ")
    return encode_texts(vocab, [word.removeprefix(" ") for word in words] if puts_space else words)


def _pieces(vocab: Vocab, ids: list[int]) -> list[str]:
    return [vocab[id].display for id in ids]
