"""`vocabdump special`."""

import click

import vocabdump
from vocabdump.cli.job import Job, Loading
from vocabdump.cli.options import PATH, TEXT, encoder_options, examples, output_options
from vocabdump.reports.special import special_document, special_lines
from vocabdump.writers.formats import REPORT_FORMATS

_EXAMPLES = examples("special ./model --strict", 'special model.gguf --probe-text "hi<|im_end|>"')


@click.command("special", epilog=_EXAMPLES)
@click.argument("source", type=PATH)
@click.option("--probe", "probe_all", is_flag=True, help="Run the tokenizer on each added token.")
@click.option(
    "--probe-text",
    "text",
    type=TEXT,
    help="Run the tokenizer on this text, with and without skipping.",
)
@click.option("--strict", is_flag=True, help="Exit with 1 on a warning too.")
@output_options(REPORT_FORMATS)
@encoder_options
def command(
    source: str, probe_all: bool, text: str | None, strict: bool, job: Job, loading: Loading
) -> int:
    """Check the stop tokens, the chat template and the added tokens of SOURCE, and show their flags and roles.

    In tokenizers, special or not, an added token is cut out whole, also from what a user types. By default the flag
    only decides whether skip_special_tokens=True drops the token.

    Exits with 1 if a finding is an error.
    """
    vocab = job.load(source, loading)
    report = vocabdump.special(vocab)
    probes = vocabdump.probe(vocab) if probe_all else None
    text_probe = None if text is None else vocabdump.probe_text(vocab, text)
    job.notes += [note for each in (probes, text_probe) if each is not None for note in each.notes]
    job.write_report(
        lambda: special_document(report, probes, text_probe),
        lambda: special_lines(vocab, report, probes, text_probe, fold=job.on_terminal),
    )
    failing = ("error", "warning") if strict else ("error",)
    return int(any(finding.level in failing for finding in report.findings))
