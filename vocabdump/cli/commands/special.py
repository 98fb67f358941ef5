"""`vocabdump special`."""

import click

import vocabdump
from vocabdump.cli.job import Job, Loading
from vocabdump.cli.options import PATH, TEXT, encoder_options, examples, output_options
from vocabdump.reports.special import Asked, special_document, special_lines
from vocabdump.writers.formats import REPORT_FORMATS

_EXAMPLES = examples(
    "special ./model --strict",
    "special ./model --chat",
    'special model.gguf --probe-text "hi<|im_end|>"',
)


@click.command("special", epilog=_EXAMPLES)
@click.argument("source", type=PATH)
@click.option(
    "--chat", is_flag=True, help="Show a short chat in tokens, and where generation stops."
)
@click.option("--probe", "probe_all", is_flag=True, help="Run the tokenizer on each added token.")
@click.option(
    "--probe-text",
    "text",
    type=TEXT,
    help="Encode this text, and decode it with and without special tokens.",
)
@click.option("--strict", is_flag=True, help="Exit with 1 on a warning too.")
@output_options(REPORT_FORMATS)
@encoder_options
def command(
    source: str,
    chat: bool,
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
    vocab = job.load(source, loading)
    report = vocabdump.special(vocab)
    job.notes += report.notes
    probes = vocabdump.probe(vocab) if probe_all else None
    text_probe = None if text is None else vocabdump.probe_text(vocab, text)
    for result in (probes, text_probe):
        if result is not None:
            job.notes += result.notes
    if chat and report.chat is None:
        reason = report.not_checked.get("marker-splits", "the tokenizer cannot be run")
        job.warn(f"no chat can be shown, because {reason}")
    asked = Asked(chat, probes, text_probe)
    job.write_report(
        lambda: special_document(report, asked),
        lambda: special_lines(vocab, report, asked, fold=job.on_terminal),
    )
    failing = ("error", "warning") if strict else ("error",)
    return int(any(finding.level in failing for finding in report.findings))
