"""`encode`: how is this text split?"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from vocabdump.analysis.sequence import Decoded, check_text, decoded
from vocabdump.arguments import check_flags, option
from vocabdump.errors import VocabdumpError
from vocabdump.notes import warning
from vocabdump.text.display import quote, quote_bytes
from vocabdump.tokenizer.chunks import encode_long
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.run import added_around
from vocabdump.vocab import Token, Vocab, check_vocab


def encode(vocab: Vocab, text: str, *, add_special: bool = False) -> Decoded:
    """Split text with the model's own tokenizer.

    >>> vocabdump.encode(vocab, "你好世界").ids
    [300, 325]
    """
    check_vocab(vocab)
    check_flags(add_special=add_special)
    check_text(text)
    ids = encode_long(vocab, text)
    notes = rules_of(vocab).encoding_notes()
    if add_special:
        around = added_around(vocab)
        if around is None:
            raise VocabdumpError(
                "no file says which special tokens are added around a text",
                f"leave out {option('add_special')}, or give the model's whole folder",
                subject=vocab.name,
            )
        ids = around.before + ids + around.after
    token_of = {id: vocab[id] for id in dict.fromkeys(ids)}
    notes += _notes_on_renumbering(vocab, token_of.values())
    result = decoded(vocab, [[token_of[id] for id in ids]], notes)
    if add_special or _squeezed(vocab, result.bytes) == _squeezed(vocab, text.encode()):
        return result
    changed = (
        f"the tokens spell {quote_bytes(result.bytes[:400])}, which is not the input: the "
        "tokenizer changed, dropped or did not know some of it"
    )
    return replace(result, notes=(*result.notes, changed))


def _notes_on_renumbering(vocab: Vocab, tokens: Iterable[Token]) -> Iterator[str]:
    renumbered = rules_of(vocab).renumbered
    for token in tokens:
        if token.id in renumbered:
            yield warning(
                f"the files give {quote(token.token)} the id {token.id}, shown here, but "
                f"tokenizers would use {renumbered[token.id]}; see `vocabdump special`"
            )


def _squeezed(vocab: Vocab, data: bytes) -> bytes:
    """Remove the spaces that only mark words, or that the tokenizer puts first."""
    return data.replace(b" ", b"") if vocab.key_spelling.marks_words else data.strip(b" ")
