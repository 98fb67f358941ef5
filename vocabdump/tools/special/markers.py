"""Check that each marker which the chat template writes comes out as one token."""

import difflib
import re
import unicodedata
from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from vocabdump.notes import and_more, first_few, plural
from vocabdump.text.display import quote, quote_bytes
from vocabdump.text.utf8 import loose_text
from vocabdump.tokenizer.templates.samples import QUESTION, THINKING
from vocabdump.tools.special.findings import Finding, error_in, finding, warning_in
from vocabdump.tools.special.model import EncodedChat, Model
from vocabdump.tools.special.template_checks import call_end
from vocabdump.vocab.facts import AddedToken

# What looks like a marker, also when a bracket or a bar was forgotten.
_WITH_BARS = r"<[|｜][^<>\n]{1,80}>|<[^<>\s]{1,80}[|｜]>|<[|｜][\w▁]+[|｜]?|[|｜][\w▁]+[|｜]>"
_PLAIN_TAG = r"</?[A-Za-z][\w▁-]{0,60}>|\[/?[A-Z][A-Z_]{1,40}\]"
_SHAPED = re.compile(f"{_WITH_BARS}|{_PLAIN_TAG}")
_BARS = str.maketrans("│∣ǀ¦", "||||")
_MOST_MARKERS = 200  # in one chat; finding the pieces of each takes two calls of the encoder
_MOST_PIECES = 12
_ALIKE = 0.85  # difflib's ratio from which one marker is taken for a typo of another
_NAMES_ALIKE = 0.75  # the same, without the brackets


class Fault(Enum):
    SPLITS = auto()  # it is a token, but does not come out as that
    IS_NORMAL = auto()  # it is a token whose type keeps it from being matched
    LOOKALIKE = auto()  # it is not a token, but nearly one
    NOT_A_TOKEN = auto()


class BadMarker(NamedTuple):
    text: str
    fault: Fault
    token: int | None  # the one that it is, or that was probably meant
    pieces: list[int]  # what it is encoded as; empty if it was not encoded


def bad_markers(model: Model) -> list[BadMarker]:
    """Judge the markers of the encoded chats, then those that only the template's text has."""
    templates = model.need_template()
    pieces_of: dict[str, list[int]] = {}
    seen = set()
    chats = model.chats.each() if model.chats else []
    for chat in chats:
        for match in islice(_markers_in(model, chat), _MOST_MARKERS):
            seen.add(match[0])
            pieces = _pieces(model, chat, match)
            if not _is_whole(model, match[0], pieces):
                pieces_of.setdefault(match[0], pieces)
    has_text = model.chats is not None and model.chats.has_text
    found = [_judge(model, text, pieces if has_text else []) for text, pieces in pieces_of.items()]

    # The branches for images and the like are not rendered. Their text has code and prose too,
    # so only what is surely meant as a token is judged there.
    by_roles = [model.vocab[id].token for id in sorted(templates.role_ids)]
    for text in dict.fromkeys([*templates.markers, *by_roles]):
        is_subscript = text.startswith("[") and text.islower()
        if text not in seen and not is_subscript:
            found += _judge_unrendered(model, text)
    return found


def _markers_in(model: Model, chat: EncodedChat) -> Iterator[re.Match[str]]:
    """Find the markers of a rendered chat: the model's own, and all that is shaped like one."""
    text = chat.text
    assert model.chats
    has_tools = chat in (model.chats.called, model.chats.call_answered)
    own = [
        token.content
        for token in model.facts.added.values()
        if token.content.strip()
        and token.content in text
        and (token.special or _SHAPED.fullmatch(token.content))
    ]
    longest_first = map(re.escape, sorted(own, key=len, reverse=True))
    first_message = text.find(QUESTION)
    for match in re.finditer("|".join([*longest_first, _SHAPED.pattern]), text):
        # A built-in system prompt may have XML tags, which are meant as text.
        may_be_text = re.fullmatch(_PLAIN_TAG, match[0]) and match[0] not in own
        if may_be_text and 0 < match.start() < first_message:
            continue
        if not has_tools or match[0] in own:
            yield match
        elif may_be_text:
            if _is_marker_of_call(model, chat, match):
                yield match
        elif not any(token.content in match[0] for token in model.facts.added.values()):
            yield match  # DeepSeek builds the tags of a call around one token, and that is fine


