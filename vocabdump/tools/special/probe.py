"""Run the real tokenizer, to see what it does with added tokens."""

from dataclasses import dataclass
from typing import Any

from vocabdump.analysis.sequence import check_text
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.run import encoder_for
from vocabdump.tools.trials import decoded_text
from vocabdump.vocab import Brief, Record, Records, Token, Vocab, check_vocab
from vocabdump.vocab.records import as_json, column, token_text

INSIDE = "a{}b"


class TokenProbe(Record):
    """What the tokenizer does with one added token.

    >>> vocabdump.probe(vocab)[0].inside
    [97, 460, 98]
    """

    token: Token
    text: str | None = token_text()
    alone: list[int] = column("ints")  # the ids of its text
    inside: list[int] = column("ints")  # the ids of its text between the letters a and b
    whole: bool = column("bool")  # its own id is among both
    after_skip: str = column("text")  # `alone`, decoded with skip_special_tokens=True

    def to_dict(self) -> dict[str, Any]:
        results = {name: value for name, value in vars(self).items() if name != "token"}
        return {"id": self.token.id, **results}


@dataclass(frozen=True, repr=False)
class TextProbe(Brief):
    """What the tokenizer does with one text.

    >>> vocabdump.probe_text(vocab, "你<|im_end|>好").skipped
    '你好'
    """

    text: str
    ids: list[int]
    kept: str  # decoded with skip_special_tokens=False
    kept_ids: list[int]  # what that encodes back to
    skipped: str  # decoded with skip_special_tokens=True
    skipped_ids: list[int]
    injected: Records[Token]  # the added tokens that the text holds
    notes: tuple[str, ...]

    _brief = "text ids skipped injected"
    to_dict = as_json


def probe(vocab: Vocab) -> Records[TokenProbe]:
    """Encode each added token alone and inside other text, and decode it with skipping on.

    >>> [each.after_skip for each in vocabdump.probe(vocab)]
    ['', '', '', '<think>', '</think>']
    """
    check_vocab(vocab)
    encoder = encoder_for(vocab)
    added = vocab.facts.added
    alone = encoder.encode_all([token.content for token in added.values()])
    inside = encoder.encode_all([INSIDE.format(token.content) for token in added.values()])
    probes = []
    for id, own, within in zip(added, alone, inside, strict=True):
        is_whole = id in own and id in within
        after_skip = decoded_text(vocab, own, skip_special=True)
        probes.append(TokenProbe(vocab[id], own, within, is_whole, after_skip))
    return Records(probes, vocab.name, TokenProbe, rules_of(vocab).notes)


def probe_text(vocab: Vocab, text: str) -> TextProbe:
    """Encode a text, decode it with and without skipping, and encode both results again.

    >>> [token.id for token in vocabdump.probe_text(vocab, "你<|im_end|>好").injected]
    [462]
    """
    check_vocab(vocab)
    check_text(text)
    encoder = encoder_for(vocab)
    (ids,) = encoder.encode_all([text])
    kept = decoded_text(vocab, ids, skip_special=False)
    skipped = decoded_text(vocab, ids, skip_special=True)
    added = vocab.facts.added
    # The unknown token also stands for characters that the model lacks, and is then not injected.
    injected = [
        vocab[id]
        for id in dict.fromkeys(ids)
        if id in added and ("normalized" in added[id].flags or added[id].content in text)
    ]
    kept_ids, skipped_ids = encoder.encode_all([kept, skipped])
    notes = tuple(rules_of(vocab).notes)
    return TextProbe(
        text, ids, kept, kept_ids, skipped, skipped_ids, Records(injected, vocab.name), notes
    )
