"""`vocabdump audit`: its options, and its report."""

import math
import os
import re
from collections.abc import Iterator
from itertools import groupby

import click

import vocabdump
from vocabdump.analysis.audit.audit import Audit, by_harm, spells_bytes
from vocabdump.analysis.audit.under_trained import Bin, WeightsSection
from vocabdump.cli.command import Command
from vocabdump.cli.job import Job
from vocabdump.cli.layout import indented, paragraph, runs, section, separated, shown, spans
from vocabdump.cli.options import ONLY_ONCE, PATH, encoder_options, output_options
from vocabdump.errors import VocabdumpError
from vocabdump.notes import plural
from vocabdump.terminal import paint
from vocabdump.text.display import printable
from vocabdump.tokenizer.reachability import STAGES
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import Json
from vocabdump.writers.output import REPORT_FORMATS

_FRAGMENTS_WIDTH = 100  # a fragment can have 64 examples
_EXAMPLES = (
    "audit Qwen/Qwen2.5-7B",
    "audit ./model --list unreachable -o unreachable.csv",
    "audit openai-community/gpt2 --weights",
)

_CLASSES = {
    "cut_start": "starts inside a character",
    "cut_end": "ends inside a character",
    "cut_both": "starts and ends inside a character",
    "invalid": "occurs in no valid text",
}
_SCRIPTS = 7
_BAR = 20

_MOST_ROWS = 20
_SHORTEST_FOLD = 3
_METHODS = {
    "cosine": "a row's cosine distance to the reference rows",
    "norm": "a row's norm",
}
_REFERENCES = {
    "bytes": "bytes that occur in no text",
    "padding": "rows that have no token",
    "cluster": "rows that lie closest together",
}
_TIED = {True: " (tied)", False: " (not tied)", None: ""}
_EVIDENCE = {
    "zeros": "all zeros",
    "copy": "a copy of another row",
    "mean": "set to the mean row",
    "reference": "like the unused rows",
}
_ADVICE = (
    "Fine-tuning with such tokens can give a NaN loss, or a model that never stops. Set their "
    "rows to the mean of the trained rows, and train the embedding and the head too (with LoRA, "
    "add both to modules_to_save). Or start from the instruction-tuned model."
)


@click.command("audit", cls=Command, examples=_EXAMPLES, report_formats=REPORT_FORMATS)
@click.argument("source", type=PATH)
@click.option("--quick", is_flag=True, help="Skip the round trip and unreachable tokens.")
@click.option(
    "--weights", is_flag=True, help="Also read the embeddings, and find untrained tokens."
)
@click.option(
    "--weights-from",
    type=PATH,
    metavar="PATH",
    help="Like --weights, but from this file, folder or Hub id.",
    **ONLY_ONCE,
)
@click.option(
    "--script",
    metavar="NAME",
    multiple=True,
    help="List only tokens that contain a character of this Unicode script, or can start one.",
)
@output_options(lists=["fragments", "unreachable", "duplicates", "under-trained"])
@encoder_options
def command(
    source: str,
    quick: bool,
    weights: bool,
    weights_from: str | None,
    script: tuple[str, ...],
    listed: str | None,
    job: Job,
) -> None:
    """Report the fragments, the unreachable tokens and the missing bytes of SOURCE.

    The report is a table or JSON. The other formats are for --list.
    """
    if quick and listed == "unreachable":
        raise VocabdumpError(
            "--quick skips the test that --list unreachable needs", "leave out --quick"
        )
    vocab = job.load(source)
    if listed:
        if quick:
            job.warn("--quick is ignored, because it is only for the report")
        if listed == "under-trained":
            records = vocabdump.under_trained(vocab, weights_from, script=script)
        else:
            if weights or weights_from:
                job.warn(f"no weights are read for --list {listed}")
            records = getattr(vocabdump, listed)(vocab, script=script)
        job.notes += records.notes
        if listed == "fragments" and job.wants_report:
            first = sorted(records[: job.limit], key=lambda fragment: -fragment.token.length)
            records[: job.limit] = first
            job.write_list(records, width=_FRAGMENTS_WIDTH)
        else:
            job.write_list(records)
    else:
        if script:
            job.warn("--script is ignored, because it is only for --list")
        result = vocabdump.audit(vocab, quick=quick, weights=weights_from or weights)
        job.notes += result.notes
        job.write_report(result.to_dict, lambda: _audit_lines(vocab, result))


