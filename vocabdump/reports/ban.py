"""What `ban` says on stderr."""

from vocabdump.analysis.ban.result import EMOJI, LOGIT_BIAS_CAP, BanList
from vocabdump.notes import warning
from vocabdump.reports.layout import shown
from vocabdump.text.display import escape
from vocabdump.text.scripts import character_class
from vocabdump.vocab import Token

_SCRIPTS = 8
_EXAMPLES = 8
_ADDED = 10


def ban_notes(result: BanList, consumer: str) -> list[str]:
    notes = [
        f"{len(result.ids):,} ids: {len(result.holding):,} hold a target, and "
        f"{len(result.opening):,} more end inside a character that could become one"
    ]
    if result.added_holding:
        notes.append(
            f"added tokens are never banned; these hold a target: {_some(result.added_holding)}"
        )
    if result.added_opening:
        notes.append(
            "warning: the list may leak, since added tokens are never banned, and these can start "
            f"a target: {_some(result.added_opening)}; add their ids yourself if the model does "
            "not need them"
        )
    if result.bans_replacement:
        notes.append(
            "banning U+FFFD bans only the real character; a fragment that is decoded alone, or "
            "left unfinished, is still shown as U+FFFD"
        )
    lost = sum(map(len, result.cost.values()))
    notes.append(
        f"cost: {lost:,} other characters can no longer be spelled"
        if lost
        else "cost: no other character is lost"
    )
    if emoji := "".join(character_class(EMOJI).findall(result.cost.get("Common", ""))):
        notes[-1] += f", among them {len(emoji):,} emoji ({_examples(emoji)})"
    scripts = list(result.cost.items())
    notes += [
        f"  {name}: {len(text):,}, such as {_examples(text)}" for name, text in scripts[:_SCRIPTS]
    ]
    if rest := scripts[_SCRIPTS:]:
        names = ", ".join(name for name, _ in rest[:_SCRIPTS]) + (
            " ..." if len(rest) > _SCRIPTS else ""
        )
        notes.append(
            f"  {len(rest)} more scripts: {sum(len(text) for _, text in rest):,} ({names})"
        )
    if consumer == "logit-bias" and len(result.ids) > LOGIT_BIAS_CAP:
        notes.append(
            warning(
                f"vLLM and OpenAI take at most {LOGIT_BIAS_CAP:,} entries (SGLang has no limit); "
                "the list was not shortened, because it would leak; for vLLM, apply the list of "
                "--for ids in a logits processor (--logits-processors)"
            )
        )
    return notes


def _some(tokens: list[Token]) -> str:
    return ", ".join(map(shown, tokens[:_ADDED])) + f" and {len(tokens) - _ADDED:,} more" * (
        len(tokens) > _ADDED
    )


def _examples(text: str) -> str:
    spread = text[:: max(len(text) // _EXAMPLES, 1)][:_EXAMPLES]
    return " ".join(
        each if escape(each) == each and each != " " else f"U+{ord(each):04X}" for each in spread
    )
