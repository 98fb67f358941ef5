"""`view`: one page in which to browse a vocabulary."""

from vocabdump.tokenizer.run import normalized_word
from vocabdump.vocab import Vocab, check_vocab
from vocabdump.writers.output import Destination, opened
from vocabdump.writers.page import page

# The steps that the page can apply to a query, each with a text that shows it and its result.
_STEPS = {
    "NFKC": ("\uff21\uff22", ("AB", "ab")),
    "NFC": ("e\u0301", ("é",)),
    "NFD": ("é", ("e\u0301",)),
    "lowercase": ("A", ("a",)),
    "strip accents": ("é", ("e",)),
}


def view(vocab: Vocab, path: Destination) -> None:
    """Write one HTML file, which works offline, in which to browse the vocabulary.

    >>> vocabdump.view(vocab, "vocab.html")
    """
    check_vocab(vocab)
    steps = [
        step for step, (text, results) in _STEPS.items() if normalized_word(vocab, text) in results
    ]
    with opened(path) as out:
        out.write(page(vocab, steps))
