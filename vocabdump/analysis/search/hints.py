"""What to tell someone who asks whether some text is one token."""

import re
from contextlib import suppress

from vocabdump.analysis.search.matches import Query, find
from vocabdump.analysis.select import Filters
from vocabdump.arguments import option
from vocabdump.errors import NoEncoderError
from vocabdump.text.display import quote
from vocabdump.text.utf8 import loose_text, text_or_none
from vocabdump.vocab import Token, Vocab
from vocabdump.vocab.table import Table

_SHOWN = 40


def search_hints(vocab: Vocab, query: Query, found: Table) -> list[str]:
    if not query.text or query.regex or query.key:
        return []
    data = query.data()
    whole = query._replace(exact=True, prefix=False, suffix=False, filters=Filters())
    if query.exact and found.size:
        return _if_not_emitted(vocab, data, found)
    if data in found.data or find(vocab.table, whole, "id", vocab.key_spelling).size:
        return []
    hints = [f"no single token is {quote(loose_text(data))}; {_split(vocab, data)}"]
    hints += _assumptions(vocab) if text_or_none(data) is not None else []
    text = text_or_none(data)
    if text is not None and not found.size and not query.hex:
        if not query.escapes and re.search(r"\\[nrtxuU]", text):
            hints.append(
                f"a backslash was searched for as it is; {option('escapes', True)} reads \\n as a "
                "newline"
            )
        rules = vocab.key_spelling
        spelled = rules.byte_piece(text) or rules.to_bytes(text)
        if spelled not in (data, b" " + data) and (
            text in vocab.row_by_key or text_or_none(spelled) is not None
        ):
            hints.append(
                f"{quote(text)} looks like a stored key, which spells "
                f"{quote(loose_text(spelled))}; search for that, or add {option('key', True)}"
            )
    return hints


def _if_not_emitted(vocab: Vocab, data: bytes, found: Table) -> list[str]:
    """A token can be in the vocabulary, and yet never come from its own text."""
    from vocabdump.analysis.encode import encode
    from vocabdump.analysis.reachability import STAGES, unreachable_among

    text = text_or_none(data)
    if text is None:
        return []
    try:
        emitted = encode(vocab, text).tokens
        if len(emitted) == 1 and emitted[0].id in found.ids:
            return _assumptions(vocab)
    except NoEncoderError as error:
        return [f"whether the tokenizer emits it was not checked: {error}"]
    hints = [f"alone, {quote(text)} is not encoded as a match but as {_listed(emitted)}"]
    with suppress(NoEncoderError):
        for lost in unreachable_among(vocab, found):
            hints.append(
                f"the tokenizer never emits {lost.token.id} for this text (unreachable: "
                f"{STAGES[lost.cause]})"
            )
    return hints + _assumptions(vocab)


def _assumptions(vocab: Vocab) -> list[str]:
    return [] if vocab.rules.refusal else vocab.rules.notes


def _split(vocab: Vocab, data: bytes) -> str:
    from vocabdump.analysis.encode import encode
    from vocabdump.analysis.shortest_split import shortest_split

    text = text_or_none(data)
    reason = "it is not whole text"
    if text is not None:
        try:
            return f"the tokenizer splits it as {_listed(encode(vocab, text).tokens)}"
        except NoEncoderError:
            reason = "no tokenizer can be run"
    tokens = shortest_split(vocab, data)
    if tokens is None:
        return "no sequence of tokens spells it either"
    return (
        f"the fewest tokens that spell it ({reason}, so this is not the model's split) are "
        f"{_listed(tokens)}"
    )


def _listed(tokens: list[Token]) -> str:
    shown = [f'{token.id} "{token.display}"' for token in tokens[:_SHOWN]] + ["..."] * (
        len(tokens) > _SHOWN
    )
    return ", ".join(shown) or "nothing: it drops these characters"
