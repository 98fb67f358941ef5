import click

import vocabdump
from vocabdump.cli.job import Job, Loading
from vocabdump.cli.options import encoder_options, output_options
from vocabdump.errors import VocabdumpError
from vocabdump.reports.audit import audit_lines
from vocabdump.writers.formats import REPORT_FORMATS


@click.command("audit")
@click.argument("source")
@click.option("--quick", is_flag=True, help="Skip the test for unreachable tokens.")
@output_options(REPORT_FORMATS, lists=["fragments", "unreachable", "duplicates"])
@encoder_options
def command(source: str, quick: bool, listed: str | None, job: Job, loading: Loading) -> None:
    """Report what in SOURCE is undecodable, unreachable or missing.

    The report comes as table or json; the other formats are for --list.
    """
    if quick and listed == "unreachable":
        raise VocabdumpError("--quick skips the test that --list unreachable needs; leave out --quick")
    vocab = job.load(source, loading)
    if listed:
        job.notes += ["warning: --quick is ignored, because it is only for the report"] * quick
        records = getattr(vocabdump, listed)(vocab)
        job.notes += records.notes
        job.write_list(records)
    else:
        result = vocabdump.audit(vocab, quick=quick)
        job.notes += result.notes
        job.write_report(result.to_dict, lambda: audit_lines(vocab, result))