def _audit_lines(vocab: Vocab, result: Audit) -> list[str]:
    """Lay out an audit. The answer comes first, and then the weights if they were asked for."""
    weights = _under_trained_lines(vocab, result.under_trained) if result.under_trained else []
    round_trip = result.round_trip or f"not checked: {result.round_trip_not_checked}"
    details = [
        *_size(result),
        *_embedding(result),
        *_fragments(result),
        *_bytes(vocab, result),
        *section("Round trip", round_trip),
        *_unreachable(result),
        *_scripts(result),
        *_longest(result),
    ]
    return separated([_answer(result), weights, details])


def _under_trained_lines(vocab: Vocab, found: WeightsSection) -> list[str]:
    """Lay out the audit's `under_trained`. What matters most comes first."""
    distrust = found["not_flagged_because"]
    lines = []
    if distrust:
        lines += section("Not ranked", f"Tokens cannot be ranked, because {distrust}.")
    lines += _added(vocab, found["untrained_added"], is_complete=not distrust)
    if not distrust:
        lines += _flagged(vocab, found) + _histogram(found["histogram"])
    return lines + _method(found)


def _added(vocab: Vocab, records: list[Json], is_complete: bool) -> list[str]:
    total = len(vocab.facts.added)
    if not total:
        return []
    if records:
        text = (
            f"{len(records):,} of {plural(total, 'added token')} "
            f"{'was' if len(records) == 1 else 'were'} never trained."
        )
    else:
        text = "No added token looks untrained."
    if not is_complete:
        text += " Only rows of zeros, copies and rows at the mean could be found."
    lines = []
    in_use = [record for record in records if record["in_use"]]
    if in_use:
        what = (
            f"The chat template or a role uses {plural(len(in_use), 'token')} that the model was "
            "never trained on."
        )
        lines += section("Warning", f"{what} {_ADVICE}")
    lines += section("Untrained", text)
    rows = [_row(vocab, run) for run in _runs(records)]
    if rows:
        lines += indented(rows[:_MOST_ROWS], ())
    if len(rows) > _MOST_ROWS:
        lines += section("", "There are more; -f json lists them all.")
    return lines


def _row(vocab: Vocab, run: list[Json]) -> list[str]:
    first = run[0]
    name = shown(vocab[first["id"]])
    if len(run) > 1:
        name += f" and {len(run) - 1:,} like it"
    evidence = _EVIDENCE[first["evidence"]]
    if first["untrained_in"] != "both":
        evidence = f"{first['untrained_in']} row: {evidence}"
    return [name, evidence, printable(", ".join(first["roles"]))]


def _runs(records: list[Json]) -> Iterator[list[Json]]:
    """Group the reserved tokens, whose names differ only in a number. Others stay alone."""
    for _, group in groupby(records, key=_likeness):
        run = list(group)
        if len(run) >= _SHORTEST_FOLD and not run[0]["roles"]:
            yield run
        else:
            yield from ([record] for record in run)


def _likeness(record: Json) -> tuple[object, ...]:
    name = re.sub(r"\d+", "0", record["display"])
    return name, record["roles"], record["untrained_in"], record["evidence"]


def _flagged(vocab: Vocab, found: WeightsSection) -> list[str]:
    text = (
        f"{found['flagged']:,} of {found['ranked']:,} ordinary tokens look under-trained "
        "(indicator below 0.1)."
    )
    if found["flagged_unreachable"]:
        text += f" Text cannot reach {found['flagged_unreachable']:,} of them."
    text += " --list under-trained lists the lowest 2%."
    if found["first"]:
        text += " The lowest that text can reach are:"
    rows = [
        [f"{each['indicator']:.4f}", shown(vocab[each["id"]]), "flagged" if each["flagged"] else ""]
        for each in found["first"]
    ]
    lines = section("Flagged", text)
    if rows:
        lines += indented(rows, (0,))
    return lines + section("", f"{found['caveat'].capitalize()}.")


