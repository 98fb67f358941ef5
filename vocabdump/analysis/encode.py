"""How is this text split?"""

from vocabdump.analysis.decoded import Decoded, decoded
from vocabdump.arguments import check_flags, check_type
from vocabdump.encoders.tokenizers import encoder_for
from vocabdump.errors import VocabdumpError
from vocabdump.text.display import quote
from vocabdump.text.utf8 import loose_bytes, loose_text, text_or_none
from vocabdump.vocab import Vocab, check_vocab


def check_text(text: str) -> None:
    check_type("text", text, str, "one string")
    if text_or_none(loose_bytes(text)) != text:
        raise VocabdumpError(f"{quote(text)} is not valid Unicode; a tokenizer takes whole characters only")


def encode(vocab: Vocab, text: str, *, add_special: bool = False) -> Decoded:
    """Split text with the model's own tokenizer.

    >>> vocabdump.encode(vocab, "你好世界").ids
    [300, 325]
    """
    check_vocab(vocab)
    check_flags(add_special=add_special)
    check_text(text)
    tokens = [vocab[id] for id in encoder_for(vocab).encode(text, add_special)]
    renumbered = vocab._meta.renumbered()
    notes = [
        f"the files give {quote(token.token)} the id {token.id}, shown here, but tokenizers would use "
        f"{renumbered[token.id]}; see `vocabdump special`"
        for token in tokens
        if token.id in renumbered
    ]
    spelled = b"".join(token.bytes for token in tokens)
    if not add_special and spelled.strip(b" ") != text.encode().strip(b" "):
        notes.append(
            f"the tokens spell {quote(loose_text(spelled))}, which is not the input: "
            "the tokenizer changed, dropped or did not know some of it"
        )
    return decoded(vocab, tokens, notes)
