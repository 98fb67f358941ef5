"""The report of `explain`."""

import unicodedata
from collections.abc import Iterator

from vocabdump.analysis.explain import Explanation
from vocabdump.cli.layout import indented, section, shown, unwrapped
from vocabdump.notes import first_few, plural
from vocabdump.terminal import paint_undecodable
from vocabdump.text.display import escape
from vocabdump.text.scripts import completions
from vocabdump.text.utf8 import UNDECODABLE_BYTE, loose_text, unfinished_tail
from vocabdump.tokenizer.merges import MergeTree
from vocabdump.tokenizer.reachability import STAGES
from vocabdump.vocab import Vocab
from vocabdump.vocab.token import Token

_SHOWN = 12
_TREE_LINES = 40
_SPECIAL = {True: "special", False: "not special", None: "with no `special` flag"}
_KINDS = {"byte": "a fallback byte", "unused": "a placeholder token"}


def explain_lines(vocab: Vocab, result: Explanation) -> list[str]:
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


def _named(vocab: Vocab, ids: list[int]) -> str:
    return first_few(ids, _SHOWN, lambda id: shown(vocab[id]))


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
