"""`explain`: how is this token built, and can text reach it?"""

import operator
import re
from dataclasses import dataclass
from typing import Literal, NamedTuple, SupportsIndex

from vocabdump.analysis.encode import encode
from vocabdump.analysis.sequence import shortest_split
from vocabdump.arguments import check_choice, option, wrong_type
from vocabdump.errors import NoEncoderError, VocabdumpError
from vocabdump.text.display import quote, quote_bytes, unescape
from vocabdump.text.utf8 import loose_bytes, loose_text
from vocabdump.tokenizer import reachability
from vocabdump.tokenizer.merges import LONGEST, MergeTree, Replay
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.rules.rules import ALGORITHM_NAMES, BPE
from vocabdump.tokenizer.run import normalized_word
from vocabdump.vocab import Brief, Token, Vocab, check_vocab, table_of
from vocabdump.vocab.records import as_json
from vocabdump.vocab.token import token_at

ExplainAs = Literal["id", "text", "key"]


@dataclass(frozen=True, repr=False)
class Explanation(Brief):
    """All about one token. For a text that is not one token, there is only `encodes_to`.

    >>> found = vocabdump.explain(vocab, 457)
    >>> found.token.text, found.reachable, found.cause, found.encodes_to
    ('10', False, 'pre_tokenizer', [49, 48])
    """

    token: Token | None
    tree: MergeTree | None  # None: no merges build it
    builds: list[int]  # the tokens of which it is one of the two parts
    reachable: bool | None  # None: it has no text of its own, or no encoder can be run
    cause: reachability.Cause | None
    encodes_to: list[int] | None
    notes: tuple[str, ...]
    occurs_in: str | None = None  # a longer text that produces a token which its own does not

    _brief = "token tree builds reachable cause"
    to_dict = as_json


def explain(
    vocab: Vocab, token: int | str | bytes | Token, *, read_as: ExplainAs | None = None
) -> Explanation:
    """Show how a token is built, what is built from it, and whether its own text reaches it.

    A string is read as an id if it is digits, else as a token's text, else as a stored key, else
    with its escapes, as a table shows it. `read_as` says which it is.

    >>> vocabdump.explain(vocab, "ä½").builds
    [281]
    """
    check_vocab(vocab)
    if read_as is not None:
        check_choice("read_as", read_as, ExplainAs)
    notes: list[str] = []
    found = _find(vocab, token, read_as, notes)
    if found is None:
        assert isinstance(token, str | bytes)
        return Explanation(None, None, [], None, None, _split(vocab, token, notes), tuple(notes))
    tree, builds = _merges(vocab, found, notes)
    reach = _reach(vocab, found, notes)
    return Explanation(found, tree, builds, notes=tuple(dict.fromkeys(notes)), **reach._asdict())


def _find(vocab: Vocab, asked: object, read_as: ExplainAs | None, notes: list[str]) -> Token | None:
    """Find the token that is asked for. Return None for a text or bytes that are not one token."""
    if isinstance(asked, str):
        return _find_string(vocab, asked, read_as, notes)
    if isinstance(asked, bytes):
        return _with_bytes(vocab, asked)
    if isinstance(asked, Token):
        return vocab[asked.id]
    if isinstance(asked, bool) or not isinstance(asked, SupportsIndex):
        raise wrong_type("token", asked, "an id, a text, a stored key or bytes")
    return vocab[operator.index(asked)]


def _find_string(
    vocab: Vocab, asked: str, read_as: ExplainAs | None, notes: list[str]
) -> Token | None:
    if not asked:
        raise VocabdumpError("there is nothing to explain", "give an id, a text or a stored key")
    by_text = _with_text(vocab, asked)
    by_key = _with_key(vocab, asked)
    is_id = re.fullmatch("-?[0-9]{1,19}", asked)

    shown = _as_shown(vocab, asked, read_as)
    if shown and (by_text or by_key) not in (None, shown):
        notes.append(f"the backslash was taken literally; with its escapes, it is id {shown.id}")
    if read_as == "text":
        return by_text or shown or _by_normalized_text(vocab, asked, notes)
    if read_as == "key" and (by_key or shown):
        return by_key or shown
    if read_as == "id" and is_id:
        return vocab[int(asked)]
    if read_as:
        raise VocabdumpError(
            f"{quote(asked)} is not a valid {read_as} of {vocab.name}",
            f"leave out {option('read_as')}",
        )
    if is_id:
        found = vocab[int(asked)]
        if by_text not in (None, found):
            notes.append(_other_reading(asked, "id", "text"))
        return found
    if by_text and by_key not in (None, by_text):
        notes.append(_other_reading(asked, "text", "key"))
    return by_text or by_key or shown or _by_normalized_text(vocab, asked, notes)


