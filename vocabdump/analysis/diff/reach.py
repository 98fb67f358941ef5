"""Find the tokens of B that no text reaches: new ones, and those of A that the new ones harm."""

from vocabdump.analysis.diff.tokens import LostToken
from vocabdump.analysis.merges import LONGEST, Replay
from vocabdump.analysis.reachability import Unreachable, unreachable_added, unreachable_among
from vocabdump.encoders.choose import unmatched_controls
from vocabdump.text.utf8 import undecodable_rows
from vocabdump.vocab import Vocab
from vocabdump.vocab.rules import BPE
from vocabdump.vocab.table import Table
from vocabdump.vocab.token import table_of, tokens_of


def harmed_tokens(a: Vocab, b: Vocab) -> list[LostToken]:
    """Find the tokens that come from their own text in A, and no longer do in B."""
    table = a.table
    kept = table.take(
        [row for row, id in enumerate(table.ids) if id in b and b[id].bytes == table.data[row]]
    )
    lost = _unreachable(b, kept)
    were_lost = {
        found.token.id for found in _unreachable(a, table_of([found.token for found in lost]))
    }
    return [
        LostToken(b[found.token.id], "harmed", found.encodes_to, found.cause)
        for found in lost
        if found.token.id not in were_lost
    ]


def dead_tokens(b: Vocab, new: Table) -> list[LostToken]:
    """Find the new tokens that no text reaches."""
    found = _unreachable(b, new) + _unbuilt_fragments(b, new)
    found.sort(key=lambda each: each.token.id)
    return [LostToken(each.token, "new", each.encodes_to, each.cause) for each in found]


def _unreachable(vocab: Vocab, table: Table) -> list[Unreachable]:
    """Test the ordinary and the added tokens of a table, each kind in its own way."""
    ordinary = [
        row for row, added in enumerate(table.added) if not added and table.kinds[row] != "unused"
    ]
    found = unreachable_among(vocab, table.take(ordinary))
    # Some formats never match a control token, and none needs a text for the unknown token.
    exempt = {vocab.rules.unknown, *(token.id for token in unmatched_controls(vocab))}
    ids = [
        id for id, added in zip(table.ids, table.added, strict=True) if added and id not in exempt
    ]
    listings = [vocab.facts.added[id] for id in ids if id in vocab.facts.added]
    return found + unreachable_added(vocab, listings)


def _unbuilt_fragments(vocab: Vocab, new: Table) -> list[Unreachable]:
    """Find the fragments that no merges build. They have no text of their own to test."""
    fragments = [
        token
        for token in tokens_of(new.take(undecodable_rows(new.data)))
        if token.kind == "normal" and len(token.token) <= LONGEST
    ]
    if not fragments or vocab.rules.algorithm not in BPE:
        return []
    replay = Replay(vocab)
    found = []
    for token in fragments:
        ids = [vocab.id_of_key(piece.key) for piece in replay.pieces(token.token)]
        if len(ids) > 1:
            found.append(Unreachable(token, tuple(id for id in ids if id is not None), "merges"))
    return found
