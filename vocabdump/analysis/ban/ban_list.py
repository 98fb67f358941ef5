"""Which ids keep these characters out of a model's output?"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from vocabdump.analysis.ban.spellable import across_tokens, to_text, within_tokens
from vocabdump.analysis.select import undecodable
from vocabdump.errors import VocabdumpError, check_choice
from vocabdump.text.display import quote
from vocabdump.text.scripts import assigned, by_script, character_class, characters, rows_holding, script_class
from vocabdump.text.utf8 import points_starting_with, unfinished_tail
from vocabdump.vocab import Token, Vocab

CONSUMERS = ("ids", "transformers", "llama.cpp", "logit-bias")
EMOJI = r"\p{Extended_Pictographic}"  # the Emoji property would take digits too
LOGIT_BIAS_CAP = 1024  # in vLLM and at OpenAI


@dataclass(frozen=True)
class BanList:
    """With `ids` banned, no sequence of the other ordinary tokens spells a target."""

    ids: list[int]
    holding: list[int]  # those that hold a target
    opening: list[int]  # the others: they end inside a character that could become one
    added_holding: list[Token]  # added tokens are never banned; these hold a target
    cost: dict[str, str]  # by script, the other characters that can no longer be spelled

    def for_consumer(self, consumer: str) -> Any:
        """The list in a consumer's own shape, ready for `json.dumps`."""
        check_choice("consumer", consumer, CONSUMERS)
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
    """A ban list that does not leak. The targets add up; `ranges` are written as "4E00-9FFF"."""
    inside = script_class(_listed(script)) + "".join(map(_range_class, _listed(ranges)))
    inside += "".join(f"\\U{ord(character):08x}" for character in chars) + EMOJI * emoji
    if not inside:
        raise VocabdumpError("there is nothing to ban; give --script, --range, --chars or --emoji")
    if re.search("[\ud800-\udfff]", chars):
        raise VocabdumpError(f"{quote(chars)} is not valid Unicode; give the code points with --range")
    target = character_class(inside)

    table = vocab.table
    rows = rows_holding(target, table.data)
    holding = {table.ids[row] for row in rows if not table.added[row]}
    broken = undecodable(table)
    tails = list(map(unfinished_tail, broken.data))
    dangerous = {tail for tail in set(tails) if tail and target.search(characters(points_starting_with(tail)))}
    opening = {
        id for id, tail, added in zip(broken.ids, tails, broken.added, strict=True) if tail in dangerous and not added
    }
    banned = holding | opening

    kept = [data for id, data in zip(table.ids, table.data, strict=True) if id not in banned]
    gone = [data for id, data in zip(table.ids, table.data, strict=True) if id in banned]
    still = across_tokens([data for id, data in zip(broken.ids, broken.data, strict=True) if id not in banned])
    lost = set(assigned(to_text(across_tokens(broken.data) & ~still)))
    lost |= {character for character in target.sub("", "".join(within_tokens(gone))) if not still >> ord(character) & 1}
    whole = within_tokens(kept)
    cost = by_script(assigned(target.sub("", "".join(sorted(lost - whole)))))
    # By size alone, ancient scripts would come first and hide the ones that the model can write.
    in_use = by_script("".join(sorted(whole))) if len(cost) > 1 else {}
    order = sorted(cost, key=lambda name: (-len(in_use.get(name, "")), -len(cost[name])))
    return BanList(
        ids=sorted(banned),
        holding=sorted(holding),
        opening=sorted(opening - holding),
        added_holding=[table.token(row) for row in rows if table.added[row]],
        cost={name: cost[name] for name in order},
    )


def _listed(values: str | Sequence[str]) -> list[str]:
    return [part.strip() for value in ([values] if isinstance(values, str) else values) for part in value.split(",")]


def _range_class(spec: str) -> str:
    point = r"(?:U\+|0x)?([0-9A-F]{1,6})"
    match = re.fullmatch(rf"{point}(?:\s*(?:-|\.\.)\s*{point})?", spec, re.IGNORECASE)
    first, last = (int(match[1], 16), int(match[2] or match[1], 16)) if match else (1, 0)
    if not first <= last <= 0x10FFFF:
        raise VocabdumpError(f"bad range {quote(spec)}; write rising code points in hex, as in 4E00-9FFF")
    return f"\\U{first:08x}-\\U{last:08x}"
