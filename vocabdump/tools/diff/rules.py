"""Compare every rule, and confirm the result by encoding."""

import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import Any

import regex

from vocabdump.errors import NoEncoderError, UnusableMergesError
from vocabdump.notes import about
from vocabdump.reporter import current_reporter
from vocabdump.text.display import quote
from vocabdump.text.utf8 import undecodable_rows
from vocabdump.tokenizer.chunks import encode_long, encode_texts
from vocabdump.tokenizer.merges import LONGEST, Replay
from vocabdump.tokenizer.reachability import (
    Unreachable,
    note_on_unmatched,
    unreachable_added,
    unreachable_among,
)
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.rules.rules import BPE, Rules, stored_padding, stored_truncation
from vocabdump.tokenizer.run import encoder_for
from vocabdump.tools.diff import each_rule
from vocabdump.tools.diff.compare import (
    added_token_texts,
    both_splits,
    encode_both,
    first_split_differently,
    pieces_differ,
)
from vocabdump.tools.diff.each_rule import NotCompared, RuleChange, Sides
from vocabdump.tools.diff.tokens import LongerWord, LostToken, TokenChanges
from vocabdump.tools.trials import PROBE, token_texts, unmatched_controls
from vocabdump.vocab import Table, Vocab, named, table_of, tokens_of
from vocabdump.vocab.facts import AddedToken
from vocabdump.weights.headers import embedding_rows

Compare = Callable[[Vocab, Vocab], Sides]
# The names are public, and never change. The first group decides how a text is split.
_SPLITTING: dict[str, Compare] = {
    "algorithm": each_rule.algorithm,
    "merges": each_rule.merges,
    "scores": each_rule.scores,
    "normalizer": each_rule.normalizer,
    "split": each_rule.split,
}
_LIMITS: dict[str, Compare] = {
    "truncation": partial(each_rule.stored_limit, stored_truncation),
    "padding": partial(each_rule.stored_limit, stored_padding),
}
_OTHERS: dict[str, Compare] = {
    "adds_before": partial(each_rule.added, "before"),
    "adds_after": partial(each_rule.added, "after"),
    "bos": partial(each_rule.role, "bos"),
    "eos": partial(each_rule.role, "eos"),
    "pad": partial(each_rule.role, "pad"),
    "stop_ids": each_rule.stop_ids,
    "chat_template": each_rule.chat_template,
    "embedding_rows": each_rule.embedding_rows,
}
_ORDER = (*_SPLITTING, *_LIMITS, *_OTHERS, "decoder", "unreachable", "encoding")

_EXAMPLES = 5
_WORD = regex.compile(r" ?[\p{L}\p{M}\p{N}]+| ?[^\s\p{L}\p{M}\p{N}]+|\s+?(?= \S)|\s+")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def _are_one_tokenizer(a: Rules, b: Rules) -> bool:
    """Tell whether both have the same tokenizer.json and added tokens, so nothing need be run."""
    if not a.pipeline or not b.pipeline or a.pipeline.content != b.pipeline.content:
        return False
    ours = [(token.id, token.content, token.flags) for token in a.matched]
    theirs = [(token.id, token.content, token.flags) for token in b.matched]
    return ours == theirs