def _is_marker_of_call(model: Model, chat: EncodedChat, tag: re.Match[str]) -> bool:
    """Tell whether a tag in a chat with tools is meant as a token.

    Many models write the arguments and the result as XML in plain text. The tag that opens the
    call is a marker, and so is one that pairs with a token or is a typo of one.
    """
    assert model.chats
    pair = tag[0].replace("/", "") if "/" in tag[0] else f"{tag[0][0]}/{tag[0][1:]}"
    if model.vocab.id_of_key(pair) in model.facts.added or tag[0].startswith("["):
        return True
    question = chat.text.find(QUESTION)
    meant = _same_but_for_lookalikes(model, tag[0]) or _nearest(model, tag[0])
    if meant and meant.content not in chat.text[question:]:
        return True
    span = call_end(chat)
    before_call = _SHAPED.findall(chat.text, question, span.start) if span else []
    new = [marker for marker in before_call if marker not in model.chats.answered.text]
    return new[:1] == [tag[0]]


def _pieces(model: Model, chat: EncodedChat, marker: re.Match[str]) -> list[int]:
    """Return the ids that spell a marker where it stands."""
    start = chat.index_at(marker.start())
    stop = chat.index_at(marker.end())
    wanted = marker[0].encode().replace(b" ", b"")
    spelled = b"".join(model.vocab[id].bytes for id in chat.ids[start : stop + 1]).replace(
        b" ", b""
    )
    last = model.vocab[chat.ids[stop]].bytes.replace(b" ", b"") if stop < len(chat.ids) else b""
    if wanted in spelled and wanted not in spelled.removesuffix(last):
        stop += 1  # its last piece continues into the text after it
    return chat.ids[start:stop]


def _is_whole(model: Model, text: str, pieces: list[int]) -> bool:
    tokens = [model.vocab[id] for id in pieces]
    if any(token.token == text for token in tokens):
        return True
    visible = [token.id for token in tokens if token.bytes.strip()]
    return len(visible) == 1 and _spells(model, visible[0], text)


def _spells(model: Model, id: int, text: str) -> bool:
    """Tell whether a token is this text, apart from what a normalizer may change."""
    return _skeleton(loose_text(model.vocab[id].bytes).strip()) == _skeleton(text)


def _judge(model: Model, text: str, pieces: list[int]) -> BadMarker:
    id = model.vocab.id_of_key(text)
    if id is not None:
        fault = Fault.IS_NORMAL if _is_typed_normal(model, id) else Fault.SPLITS
        return BadMarker(text, fault, id, pieces)
    meant = _same_but_for_lookalikes(model, text) or _nearest(model, text)
    if meant:
        return BadMarker(text, Fault.LOOKALIKE, meant.id, pieces)
    return BadMarker(text, Fault.NOT_A_TOKEN, None, pieces)


def _judge_unrendered(model: Model, text: str) -> Iterator[BadMarker]:
    id = model.vocab.id_of_key(text)
    if id is not None and _SHAPED.fullmatch(text) and _is_typed_normal(model, id):
        yield BadMarker(text, Fault.IS_NORMAL, id, [])
    if id is None and (meant := _same_but_for_lookalikes(model, text)):
        yield BadMarker(text, Fault.LOOKALIKE, meant.id, [])


def _is_typed_normal(model: Model, id: int) -> bool:
    if not model.facts.typed_pieces or model.vocab[id].kind != "normal":
        return False
    return id not in model.facts.listed_ids()


def _skeleton(marker: str) -> str:
    """Replace look-alike characters, so that two spellings of a marker become equal."""
    normal = unicodedata.normalize("NFKC", marker)
    return re.sub("[▁ -]", "_", normal).translate(_BARS).casefold()


def _same_but_for_lookalikes(model: Model, text: str) -> AddedToken | None:
    skeleton = _skeleton(text)
    candidates = (
        token for token in model.facts.added.values() if abs(len(token.content) - len(text)) < 3
    )
    return next((token for token in candidates if _skeleton(token.content) == skeleton), None)


