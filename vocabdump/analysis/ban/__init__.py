"""`ban`: which ids keep these characters out of a model's output?"""

import re
from collections.abc import Sequence

import regex

from vocabdump.analysis.ban.result import EMOJI, BanList
from vocabdump.analysis.ban.spellable import across_tokens, to_text, within_tokens
from vocabdump.arguments import check_flags, listed, option, strings
from vocabdump.errors import VocabdumpError
from vocabdump.sources.names import GENERATION_CONFIG, MODEL_FILES
from vocabdump.text.display import printable, quote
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

# What people write for other characters than the ones that they type: \n, U+4E00 and a-z.
_NOTATION = re.compile(r"\\[A-Za-z0-9]|U\+[0-9A-Fa-f]{4}|[^\W_]-[^\W_]")


def ban(
    vocab: Vocab,
    *,
    script: str | Sequence[str] = (),
    ranges: str | Sequence[str] = (),
    chars: str | Sequence[str] = "",
    emoji: bool = False,
    invert: bool = False,
) -> BanList:
    """Make a ban list that does not leak. The targets add up. Write `ranges` as "4E00-9FFF".

    With `invert`, all other characters are banned. Added tokens are banned too, except those that
    the model needs.

    >>> len(vocabdump.ban(vocab, ranges="4E00-9FFF").ids)
    84
    """
    check_vocab(vocab)
    target = _target(script, ranges, chars, emoji, invert)
    holding = vocab.table.take(rows_holding(target, vocab.table.data))
    broken = vocab.table.take(undecodable_rows(vocab.table.data))
    opening = _opening(broken, target)
    spared = _needed_among(vocab, {*holding.ids, *opening.ids})
    banned = {*holding.ids, *opening.ids} - spared
    return BanList(
        ids=sorted(banned),
        holding=sorted(banned.intersection(holding.ids)),
        opening=sorted(banned.difference(holding.ids)),
        added_holding=_tokens(vocab, spared.intersection(holding.ids)),
        cost=_cost(vocab.table, broken, banned, target),
        added_opening=_tokens(vocab, spared.intersection(opening.ids)),
        bans_replacement=bool(target.match("\ufffd")),
        bans_space=bool(target.match(" ")),
        _suppressed=vocab.facts.suppress_tokens,
        _unread_config=vocab.facts.why_unread(GENERATION_CONFIG),
    )


def _target(
    script: str | Sequence[str],
    ranges: str | Sequence[str],
    chars: str | Sequence[str],
    emoji: bool,
    invert: bool,
) -> regex.Pattern[str]:
    """Compile a class of all the characters to ban."""
    literals = strings("chars", chars, "a string, of which each character is a target")
    check_flags(emoji=emoji, invert=invert)
    inside = script_class(listed("script", script))
    inside += "".join(map(_range_class, listed("ranges", ranges)))
    inside += "".join(map(_literal_class, literals))
    if emoji:
        inside += EMOJI
    if not inside:
        targets = ", ".join(map(option, ["script", "ranges", "chars"]))
        raise VocabdumpError(
            f"there is nothing to {'keep' if invert else 'ban'}",
            f"give {targets} or {option('emoji')}",
        )
    return character_class(f"^{inside}" if invert else inside)


def _literal_class(chars: str) -> str:
    """Write characters as the inside of a class. A string with a second reading is refused."""
    if re.search("[\ud800-\udfff]", chars):
        raise VocabdumpError(
            f"{quote(chars)} is not valid Unicode", f"give the code points with {option('ranges')}"
        )
    if found := _NOTATION.search(chars):
        raise VocabdumpError(
            f"{option('chars')} takes each character as it is, but {printable(found[0])} looks "
            "like an escape or a range",
            f"for what it stands for, give code points in hex, as in {option('ranges', '000A')} "
            f"for a newline; for these very characters, give each as a {option('chars')} value of "
            "its own",
        )
    return "".join(f"\\U{ord(character):08x}" for character in chars)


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


def _needed_among(vocab: Vocab, ids: set[int]) -> set[int]:
    """Find the added tokens that are special, or that a role or the chat template uses."""
    added = ids.intersection(vocab.facts.added)
    special = {id for id in added if vocab[id].special}
    if added == special:
        return special
    from vocabdump.analysis.templates import Templates, roles_by_id

    if error := vocab.facts.why_unread(*MODEL_FILES):
        raise error
    with_roles = roles_by_id(vocab, Templates(vocab.facts))
    return special | added.intersection([*with_roles, *vocab.rules.stops_by_name])


def _tokens(vocab: Vocab, ids: set[int]) -> Records[Token]:
    return Records([vocab[id] for id in sorted(ids)], vocab.name)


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
