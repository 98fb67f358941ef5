"""Compare every rule, and confirm the result by encoding."""

import operator
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain

from vocabdump.analysis.diff import joins, roles, splitting, stages
from vocabdump.analysis.diff.findings import NotCompared, RuleChange, Sides, named
from vocabdump.analysis.diff.own_text import lines_of_text
from vocabdump.analysis.diff.probe import PROBE
from vocabdump.analysis.diff.reach import dead_tokens, harmed_tokens
from vocabdump.analysis.diff.tokens import LostToken, TokenChanges
from vocabdump.analysis.reachability import note_on_unmatched
from vocabdump.encoders.choose import encoder_for, unmatched_controls
from vocabdump.errors import NoEncoderError, UnusableMergesError
from vocabdump.notes import about
from vocabdump.reporter import current_reporter
from vocabdump.text.display import quote
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import AddedToken, Pipeline
from vocabdump.vocab.rules import Rules
from vocabdump.weights import embedding_rows

Compare = Callable[[Vocab, Vocab], Sides]

# The names are public, and never change. The first group decides how a text is split.
_SPLITTING: dict[str, Compare] = {
    "algorithm": joins.algorithm,
    "merges": joins.merges,
    "scores": joins.scores,
    "normalizer": stages.normalizer,
    "split": stages.split,
}
_LIMITS: dict[str, Compare] = {
    "truncation": partial(roles.stored_limit, Pipeline.truncation),
    "padding": partial(roles.stored_limit, Pipeline.padding),
}
_OTHERS: dict[str, Compare] = {
    "adds_before": partial(roles.added, "before"),
    "adds_after": partial(roles.added, "after"),
    "bos": partial(roles.role, "bos"),
    "eos": partial(roles.role, "eos"),
    "pad": partial(roles.role, "pad"),
    "stop_ids": roles.stop_ids,
    "chat_template": roles.chat_template,
    "embedding_rows": roles.embedding_rows,
}
_ORDER = (*_SPLITTING, *_LIMITS, *_OTHERS, "unreachable", "encoding")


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
        if _are_one_tokenizer(self.a.rules, self.b.rules):
            self.same_encoding = True
            return
        self._compare_splitting()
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
            if not (self.a.rules.assumed or self.b.rules.assumed):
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
        self.dead = dead_tokens(self.b, self.tokens.b.take(new))
        self.notes += note_on_unmatched(self.b, (each.token.id for each in self.dead))
        self.harmed = harmed_tokens(self.a, self.b)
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
            stages.need_stated(a, b)
        if self._only_one_is_broken():
            self.same_encoding = False
            return None
        differ = splitting.pieces_differ(a, b) if are_renumbered else operator.ne
        text = splitting.first_split_differently(a, b, self._texts(own_texts), differ)
        if text is None:
            self._conclude_without_example(own_texts, are_renumbered)
            return None
        self.same_encoding = False
        if not is_explained and text in PROBE and self.tokens.verdict in ("identical", "flags"):
            self._blame_a_stage(text)
        return splitting.both_splits(a, b, text)

    def _conclude_without_example(self, own_texts: Sequence[str], are_renumbered: bool) -> None:
        if are_renumbered and splitting.first_split_differently(
            self.a, self.b, self._texts(own_texts)
        ):
            self.same_encoding = False  # the pieces are the same, but their ids are not
            return
        stages.need_stated(self.a, self.b)
        if self.changes.keys() & _SPLITTING:
            raise NotCompared("some rules differ, but none of the texts that were tried shows it")
        self.same_encoding = True

    def _blame_a_stage(self, text: str) -> None:
        if change := stages.stage_at_fault(self.a, self.b, text):
            self.changes[change.what] = change

    def _texts(self, own_texts: Sequence[str]) -> Iterable[str]:
        """List the texts to try. The text of every token is tried only if something differs."""
        texts = chain(
            PROBE,
            chain.from_iterable(map(lines_of_text, own_texts)),
            own_texts,
            splitting.added_token_texts(self.a, self.b),
            (each.token.text or "" for each in self.harmed),
        )
        tokens_differ = self.tokens.verdict not in ("identical", "flags")
        if tokens_differ or self.changes.keys() & _SPLITTING:
            texts = chain(texts, splitting.token_texts(self.a), splitting.token_texts(self.b))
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
    matched = {token.content for token in other.rules.added}
    return [token for token in unmatched_controls(vocab) if token.content in matched]


def _notes_of(side: str, vocab: Vocab, other: Vocab) -> Iterator[str]:
    """Say where one side's rules come from, and what its format never does."""
    if vocab.rules.is_borrowed:
        yield (
            f"{side} does not state its split rules, so those of the tokenizer.json beside it were "
            "used"
        )
    for note in vocab.rules.notes:
        yield about(side, note)
    if controls := _one_sided_controls(vocab, other):
        yield (
            f"{side} is a {vocab.format} file, which never matches control tokens such as "
            f"{quote(controls[0].content)} in text; the other side does, and that is not counted "
            "as a difference"
        )
