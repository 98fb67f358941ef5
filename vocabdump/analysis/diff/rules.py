"""Compare every rule, and confirm by encoding."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain

from vocabdump.analysis.diff import joins, roles, splitting
from vocabdump.analysis.diff.findings import NotCompared, RuleChange, Sides, named
from vocabdump.analysis.diff.probe import PROBE
from vocabdump.analysis.diff.tokens import TokenChanges
from vocabdump.encoders.choose import encoder_for
from vocabdump.errors import NoEncoderError, UnusableMergesError
from vocabdump.reporter import current_reporter
from vocabdump.vocab import Vocab
from vocabdump.vocab.rules import Rules

# The names are public, and never change. The first group decides how a text is split.
_SPLITTING: dict[str, Callable[[Vocab, Vocab], Sides]] = {
    "algorithm": joins.algorithm,
    "merges": joins.merges,
    "scores": joins.scores,
    "normalizer": splitting.normalizer,
    "split": splitting.split,
}
_OTHERS: dict[str, Callable[[Vocab, Vocab], Sides]] = {
    "adds_before": partial(roles.added, 0),
    "adds_after": partial(roles.added, 1),
    **{name: partial(roles.role, name) for name in ("bos", "eos", "pad")},
    "stop_ids": roles.stop_ids,
    "chat_template": roles.chat_template,
}
RULES = (*_SPLITTING, *_OTHERS, "unreachable", "encoding")


def _are_one_tokenizer(a: Rules, b: Rules) -> bool:
    """The same tokenizer.json, byte for byte, with the same added tokens. Loading it twice would show nothing."""
    if not a.pipeline or not b.pipeline or a.pipeline.content != b.pipeline.content:
        return False
    ours, theirs = (
        [(token.id, token.content, token.flags) for token in rules.added] for rules in (a, b)
    )
    return ours == theirs


class RuleComparison:
    def __init__(self, a: Vocab, b: Vocab, tokens: TokenChanges, texts: Sequence[str]) -> None:
        self._a, self._b = a, b
        self.changes: dict[str, RuleChange] = {}
        self.not_compared: dict[str, str] = {}
        self.same_encoding: bool | None = None
        self._harmed: list[int] = []
        for what, compare in _OTHERS.items():
            self._run(what, partial(compare, a, b))
        if _are_one_tokenizer(a.rules, b.rules):
            self.same_encoding = True
            return
        # Loading takes most of the time, and runs outside Python. What fails here fails again when it is needed.
        with current_reporter().hide_library_output(), ThreadPoolExecutor() as pool:
            for vocab in () if a.rules.assumed or b.rules.assumed else (a, b):
                pool.submit(encoder_for, vocab)
            for what, compare in _SPLITTING.items():
                self._run(what, partial(compare, a, b))
        newly_added = any(
            tokens.b.added[row_b] > tokens.a.added[row_a] for row_a, row_b in tokens.flags
        )
        if (tokens.only_b or newly_added) and not tokens.moved:
            self._run("unreachable", self._unreachable)
        self._run("encoding", partial(self._encoding, tokens, texts))

    def _run(self, what: str, compare: Callable[[], Sides]) -> None:
        try:
            if sides := compare():
                self.changes[what] = RuleChange(what, *sides)
        except NotCompared as reason:
            self.not_compared[what] = str(reason)
        except NoEncoderError as error:
            self.not_compared[what] = error.summary

    def _unreachable(self) -> Sides:
        self._harmed = splitting.harmed_tokens(self._a, self._b)
        if not self._harmed:
            return None
        count = f"{len(self._harmed):,} tokens"
        return (
            f"{count} come from their own text",
            f"they are unreachable: {named(self._b, self._harmed)}",
        )

    def _encoding(self, tokens: TokenChanges, own_texts: Sequence[str]) -> Sides:
        a, b = self._a, self._b
        suspects = self.changes.keys() & _SPLITTING
        is_explained = bool(suspects or self._harmed or tokens.moved or tokens.reused)
        if not is_explained:
            splitting.need_stated(a, b)
        if self._only_one_is_broken():
            self.same_encoding = False
            return None
        lines = (line for text in own_texts for line in text.splitlines(keepends=True))
        harmed = (a[id].text or "" for id in self._harmed)
        texts = chain(PROBE, lines, own_texts, splitting.added_token_texts(a, b), harmed)
        if suspects or tokens.moved or tokens.reused or tokens.only_a or tokens.only_b:
            texts = chain(texts, splitting.token_texts(a), splitting.token_texts(b))
        text = splitting.first_split_differently(a, b, texts)
        if text is None:
            splitting.need_stated(a, b)
        if text is None and suspects:
            raise NotCompared("some rules differ, but no text that was tried shows it")
        self.same_encoding = text is None
        if text is None:
            return None
        if not is_explained and text in PROBE and tokens.verdict in ("identical", "flags"):
            self._blame_the_stage()
        return splitting.both_splits(a, b, text)

    def _only_one_is_broken(self) -> bool:
        errors = []
        for vocab in (self._a, self._b):
            try:
                encoder_for(vocab)
            except UnusableMergesError as error:
                errors.append(error)
        if len(errors) == 2:
            raise errors[0]
        return bool(errors)

    def _blame_the_stage(self) -> None:
        """The tokens and the joins are the same, so the cause is a stage that is written differently."""
        for what in ("split", "normalizer"):
            ours, theirs = (
                splitting.steps(getattr(vocab.rules, what)) for vocab in (self._a, self._b)
            )
            if ours != theirs:
                self.changes[what] = RuleChange(what, ours, theirs)
                return
