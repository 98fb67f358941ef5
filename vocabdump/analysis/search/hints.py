"""What to tell someone who asks whether some text is one token."""

import re
from collections.abc import Iterator
from contextlib import suppress

from vocabdump.analysis.search.matches import Query, find
from vocabdump.analysis.select import Filters
from vocabdump.arguments import option
from vocabdump.errors import NoEncoderError
from vocabdump.text.display import quote, quote_bytes
from vocabdump.text.utf8 import text_or_none
from vocabdump.vocab import Token, Vocab
from vocabdump.vocab.table import Table

_SHOWN = 40


def search_hints(vocab: Vocab, query: Query, found: Table) -> list[str]:
    """Say how the query is split if it is not one token, or if its token is never emitted."""
    if not query.text or query.regex or query.key:
        return []
    if query.normalized:
        stored = (
            f"the normalizer rewrites this text, so its form {quote(query.normalized)} matches too"
        )
        as_stored = query._replace(text=query.normalized, escapes=False, normalized=None)
        return [stored, *search_hints(vocab, as_stored, found)]
    data = query.data()
    if query.exact and found.size:
        return _if_not_emitted(vocab, data, found)
    whole = query._replace(exact=True, prefix=False, suffix=False, filters=Filters())
    if data in found.data or find(vocab.table, whole, "id", vocab.key_spelling).size:
        return []
    hints = [f"no single token is {quote_bytes(data)}; {_split(vocab, data)}"]
    text = text_or_none(data)
    if text is not None:
        hints += _assumptions(vocab)
        if not found.size and not query.hex:
            hints += _other_readings(vocab, text, query.escapes)
    return hints


def _other_readings(vocab: Vocab, text: str, escapes: bool) -> Iterator[str]:
    """Suggest what a query that found nothing may have meant."""
    if not escapes and re.search(r"\\[nrtxuU]", text):
        yield (
            f"the backslash was taken literally; {option('escapes', True)} reads \\n as a newline"
        )
    spelled = vocab.key_spelling.byte_piece(text) or vocab.key_spelling.to_bytes(text)
    is_different = spelled not in (text.encode(), b" " + text.encode())
    if is_different and (text in vocab.row_by_key or text_or_none(spelled) is not None):
        yield (
            f"{quote(text)} looks like a stored key, which spells {quote_bytes(spelled)}; search "
            f"for that, or add {option('key', True)}"
        )


def _if_not_emitted(vocab: Vocab, data: bytes, found: Table) -> list[str]:
    """Say so if a token is in the vocabulary, but does not come from its own text."""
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
    hints = [f"on its own, {quote(text)} is encoded as {_listed(emitted)}"]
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
    """Describe how some bytes are split into tokens."""
    from vocabdump.analysis.encode import encode
    from vocabdump.analysis.shortest_split import shortest_split

    text = text_or_none(data)
    reason = "it is not valid UTF-8"
    if text is not None:
        try:
            encoded = encode(vocab, text).tokens
            verb = "encodes" if len(encoded) == 1 else "splits"
            return f"the tokenizer {verb} it as {_listed(encoded)}"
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
    shown = [f'{token.id} "{token.display}"' for token in tokens[:_SHOWN]]
    if len(tokens) > _SHOWN:
        shown.append("...")
    return ", ".join(shown) or "nothing: it drops these characters"
