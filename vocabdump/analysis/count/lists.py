"""The lists that come from a count."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from vocabdump.analysis.merges import LONGEST, Replay
from vocabdump.text.utf8 import loose_text, unfinished_tail
from vocabdump.vocab import Token, Vocab
from vocabdump.vocab.columns import extra
from vocabdump.vocab.records import PlainRecord, Record, Records
from vocabdump.vocab.rules import BPE

Runs = Counter[tuple[int, ...]]  # how often each run of ids occurs


@dataclass(frozen=True)
class Used(Record):
    token: Token
    count: int

    extra_columns = (extra("count", "int"),)


@dataclass(frozen=True)
class Unused(Record):
    token: Token
    needed: bool  # trimming must keep it

    extra_columns = (extra("needed", "bool"),)


@dataclass(frozen=True)
class BrokenCharacter(PlainRecord):
    character: str
    code_point: str
    count: int
    pieces: list[str]  # of its most frequent split
    ids: list[int]

    extra_columns = (
        extra("character", "text"),
        extra("code_point", "name"),
        extra("count", "int"),
        extra("pieces", "texts"),
        extra("ids", "ints"),
    )


@dataclass(frozen=True)
class SplitWord(PlainRecord):
    word: str
    count: int
    saves: int  # tokens, if it were one
    pieces: list[str]
    ids: list[int]

    extra_columns = (
        extra("word", "text"),
        extra("count", "int"),
        extra("saves", "int"),
        extra("pieces", "texts"),
        extra("ids", "ints"),
    )


@dataclass(frozen=True)
class Length(PlainRecord):
    length: int
    records: int
    share_up_to: float  # of the records, with this length or less

    extra_columns = (extra("length", "int"), extra("records", "int"), extra("share_up_to", "float"))


def lengths(histogram: Counter[int]) -> Records[Length]:
    total = histogram.total()
    rows = []
    so_far = 0
    for length, records in sorted(histogram.items()):
        so_far += records
        rows.append(Length(length, records, so_far / total))
    return Records(rows, "", Length)


def used(vocab: Vocab, by_id: Mapping[int, int]) -> Records[Used]:
    ranked = sorted(by_id.items(), key=lambda pair: (-pair[1], pair[0]))
    return Records((Used(vocab[id], count) for id, count in ranked), vocab.name, Used)


def unused(vocab: Vocab, by_id: Mapping[int, int]) -> Records[Unused]:
    parts = _parts_of(vocab, by_id)
    reserved = {vocab.rules.unknown, *(token.id for token in vocab.rules.added)}
    found = []
    for token in vocab:
        if token.id not in by_id:
            is_reserved = token.added or token.id in reserved
            needed = is_reserved or token.token in parts or _is_in_alphabet(vocab, token)
            found.append(Unused(token, needed))
    notes = []
    if not _spells_bytes(vocab):
        notes.append(
            f"{vocab.name} has no byte fallback, so a character becomes unknown if its token is "
            "removed; tokens of one character are therefore marked as needed"
        )
    return Records(found, vocab.name, Unused, notes)


def _spells_bytes(vocab: Vocab) -> bool:
    """Tell whether a vocabulary can spell a character that has no token of its own."""
    is_of_bytes = vocab.spelling == "byte-level" or vocab.rules.algorithm == "longest"
    return is_of_bytes or vocab.key_spelling.byte_fallback


def _is_in_alphabet(vocab: Vocab, token: Token) -> bool:
    """Tell whether a token is one of the smallest units, from which any text is spelled."""
    if token.kind != "normal":
        return token.kind == "byte"
    if vocab.key_spelling.byte_fallback:
        return token.bytes == b" "  # without it, a space would be spelled as the bytes of `▁`
    data = token.bytes
    if vocab.key_spelling.marks_words and data != b" ":
        data = data.removesuffix(b" ") if vocab.key_spelling.ends_words else data.removeprefix(b" ")
    return len(data if _spells_bytes(vocab) else loose_text(data)) == 1


def _parts_of(vocab: Vocab, ids: Iterable[int]) -> set[str]:
    """Return the keys that BPE passes through as it builds these tokens."""
    parts: set[str] = set()
    if vocab.rules.algorithm not in BPE:
        return parts
    replay = Replay(vocab)
    for id in ids:
        token = vocab[id]
        if not token.added and token.kind == "normal" and len(token.token) <= LONGEST:
            for piece in replay.pieces(token.token):
                parts.update(piece.keys())
    return parts


def _bytes_of(vocab: Vocab, ids: Iterable[int]) -> list[bytes]:
    return [vocab.table.data[vocab.row_of(id) or 0] for id in ids]


def _grouped(vocab: Vocab, runs: Runs, text_of: Callable[[list[bytes]], str]) -> dict[str, Runs]:
    """Group runs of ids by the text that `text_of` finds in their bytes."""
    groups: dict[str, Runs] = {}
    for ids, count in sorted(runs.items()):
        text = text_of(_bytes_of(vocab, ids))
        groups.setdefault(text, Counter())[ids] = count
    return groups


def _text(tokens: list[bytes]) -> str:
    return loose_text(b"".join(tokens))


def _word(tokens: list[bytes]) -> str:
    """Return the text of a run without the punctuation that its last token may have."""
    import regex

    return regex.sub(r"(?<=[\p{L}\p{M}\p{N}])[\p{P}\p{S}\r\n][\p{P}\p{S}\s]*\Z", "", _text(tokens))


def _character_across(tokens: list[bytes]) -> str:
    first, *rest = tokens
    return _text([unfinished_tail(first), *rest])[0]


def _commonest(vocab: Vocab, splits: Runs) -> tuple[list[str], list[int]]:
    """Return the pieces and the ids of the most frequent split."""
    ids, _ = splits.most_common(1)[0]
    return [vocab[id].display for id in ids], list(ids)


def broken(vocab: Vocab, runs: Runs) -> Records[BrokenCharacter]:
    found = []
    for character, splits in _grouped(vocab, runs, _character_across).items():
        pieces, ids = _commonest(vocab, splits)
        found.append(
            BrokenCharacter(character, f"U+{ord(character):04X}", splits.total(), pieces, ids)
        )
    found.sort(key=lambda each: (-each.count, each.character))
    return Records(found, vocab.name, BrokenCharacter)


def split_words(vocab: Vocab, runs: Runs) -> Records[SplitWord]:
    found = []
    for word, splits in _grouped(vocab, runs, _word).items():
        if splits.total() > 1:
            bare = Counter(
                {
                    ids: count
                    for ids, count in splits.items()
                    if _text(_bytes_of(vocab, ids)) == word
                }
            )
            # Punctuation would become a token of its own.
            saves = sum(count * (len(ids) - 1 - (ids not in bare)) for ids, count in splits.items())
            pieces, ids = _commonest(vocab, bare or splits)
            found.append(SplitWord(word, splits.total(), saves, pieces, ids))
    found.sort(key=lambda each: (-each.saves, each.word))
    return Records(found, vocab.name, SplitWord)
