"""`vocabdump diff`: its options, and its report."""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any

import click

import vocabdump
from vocabdump.cli.command import Command
from vocabdump.cli.inputs import encoding_option
from vocabdump.cli.job import Job
from vocabdump.cli.layout import by_reason, paragraph, quoted_text, separated, shown
from vocabdump.cli.options import PATH, encoder_options, output_options
from vocabdump.corpus.texts import read_text
from vocabdump.errors import VocabdumpError
from vocabdump.notes import first_few, plural
from vocabdump.terminal import BOOLEANS, aligned, paint
from vocabdump.text.display import printable
from vocabdump.text.spelling import SPELLINGS, SpellingName
from vocabdump.tools.diff.diff import Diff, meaning
from vocabdump.tools.diff.speculative import ENGINES, UNKNOWN
from vocabdump.vocab import Records, Vocab
from vocabdump.writers.output import REPORT_FORMATS

_LISTS: dict[str, Callable[[Diff], Records[Any]]] = {
    "moved": Diff.moved_tokens,
    "reused": Diff.reused_tokens,
    "only-a": Diff.only_a_tokens,
    "only-b": Diff.only_b_tokens,
    "flags": Diff.flag_changes,
    "shared": Diff.shared_tokens,
    "unreachable": Diff.unreachable_tokens,
    "longer": Diff.longer_words,
}

_EXAMPLES = (
    "diff ./model model.gguf --strict",
    "diff ./model ./extended --extension --text sample.txt",
    "diff ./target ./draft --draft",
    "diff Qwen/Qwen2.5-7B ./extended --list only-b",
)

_COUNTS = {
    "same": "the same bytes at the same id",
    "moved": "the same bytes at another id",
    "only_a": "tokens that only A has",
    "only_b": "tokens that only B has",
    "reused": "ids that stand for other bytes in B",
    "flags": "tokens whose `added` or `special` changed",
    "filler_a": "placeholder tokens of A, not compared",
    "filler_b": "placeholder tokens of B, not compared",
}
_NAMED = 8
_CONTEXT = 2  # pieces that are shown before the first one that changes
_PIECES = 16


@click.command("diff", cls=Command, examples=_EXAMPLES, report_formats=REPORT_FORMATS)
@click.argument("a", type=PATH)
@click.argument("b", type=PATH)
@click.option("--strict", is_flag=True, help="Exit with 1 if the rules differ too.")
@click.option(
    "--extension",
    is_flag=True,
    help="Exit with 0 only if B keeps A's tokens, and its new ones work.",
)
@click.option("--draft", is_flag=True, help="Say which engines accept B as a draft model for A.")
@click.option(
    "--text",
    "files",
    type=PATH,
    metavar="FILE",
    multiple=True,
    help="Report what changes in this text. Can be repeated.",
)
@encoding_option
@click.option("--quick", is_flag=True, help="Compare only the tokens.")
@output_options(lists=list(_LISTS))
@encoder_options
@click.option("--revision-b", metavar="REV", help="Like --revision, but only for B.")
@click.option("--spelling-b", type=click.Choice(SPELLINGS), help="Like --spelling, but only for B.")
def command(
    a: str,
    b: str,
    strict: bool,
    extension: bool,
    draft: bool,
    files: tuple[str, ...],
    encoding: str | None,
    quick: bool,
    listed: str | None,
    revision_b: str | None,
    spelling_b: SpellingName | None,
    job: Job,
) -> int:
    """Compare two tokenizers in any format: their tokens, and the rules that split text.

    Exits with 1 if the tokens differ. The report is a table or JSON; the other formats are for
    --list.
    """
    if quick and listed == "unreachable":
        raise VocabdumpError("--list unreachable must run the tokenizers", "leave out --quick")
    if quick and strict:
        raise VocabdumpError("--strict compares the rules, which --quick skips", "give only one")
    for_b = job.loading._replace(
        revision=revision_b or job.loading.revision, spelling=spelling_b or job.loading.spelling
    )
    first, second = job.load_several(a, [b], for_b)
    needs_rules = listed in (None, "unreachable") or strict or extension
    texts = [read_text(file, encoding) for file in files]
    result = vocabdump.diff(
        first, second, quick=quick or not needs_rules, texts=texts, extension=extension, draft=draft
    )
    job.notes += result.notes
    if encoding and not files:
        job.warn("--encoding is ignored, because it is only for --text")
    if files and listed != "longer":
        if quick:
            job.warn("--text is ignored, because --quick compares only the tokens")
        elif listed and not (strict or extension):
            job.warn(f"--text is ignored, because it does not change --list {listed}")
    if listed:
        records = _LISTS[listed](result)
        job.notes += records.notes
        job.write_list(records)
    else:
        job.write_report(result.to_dict, lambda: _diff_lines(first, second, result, files))
    is_refused = any((result.draft or {}).values())
    if extension:
        return int(bool(result.extension_faults) or is_refused)
    if draft and not strict:
        return int(is_refused)
    fails_strict = strict and bool(result.rules or result.unread)
    return int(result.verdict != "identical" or fails_strict or is_refused)


