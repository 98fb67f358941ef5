from typing import Any

import click

from vocabdump.analysis.special.probe import probe, probe_text
from vocabdump.analysis.special.report import special
from vocabdump.cli.job import start
from vocabdump.cli.options import TEXT, output_options, source_options
from vocabdump.reports.special import special_lines
from vocabdump.writers.formats import REPORT_FORMATS


@click.command("special")
@click.argument("source")
@click.option("--probe", "probe_all", is_flag=True, help="Run the tokenizer on each added token.")
@click.option("--probe-text", "text", type=TEXT, help="Run the tokenizer on this text, with and without skipping.")
@click.option("--strict", is_flag=True, help="Exit with 1 on a warning too.")
@output_options(REPORT_FORMATS)
@source_options
def command(source: str, probe_all: bool, text: str | None, strict: bool, **options: Any) -> int:
    """Show the added tokens of SOURCE with their flags and roles, and check them.

    Exits with 1 if a finding is an error.
    """
    with start(options, REPORT_FORMATS) as job:
        vocab = job.load(source)
        report = special(vocab)
        probes = probe(vocab) if probe_all else None
        text_probe = None if text is None else probe_text(vocab, text)

        def document() -> dict[str, Any]:
            asked: dict[str, Any] = {} if probes is None else {"probe": [each.to_dict() for each in probes]}
            return report.to_dict() | asked | ({"probe_text": text_probe.to_dict()} if text_probe else {})

        job.write_report(document, lambda: special_lines(vocab, report, probes, text_probe, fold=job.on_terminal))
    failing = ("error", "warning") if strict else ("error",)
    return int(any(finding.level in failing for finding in report.findings))
