"""The lists that come from a count."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from vocabdump.analysis.explain.merge_tree import LONGEST, Node, Replay
from vocabdump.text.utf8 import loose_text, unfinished_tail
from vocabdump.vocab import Token, Vocab
from vocabdump.vocab.columns import extra
from vocabdump.vocab.records import PlainRecord, Record, Records
from vocabdump.vocab.rules import BPE

Runs = Mapping[tuple[int, ...], int]  # of ids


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
        *BrokenCharacter.extra_columns[-2:],
    )


def used(vocab: Vocab, by_id: Mapping[int, int]) -> Records[Used]:
    ranked = sorted(by_id.items(), key=lambda pair: (-pair[1], pair[0]))
    return Records((Used(vocab[id], count) for id, count in ranked), vocab.name, Used)


def unused(vocab: Vocab, by_id: Mapping[int, int]) -> Records[Unused]:
    parts: set[str] = set()
    if vocab.rules.algorithm in BPE:
        replay = Replay(vocab)
        for token in map(vocab.__getitem__, by_id):
            if not token.added and token.kind == "normal" and len(token.token) <= LONGEST:
                parts.update(_keys(replay.pieces(token.token)))
    spells_bytes = vocab.spelling == "byte-level" or vocab.rules.algorithm == "longest"
    reserved = {vocab.rules.unknown, *(token.id for token in vocab.rules.added)}

    def is_needed(token: Token) -> bool:
        is_byte = token.kind == "byte" or (
            spells_bytes and len(token.token.removesuffix(suffix)) == 1
        )
        return token.added or is_byte or token.token in parts or token.id in reserved

    suffix = vocab.key_spelling.suffix
    return Records(
        (Unused(token, is_needed(token)) for token in vocab if token.id not in by_id),
        vocab.name,
        Unused,
    )


def _keys(nodes: list[Node] | tuple[Node, ...]) -> Iterator[str]:
    for key, _, parts in nodes:
        yield key
        yield from _keys(parts)


def _grouped(vocab: Vocab, runs: Runs, whole: bool) -> dict[str, Counter[tuple[int, ...]]]:
    """The runs by the word that they spell, or by the one character that lies across them."""
    groups: dict[str, Counter[tuple[int, ...]]] = {}
    for ids, count in sorted(runs.items()):
        first, *rest = (vocab.table.data[vocab.row_of(id) or 0] for id in ids)
        text = (
            loose_text(first + b"".join(rest))
            if whole
            else loose_text(unfinished_tail(first) + b"".join(rest))[0]
        )
        groups.setdefault(text, Counter())[ids] = count
    return groups


def _commonest(vocab: Vocab, splits: Counter[tuple[int, ...]]) -> tuple[list[str], list[int]]:
    ids = list(splits.most_common(1)[0][0])
    return [vocab[id].display for id in ids], ids


def broken(vocab: Vocab, runs: Runs) -> Records[BrokenCharacter]:
    found = [
        BrokenCharacter(
            character, f"U+{ord(character):04X}", splits.total(), *_commonest(vocab, splits)
        )
        for character, splits in _grouped(vocab, runs, whole=False).items()
    ]
    return Records(
        sorted(found, key=lambda row: (-row.count, row.character)), vocab.name, BrokenCharacter
    )


def split_words(vocab: Vocab, runs: Runs) -> Records[SplitWord]:
    found = [
        SplitWord(
            word,
            splits.total(),
            sum(count * (len(ids) - 1) for ids, count in splits.items()),
            *_commonest(vocab, splits),
        )
        for word, splits in _grouped(vocab, runs, whole=True).items()
        if splits.total() > 1
    ]
    return Records(sorted(found, key=lambda row: (-row.saves, row.word)), vocab.name, SplitWord)