def _histogram(bins: list[Bin]) -> list[str]:
    most = math.log1p(max(each["tokens"] for each in bins)) or 1
    rows = []
    for each in bins:
        label = f"{each['from']:.1f}-{each['below']}" if each["below"] else f"{each['from']} and up"
        bar = "#" * round(_BAR * math.log1p(each["tokens"]) / most)
        if each["tokens"]:
            rows.append([label, f"{each['tokens']:,}", bar])
    title = section("Indicator", "Tokens in each range (the bars are logarithmic):")
    return title + indented(rows, (1,)) if rows else []


def _method(found: WeightsSection) -> list[str]:
    text = f"{found['tensor']} in {os.path.basename(found['file'])}{_TIED[found['tied']]}."
    if problem := found["head_not_read"]:
        text += f" {problem[0].upper()}{problem[1:]}."
    if not found["not_flagged_because"]:
        ids = found["reference_ids"]
        text += (
            f" The indicator is {_METHODS[found['method']]}, divided by the median. The reference "
            f"is {len(ids):,} {_REFERENCES[found['reference']]} ({spans(runs(ids), most=4)}), "
            f"which score {found['reference_indicator']:.4f}."
        )
    return section("Weights", text)


def _size(result: Audit) -> list[str]:
    parts = [f"{result.ordinary:,} ordinary"]
    if result.added:
        special = f" ({result.special:,} special)" if result.special else ""
        parts.append(f"{result.added:,} added{special}")
    if result.unused:
        parts.append(f"{result.unused:,} placeholder")
    total = f"{result.tokens:,} = {' + '.join(parts)}" if len(parts) > 1 else parts[0]

    ids = [f"up to {result.highest_id}"]
    if missing := sum(last - first + 1 for first, last in result.gaps):
        ids.append(f"{missing:,} have no token ({spans(result.gaps, most=4)})")
    if result.duplicate_ids:
        ids.append(f"{result.duplicate_ids:,} are duplicates, with the same bytes as a lower id")
    if len(ids) == 1:
        ids.append("no gaps, no duplicates")
    return section("Tokens", total) + section("Ids", "; ".join(ids))


def _embedding(result: Audit) -> list[str]:
    padding = result.padding_rows
    if padding is None:
        return []
    basis = "in the tensor" if result.embedding_measured else "according to the config"
    text = f"{result.embedding_rows:,} rows {basis}"
    if padding > 0:
        text += f"; the last {padding:,} are padding, and have no token"
    elif padding < 0:
        text += f", which is {-padding:,} too few for the highest id"
    return section("Embedding", text)


def _fragments(result: Audit) -> list[str]:
    real = result.replacement_character
    if not result.fragments:
        lines = section("Fragments", "none: every ordinary token is whole text")
        if real:
            lines += section("U+FFFD", f"{plural(real, 'token')} really contain it")
        return lines
    rows = [["", "1 byte", "longer", ""]]
    for name, meaning in _CLASSES.items():
        single = result.utf8_single_byte[name]
        if result.utf8[name]:
            rows.append([name, f"{single:,}", f"{result.utf8[name] - single:,}", meaning])
    longer = result.fragments_longer_than_one_byte
    rows.append(
        ["all", f"{result.fragments - longer:,}", f"{longer:,}", "--list fragments lists them"]
    )
    decoded = "decode([id]) shows U+FFFD for all of these"
    if real:
        decoded += f", and for {plural(real, 'token')} that really contain it"
    return [
        *section(
            "Fragments",
            f"{result.fragments:,} ordinary tokens are not valid UTF-8 on their own. That is "
            "normal: rare characters are spelled with several tokens",
        ),
        *indented(rows, (1, 2)),
        *section("", f"{decoded}."),
        *section("", "`count --list broken` shows which of them matter in your own text."),
    ]


