"""What to tell someone whose search found no token that is the whole query."""

from vocabdump.analysis.search.matches import Query, find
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
    whole = query._replace(exact=True, prefix=False, suffix=False, scripts=())
    if data in found.data or find(vocab._table, whole, "id").size:
        return []
    hints = [f"no single token is {quote(loose_text(data))}; {_split(vocab, data)}"]
    text = text_or_none(data)
    if text is not None and not found.size and not query.hex:
        rules = vocab._spelling
        spelled = rules.byte_piece(text) or rules.to_bytes(text)
        if spelled not in (data, b" " + data) and (text in vocab._row_by_key or text_or_none(spelled) is not None):
            hints.append(
                f"{quote(text)} looks like a stored key, which spells {quote(loose_text(spelled))}; "
                f"search for that, or add {option('key', True)}"
            )
    return hints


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
    return f"the fewest tokens that spell it ({reason}, so this is not the model's split) are {_listed(tokens)}"


def _listed(tokens: list[Token]) -> str:
    shown = [f'{token.id} "{token.display}"' for token in tokens[:_SHOWN]] + ["..."] * (len(tokens) > _SHOWN)
    return ", ".join(shown) or "nothing: it drops these characters"