def _diff_lines(a: Vocab, b: Vocab, result: Diff, files: Sequence[str]) -> list[str]:
    return separated(
        [
            _draft(result.draft) if result.draft else [],
            _answer(result),
            _own_text(result.own_text, files) if result.own_text else [],
            _dead_tokens(result),
            _rules(result),
            _tokens(a, b, result),
            by_reason("Not compared:", result.not_compared),
        ]
    )


def _draft(refusals: dict[str, str | None]) -> list[str]:
    lines = [paint("B as a draft model for A:", "heading")]
    for engine, reason in refusals.items():
        verdict = reason or "accepts the pair"
        if reason and not reason.startswith(UNKNOWN):
            verdict = f"not accepted: {reason}"
        lines += paragraph(verdict, f"  {ENGINES[engine]:<19}")
    return lines


def _answer(result: Diff) -> list[str]:
    faults = result.extension_faults
    if faults is None:
        sentence = meaning(result)
        return [
            paint(line, "heading") for line in paragraph(f"{sentence[0].upper()}{sentence[1:]}.")
        ]
    if not faults:
        return _passed_extension(result)
    lines = [paint("B fails as an extension of A:", "error")]
    for fault in faults:
        lines += paragraph(fault, "  - ")
    return lines


def _passed_extension(result: Diff) -> list[str]:
    """Say what was tested."""
    adds = plural(result.only_b, "token")
    tested = (
        "Each new token comes from its own text and decodes to it. Text still reaches A's tokens."
    )
    if result.own_text:
        saved = 1 - result.own_text["tokens_b"] / (result.own_text["tokens_a"] or 1)
        tested += (
            f" Your text got {saved:.1%} shorter."
            if saved > 0
            else " Your text is as long as before."
        )
    else:
        tested += " Whether your text gets shorter was not tested; --text does that."
    return [paint(f"B keeps A's tokens and ids, and adds {adds}.", "good"), *paragraph(tested)]


def _own_text(found: dict[str, Any], files: Sequence[str]) -> list[str]:
    ours = found["tokens_a"]
    theirs = found["tokens_b"]
    change = f" ({theirs / ours - 1:+.1%})" if ours and ours != theirs else ""
    lines = [paint("Your text", "heading")]
    lines += paragraph(
        f"{found['lines_changed']:,} of {plural(found['lines'], 'line')} are split differently. "
        f"The text is {plural(ours, 'token')} in A and {theirs:,} in B{change}."
        + (" --list longer gives the words that take more." if theirs > ours else ""),
        "  ",
    )
    for example in found["examples"]:
        where = f" of {printable(files[example['input']])}" if len(files) > 1 else ""
        lines.append(f"  line {example['line']:,}{where}:")
        pairs = zip_longest(example["pieces_a"], example["pieces_b"])
        first = next((place for place, (one, other) in enumerate(pairs) if one != other), 0)
        start = max(first - _CONTEXT, 0)
        lines.append(f"    A  {_excerpt(example['pieces_a'], start)}")
        lines.append(f"    B  {_excerpt(example['pieces_b'], start)}")
    return lines


def _excerpt(pieces: list[str], start: int) -> str:
    """Show the pieces of a line from where it changes."""
    before = "..." if start else ""
    after = "..." if len(pieces) > start + _PIECES else ""
    joined = paint("|", "cut").join(pieces[start : start + _PIECES])
    return f'{before}"{joined}"{after}'


def _dead_tokens(result: Diff) -> list[str]:
    dead = [each.token for each in result.lost if each.which == "new"]
    if not dead:
        return []
    names = first_few(dead, _NAMED, shown)
    return [
        paint("New tokens that text does not reach", "warning"),
        *paragraph(f"{names}. --list unreachable gives the causes.", "  "),
    ]


def _rules(result: Diff) -> list[str]:
    lines = []
    for rule in result.rules:
        lines.append(paint(rule.what, "warning"))
        lines += paragraph(rule.a, "  A  ")
        lines += paragraph(rule.b, "  B  ")
    return lines


def _tokens(a: Vocab, b: Vocab, result: Diff) -> list[str]:
    rows = [
        [f"  {name}", f"{getattr(result, name):,}", words]
        for name, words in _COUNTS.items()
        if getattr(result, name)
    ]
    lines = [f"Tokens: {result.verdict}", *aligned(rows, right=(1,))]
    id = result.first_difference
    if id is not None:
        lines += [f"The first id that differs is {id}:", f"  A  {_at(a, id)}", f"  B  {_at(b, id)}"]
    if result.flags and a.facts.typed_pieces != b.facts.typed_pieces:
        lines += paragraph(
            "Converters give the type CONTROL to every token that looks special. Here that counts "
            "as special."
        )
    return lines


def _at(vocab: Vocab, id: int) -> str:
    if id not in vocab:
        return "no token"
    token = vocab[id]
    flags = f"added, special {BOOLEANS[token.special]}" if token.added else token.kind
    return f"{quoted_text(token)} ({flags})"
