"""The report of `explain`."""

import unicodedata
from collections.abc import Iterator

from vocabdump.analysis.explain.merge_tree import MergeTree
from vocabdump.analysis.explain.result import Explanation
from vocabdump.analysis.reachability import STAGES
from vocabdump.reports.layout import indented, labelled, section, shown
from vocabdump.text.completions import completions
from vocabdump.text.display import escape
from vocabdump.text.utf8 import STRAY_BYTE, loose_text, unfinished_tail
from vocabdump.vocab import Token, Vocab
from vocabdump.writers.table import BOOLEANS, with_stray_bytes

_SHOWN = 12
_TREE_LINES = 40


def explain_lines(vocab: Vocab, result: Explanation) -> list[str]:
    def named(ids: list[int]) -> str:
        more = f" and {len(ids) - _SHOWN:,} more" if len(ids) > _SHOWN else ""
        return ", ".join(shown(vocab[id]) for id in ids[:_SHOWN]) + more

    token, encodes_to = result.token, result.encodes_to or []
    if token is None:
        listed = ", ".join(shown(vocab[id]) for id in encodes_to)
        return section("Not a token", f"it is split into {len(encodes_to):,}: {listed}")
    lines = [*_record(token), *indented(_characters(token), (), "Characters")]
    if result.tree:
        drawn = list(_drawn(result.tree, "", ""))
        lines += indented(drawn[:_TREE_LINES], (), "Merge tree")
        lines += section("", "... -f json has the whole tree") if len(drawn) > _TREE_LINES else []
        lines += section("Builds", named(result.builds) or "no other token")
    else:
        lines += section("Merge tree", "none")
    if result.reachable is None:
        reach = (
            "not checked"
            if token.text and token.kind != "unused"
            else "it has no text of its own to test"
        )
    elif result.reachable:
        reach = "yes, from its own text"
    else:
        cause = (
            f"{result.cause}: {STAGES[result.cause]}"
            if result.cause
            else "the encoder does not match it in text"
        )
        reach = f"no ({cause}). Its text encodes to {named(encodes_to) or 'nothing'}"
    return lines + section("Reachable", reach)


def _record(token: Token) -> list[str]:
    facts = [
        f"utf8 {token.utf8}",
        f"added {BOOLEANS[token.added]}",
        f"special {BOOLEANS[token.special]}",
        f"kind {token.kind}",
    ]
    facts += [] if token.score is None else [f"score {token.score:.7g}"]
    return [
        *labelled("Token", [f'{"":13}{token.id} "{with_stray_bytes(token.display)}"']),
        *labelled("Stored as", [f"{'':13}{escape(token.token)}"]),
        *section("Bytes", token.bytes.hex(" ") or "none"),
        *section("", ", ".join(facts)),
    ]


def _characters(token: Token) -> list[list[str]]:
    tail = unfinished_tail(token.bytes)
    text = loose_text(token.bytes.removesuffix(tail))
    rows = [
        [escape(each), "", "a byte outside any whole character"]
        if STRAY_BYTE.match(each)
        else [f'"{escape(each)}"', f"U+{ord(each):04X}", unicodedata.name(each, "")]
        for each in text[:_SHOWN]
    ]
    rows += [["...", "", f"{len(text) - _SHOWN:,} more"]] * (len(text) > _SHOWN)
    if tail:
        started = completions(tail)
        examples = f", such as {' '.join(started.examples[:8])}" if started.examples else ""
        rows.append([escape(loose_text(tail)), started.span, f"starts one of these{examples}"])
    return rows or [["none", "", ""]]


def _drawn(tree: MergeTree, branch: str, stem: str) -> Iterator[list[str]]:
    yield [
        f'{branch}{"-" if tree.id is None else tree.id} "{tree.display}"',
        "" if tree.rank is None else f"merge {tree.rank:,}",
    ]
    for part, (fork, below) in zip(tree.parts, [("├─ ", "│  "), ("└─ ", "   ")], strict=False):
        yield from _drawn(part, stem + fork, stem + below)
