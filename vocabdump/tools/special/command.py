"""`vocabdump special`: its options, and its report."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import Any, NamedTuple

import click

import vocabdump
from vocabdump.cli.command import Command
from vocabdump.cli.inputs import encoding_option, read_input
from vocabdump.cli.job import Job
from vocabdump.cli.layout import by_reason, headings, paragraph, separated, shown, text_width
from vocabdump.cli.options import ONLY_ONCE, PATH, TEXT, encoder_options, output_options
from vocabdump.corpus.texts import read_text
from vocabdump.errors import VocabdumpError
from vocabdump.notes import plural
from vocabdump.terminal import BOOLEANS, Styled, aligned, paint, width
from vocabdump.text.display import escape, printable
from vocabdump.tokenizer.templates.render import need_template
from vocabdump.tools.special.model import Chat
from vocabdump.tools.special.probe import INSIDE, TextProbe, TokenProbe
from vocabdump.tools.special.special import AddedTokenInfo, SpecialReport, checked_chat
from vocabdump.vocab import Token, Vocab
from vocabdump.writers.output import REPORT_FORMATS

_EXAMPLES = (
    "special ./model --strict",
    "special ./model --chat",
    "special ./model --messages request.json",
    'special model.gguf --probe-text "hi<|im_end|>"',
)

_LONGEST_TABLE = 20  # rows; a longer one keeps only the tokens that have a role
_SHORTEST_FOLD = 5

_HEADER = ("id", "text", "special", "flags", "roles")


@click.command("special", cls=Command, examples=_EXAMPLES)
@click.argument("source", type=PATH)
@click.option(
    "--chat", is_flag=True, help="Show a short chat in tokens, and where generation stops."
)
@click.option(
    "--messages",
    "messages_file",
    type=PATH,
    metavar="FILE",
    help="Show your own chat: a JSON list of messages, or an object with messages and tools.",
    **ONLY_ONCE,
)
@encoding_option
@click.option("--probe", "probe_all", is_flag=True, help="Run the tokenizer on each added token.")
@click.option(
    "--probe-text",
    "text",
    type=TEXT,
    help="Encode this text, and decode it with and without special tokens.",
    **ONLY_ONCE,
)
@click.option(
    "--strict", is_flag=True, help="Exit with 1 on a warning too, or if a check was stopped."
)
@click.option(
    "--ignore", metavar="CODE", multiple=True, help="Accept this finding. Can be repeated."
)
@output_options(REPORT_FORMATS)
@encoder_options
def command(
    source: str,
    chat: bool,
    messages_file: str | None,
    encoding: str | None,
    ignore: tuple[str, ...],
    probe_all: bool,
    text: str | None,
    strict: bool,
    job: Job,
) -> int:
    """Check the stop tokens, the chat template and the added tokens of SOURCE.

    It loads the tokenizer, encodes a short chat, and checks the ids.

    Exits with 1 if a finding is an error.
    """
    messages = None
    has_answer = True
    if messages_file is None:
        job.warn_of_encoding(encoding)
    else:
        messages, has_answer = _read_chat(messages_file, encoding)
    vocab = job.load(source)
    if chat and not vocab.facts.templates:
        need_template(vocab)
    report = vocabdump.special(vocab, messages=messages, ignore=ignore)
    job.notes += report.notes
    probes = vocabdump.probe(vocab) if probe_all else None
    text_probe = None if text is None else vocabdump.probe_text(vocab, text)
    for result in (probes, text_probe):
        if result is not None:
            job.notes += result.notes
    if chat and report.chat is None:
        reason = report.not_checked.get("marker-splits", "the tokenizer cannot be run")
        job.warn(f"no chat can be shown, because {reason}")
    asked = Asked(chat or messages is not None, has_answer, probes, text_probe)
    job.write_report(
        lambda: _special_document(report, asked),
        lambda: _special_lines(vocab, report, asked, fold=job.on_terminal),
    )
    failing = ("error", "warning") if strict else ("error",)
    has_failed = any(finding.level in failing for finding in report.findings)
    return int(has_failed or (strict and bool(report.stopped)))


def _read_chat(path: str, encoding: str | None) -> tuple[dict[str, Any], bool]:
    """Return the record in a file, and whether its chat has a message of the assistant."""
    name = "standard input" if path == "-" else path
    text = read_input("the chat", encoding) if path == "-" else read_text(path, encoding)
    try:
        body = json.loads(text)
    except (ValueError, RecursionError) as error:
        advice = 'give a JSON list of messages, or an object with "messages" and "tools"'
        raise VocabdumpError(f"it is not valid JSON ({error})", advice, subject=name) from None
    record = body if isinstance(body, dict) else {"messages": body}
    try:
        messages = checked_chat(record).messages
    except VocabdumpError as error:
        raise VocabdumpError(error.problem, error.advice, subject=name) from None
    return record, any(message["role"] == "assistant" for message in messages)


class Asked(NamedTuple):
    """What the user asked for besides the checks."""

    chat: bool
    has_answer: bool  # the chat has a message of the assistant
    probes: list[TokenProbe] | None
    text_probe: TextProbe | None


def _special_document(report: SpecialReport, asked: Asked) -> object:
    document = report.to_dict()
    if asked.probes is not None:
        document["probe"] = [each.to_dict() for each in asked.probes]
    if asked.text_probe:
        document["probe_text"] = asked.text_probe.to_dict()
    return document


def _special_lines(vocab: Vocab, report: SpecialReport, asked: Asked, fold: bool) -> list[str]:
    stopped = {code: report.not_checked[code] for code in report.stopped}
    others = {code: why for code, why in report.not_checked.items() if code not in stopped}
    blocks = [
        [_verdict(report)],
        _findings(report),
        by_reason("Stopped, which fails --strict:", stopped, most=2),
        by_reason("Not checked:", others, most=2),
        _summary(vocab, report),
    ]
    if asked.probes is not None:
        blocks.append(_probe_table(report.tokens, asked.probes, fold))
    elif not asked.chat:
        blocks.append(_table(vocab, report.tokens))
    if asked.chat and report.chat:
        blocks.append(_chat(vocab, report.chat, asked.has_answer))
    if asked.text_probe:
        blocks.append(_text_probe(asked.text_probe))
    return separated(blocks)


def _verdict(report: SpecialReport) -> str:
    """Count the findings, and the checks that were not run."""
    if not (report.findings or report.ignored or report.not_checked):
        return paint("No findings.", "good")
    levels = Counter(finding.level for finding in report.findings)
    details = [plural(count, level) for level, count in levels.items()]
    if report.ignored:
        codes = dict.fromkeys(finding.code for finding in report.ignored)
        details.append(f"{len(report.ignored):,} ignored: {', '.join(codes)}")
    text = plural(len(report.findings) + len(report.ignored), "finding")
    if details:
        text += f" ({', '.join(details)})"
    if report.not_checked:
        text += f", and {plural(len(report.not_checked), 'check')} not run"
    return paint(f"{text}.", "heading")


def _findings(report: SpecialReport) -> list[str]:
    lines = []
    for finding in report.findings:
        level = paint(finding.level, finding.level)
        lines.append(f"{level}: {finding.code} ({printable(', '.join(finding.files))})")
        lines += paragraph(finding.message, "  ")
    return lines


def _summary(vocab: Vocab, report: SpecialReport) -> list[str]:
    sentences = [
        f"Stop ids in {file}: {_named(vocab, ids) or 'none'}."
        for file, ids in report.stop_ids.items()
    ]
    if report.stops_by_name:
        sentences.append(
            f"llama.cpp also stops at these, by their names: {_named(vocab, report.stops_by_name)}."
        )
    if report.turn_end is not None:
        sentences.append(
            f"The chat template ends an assistant's turn with {_named(vocab, [report.turn_end])}."
        )
    sentences.append(_what_is_added(vocab, report))
    sentences.append(_counts(report.tokens))
    return [line for sentence in sentences for line in paragraph(sentence)]


def _named(vocab: Vocab, ids: Iterable[int]) -> str:
    return ", ".join(shown(vocab[id]) if id in vocab else str(id) for id in ids)


def _what_is_added(vocab: Vocab, report: SpecialReport) -> str:
    if report.adds_before is None or report.adds_after is None:
        return "The files do not say what add_special_tokens=True adds."
    sides = {"before": report.adds_before, "after": report.adds_after}
    parts = [f"{_named(vocab, ids)} {side} the text" for side, ids in sides.items() if ids]
    bos = vocab.facts.role_id("bos")
    if vocab.facts.adds_bos and bos is not None and not report.adds_before:
        parts.append(
            f"{_named(vocab, [bos])} before the text only where add_bos_token is followed, as by "
            "some classes of transformers 4"
        )
    return f"add_special_tokens=True adds {' and '.join(parts) or 'nothing'}."


def _counts(tokens: list[AddedTokenInfo]) -> str:
    flags = Counter(info.token.special for info in tokens)
    words = {True: "special", False: "not special", None: "with no flag"}
    parts = [f"{flags[flag]:,} {word}" for flag, word in words.items() if flags[flag]]
    return (
        f"{plural(len(tokens), 'added token')}: {', '.join(parts)}."
        if parts
        else "No added tokens."
    )


def _probe_table(tokens: list[AddedTokenInfo], probes: list[TokenProbe], fold: bool) -> list[str]:
    """Show every added token with its probe. `fold` gives a run of reserved tokens one row."""
    if not tokens:
        return []
    rows = [headings([*_HEADER, "alone", f"inside {INSIDE.format('_')}", "whole", "after skip"])]
    numbered = enumerate(zip(tokens, probes, strict=True))
    for _, group in groupby(numbered, key=lambda each: _likeness(each[0], *each[1])):
        run = [pair for _, pair in group]
        if fold and len(run) >= _SHORTEST_FOLD:
            rows.append(_folded_row(run))
            continue
        for info, probe in run:
            after_skip = f'"{escape(probe.after_skip)}"'
            rows.append(
                [
                    *_row(info),
                    _ids(probe.alone),
                    _ids(probe.inside),
                    BOOLEANS[probe.whole],
                    after_skip,
                ]
            )
    return aligned(rows, right=(0,))


def _likeness(place: int, info: AddedTokenInfo, probe: TokenProbe) -> tuple[object, ...]:
    """Return a value that is equal for tokens with consecutive ids that differ only in a number."""
    token = info.token
    without_numbers = re.sub(r"\d+", "0", token.display)
    return (
        token.id - place,
        without_numbers,
        token.special,
        info.flags,
        info.roles,
        probe.whole,
        bool(probe.after_skip),
    )


def _folded_row(run: list[tuple[AddedTokenInfo, TokenProbe]]) -> list[str]:
    first, probe = run[0]
    last, _ = run[-1]
    _, text, *settings = _row(first)
    ids = f"{first.token.id}-{last.token.id}"
    after_skip = "..." if probe.after_skip else '""'
    return [
        ids,
        f"{text} and {len(run) - 1:,} alike",
        *settings,
        "...",
        "...",
        BOOLEANS[probe.whole],
        after_skip,
    ]


def _row(info: AddedTokenInfo) -> list[str]:
    token = info.token
    text = f'"{token.display}"'
    return [
        str(token.id),
        Styled(text, "special") if token.special else text,
        BOOLEANS[token.special],
        ",".join(info.flags) or "-",
        printable(",".join(info.roles)) or "-",
    ]


def _ids(ids: list[int]) -> str:
    return " ".join(map(str, ids)) or "-"


def _table(vocab: Vocab, tokens: list[AddedTokenInfo]) -> list[str]:
    listed = tokens
    if len(tokens) > _LONGEST_TABLE:
        listed = [info for info in tokens if info.roles][:_LONGEST_TABLE]
    lines = aligned([headings(_HEADER), *map(_row, listed)], right=(0,)) if listed else []
    if len(listed) < len(tokens):
        lines += paragraph(
            f"{len(tokens) - len(listed):,} are not shown. To list all added tokens, run:"
        )
        lines.append(f"  vocabdump dump {_as_argument(vocab.name)} --added")
    return lines


def _chat(vocab: Vocab, chat: Chat, has_answer: bool) -> list[str]:
    """Show a chat with a bar between its tokens, and a mark where generation stops."""
    lines = [
        paint(f"The chat is {plural(len(chat.ids), 'token')}, with │ between them:", "heading")
    ]
    tokens = [vocab[id] for id in chat.ids]
    if not has_answer:
        return lines + _token_lines(tokens)
    if chat.stop_index is None:
        return [
            *lines,
            *_token_lines(tokens),
            paint("Generation does not stop after the answer.", "error"),
        ]
    stop = tokens[chat.stop_index]
    lines += _token_lines(tokens[: chat.stop_index + 1])
    lines.append(paint(f"--- generation stops here, at {shown(stop)} ---", "good"))
    return lines + _token_lines(tokens[chat.stop_index + 1 :])


def _token_lines(tokens: list[Token]) -> list[str]:
    """Lay tokens out in lines that break after a newline, or between tokens when they are full."""
    bar = paint("│", "cut")
    lines: list[str] = []
    left = 0  # the columns that are still free in the last line
    for token in tokens:
        size = width(token.display) + 1
        if size > left:
            lines.append("  " + bar)
            left = text_width() - 3
        lines[-1] += paint(token.display, "special" if token.added else None) + bar
        left = 0 if token.bytes.endswith(b"\n") else left - size
    return lines


def _text_probe(probe: TextProbe) -> list[str]:
    def encoded_again(ids: list[int]) -> str:
        return "the same ids" if ids == probe.ids else f"{plural(len(ids), 'token')}: {_ids(ids)}"

    return [
        f"The text is {plural(len(probe.ids), 'token')}: {_ids(probe.ids)}",
        f"  injects          {', '.join(map(shown, probe.injected)) or 'no added token'}",
        f'  skip off         "{escape(probe.kept)}"',
        f"  encodes back to  {encoded_again(probe.kept_ids)}",
        f'  skip on          "{escape(probe.skipped)}"',
        f"  encodes back to  {encoded_again(probe.skipped_ids)}",
    ]


def _as_argument(name: str) -> str:
    """Write a SOURCE for a command that the user can copy. Double quotes work in every shell."""
    return printable(name if re.fullmatch(r"[\w./\\:@~-]+", name) else f'"{name}"')