class RuleComparison:
    """The results are in the attributes, once `run` has returned."""

    def __init__(self, a: Vocab, b: Vocab, tokens: TokenChanges) -> None:
        self.a = a
        self.b = b
        self.tokens = tokens
        self.changes: dict[str, RuleChange] = {}
        self.not_compared: dict[str, str] = {}
        self.same_encoding: bool | None = None
        self.harmed: list[LostToken] = []
        self.dead: list[LostToken] = []
        self.notes = [*_notes_of("A", a, b), *_notes_of("B", b, a)]

    @property
    def rules(self) -> list[RuleChange]:
        return [self.changes[what] for what in _ORDER if what in self.changes]

    def run(self, texts: Sequence[str]) -> None:
        for what, compare in (_OTHERS | _LIMITS).items():
            self._try(what, partial(compare, self.a, self.b))
        if self.tokens.verdict == "extended" and self.b_has_more_rows():
            del self.changes["embedding_rows"]
        if _are_one_tokenizer(rules_of(self.a), rules_of(self.b)):
            self.same_encoding = True
            return
        self._compare_splitting()
        self._try("decoder", partial(each_rule.decoder, self.a, self.b))
        if self._b_adds_tokens():
            self._try("unreachable", self._unreachable)
        self._try("encoding", partial(self._encoding, texts))
        if self.changes.keys() & _LIMITS:  # our encoders ignore them, but tokenizers does not
            self.same_encoding = False

    def b_has_more_rows(self) -> bool:
        if "embedding_rows" not in self.changes:
            return False
        return (embedding_rows(self.b).rows or 0) > (embedding_rows(self.a).rows or 0)

    def without_controls(self, texts: Iterable[str]) -> Iterable[str]:
        """Leave out the texts with a control token that the format of one side never matches."""
        contents = [
            token.content
            for token in _one_sided_controls(self.a, self.b) + _one_sided_controls(self.b, self.a)
        ]
        if not contents:
            return texts
        pattern = re.compile("|".join(map(re.escape, contents)))
        return (text for text in texts if not pattern.search(text))

    def _try(self, what: str, compare: Callable[[], Sides]) -> None:
        try:
            if sides := compare():
                self.changes[what] = RuleChange(what, *sides)
        except NotCompared as reason:
            self.not_compared[what] = str(reason)
        except NoEncoderError as error:
            self.not_compared[what] = error.summary

    def _compare_splitting(self) -> None:
        """Compare the rules that split text, while the two encoders load in other threads."""
        with current_reporter().hide_library_output(), ThreadPoolExecutor() as pool:
            if not (rules_of(self.a).assumed or rules_of(self.b).assumed):
                # What fails here fails again when it is needed.
                pool.submit(encoder_for, self.a)
                pool.submit(encoder_for, self.b)
            for what, compare in _SPLITTING.items():
                self._try(what, partial(compare, self.a, self.b))

    def _b_adds_tokens(self) -> bool:
        """Tell whether B has new tokens, or newly added ones, and keeps the ids of the others."""
        tokens = self.tokens
        newly_added = any(tokens.b.added[b] and not tokens.a.added[a] for a, b in tokens.flags)
        return bool(tokens.only_b or newly_added) and tokens.keeps_ids

    def _is_in_a(self, row: int) -> bool:
        """Tell whether a token of B that has no partner is A's, whose place a new one has taken."""
        id = self.tokens.b.ids[row]
        return id in self.a and self.a[id].bytes == self.tokens.b.data[row]

    def _unreachable(self) -> Sides:
        new = [row for row in self.tokens.only_b if not self._is_in_a(row)]
        self.dead = _dead_tokens(self.b, self.tokens.b.take(new))
        self.notes += note_on_unmatched(self.b, (each.token.id for each in self.dead))
        self.harmed = _harmed_tokens(self.a, self.b)
        if not self.harmed:
            return None
        ids = [each.token.id for each in self.harmed]
        return (
            f"text reaches these {len(ids):,} tokens",
            f"text no longer reaches them: {named(self.b, ids)}",
        )

    def _encoding(self, own_texts: Sequence[str]) -> Sides:
        """Look for a text that the two encode differently, and set `same_encoding`."""
        a = self.a
        b = self.b
        suspects = self.changes.keys() & _SPLITTING
        are_renumbered = bool(self.tokens.moved or self.tokens.reused)
        is_explained = bool(suspects or self.harmed or are_renumbered)
        if not is_explained:
            each_rule.need_stated(a, b)
        if self._only_one_is_broken():
            self.same_encoding = False
            return None
        differ = pieces_differ(a, b) if are_renumbered else operator.ne
        text = first_split_differently(a, b, self._texts(own_texts), differ)
        if text is None:
            self._conclude_without_example(own_texts, are_renumbered)
            return None
        self.same_encoding = False
        if not is_explained and text in PROBE and self.tokens.verdict in ("identical", "flags"):
            self._blame_a_stage(text)
        return both_splits(a, b, text)

    def _conclude_without_example(self, own_texts: Sequence[str], are_renumbered: bool) -> None:
        if are_renumbered and first_split_differently(self.a, self.b, self._texts(own_texts)):
            self.same_encoding = False  # the pieces are the same, but their ids are not
            return
        each_rule.need_stated(self.a, self.b)
        if self.changes.keys() & _SPLITTING:
            raise NotCompared("some rules differ, but none of the texts that were tried shows it")
        self.same_encoding = True

    def _blame_a_stage(self, text: str) -> None:
        if change := each_rule.stage_at_fault(self.a, self.b, text):
            self.changes[change.what] = change

    def _texts(self, own_texts: Sequence[str]) -> Iterable[str]:
        """List the texts to try. The text of every token is tried only if something differs."""
        texts = chain(
            PROBE,
            chain.from_iterable(map(lines_of_text, own_texts)),
            own_texts,
            added_token_texts(self.a, self.b),
            (each.token.text or "" for each in self.harmed),
        )
        tokens_differ = self.tokens.verdict not in ("identical", "flags")
        if tokens_differ or self.changes.keys() & _SPLITTING:
            texts = chain(texts, token_texts(self.a), token_texts(self.b))
        return self.without_controls(texts)

    def _only_one_is_broken(self) -> bool:
        errors = []
        for vocab in (self.a, self.b):
            try:
                encoder_for(vocab)
            except UnusableMergesError as error:
                errors.append(error)
        if len(errors) == 2:
            raise errors[0]
        return bool(errors)


def _one_sided_controls(vocab: Vocab, other: Vocab) -> list[AddedToken]:
    """List the control tokens that `other` matches in text, but `vocab`'s format never does."""
    matched = {token.content for token in rules_of(other).added}
    return [token for token in unmatched_controls(vocab) if token.content in matched]


