"""The tokens that are not whole UTF-8, and what each is a piece of."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from vocabdump.reporter import batches
from vocabdump.text.scripts import completions
from vocabdump.text.utf8 import text_or_none, undecodable_rows, unfinished_tail
from vocabdump.vocab import Token, Vocab, check_vocab
from vocabdump.vocab.columns import extra
from vocabdump.vocab.records import Brief, Record, Records
from vocabdump.vocab.table import Table
from vocabdump.vocab.token import tokens_of

_WHOLE_TOKENS = 3
_INDEXED_BYTES = 12


@dataclass(frozen=True, repr=False)
class Fragment(Brief, Record):
    """An ordinary token that is not valid UTF-8.

    >>> fragment = vocabdump.fragments(vocab)[100]
    >>> fragment.token.hex, fragment.opens, fragment.scripts[0]
    ('e4', 'U+4000-4FFF', 'Han')
    """

    token: Token
    opens: str | None  # the code points that its last bytes can start, as "U+6740-677F"
    scripts: tuple[str, ...]  # of those code points
    examples: str
    found_in: tuple[Token, ...]  # some whole tokens that contain its bytes

    _brief = "token opens scripts"
    extra_columns = (
        extra("opens", "name"),
        extra("scripts", "name", lambda fragment: "+".join(fragment.scripts) or None),
        extra("found_in_ids", "ints", lambda fragment: [token.id for token in fragment.found_in]),
        extra("found_in", "texts", lambda fragment: [token.text for token in fragment.found_in]),
        extra("examples", "text", lambda fragment: fragment.examples or None),
    )


def fragments(vocab: Vocab) -> Records[Fragment]:
    """List every fragment, in id order.

    >>> len(vocabdump.fragments(vocab))
    178
    """
    check_vocab(vocab)
    table = vocab.ordinary.take(undecodable_rows(vocab.ordinary.data))
    containing = _containing(vocab.ordinary, table.data)
    found: Records[Fragment] = Records((), vocab.name, Fragment)
    for token in tokens_of(table):
        whole = tuple(tokens_of(vocab.ordinary.take(containing[token.bytes])))
        if token.utf8 in ("cut_end", "cut_both"):
            started = completions(unfinished_tail(token.bytes))
            found.append(Fragment(token, started.span, started.scripts, started.examples, whole))
        else:
            found.append(Fragment(token, None, (), "", whole))
    return found


def _containing(table: Table, wanted: Sequence[bytes]) -> dict[bytes, list[int]]:
    """Find the first whole tokens that contain each byte string, in one pass over the table."""
    rows: dict[bytes, list[int]] = {data: [] for data in wanted}
    by_start = _index_by_start(rows)
    for part in batches(table.size, "fragments"):
        for row, whole in enumerate(table.data[part], part.start):
            if whole.isascii() or text_or_none(whole) is None:
                continue
            for data in _found_in(whole, by_start):
                if len(rows[data]) < _WHOLE_TOKENS:
                    rows[data].append(row)
    return rows


def _index_by_start(wanted: Iterable[bytes]) -> dict[bytes, list[bytes]]:
    """Index byte strings by their first bytes.

    Every shorter start is in the index too, so that a search can stop at the first that is not.
    """
    by_start: dict[bytes, list[bytes]] = {}
    for data in wanted:
        for length in range(1, min(len(data), _INDEXED_BYTES)):
            by_start.setdefault(data[:length], [])
        by_start.setdefault(data[:_INDEXED_BYTES], []).append(data)
    return by_start


def _found_in(whole: bytes, by_start: dict[bytes, list[bytes]]) -> set[bytes]:
    """Find the indexed byte strings that occur in a token."""
    found = set()
    for start in range(len(whole)):
        for stop in range(start + 1, len(whole) + 1):
            candidates = by_start.get(whole[start:stop])
            if candidates is None:
                break
            for data in candidates:
                if whole.startswith(data, start):
                    found.add(data)
    return found