def _as_shown(vocab: Vocab, asked: str, read_as: ExplainAs | None) -> Token | None:
    """Find the token whose text or key a table shows with these escapes, perhaps in quotes."""
    if "\\" not in asked:
        return None
    for shown in (asked, re.sub('^"(.*)"$', r"\1", asked)):
        try:
            data = unescape(shown)
        except VocabdumpError:
            return None
        by_text = None if read_as == "key" else _with_bytes(vocab, data)
        by_key = None if read_as == "text" else _with_key(vocab, loose_text(data))
        if by_text or by_key:
            return by_text or by_key
    return None


def _with_key(vocab: Vocab, key: str) -> Token | None:
    return token_at(vocab.table, vocab.row_by_key[key]) if key in vocab.row_by_key else None


def _with_text(vocab: Vocab, text: str) -> Token | None:
    data = loose_bytes(text)
    return _with_bytes(vocab, vocab.key_spelling.word_form(data)) or _with_bytes(vocab, data)


def _by_normalized_text(vocab: Vocab, text: str, notes: list[str]) -> Token | None:
    found = _with_text(vocab, normalized_word(vocab, text))
    if found:
        notes.append(f"the normalizer rewrites {quote(text)}, and this token is its result")
    return found


def _other_reading(asked: str, chosen: ExplainAs, other: ExplainAs) -> str:
    return f"{quote(asked)} was read as {chosen}; {option('read_as', other)} gives another token"


def _with_bytes(vocab: Vocab, data: bytes) -> Token | None:
    return token_at(vocab.table, vocab.row_by_bytes[data]) if data in vocab.row_by_bytes else None


def _split(vocab: Vocab, asked: str | bytes, notes: list[str]) -> list[int]:
    """Encode what is not one token. If that cannot be done, find the fewest tokens for it."""
    data = asked if isinstance(asked, bytes) else loose_bytes(asked)
    try:
        encoded = encode(vocab, data.decode())
    except NoEncoderError as error:
        reason = str(error)
    except UnicodeDecodeError:
        reason = f"{quote_bytes(data)} is not valid UTF-8"
    else:
        notes += encoded.notes
        return encoded.ids
    notes.append(f"these are the fewest tokens that spell it, not the model's split: {reason}")
    return [token.id for token in shortest_split(vocab, data) or []]


def _merges(vocab: Vocab, token: Token, notes: list[str]) -> tuple[MergeTree | None, list[int]]:
    """Return a token's merge tree and the tokens that are built from it, or add a note why not."""
    rules = rules_of(vocab)
    if rules.algorithm not in BPE:
        algorithm = ALGORITHM_NAMES[rules.algorithm]
        notes.append(f"there is no tree, because the model is {algorithm} and not BPE")
        return None, []
    if token.kind != "normal" or len(token.token) > LONGEST or not token.token:
        kind = {"byte": "a fallback byte", "unused": "a placeholder"}.get(
            token.kind, "empty or too long to replay"
        )
        notes.append(f"there is no merge tree, because the token is {kind}")
        return None, []
    try:
        replay = Replay(vocab)
    except NoEncoderError as error:
        notes.append(str(error))
        return None, []
    pieces = list(map(replay.tree, replay.pieces(token.token)))
    if len(pieces) == 1 and pieces[0].id == token.id:
        return pieces[0], replay.built_from(token.token)
    if token.added:
        notes.append("it is an added token, which is cut out of the text whole; no merges build it")
    else:
        listed = ", ".join(f'{piece.id} "{piece.display}"' for piece in pieces)
        whole = ", so it is reachable only as a whole word" if rules.whole_words else ""
        notes.append(f"it is never built by merges, which stop at {listed}{whole}")
    return None, []


class _Reach(NamedTuple):
    reachable: bool | None = None
    cause: reachability.Cause | None = None
    encodes_to: list[int] | None = None
    occurs_in: str | None = None


def _reach(vocab: Vocab, token: Token, notes: list[str]) -> _Reach:
    """Test whether a token's own text reaches it."""
    if not token.text or token.kind == "unused":
        return _Reach()
    ids = [token.id]
    lost = []
    try:
        if token.added:
            listing = vocab.facts.added[token.id]
            ids = encode(vocab, listing.content).ids
            if token.id in ids and (lost := reachability.unreachable_added(vocab, [listing])):
                notes += reachability.note_on_unmatched(vocab, [token.id])
        elif lost := reachability.unreachable_among(vocab, table_of([token])):
            lost = reachability.with_occurrences(vocab, lost)
    except NoEncoderError as error:
        notes.append(str(error))
        return _Reach()
    notes += rules_of(vocab).notes
    if lost:
        return _Reach(False, lost[0].cause, list(lost[0].encodes_to), lost[0].occurs_in)
    return _Reach(token.id in ids, None, ids)