def _nearest(model: Model, text: str) -> AddedToken | None:
    """Find the added token that a marker is a typo of. `</a>` is not a typo of `<a>`."""
    by_skeleton = {
        _skeleton(token.content): token
        for token in model.facts.added.values()
        if token.content.replace("/", "") != text.replace("/", "")
    }
    for nearest in difflib.get_close_matches(_skeleton(text), by_skeleton, n=1, cutoff=_ALIKE):
        # Short names are alike by their brackets alone, as <|eot|> and <|det|> are.
        ours, theirs = (re.sub(r"\W", "", marker) for marker in (_skeleton(text), nearest))
        if difflib.SequenceMatcher(None, ours, theirs).ratio() >= _NAMES_ALIKE:
            return by_skeleton[nearest]
    return None


def _split_into(model: Model, marker: BadMarker) -> str:
    """Say what a marker is encoded as."""
    if not marker.pieces:
        return "is not encoded as one token"
    shown = [quote_bytes(model.vocab[id].bytes) for id in marker.pieces[:_MOST_PIECES]]
    rest = and_more(len(marker.pieces), _MOST_PIECES)
    return f"is encoded as {plural(len(marker.pieces), 'piece')}: {' '.join(shown)}{rest}"


def _with_fault(model: Model, fault: Fault) -> list[BadMarker]:
    return [marker for marker in bad_markers(model) if marker.fault is fault]


def marker_not_a_token(model: Model) -> Iterator[Finding]:
    chats = model.need_chats()
    markers = _with_fault(model, Fault.NOT_A_TOKEN)
    plain = "".join(chat.text for chat in (chats.continued, chats.answered, *chats.prompts))
    of_turns = [each for each in markers if each.text in plain and not THINKING.match(each.text)]
    if not markers:
        return
    markers.sort(key=lambda marker: marker not in of_turns)
    texts = first_few([marker.text for marker in markers], _MOST_PIECES, quote)
    what = "is not a token. It" if len(markers) == 1 else "are not tokens. The first"
    advice = (
        "Check that the template belongs to this model. Unless the model was trained with such "
        "pieces, add each marker as a special token."
    )
    if not of_turns:
        advice = "That is only in tool calls or thinking, which many models write as plain text."
    yield finding(
        "warning" if of_turns else "note",
        model.templates.files[:1],
        f"The chat template writes {texts}, which {what} {_split_into(model, markers[0])}. "
        f"{advice}",
        [id for marker in markers for id in marker.pieces],
    )


def marker_lookalike(model: Model) -> Iterator[Finding]:
    for marker in _with_fault(model, Fault.LOOKALIKE):
        assert marker.token is not None
        yield warning_in(
            [*model.templates.files, model.facts.added[marker.token].file],
            f"The chat template has {quote(marker.text)}, which is not a token and "
            f"{_split_into(model, marker)}. Probably {model.name(marker.token)} is meant. Copy "
            "that token's exact characters into the template.",
            [marker.token],
        )


def marker_splits(model: Model) -> Iterator[Finding]:
    model.need_chats()
    model.need_encoder()
    for marker in _with_fault(model, Fault.SPLITS):
        assert marker.token is not None
        listing = model.facts.added.get(marker.token)
        yield error_in(
            [model.templates.files[0], listing.file if listing else model.main_file],
            f"{model.name(marker.token)} is a token, but where the chat template writes it, it "
            f"{_split_into(model, marker)}. {_cure_for_split(listing)}",
            [marker.token],
        )


def _cure_for_split(listing: AddedToken | None) -> str:
    if listing is None:
        return "Only added tokens are always matched whole. Add it as a special token."
    causes = [flag for flag in ("normalized", "single_word") if flag in listing.flags]
    if causes:
        return f"Set {' and '.join(causes)} to false for this token."
    return "Check whether another added token overlaps it."


def marker_is_normal(model: Model) -> Iterator[Finding]:
    if not model.facts.typed_pieces:  # only GGUF and SentencePiece give each token a type
        return
    ids = [
        marker.token for marker in _with_fault(model, Fault.IS_NORMAL) if marker.token is not None
    ]
    if ids:
        yield error_in(
            [model.main_file, *model.templates.files],
            f"The chat template uses {model.names(sorted(ids))}, which the file types as NORMAL. "
            "Such a marker is split like plain text. Convert the model again, with each marker "
            "typed CONTROL or USER_DEFINED.",
            sorted(ids),
        )