def _bytes(vocab: Vocab, result: Audit) -> list[str]:
    missing = result.missing_bytes
    needed = result.needed_missing_bytes
    if not missing:
        return section("Bytes", "all 256 have a token, so any text can be encoded")
    if not spells_bytes(vocab, result):
        return section("Bytes", "no byte fallback: a character without a token cannot be spelled")
    text = f"{len(missing)} of the 256 have no token: {spans(runs(missing), '02X', 16)}. "
    if needed:
        text += (
            f"Valid text can contain {len(needed)} of them ({spans(runs(needed), '02X', 16)}), "
            "and those can be lost silently."
        )
    else:
        text += "None of them occurs in valid text."
    return section("Bytes", text)


def _unreachable(result: Audit) -> list[str]:
    if result.unreachable is None:
        return section("Unreachable", f"not checked: {result.unreachable_not_checked}")
    total = sum(result.unreachable.values())
    if not total:
        return section(
            "Unreachable", "none: each ordinary token's own text is encoded as that token"
        )
    rows = [
        [cause, f"{count:,}", STAGES[cause]] for cause, count in result.unreachable.items() if count
    ]
    lines = section(
        "Unreachable", f"{total:,} ordinary tokens are not produced when their own text is encoded"
    )
    lines += indented(rows, (1,))
    affected = [
        f"{name} {lost:,} of {result.scripts[name]:,} ({lost / result.scripts[name]:.0%})"
        for name, lost in by_harm(result)[:4]
    ]
    if affected:
        lines += section("", f"Most affected: {'; '.join(affected)}.")
    if inside := sum(each.occurs_in is not None for each in result.lost):
        lines += section(
            "", f"Produced only inside other text: {inside:,}; --list unreachable gives each text."
        )
    elif affected:
        lines += section(
            "", "A few longer texts were tried too. Another one may still produce them."
        )
    return lines


def _scripts(result: Audit) -> list[str]:
    if not result.scripts:
        return []
    most = max(result.scripts.values())
    rows = [["", "tokens", "", "", "characters"]]
    for name, count in list(result.scripts.items())[:_SCRIPTS]:
        bar = "#" * round(_BAR * count / most)
        characters = result.characters.get(name, 0)
        rows.append([name, f"{count:,}", f"{count / result.ordinary:.1%}", bar, f"{characters:,}"])
    title = (
        "ordinary tokens that contain each script (Common: no other script), and its characters "
        "that have a token of their own"
    )
    if len(result.scripts) > _SCRIPTS:
        title += f"; the first {_SCRIPTS} of {len(result.scripts)}"
    return section("Scripts", title) + indented(rows, (1, 2, 4))


def _longest(result: Audit) -> list[str]:
    if not result.scripts:
        return []
    rows = []
    for name, tokens in {"overall": result.longest, **result.longest_by_script}.items():
        second = shown(tokens[1], 17) if len(tokens) > 1 else ""
        rows.append([name, f"{tokens[0].length:,}", shown(tokens[0], 17), second])
    title = "the greatest length in bytes, and the two longest tokens"
    return section("Longest", title) + indented(rows, (1,))


def _answer(result: Audit) -> list[str]:
    """Say what is wrong or unusual in this vocabulary, and what was not looked at."""
    messages = [each["message"] for each in result.unusual]
    lines = [paint(line, "warning") for message in messages for line in paragraph(message)]
    sentences = [] if lines else ["Nothing unusual was found."]
    checks = {"the round trip": result.round_trip, "unreachable tokens": result.unreachable}
    if result.under_trained and result.under_trained["not_flagged_because"]:
        checks["under-trained tokens"] = None
    if skipped := [name for name, found in checks.items() if found is None]:
        sentences.append(f"Not checked: {', '.join(skipped)}.")
    return lines + [paint(line, "heading") for line in paragraph(" ".join(sentences))]
