"""`vocabdump explain`: its options, and its report."""

import unicodedata
from collections.abc import Iterator
from typing import get_args

import click

import vocabdump
from vocabdump.analysis.explain import ExplainAs, Explanation
from vocabdump.cli.command import Command
from vocabdump.cli.job import Job
from vocabdump.cli.layout import indented, section, shown, unwrapped
from vocabdump.cli.options import PATH, TEXT, encoder_options, output_options
from vocabdump.notes import first_few, plural
from vocabdump.terminal import paint_undecodable
from vocabdump.text.display import escape
from vocabdump.text.scripts import completions
from vocabdump.text.utf8 import UNDECODABLE_BYTE, loose_text, unfinished_tail
from vocabdump.tokenizer.merges import MergeTree
from vocabdump.tokenizer.reachability import STAGES
from vocabdump.vocab import Token, Vocab
from vocabdump.writers.output import REPORT_FORMATS

_EXAMPLES = ("explain Qwen/Qwen2.5-7B 你好", "explain openai-community/gpt2 30266")

_SHOWN = 12
_TREE_LINES = 40
_SPECIAL = {True: "special", False: "not special", None: "with no `special` flag"}
_KINDS = {"byte": "a fallback byte", "unused": "a placeholder token"}


@click.command("explain", cls=Command, examples=_EXAMPLES)
@click.argument("source", type=PATH)
@click.argument("token", type=TEXT)
@click.option(
    "--as",
    "read_as",
    type=click.Choice(get_args(ExplainAs)),
    help="What TOKEN is. [default: detected]",
)
@output_options(REPORT_FORMATS)
@encoder_options
def command(source: str, token: str, read_as: ExplainAs | None, job: Job) -> int:
    """Show how TOKEN is built, what is built from it, and whether its own text reaches it.

    TOKEN is an id, a text or a stored key. Exits with 1 if the text is not a single token.
    """
    vocab = job.load(source)
    result = vocabdump.explain(vocab, token, read_as=read_as)
    job.notes += result.notes
    job.write_report(result.to_dict, lambda: _explain_lines(vocab, result))
    return int(result.token is None)


def _explain_lines(vocab: Vocab, result: Explanation) -> list[str]:
    token = result.token
    if token is None:
        ids = result.encodes_to or []
        if not ids:
            return section("Not a token", "and no sequence of tokens stands for it")
        listed = ", ".join(shown(vocab[id]) for id in ids)
        return section("Not a token", f"it is encoded as {plural(len(ids), 'token')}: {listed}")
    return [
        *_record(token),
        *indented(_characters(token), (), "Characters"),
        *_merges(vocab, result),
        *section("Reachable", _reach(vocab, token, result)),
    ]


def _record(token: Token) -> list[str]:
    facts = []
    if token.added:
        facts.append("an added token, " + _SPECIAL[token.special])
    if token.text is None:
        facts.append(f"a fragment ({token.utf8}), not valid UTF-8 on its own")
    if token.kind in _KINDS:
        facts.append(_KINDS[token.kind])
    if token.score is not None:
        facts.append(f"score {token.score:.7g}")
    return [
        *unwrapped("Token", f'{token.id} "{paint_undecodable(token.display)}"'),
        *section("", "; ".join(facts)),
        *unwrapped("Stored key", escape(token.token)),
        *section("Bytes", token.bytes.hex(" ") or "none"),
    ]


def _characters(token: Token) -> list[list[str]]:
    tail = unfinished_tail(token.bytes)
    text = loose_text(token.bytes.removesuffix(tail))
    rows = list(map(_character, text[:_SHOWN]))
    if len(text) > _SHOWN:
        rows.append(["...", "", f"{len(text) - _SHOWN:,} more"])
    if tail:
        started = completions(tail)
        examples = f", such as {' '.join(started.examples[:8])}" if started.examples else ""
        rows.append([escape(loose_text(tail)), started.span, f"starts one of these{examples}"])
    return rows or [["none", "", ""]]


def _character(character: str) -> list[str]:
    if UNDECODABLE_BYTE.match(character):
        return [escape(character), "", "an undecodable byte"]
    return [f'"{escape(character)}"', f"U+{ord(character):04X}", unicodedata.name(character, "")]


def _merges(vocab: Vocab, result: Explanation) -> list[str]:
    if result.tree is None:
        return []
    drawn = list(_drawn(result.tree, "", ""))
    lines = indented(drawn[:_TREE_LINES], (), "Merge tree")
    if len(drawn) > _TREE_LINES:
        lines += section("", "... -f json has the whole tree")
    return lines + section("Builds", _named(vocab, result.builds) or "no other token")


def _drawn(tree: MergeTree, branch: str, stem: str) -> Iterator[list[str]]:
    id = "-" if tree.id is None else tree.id
    merge = "" if tree.rank is None else f"merge {tree.rank:,}"
    yield [f'{branch}{id} "{tree.display}"', merge]
    if tree.parts:
        left, right = tree.parts
        yield from _drawn(left, stem + "├─ ", stem + "│  ")
        yield from _drawn(right, stem + "└─ ", stem + "   ")


def _named(vocab: Vocab, ids: list[int]) -> str:
    return first_few(ids, _SHOWN, lambda id: shown(vocab[id]))


def _reach(vocab: Vocab, token: Token, result: Explanation) -> str:
    if not token.text or token.kind == "unused":
        return "not tested, because it has no text of its own"
    if result.reachable is None:
        return "not checked"
    if result.reachable:
        return "yes, from its own text"
    cause = "the tokenizer does not match it in text"
    if result.cause:
        cause = f"{result.cause}: {STAGES[result.cause]}"
    alone = _named(vocab, result.encodes_to or []) or "nothing"
    if result.occurs_in is None:
        return f"no ({cause}). Its text is encoded as {alone}"
    return (
        f'only inside other text, such as "{escape(result.occurs_in)}". On its own, its text is '
        f"encoded as {alone} ({cause})"
    )
