"""`vocabdump special`."""

import json
from typing import Any

import click

import vocabdump
from vocabdump.analysis.special.special import checked_chat
from vocabdump.cli.console import read_input
from vocabdump.cli.job import Job, Loading
from vocabdump.cli.options import (
    ONLY_ONCE,
    PATH,
    TEXT,
    encoder_options,
    encoding_option,
    examples,
    output_options,
)
from vocabdump.cli.report_special import Asked, special_document, special_lines
from vocabdump.corpus.texts import read_text
from vocabdump.errors import VocabdumpError
from vocabdump.tokenizer.templates.render import need_template
from vocabdump.writers.output import REPORT_FORMATS

_EXAMPLES = examples(
    "special ./model --strict",
    "special ./model --chat",
    "special ./model --messages request.json",
    'special model.gguf --probe-text "hi<|im_end|>"',
)


@click.command("special", epilog=_EXAMPLES)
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
    loading: Loading,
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
    vocab = job.load(source, loading)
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
        lambda: special_document(report, asked),
        lambda: special_lines(vocab, report, asked, fold=job.on_terminal),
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
