"""`vocabdump ban`: its options, and its report."""

from collections.abc import Iterator
from typing import get_args

import click
import orjson

import vocabdump
from vocabdump.cli.command import Command
from vocabdump.cli.job import Job
from vocabdump.cli.layout import shown
from vocabdump.cli.options import PATH, TEXT, output_options, source_options
from vocabdump.notes import first_few, plural, warning
from vocabdump.text.display import escape
from vocabdump.text.scripts import EMOJI, character_class
from vocabdump.tools.ban.ban import LOGIT_BIAS_CAP, BanList, Consumer
from vocabdump.vocab import Token, Vocab

_EXAMPLES = (
    "ban Qwen/Qwen2.5-7B --script Han --for transformers -o ban.json",
    "ban ./model --chars — --for llama.cpp",
    "ban ./model --invert --script Latin,Common,Inherited",
)

_SCRIPTS = 8
_MOST_EXAMPLES = 8
_ADDED = 10


@click.command("ban", cls=Command, examples=_EXAMPLES)
@click.argument("source", type=PATH)
@click.option("--script", metavar="NAME", multiple=True, help="A Unicode script, such as Han.")
@click.option(
    "--range",
    "ranges",
    metavar="FROM-TO",
    multiple=True,
    help="Code points in hex, such as 4E00-9FFF.",
)
@click.option(
    "--chars", type=TEXT, multiple=True, help="These characters, as they are, with no escapes."
)
@click.option("--emoji", is_flag=True, help="Pictographs, but not digits.")
@click.option("--invert", is_flag=True, help="Ban every character except these.")
@click.option(
    "--for",
    "consumer",
    type=click.Choice(get_args(Consumer)),
    default="ids",
    help="The engine to write the list for. [default: ids]",
)
@output_options()
@source_options
def command(
    source: str,
    script: tuple[str, ...],
    ranges: tuple[str, ...],
    chars: tuple[str, ...],
    emoji: bool,
    invert: bool,
    consumer: Consumer,
    job: Job,
) -> None:
    """List the token ids to ban, so that the model cannot write some characters.

    Each option can be repeated, and they add up. Notes on stderr say which other characters are
    lost.
    """
    vocab = job.load(source)
    result = vocabdump.ban(
        vocab, script=script, ranges=ranges, chars=chars, emoji=emoji, invert=invert
    )
    document = result.for_consumer(consumer)
    ids = document["suppress_tokens"] if consumer == "transformers" else result.ids
    with job.output(plural(len(ids), "id")) as out:
        out.write(orjson.dumps(document, option=orjson.OPT_APPEND_NEWLINE))
    job.notes += _ban_notes(vocab, result, consumer, invert)


def _ban_notes(vocab: Vocab, result: BanList, consumer: str, invert: bool) -> list[str]:
    total = (
        f"{plural(len(result.ids), 'id')}: {len(result.holding):,} contain a banned character, "
        f"and {len(result.opening):,} end inside a character that could become one"
    )
    notes = [total, *_limits(result), *_cost(result, invert)]
    if invert and result.bans_space:
        notes.append(
            "spaces are banned too; to keep them, with digits, punctuation and combining marks, "
            "add --script Common,Inherited"
        )
    return [*notes, *_for_consumer(vocab, result, consumer)]


def _limits(result: BanList) -> Iterator[str]:
    """Say how a banned character could still appear."""
    if result.added_holding:
        yield (
            "these added tokens contain a banned character, but were spared, because they are "
            f"special, or a role or the chat template uses them: {_some(result.added_holding)}"
        )
    if result.added_opening:
        yield warning(
            "a banned character can still appear, because these added tokens can start one, and "
            f"were spared as tokens that the model needs: {_some(result.added_opening)}; if it "
            "does not, add their ids yourself"
        )
    if result.bans_replacement:
        yield (
            "banning U+FFFD bans only the real character; an unfinished character is still shown "
            "as U+FFFD"
        )


def _some(tokens: list[Token]) -> str:
    return first_few(tokens, _ADDED, shown)


def _cost(result: BanList, invert: bool) -> Iterator[str]:
    """Say which other characters the model can no longer write."""
    lost = sum(map(len, result.cost.values()))
    noun = "kept character" if invert else "other character"
    if not lost:
        yield f"cost: no {noun} is lost"
        return
    summary = f"cost: the model can no longer write {plural(lost, noun)}"
    if emoji := "".join(character_class(EMOJI).findall(result.cost.get("Common", ""))):
        summary += f", among them {len(emoji):,} emoji ({_examples(emoji)})"
    yield summary
    scripts = list(result.cost.items())
    for name, text in scripts[:_SCRIPTS]:
        yield f"  {name}: {len(text):,}, such as {_examples(text)}"
    if rest := scripts[_SCRIPTS:]:
        names = first_few([name for name, _ in rest], _SCRIPTS)
        characters = sum(len(text) for _, text in rest)
        yield f"  {plural(len(rest), 'more script')}: {characters:,} ({names})"


def _examples(text: str) -> str:
    """Pick a few characters that are spread over a text."""
    spread = text[:: max(len(text) // _MOST_EXAMPLES, 1)][:_MOST_EXAMPLES]
    return " ".join(map(_visible, spread))


def _visible(character: str) -> str:
    is_visible = escape(character) == character and character != " "
    return character if is_visible else f"U+{ord(character):04X}"


def _for_consumer(vocab: Vocab, result: BanList, consumer: str) -> Iterator[str]:
    if consumer == "logit-bias" and len(result.ids) > LOGIT_BIAS_CAP:
        yield warning(
            f"vLLM and OpenAI take at most {LOGIT_BIAS_CAP:,} entries (SGLang has no limit); the "
            "list was not shortened, because banned characters could then appear; for vLLM, "
            "apply the list of --for ids in a logits processor (--logits-processors)"
        )
    own = vocab.facts.suppress_tokens
    if consumer == "transformers" and own:
        yield (
            f"the list includes the model's own suppress_tokens ({plural(len(own), 'id')}), "
            "because it replaces them"
        )
