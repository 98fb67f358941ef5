"""`encode`: how is this text split?"""

from vocabdump.analysis.sequence import Decoded, check_text, joined_bytes
from vocabdump.arguments import check_flags, option
from vocabdump.errors import VocabdumpError
from vocabdump.notes import warning
from vocabdump.text.display import quote, quote_bytes
from vocabdump.tokenizer.chunks import encode_long
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.run import added_around
from vocabdump.vocab import Vocab, check_vocab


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
    try:
        data = joined_bytes(vocab, ids)
    except (LookupError, TypeError):  # this raises the error that names the id
        data = b"".join(vocab[id].bytes for id in ids)
    renumbered = rules_of(vocab).renumbered
    for id in sorted(renumbered.keys() & ids) if renumbered else ():
        notes.append(
            warning(
                f"the files give {quote(vocab[id].token)} the id {id}, shown here, but "
                f"tokenizers would use {renumbered[id]}; see `vocabdump special`"
            )
        )
    given = text.encode()
    if not add_special and _squeezed(vocab, data) != _squeezed(vocab, given):
        notes.append(
            f"the tokens spell {quote_bytes(data[:400])}, which is not the input: the "
            "tokenizer changed, dropped or did not know some of it"
        )
    return Decoded(data, tuple(notes), ids, vocab, [data], _is_the_input=data == given)


def _squeezed(vocab: Vocab, data: bytes) -> bytes:
    """Remove the spaces that only mark words, or that the tokenizer puts first."""
    return data.replace(b" ", b"") if vocab.key_spelling.marks_words else data.strip(b" ")
