"""Why does this token exist?"""

import operator
import re
from dataclasses import dataclass
from typing import Any, Literal, SupportsIndex

from vocabdump.analysis.encode import encode
from vocabdump.analysis.explain.merge_tree import LONGEST, MergeTree, Replay
from vocabdump.analysis.reachability import Cause, unreachable_among
from vocabdump.analysis.shortest_split import shortest_split
from vocabdump.arguments import check_choice, option, wrong_type
from vocabdump.errors import NoEncoderError, VocabdumpError
from vocabdump.text.display import quote
from vocabdump.text.utf8 import loose_bytes, loose_text
from vocabdump.vocab import Token, Vocab, check_vocab
from vocabdump.vocab.brief import Brief
from vocabdump.vocab.rules import BPE
from vocabdump.vocab.token import table_of, token_at

ReadAs = Literal["id", "text", "key"]


@dataclass(frozen=True, repr=False)
class Explanation(Brief):
    """All about one token. For text that is no single token, there is only `encodes_to`.

    >>> found = vocabdump.explain(vocab, 457)
    >>> found.token.text, found.reachable, found.cause, found.encodes_to
    ('10', False, 'pre_tokenizer', [49, 48])
    """

    token: Token | None
    tree: MergeTree | None  # None: no merges build it
    builds: list[int]  # the tokens of which it is one of the two parts
    reachable: bool | None  # None: it has no text of its own, or no encoder can be run
    cause: Cause | None
    encodes_to: list[int] | None
    notes: tuple[str, ...]

    _brief = "token tree builds reachable cause"

    def to_dict(self) -> dict[str, Any]:
        """What `-f json` gives."""
        parts = {
            "token": self.token and self.token.to_dict(),
            "tree": self.tree and self.tree.to_dict(),
        }
        return vars(self) | parts | {"notes": list(self.notes)}


def explain(
    vocab: Vocab, token: int | str | bytes | Token, *, read_as: ReadAs | None = None
) -> Explanation:
    """How a token is built, what is built from it, and whether its own text reaches it.

    A string is an id if it is digits, else a token's text, else a stored key. `read_as` says which.

    >>> vocabdump.explain(vocab, "ä½").builds
    [281]
    """
    check_vocab(vocab)
    if read_as is not None:
        check_choice("read_as", read_as, ReadAs)
    notes: list[str] = []
    found = _find(vocab, token, read_as, notes)
    if found is None:
        assert isinstance(token, str | bytes)
        return Explanation(None, None, [], None, None, _split(vocab, token, notes), tuple(notes))
    tree, builds = _merges(vocab, found, notes)
    reachable, cause, encodes_to = _reach(vocab, found, notes)
    return Explanation(
        found, tree, builds, reachable, cause, encodes_to, tuple(dict.fromkeys(notes))
    )


def _find(vocab: Vocab, asked: object, read_as: ReadAs | None, notes: list[str]) -> Token | None:
    if isinstance(asked, bytes):
        return _with_bytes(vocab, asked)
    if not isinstance(asked, str):
        if isinstance(asked, bool) or not isinstance(asked, Token | SupportsIndex):
            raise wrong_type("token", asked, "an id, a text, a stored key or bytes")
        return vocab[asked.id if isinstance(asked, Token) else operator.index(asked)]
    if not asked:
        raise VocabdumpError("there is nothing to explain", "give an id, a text or a stored key")

    data = loose_bytes(asked)
    by_text = _with_bytes(vocab, vocab.key_spelling.word_form(data)) or _with_bytes(vocab, data)
    by_key = token_at(vocab.table, vocab.row_by_key[asked]) if asked in vocab.row_by_key else None
    is_id = bool(re.fullmatch("-?[0-9]{1,19}", asked))
    reading = read_as or ("id" if is_id else "key" if by_key and not by_text else "text")
    if (reading == "id" and not is_id) or (reading == "key" and by_key is None):
        raise VocabdumpError(
            f"{quote(asked)} is no {reading} of {vocab.name}", f"leave out {option('read_as')}"
        )
    found = vocab[int(asked)] if reading == "id" else by_key if reading == "key" else by_text
    other: tuple[ReadAs, Token | None] = ("text", by_text) if reading == "id" else ("key", by_key)
    if read_as is None and other[1] not in (None, found):
        notes.append(
            f"{quote(asked)} was read as {reading}; {option('read_as', other[0])} gives another "
            "token"
        )
    return found


def _with_bytes(vocab: Vocab, data: bytes) -> Token | None:
    return token_at(vocab.table, vocab.row_by_bytes[data]) if data in vocab.row_by_bytes else None


def _split(vocab: Vocab, asked: str | bytes, notes: list[str]) -> list[int]:
    data = asked if isinstance(asked, bytes) else loose_bytes(asked)
    try:
        encoded = encode(vocab, data.decode())
        notes += encoded.notes
        return encoded.ids
    except (NoEncoderError, UnicodeDecodeError) as error:
        why = (
            error
            if isinstance(error, NoEncoderError)
            else f"{quote(loose_text(data))} is not whole text"
        )
        notes.append(f"these are the fewest tokens that spell it, not the model's split: {why}")
        return [token.id for token in shortest_split(vocab, data) or []]


def _merges(vocab: Vocab, token: Token, notes: list[str]) -> tuple[MergeTree | None, list[int]]:
    if vocab.rules.algorithm not in BPE:
        notes.append(
            f"there is no merge tree, because the model is {vocab.rules.algorithm} and not BPE"
        )
        return None, []
    if token.kind != "normal" or len(token.token) > LONGEST or not token.token:
        kind = {"byte": "a fallback byte", "unused": "filler"}.get(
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
        whole = ", so it is reachable only as a whole word" if vocab.rules.whole_words else ""
        notes.append(f"it is never built by merges, which stop at {listed}{whole}")
    return None, []


def _reach(
    vocab: Vocab, token: Token, notes: list[str]
) -> tuple[bool | None, Cause | None, list[int] | None]:
    if not token.text or token.kind == "unused":
        return None, None, None
    cause: Cause | None
    try:
        if token.added:
            ids = encode(vocab, vocab.facts.added[token.id].content).ids
            cause = None
        else:
            lost = unreachable_among(vocab, table_of([token]))
            ids, cause = (list(lost[0].encodes_to), lost[0].cause) if lost else ([token.id], None)
    except NoEncoderError as error:
        notes.append(str(error))
        return None, None, None
    notes += vocab.rules.notes
    return token.id in ids, cause, ids
