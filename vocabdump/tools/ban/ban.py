"""`ban`: which ids keep these characters out of a model's output?"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import regex

from vocabdump.arguments import check_choice, check_flags, listed, option, strings
from vocabdump.errors import VocabdumpError
from vocabdump.reporter import batches
from vocabdump.sources.names import GENERATION_CONFIG, MODEL_FILES
from vocabdump.text import scripts, utf8
from vocabdump.text.display import printable, quote
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.vocab import Brief, Records, Table, Token, Vocab, check_vocab

Consumer = Literal["ids", "transformers", "llama.cpp", "logit-bias"]
LOGIT_BIAS_CAP = 1024  # in vLLM and at OpenAI

# What people write for other characters than the ones that they type: \n, U+4E00 and a-z.
_NOTATION = re.compile(r"\\[A-Za-z0-9]|U\+[0-9A-Fa-f]{4}|[^\W_]-[^\W_]")

# A set of numbers is kept as the bits of one integer. A set of code points is then at most 140 kB.
Bits = int


@dataclass(frozen=True, repr=False)
class BanList(Brief):
    """With `ids` banned, only the added tokens that the model needs can spell a target.

    >>> vocabdump.ban(vocab, chars="q").for_consumer("transformers")
    {'suppress_tokens': [113]}
    """

    ids: list[int]
    holding: list[int]  # those that contain a target
    opening: list[int]  # the others: they end inside a character that could become one
    added_holding: Records[Token]  # added tokens that contain a target, but that the model needs
    cost: dict[str, str]  # by script, the other characters that can no longer be spelled
    added_opening: Records[Token] = field(default_factory=Records)  # those that can start one
    bans_replacement: bool = field(default=False, repr=False)  # U+FFFD is a target
    bans_space: bool = field(default=False, repr=False)
    _suppressed: Sequence[int] = ()  # the model's own `suppress_tokens`
    _unread_config: VocabdumpError | None = field(default=None, compare=False)

    _brief = "ids added_holding added_opening"

    def for_consumer(self, consumer: Consumer) -> Any:
        """Return the list in the form that an engine takes, ready for `json.dumps`."""
        check_choice("consumer", consumer, Consumer)
        match consumer:
            case "transformers":
                if self._unread_config:
                    raise self._unread_config
                # This list takes the place of the model's own.
                return {"suppress_tokens": sorted({*self.ids, *self._suppressed})}
            case "llama.cpp":
                return [[id, False] for id in self.ids]
            case "logit-bias":
                return {str(id): -100 for id in self.ids}
        return self.ids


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
    vocab.facts.need_flags("a ban that spares the stop token")
    target = _target(script, ranges, chars, emoji, invert)
    holding = vocab.table.take(scripts.rows_holding(target, vocab.table.data))
    broken = vocab.table.take(utf8.undecodable_rows(vocab.table.data))
    opening = broken.take(scripts.rows_opening(target, broken.data))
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
    inside = scripts.script_class(listed("script", script))
    inside += "".join(map(_range_class, listed("ranges", ranges)))
    inside += "".join(map(_literal_class, literals))
    if emoji:
        inside += scripts.EMOJI
    if not inside:
        targets = ", ".join(map(option, ["script", "ranges", "chars"]))
        raise VocabdumpError(
            f"there is nothing to {'keep' if invert else 'ban'}",
            f"give {targets} or {option('emoji')}",
        )
    return scripts.character_class(f"^{inside}" if invert else inside)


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


def _needed_among(vocab: Vocab, ids: set[int]) -> set[int]:
    """Find the added tokens that are special, or that a role or the chat template uses."""
    added = ids.intersection(vocab.facts.added)
    special = {id for id in added if vocab[id].special}
    if added == special:
        return special
    from vocabdump.tokenizer.templates.samples import Templates, roles_by_id

    if error := vocab.facts.why_unread(*MODEL_FILES):
        raise error
    with_roles = roles_by_id(vocab, Templates(vocab.facts))
    return special | added.intersection([*with_roles, *rules_of(vocab).stops_by_name])


def _tokens(vocab: Vocab, ids: set[int]) -> Records[Token]:
    return Records([vocab[id] for id in sorted(ids)], vocab.name)


def _cost(
    table: Table, broken: Table, banned: set[int], target: regex.Pattern[str]
) -> dict[str, str]:
    """Find the characters other than targets that can no longer be spelled, by script."""
    kept, gone = _partition(table, banned)
    kept_fragments, _ = _partition(broken, banned)
    still_joined = _across_tokens(kept_fragments)
    lost = set(scripts.assigned(_to_text(_across_tokens(broken.data) & ~still_joined)))
    for character in target.sub("", "".join(_within_tokens(gone))):
        if not still_joined >> ord(character) & 1:
            lost.add(character)
    lost -= _within_tokens(kept)
    cost = scripts.by_script(scripts.assigned(target.sub("", "".join(sorted(lost)))))
    if len(cost) < 2:
        return cost
    # By size alone, ancient scripts would come first, before those that the vocabulary uses.
    in_use = scripts.count_by_script(scripts.script_field(kept))
    order = sorted(cost, key=lambda name: (-in_use[name], -len(cost[name])))
    return {name: cost[name] for name in order}


def _partition(table: Table, banned: set[int]) -> tuple[list[bytes], list[bytes]]:
    """Return the bytes of the tokens that stay, and of those that are banned."""
    kept = [data for id, data in zip(table.ids, table.data, strict=True) if id not in banned]
    gone = [data for id, data in zip(table.ids, table.data, strict=True) if id in banned]
    return kept, gone


def _within_tokens(data: Sequence[bytes]) -> set[str]:
    """Return the characters that some token contains whole."""
    found: set[str] = set()
    for part in batches(len(data), "characters"):
        found.update(utf8.loose_text(b"\xff".join(data[part])))  # FF is part of no character
    return {character for character in found if not utf8.UNDECODABLE_BYTE.match(character)}


def _value(continuation: bytes) -> int:
    """Return the number that the six data bits of each continuation byte make together."""
    value = 0
    for byte in continuation:
        value = value << 6 | byte & 0x3F
    return value


def _across_tokens(fragments: Sequence[bytes]) -> Bits:
    """Return the code points that can be put together from several fragments."""
    endings = _endings(fragments)
    points = 0
    for tail in set(map(utf8.unfinished_tail, fragments)) - {b""}:
        valid = utf8.points_starting_with(tail)
        missing = utf8.sequence_length(tail[0]) - len(tail)
        overlong = valid.start - utf8.padded_code_point(tail)  # this many endings give no character
        mask = (1 << len(valid)) - 1
        points |= ((endings[missing] >> overlong) & mask) << valid.start
    return points


def _endings(fragments: Sequence[bytes]) -> list[Bits]:
    """Return, for n from 0 to 3, the runs of n continuation bytes that can follow a cut."""
    heads = {
        (head, head == data) for data in fragments if (head := utf8.leading_continuation(data))
    }
    endings = [1]
    for needed in (1, 2, 3):
        bits = 0
        for head, is_whole_token in heads:
            rest = needed - len(head)
            if rest <= 0:
                bits |= 1 << _value(head[:needed])
            elif is_whole_token:  # other tokens can supply the rest
                bits |= endings[rest] << (_value(head) << 6 * rest)
        endings.append(bits)
    return endings


def _to_text(points: Bits) -> str:
    """Return the characters of a set of code points, in order."""
    digits = f"{points:b}"[::-1] + "0"
    runs = []
    stop = 0
    while (start := digits.find("1", stop)) >= 0:
        stop = digits.index("0", start)
        runs.append(scripts.characters(range(start, stop)))
    return "".join(runs)
