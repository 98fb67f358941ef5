"""A vocabulary, and the six types for rows.

Token    one token, as users see it
Table    many tokens, as one list for each field, which is twice as fast
Record   one row of a result, such as a token with its count
Records  a list of tokens or of Records that knows its columns
Column   a column's name and type, and how its values are computed
Frame    the rows and the chosen columns, as a writer gets them
"""

from vocabdump.vocab.columns import Column, Frame
from vocabdump.vocab.records import Brief, Record, Records
from vocabdump.vocab.table import Table
from vocabdump.vocab.token import Token, table_of, tokens_of
from vocabdump.vocab.vocab import Vocab, check_vocab, named

__all__ = ["Brief", "Column", "Frame", "Record", "Records", "Table", "Token", "Vocab"]
__all__ += ["check_vocab", "named", "table_of", "tokens_of"]
