"""Put the added tokens into a vocabulary's table."""

from collections.abc import Iterable

from vocabdump.readers.draft import Draft
from vocabdump.vocab import Token
from vocabdump.vocab.facts import AddedToken
from vocabdump.vocab.table import Table
from vocabdump.vocab.token import table_of


def with_added_tokens(draft: Draft, added: Iterable[AddedToken]) -> Table:
    """Flag the added tokens that the draft's table has, and append the others."""
    table = draft.table
    # In these spellings a key gets a space because it lacks a mark, and an added token must not.
    # In the others, an entry of the model keeps its bytes.
    spelling = draft.spelling
    loses_its_space = spelling.name == "wordpiece" or spelling.whole_words or spelling.joiner
    beyond = []
    for token in added:
        row = table.row_of(token.id)
        if row is None:
            data = token.content.encode()
            beyond.append(Token(token.id, token.content, data, added=True, special=token.special))
        elif not table.added[row]:  # a dump has flagged its tokens already
            table.added[row] = True
            table.special[row] = token.special
            if table.kinds[row] == "unused":
                table.kinds[row] = "normal"
            if loses_its_space:
                table.data[row] = token.content.encode()
    stays_in_order = not beyond or beyond[0].id > table.ids[-1]
    table.extend(table_of(beyond))
    return table if stays_in_order else table.by_id()
