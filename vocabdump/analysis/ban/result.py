"""The ids to ban, and what banning them costs."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from vocabdump.analysis.ban.spellable import across_tokens, to_text, within_tokens
from vocabdump.arguments import check_choice, check_flags, check_type, listed, option
from vocabdump.errors import VocabdumpError
from vocabdump.text.display import quote
from vocabdump.text.scripts import (
    assigned,
    by_script,
    character_class,
    characters,
    rows_holding,
    script_class,
    script_field,
)
from vocabdump.text.utf8 import points_starting_with, undecodable_rows, unfinished_tail
from vocabdump.vocab import Token, Vocab, check_vocab
from vocabdump.vocab.brief import Brief
from vocabdump.vocab.records import Records
from vocabdump.vocab.token import token_at

Consumer = Literal["ids", "transformers", "llama.cpp", "logit-bias"]
EMOJI = r"\p{Extended_Pictographic}"  # the Emoji property would take digits too
LOGIT_BIAS_CAP = 1024  # in vLLM and at OpenAI


@dataclass(frozen=True, repr=False)
class BanList(Brief):
    """With `ids` banned, no sequence of the other ordinary tokens spells a target.

    >>> vocabdump.ban(vocab, chars="q").for_consumer("transformers")
    {'suppress_tokens': [113]}
    """

    ids: list[int]
    holding: list[int]  # those that hold a target
    opening: list[int]  # the others: they end inside a character that could become one
    added_holding: Records[Token]  # added tokens are never banned; these hold a target
    cost: dict[str, str]  # by script, the other characters that can no longer be spelled
    added_opening: Records[Token] = field(
        default_factory=Records
    )  # added tokens that can start a target
    _bans_replacement: bool = False  # U+FFFD is a target

    _brief = "ids added_holding added_opening"

    def for_consumer(self, consumer: Consumer) -> Any:
        """The list in a consumer's own shape, ready for `json.dumps`."""
        check_choice("consumer", consumer, Consumer)
        match consumer:
            case "transformers":
                return {"suppress_tokens": self.ids}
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
    chars: str = "",
    emoji: bool = False,
) -> BanList:
    """A ban list that does not leak. The targets add up; `ranges` are written as "4E00-9FFF".

    >>> len(vocabdump.ban(vocab, ranges="4E00-9FFF").ids)
    84
    """
    check_vocab(vocab)
    check_type("chars", chars, str, "one string, of which each character is a target")
    check_flags(emoji=emoji)
    inside = script_class(listed("script", script)) + "".join(
        map(_range_class, listed("ranges", ranges))
    )
    inside += "".join(f"\\U{ord(character):08x}" for character in chars) + EMOJI * emoji
    if not inside:
        targets = ", ".join(map(option, ["script", "ranges", "chars"]))
        raise VocabdumpError("there is nothing to ban", f"give {targets} or {option('emoji')}")
    if re.search("[\ud800-\udfff]", chars):
        raise VocabdumpError(
            f"{quote(chars)} is not valid Unicode", f"give the code points with {option('ranges')}"
        )
    target = character_class(inside)

    table = vocab.table
    rows = rows_holding(target, table.data)
    holding = {table.ids[row] for row in rows if not table.added[row]}
    broken = table.take(undecodable_rows(table.data))
    tails = list(map(unfinished_tail, broken.data))
    dangerous = {
        tail
        for tail in set(tails)
        if tail and target.search(characters(points_starting_with(tail)))
    }
    opens = [row for row, tail in enumerate(tails) if tail in dangerous]
    opening = {broken.ids[row] for row in opens if not broken.added[row]}
    banned = holding | opening

    kept = [data for id, data in zip(table.ids, table.data, strict=True) if id not in banned]
    gone = [data for id, data in zip(table.ids, table.data, strict=True) if id in banned]
    still = across_tokens(
        [data for id, data in zip(broken.ids, broken.data, strict=True) if id not in banned]
    )
    lost = set(assigned(to_text(across_tokens(broken.data) & ~still)))
    lost |= {
        character
        for character in target.sub("", "".join(within_tokens(gone)))
        if not still >> ord(character) & 1
    }
    whole = within_tokens(kept)
    cost = by_script(assigned(target.sub("", "".join(sorted(lost - whole)))))
    # By size alone, ancient scripts would come first and hide those that most of the vocabulary is written in.
    in_use: Counter[str] = Counter()
    for names, tokens in Counter(script_field(kept) if len(cost) > 1 else []).items():
        in_use.update(dict.fromkeys((names or "").split("+"), tokens))
    order = sorted(cost, key=lambda name: (-in_use[name], -len(cost[name])))
    return BanList(
        ids=sorted(banned),
        holding=sorted(holding),
        opening=sorted(opening - holding),
        added_holding=Records(
            (token_at(table, row) for row in rows if table.added[row]), vocab.name
        ),
        cost={name: cost[name] for name in order},
        added_opening=Records(
            (token_at(broken, row) for row in opens if broken.added[row]), vocab.name
        ),
        _bans_replacement=bool(target.match("\ufffd")),
    )


def _range_class(spec: str) -> str:
    point = r"(?:U\+|0x)?([0-9A-F]{1,6})"
    match = re.fullmatch(rf"{point}(?:\s*(?:-|\.\.)\s*{point})?", spec, re.IGNORECASE)
    first, last = (int(match[1], 16), int(match[2] or match[1], 16)) if match else (1, 0)
    if not first <= last <= 0x10FFFF:
        raise VocabdumpError(
            f"bad range {quote(spec)}", "write rising code points in hex, as in 4E00-9FFF"
        )
    return f"\\U{first:08x}-\\U{last:08x}"
