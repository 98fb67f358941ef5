"""`ban`: which ids keep these characters out of a model's output?"""

import re
from collections.abc import Sequence

import regex

from vocabdump.analysis.ban.result import EMOJI, BanList
from vocabdump.analysis.ban.spellable import across_tokens, to_text, within_tokens
from vocabdump.arguments import check_flags, check_type, listed, option
from vocabdump.errors import VocabdumpError
from vocabdump.text.display import quote
from vocabdump.text.scripts import (
    assigned,
    by_script,
    character_class,
    characters,
    count_by_script,
    rows_holding,
    script_class,
    script_field,
)
from vocabdump.text.utf8 import points_starting_with, undecodable_rows, unfinished_tail
from vocabdump.vocab import Token, Vocab, check_vocab
from vocabdump.vocab.records import Records
from vocabdump.vocab.table import Table
from vocabdump.vocab.token import tokens_of


def ban(
    vocab: Vocab,
    *,
    script: str | Sequence[str] = (),
    ranges: str | Sequence[str] = (),
    chars: str = "",
    emoji: bool = False,
) -> BanList:
    """Make a ban list that does not leak. The targets add up. Write `ranges` as "4E00-9FFF".

    >>> len(vocabdump.ban(vocab, ranges="4E00-9FFF").ids)
    84
    """
    check_vocab(vocab)
    target = _target(script, ranges, chars, emoji)
    holding = vocab.table.take(rows_holding(target, vocab.table.data))
    broken = vocab.table.take(undecodable_rows(vocab.table.data))
    opening = _opening(broken, target)
    holding_ids = _ordinary_ids(holding)
    banned = holding_ids | _ordinary_ids(opening)
    return BanList(
        ids=sorted(banned),
        holding=sorted(holding_ids),
        opening=sorted(banned - holding_ids),
        added_holding=_added_tokens(holding, vocab.name),
        cost=_cost(vocab.table, broken, banned, target),
        added_opening=_added_tokens(opening, vocab.name),
        bans_replacement=bool(target.match("\ufffd")),
    )


def _target(
    script: str | Sequence[str], ranges: str | Sequence[str], chars: str, emoji: bool
) -> regex.Pattern[str]:
    """Compile a class of all the characters to ban."""
    check_type("chars", chars, str, "one string, of which each character is a target")
    check_flags(emoji=emoji)
    inside = script_class(listed("script", script))
    inside += "".join(map(_range_class, listed("ranges", ranges)))
    inside += "".join(f"\\U{ord(character):08x}" for character in chars)
    if emoji:
        inside += EMOJI
    if not inside:
        targets = ", ".join(map(option, ["script", "ranges", "chars"]))
        raise VocabdumpError("there is nothing to ban", f"give {targets} or {option('emoji')}")
    if re.search("[\ud800-\udfff]", chars):
        raise VocabdumpError(
            f"{quote(chars)} is not valid Unicode", f"give the code points with {option('ranges')}"
        )
    return character_class(inside)


def _range_class(spec: str) -> str:
    point = r"(?:U\+|0x)?([0-9A-F]{1,6})"
    if match := re.fullmatch(rf"{point}(?:\s*(?:-|\.\.)\s*{point})?", spec, re.IGNORECASE):
        first = int(match[1], 16)
        last = int(match[2] or match[1], 16)
        if first <= last <= 0x10FFFF:
            return f"\\U{first:08x}-\\U{last:08x}"
    raise VocabdumpError(
        f"bad range {quote(spec)}", "write code points in hex, the lower one first, as in 4E00-9FFF"
    )


def _opening(broken: Table, target: regex.Pattern[str]) -> Table:
    """Select the fragments that end inside a character which could become a target."""
    tails = list(map(unfinished_tail, broken.data))
    dangerous = {
        tail
        for tail in set(tails)
        if tail and target.search(characters(points_starting_with(tail)))
    }
    return broken.take([row for row, tail in enumerate(tails) if tail in dangerous])


def _ordinary_ids(table: Table) -> set[int]:
    return {id for id, added in zip(table.ids, table.added, strict=True) if not added}


def _added_tokens(table: Table, source: str) -> Records[Token]:
    rows = [row for row, added in enumerate(table.added) if added]
    return Records(tokens_of(table.take(rows)), source)


def _cost(
    table: Table, broken: Table, banned: set[int], target: regex.Pattern[str]
) -> dict[str, str]:
    """Find the characters other than targets that can no longer be spelled, by script."""
    kept, gone = _partition(table, banned)
    kept_fragments, _ = _partition(broken, banned)
    still_joined = across_tokens(kept_fragments)
    lost = set(assigned(to_text(across_tokens(broken.data) & ~still_joined)))
    for character in target.sub("", "".join(within_tokens(gone))):
        if not still_joined >> ord(character) & 1:
            lost.add(character)
    lost -= within_tokens(kept)
    cost = by_script(assigned(target.sub("", "".join(sorted(lost)))))
    if len(cost) < 2:
        return cost
    # By size alone, ancient scripts would come first, before those that the vocabulary uses.
    in_use = count_by_script(script_field(kept))
    order = sorted(cost, key=lambda name: (-in_use[name], -len(cost[name])))
    return {name: cost[name] for name in order}


def _partition(table: Table, banned: set[int]) -> tuple[list[bytes], list[bytes]]:
    """Return the bytes of the tokens that stay, and of those that are banned."""
    kept = [data for id, data in zip(table.ids, table.data, strict=True) if id not in banned]
    gone = [data for id, data in zip(table.ids, table.data, strict=True) if id in banned]
    return kept, gone
