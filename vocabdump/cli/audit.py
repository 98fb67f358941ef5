from typing import Any

import click

from vocabdump.analysis.audit.summary import audit
from vocabdump.cli.job import start
from vocabdump.cli.options import output_options, source_options
from vocabdump.errors import VocabdumpError
from vocabdump.reports.audit import audit_lines
from vocabdump.reports.audit_lists import listing
from vocabdump.vocab import Table
from vocabdump.writers.formats import DUMP_FORMATS, REPORT_FORMATS

_LISTS = ("fragments", "unreachable", "duplicates")


@click.command("audit")
@click.argument("source")
@click.option("--quick", is_flag=True, help="Skip the test for unreachable tokens.")
@click.option("--list", "listed", type=click.Choice(_LISTS), help="Give these tokens, not the report.")
@output_options(DUMP_FORMATS)
@source_options
def command(source: str, quick: bool, listed: str | None, **options: Any) -> None:
    """Report what in SOURCE is undecodable, unreachable or missing.

    The report comes as table or json; the other formats are for --list.
    """
    if quick and listed == "unreachable":
        raise VocabdumpError("--quick skips the test that --list unreachable needs; leave out --quick")
    with start(options, DUMP_FORMATS if listed else REPORT_FORMATS) as job:
        vocab = job.load(source)
        if listed:
            tokens, extra = listing(vocab, listed, for_table=job.format == "table")
            job.write_tokens(Table.of(tokens), vocab.name, extra)
        else:
            result = audit(vocab, quick=quick)
            job.write_report(result.to_dict, lambda: audit_lines(vocab, result))
