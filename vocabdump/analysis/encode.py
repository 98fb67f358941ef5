"""How is this text split?"""

from dataclasses import replace

from vocabdump.analysis.decode.result import Decoded, decoded
from vocabdump.arguments import check_flags, check_type
from vocabdump.encoders.choose import added_around
from vocabdump.encoders.chunks import encode_long
from vocabdump.errors import VocabdumpError
from vocabdump.text.display import quote
from vocabdump.text.utf8 import loose_bytes, loose_text, text_or_none
from vocabdump.vocab import Vocab, check_vocab


def check_text(text: str) -> None:
    check_type("text", text, str, "one string")
    if text_or_none(loose_bytes(text)) != text:
        raise VocabdumpError(
            f"{quote(text)} is not valid Unicode", "a tokenizer takes whole characters only"
        )


def encode(vocab: Vocab, text: str, *, add_special: bool = False) -> Decoded:
    """Split text with the model's own tokenizer.

    >>> vocabdump.encode(vocab, "你好世界").ids
    [300, 325]
    """
    check_vocab(vocab)
    check_flags(add_special=add_special)
    check_text(text)
    ids, notes = encode_long(vocab, text), list(vocab.rules.notes)
    if add_special:
        around = added_around(vocab)
        notes += (
            []
            if around
            else [f"no file of {vocab.name} says what is added round a text, so nothing was"]
        )
        ids = around[0] + ids + around[1] if around else ids
    token_of = {id: vocab[id] for id in dict.fromkeys(ids)}
    renumbered = vocab.facts.renumbered()
    notes += (
        f"the files give {quote(token.token)} the id {id}, shown here, but tokenizers would use "
        f"{renumbered[id]}; see `vocabdump special`"
        for id, token in token_of.items()
        if id in renumbered
    )
    result = decoded(vocab, [list(map(token_of.__getitem__, ids))], notes)
    if add_special or _squeezed(vocab, result.bytes) == _squeezed(vocab, text.encode()):
        return result
    changed = (
        f"the tokens spell {quote(loose_text(result.bytes[:400]))}, which is not the input: "
        "the tokenizer changed, dropped or did not know some of it"
    )
    return replace(result, notes=(*result.notes, changed))


def _squeezed(vocab: Vocab, data: bytes) -> bytes:
    """Without the spaces that only mark words, or that the tokenizer puts first."""
    return data.replace(b" ", b"") if vocab.key_spelling.marks_words else data.strip(b" ")