def _notes_of(side: str, vocab: Vocab, other: Vocab) -> Iterator[str]:
    """Say where one side's rules come from, and what its format never does."""
    if rules_of(vocab).is_borrowed:
        yield (
            f"{side} does not state its split rules, so those of the tokenizer.json beside it were "
            "used"
        )
    for note in rules_of(vocab).notes:
        yield about(side, note)
    if controls := _one_sided_controls(vocab, other):
        yield (
            f"{side} is a {vocab.format} file, which never matches control tokens such as "
            f"{quote(controls[0].content)} in text; the other side does, and that is not counted "
            "as a difference"
        )


def _harmed_tokens(a: Vocab, b: Vocab) -> list[LostToken]:
    """Find the tokens that come from their own text in A, and no longer do in B."""
    table = a.table
    kept = table.take(
        [row for row, id in enumerate(table.ids) if id in b and b[id].bytes == table.data[row]]
    )
    lost = _unreachable(b, kept)
    were_lost = {
        found.token.id for found in _unreachable(a, table_of([found.token for found in lost]))
    }
    return [
        LostToken(b[found.token.id], "harmed", found.cause, found.encodes_to)
        for found in lost
        if found.token.id not in were_lost
    ]


def _dead_tokens(b: Vocab, new: Table) -> list[LostToken]:
    """Find the new tokens that no text reaches."""
    found = _unreachable(b, new) + _unbuilt_fragments(b, new)
    found.sort(key=lambda each: each.token.id)
    return [LostToken(each.token, "new", each.cause, each.encodes_to) for each in found]


def _unreachable(vocab: Vocab, table: Table) -> list[Unreachable]:
    """Test the ordinary and the added tokens of a table, each kind in its own way."""
    ordinary = [
        row for row, added in enumerate(table.added) if not added and table.kinds[row] != "unused"
    ]
    found = unreachable_among(vocab, table.take(ordinary))
    # Some formats never match a control token, and none needs a text for the unknown token.
    exempt = {rules_of(vocab).unknown, *(token.id for token in unmatched_controls(vocab))}
    ids = [
        id for id, added in zip(table.ids, table.added, strict=True) if added and id not in exempt
    ]
    listings = [vocab.facts.added[id] for id in ids if id in vocab.facts.added]
    return found + unreachable_added(vocab, listings)


def _unbuilt_fragments(vocab: Vocab, new: Table) -> list[Unreachable]:
    """Find the fragments that no merges build. They have no text of their own to test."""
    fragments = [
        token
        for token in tokens_of(new.take(undecodable_rows(new.data)))
        if token.kind == "normal" and len(token.token) <= LONGEST
    ]
    if not fragments or rules_of(vocab).algorithm not in BPE:
        return []
    replay = Replay(vocab)
    found = []
    for token in fragments:
        ids = [vocab.id_of_key(piece.key) for piece in replay.pieces(token.token)]
        if len(ids) > 1:
            found.append(Unreachable(token, tuple(id for id in ids if id is not None), "merges"))
    return found


def lines_of_text(text: str) -> list[str]:
    """Split a text into lines with their ends. `splitlines` would also cut at a form feed."""
    return _LINE.findall(text)


def compare_own_text(a: Vocab, b: Vocab, texts: Sequence[str]) -> dict[str, Any]:
    """Count the lines whose pieces change, and the tokens of each side.

    Each line is encoded on its own. The totals are of the whole texts, as `count` gives them.
    """
    differ = pieces_differ(a, b)
    lines = 0
    changed = 0
    examples: list[dict[str, Any]] = []
    for place, text in enumerate(texts):
        encoded = encode_both(a, b, lines_of_text(text))
        for number, (line, ours, theirs) in enumerate(encoded, 1):
            lines += 1
            if not differ(ours, theirs):
                continue
            changed += 1
            if len(examples) < _EXAMPLES:
                examples.append(
                    {
                        "input": place,
                        "line": number,
                        "text": line,
                        "pieces_a": [a[id].display for id in ours],
                        "pieces_b": [b[id].display for id in theirs],
                    }
                )
    return {
        "lines": lines,
        "lines_changed": changed,
        "tokens_a": sum(len(encode_long(a, text)) for text in texts),
        "tokens_b": sum(len(encode_long(b, text)) for text in texts),
        "examples": examples,
    }


def longer_words(a: Vocab, b: Vocab, texts: Sequence[str]) -> list[LongerWord]:
    """List the words that take more tokens in B, those that cost the most first."""
    counts = Counter(word[0] for text in texts for word in _WORD.finditer(text))
    words = list(counts)
    found = [
        LongerWord(word, counts[word], len(ours), len(theirs), _pieces(a, ours), _pieces(b, theirs))
        for word, ours, theirs in zip(words, _in_text(a, words), _in_text(b, words), strict=True)
        if len(theirs) > len(ours)
    ]
    return sorted(found, key=lambda each: (each.count * (each.tokens_a - each.tokens_b), each.word))


def _in_text(vocab: Vocab, words: list[str]) -> list[list[int]]:
    """Encode words. If the tokenizer puts a space first, that stands for a word's own space."""
    puts_space = vocab[encode_long(vocab, "a")[0]].bytes.startswith(b" ")
    return encode_texts(vocab, [word.removeprefix(" ") for word in words] if puts_space else words)


def _pieces(vocab: Vocab, ids: list[int]) -> list[str]:
    return [vocab[id].display for id in ids]
